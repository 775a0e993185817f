// The tools and the command. _tools.py gives them their arguments, and wraps the texts that they return.
#include <nlohmann/json.hpp>

#include <unistd.h>

#include "cli/inputs.hpp"
#include "python/binding/arguments.hpp"
#include "tools/parameters.hpp"
#include "tools/show/markdown.hpp"
#include "tools/trace/trace.hpp"

namespace flag::python {
namespace {

namespace loops = tools::loops;

// The forms of one result, by their names: json, text, and markdown or html.
using Forms = std::map<std::string, std::string>;

std::string dumped(const tools::Json& object) {
  return object.dump(-1, ' ', false, tools::Json::error_handler_t::replace);
}

nb::object path_of(const std::string& name) { return nb::steal(PyUnicode_DecodeFSDefault(name.c_str())); }

// `entries` are the Registered tuples of _operations.py.
std::vector<Announced> announced_in(nb::handle entries) {
  std::vector<Announced> announced;
  for (const nb::handle each : entries) {
    announced.push_back({nb::cast<const Operation*>(each.attr("operation")),
                         nb::cast<std::string>(each.attr("function")), nb::cast<std::string>(each.attr("variant")),
                         site_at(each.attr("file"), nb::cast<int>(each.attr("line"))),
                         nb::cast<bool>(each.attr("takes_alpha"))});
  }
  return announced;
}

std::vector<Announced> run_files(const std::vector<std::string>& paths) {
  std::vector<Announced> announced;
  in_python([&] {
    nb::list files;
    for (const std::string& file : paths) files.append(path_of(file));
    announced = announced_in(helper("_files", "run_files")(files));
  });
  return announced;
}

std::optional<Announced> announce_function(const std::string& file, const std::string& function,
                                           const Operation& operation) {
  std::vector<Announced> announced;
  in_python([&] { announced = announced_in(helper("_files", "announce")(path_of(file), function, operation.name)); });
  return announced.empty() ? std::nullopt : std::optional(announced.front());
}

pid_t fork_interpreter() {
  pid_t child = -1;
  int error = 0;
  in_python([&] {
    PyOS_BeforeFork();
    child = fork();
    error = errno;
    child == 0 ? PyOS_AfterFork_Child() : PyOS_AfterFork_Parent();
  });
  errno = error;
  return child;
}

// A fork stops OpenBLAS's threads, and so would hang any other thread that is in one of NumPy's products.
loops::Ending in_place(double seconds, const std::function<void(const loops::Send&, loops::Progress*)>& work) {
  const loops::TimeLimit limit(seconds, platform::clock_of_this_thread());
  loops::Ending ending{"", "", tools::Json::object(), {}};
  const auto run = [&] { work([&](const tools::Json& report) { ending.report = report; }, &ending.where); };
  if (!ends_before([&] { return limit.has_passed(); }, run))
    std::tie(ending.kind, ending.how) = std::pair("hang", loops::TimeLimit::how_it_ended(seconds));
  return ending;
}

std::string cell_line(const Site& site) {
  std::string line;
  in_python([&] { line = nb::bytes(helper("_places", "cell_line")(path_of(site.file), site.line)).c_str(); });
  return line;
}

// A tool's keyword arguments, which have the names of the command's options. None leaves a default.
class Keywords {
 public:
  explicit Keywords(const nb::kwargs& given) : given_(given) {}

  template <class T>
  void read(T& value, const char* name) {
    if (!given_.contains(name) || given_[name].is_none() || nb::try_cast(given_[name], value)) return;
    throw Error(FLAG_ERROR_TYPE, entry.site, fmt::format("{} cannot be {}", name, nb::repr(given_[name]).c_str()));
  }
  template <class T>
  T get(const char* name, T value = {}) {
    read(value, name);
    return value;
  }

  std::optional<Type> type() { return get<std::optional<Type>>("type"); }

  loops::Case form() {
    return {tools::side_named(get<std::string>("side", "left")), get<bool>("upper"), get<std::string>("trans"),
            get<bool>("unit")};
  }

  loops::Sources sources() {
    loops::Sources made{.operation = get<std::string>("operation"), .form = form()};
    read(made.timeout, "timeout");
    read(made.square, "square");
    if (const auto own = announced_in(given_["registered"]); !own.empty())
      made.script = [own] { return std::vector(own); };
    return made;
  }

  std::vector<tools::Size> sizes() {
    std::vector<tools::Size> parsed;
    for (const std::string& text : get<std::vector<std::string>>("n")) parsed.push_back(tools::Size::parse(text));
    return parsed;
  }

  cli::Inputs inputs() {
    cli::Inputs made{};
    made.sizes = sizes();
    read(made.matrix, "matrix");
    read(made.conditions, "cond");
    read(made.rank, "rank");
    read(made.spectrum, "spectrum");
    if (!given_["held"].is_none()) made.held = entry.view(given_["held"]);
    return made;
  }

  compare::Tiling tiling() { return {get<std::vector<Dim>>("tile"), get<std::vector<Dim>>("devices")}; }

  // Runs a tool without the GIL.
  nb::typed<nb::dict, nb::str, nb::str> run(const std::function<Forms()>& tool) {
    if (this_thread().is_nested())
      throw Error(FLAG_ERROR_STATE, entry.site,
                  loops::interpreter.run_files
                      ? "the flag command imports this file, so put its own calls of the tools under `if __name__ == "
                        "\"__main__\":`"
                      : "a tool cannot run inside a scope, or inside a loop that FLAG has called");
    Forms forms;
    entry.may_wait();
    entry.run([&] { forms = tool(); });
    nb::typed<nb::dict, nb::str, nb::str> texts;
    for (const auto& [name, text] : forms) texts[name.c_str()] = text_of(text);
    return texts;
  }

  Entry entry;

 private:
  const nb::kwargs& given_;
};

auto run_check(const nb::kwargs& given) {
  Keywords keywords(given);
  loops::Sources sources = keywords.sources();
  keywords.read(sources.backend, "backend");
  const std::optional<Type> type = keywords.type();
  const cli::Inputs inputs = keywords.inputs();
  return keywords.run([&]() -> Forms {
    const loops::CheckReport report = check_files(sources, type, std::bind_front(cli::check_on, inputs));
    return {{"json", dumped(as_json(report))}, {"text", as_text(report)}, {"markdown", as_markdown(report)}};
  });
}

auto run_derive(const nb::kwargs& given) {
  Keywords keywords(given);
  const loops::Sources sources = keywords.sources();
  const std::optional<Type> type = keywords.type();
  const auto folder = keywords.get<std::filesystem::path>("emit");
  return keywords.run([&]() -> Forms {
    const loops::DefaultDevice on_cpu;
    loops::Derived derived = derive(load(sources, type), type);
    if (!folder.empty()) emit(derived, folder, "python");
    return {{"json", dumped(as_json(derived))},
            {"text", as_text(derived)},
            {"markdown", as_markdown(derived)},
            {"warning", derived.obstacle}};
  });
}

auto run_new(const nb::kwargs& given) {
  Keywords keywords(given);
  const loops::Sources sources = keywords.sources();
  const auto variant = keywords.get<std::string>("variant");
  return keywords.run([&]() -> Forms {
    const loops::DefaultDevice on_cpu;
    const loops::Skeleton made = skeleton(load(sources), variant, "python");
    return {{"text", made.source}, {"warning", made.undoes_work ? "a loop with this invariant has to undo work" : ""}};
  });
}

auto run_show(const nb::kwargs& given) {
  Keywords keywords(given);
  const loops::Sources sources = keywords.sources();
  const std::optional<Type> type = keywords.type();
  loops::ShowOptions options{.type = type.value_or(Type::float64)};
  keywords.read(options.plans, "plan");
  keywords.read(options.steps, "steps");
  return keywords.run([&]() -> Forms {
    const auto shown = show(load(sources, type), options);
    return {{"json", dumped({{"algorithms", loops::as_json(shown)}, {"latex", loops::as_latex(shown)}})},
            {"text", loops::as_text(shown)},
            {"markdown", loops::as_markdown(shown)}};
  });
}

auto run_trace(const nb::kwargs& given) {
  Keywords keywords(given);
  const loops::Sources sources = keywords.sources();
  const std::optional<Type> type = keywords.type();
  const compare::Tiling tiling = keywords.tiling();
  const auto backend = keywords.get<std::string>("backend");
  const cli::Inputs inputs = keywords.inputs();
  loops::TraceOptions options;
  keywords.read(options.plans, "plan");
  keywords.read(options.block, "block");
  keywords.read(options.workers, "workers");
  for (const tools::Size& n : inputs.sizes) options.n = n;
  if (tiling.tiles.empty() && (tiling.wanted() || !backend.empty() || !options.workers.empty()))
    tools::reject("workers, backend and devices are about the run by blocks, so they need a tile");
  return keywords.run([&]() -> Forms {
    options.tilings = tiling.each();
    options.device = tiling.home(Device(backend.empty() ? "cpu" : backend, 0, keywords.entry.site));
    const loops::Selection selection = load(sources, type);
    choose_matrix(inputs, *selection.operation, type, options);
    const loops::Trace traced = trace(selection, options);
    return {{"json", dumped({{"plans", as_json(traced)}})},
            {"text", as_text(traced)},
            {"html", as_html(traced)},
            {"warning", traced.warning}};
  });
}

auto run_compare(const nb::kwargs& given) {
  Keywords keywords(given);
  loops::Sources sources = keywords.sources();
  // The loops that are timed are written for the usual case, and serve all the others.
  sources.form = {};
  const cli::Inputs inputs = keywords.inputs();
  compare::Request request{.operation = sources.operation, .type = keywords.type(), .tiling = keywords.tiling()};
  keywords.read(request.side, "side");
  keywords.read(request.trans, "trans");
  keywords.read(request.lower, "lower");
  keywords.read(request.upper, "upper");
  keywords.read(request.unit, "unit");
  keywords.read(request.options, "options");
  keywords.read(request.blocks, "block");
  keywords.read(request.plans, "plan");
  keywords.read(request.backends, "backend");
  keywords.read(request.rounds, "rounds");
  keywords.read(request.batch, "batch");
  if (request.lower && request.upper) tools::reject("lower cannot be used with upper");
  return keywords.run([&]() -> Forms {
    load(sources, request.type);
    std::string text;
    const compare::Report report =
        compare_on(inputs, std::move(request), {.text = [&](const std::string& lines) { text += lines; }});
    return {{"json", dumped(as_json(report))},
            {"text", report.failure.empty() ? text : text + "\nFAILED: " + report.failure + "\n"},
            {"html", as_html(report)},
            {"csv", as_csv(report)}};
  });
}

int run_command(const std::vector<nb::bytes>& words) {
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (const nb::bytes& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  loops::interpreter = {.run_files = run_files, .announce = announce_function, .fork = fork_interpreter};
  cli::Status status{};
  without_gil([&] { status = cli::run_flag(static_cast<int>(argv.size()), argv.data()); });
  return static_cast<int>(status);
}

}  // namespace

void bind_tools(nb::module_& m) {
  loops::interpreter = {.in_place = in_place, .cell_line = cell_line};
  for (const auto& [name, tool] : {std::pair("_check", &run_check),
                                   {"_derive", run_derive},
                                   {"_new", run_new},
                                   {"_show", run_show},
                                   {"_trace", run_trace},
                                   {"_compare", run_compare}}) {
    m.def(name, tool, nb::sig(fmt::format("def {}(**options: object) -> dict[str, str]", name).c_str()));
  }
  m.def("_run_command", run_command);
}

}  // namespace flag::python
