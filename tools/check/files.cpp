#include "tools/check/files.hpp"

#include <fmt/format.h>

#include "tools/derive/source.hpp"
#include "tools/load/child.hpp"
#include "tools/load/program.hpp"

namespace flag::tools::loops {
namespace {

// Completes the verdict on a loop that did not return.
void note_ending(Verdict& verdict, const Ending& ending) {
  const Progress& where = ending.where;
  verdict.kind = ending.kind;
  verdict.iteration = std::max(where.iteration, 0);
  verdict.message = "The code " + ending.how;
  if (where.iteration > 0) verdict.message += fmt::format(", in or after iteration {}", where.iteration);
  verdict.message += where.problem[0] != '\0' ? fmt::format(" ({}).", where.problem.data()) : ".";
  if (where.line > 0) {
    verdict.source = place_of({where.file.data(), where.line, nullptr});
    verdict.message += fmt::format("\nThe last call, repartition or continue that it made was at {}.", verdict.source);
  }
  if (ending.kind == "host_access") {
    verdict.message +=
        "\nOn a GPU, the address of a view's elements is not the host's, and only a kernel may follow it. Use FLAG's "
        "routines on the view, or move its elements with value_of, download and upload.";
  }
  if (ending.how == recursed_for_ever)
    verdict.message +=
        "\nThis is endless recursion. A blocked loop must hand its middle block to another routine, such as an "
        "unblocked loop.";
  if (ending.kind == "hang") verdict.message += "\nCheck that its guard can become false. --timeout gives it longer.";
}

// Loads the program, and sends the verdict on one of its loops, with the number of those.
void check_one(const Program& program, std::size_t index, CheckOptions options, const Judge& judge, const Send& send) {
  const DefaultDevice on_cpu;
  if (const std::string& backend = program.sources().backend; backend != "cpu")
    options.device = Device(backend, 0, {nullptr, 0, nullptr});
  options.square = program.sources().square;
  const Loaded loaded = program.load(options);
  Json report{{"count", loaded.loops.size()}, {"unchecked", loaded.unchecked}};
  options.provisional = [&](const Verdict& verdict) {
    report["verdict"] = as_json(verdict);
    send(report);
  };
  if (loaded.loops.empty()) return send(report);
  const Loop& loop = loaded.loops.at(index);
  options.provisional({loop.name, loop.operation->name, loop.file});
  try {
    options.provisional(judge(loop, options));
  } catch (const Abandoned& abandoned) {
    if (abandoned.kind == std::string_view("input")) reject("{}", abandoned.what());
    report["abandoned"] = {abandoned.kind, abandoned.what()};
    send(report);
  }
}

const char* marking_in(const std::string& file) {
  return is_python(file)   ? "@fg.variant(\"{}\") above it,"
         : is_matlab(file) ? "% FLAG_VARIANT({}, my_loop)"
                           : "FLAG_VARIANT({}, my_loop);";
}

std::string how_to_mark(const std::string& file, const std::string& operation) {
  const std::string name = operation.empty() ? "OP" : operation;
  return fmt::format("Mark one with a line {} or give --op {}{}", fmt::format(fmt::runtime(marking_in(file)), name),
                     name, is_matlab(file) ? "" : " --function my_loop");
}

// Each loop gets a process of its own, which also tells how many loops there are.
std::vector<Verdict> check_each(const Program& program, CheckOptions options, const Judge& judge) {
  std::vector<Verdict> verdicts;
  std::vector<std::string> unchecked;
  for (std::size_t count = 1; verdicts.size() < count;) {
    Ending ending = in_child(program.sources().timeout, [&](const Send& send, Progress* where) {
      options.where = where;
      check_one(program, verdicts.size(), options, judge, send);
    });
    const Json& report = ending.report;
    if (report.empty()) throw Failure("the code " + ending.how + " while it was loaded, or its operation was tried");
    if (report.contains("failure")) throw Failure(report["failure"].get<std::string>());
    if (report.contains("error")) throw std::invalid_argument(report["error"].get<std::string>());
    if (report.contains("abandoned"))
      std::tie(ending.kind, ending.how) = report["abandoned"].get<std::pair<std::string, std::string>>();
    count = report["count"];
    unchecked = report["unchecked"];
    if (count > 0 && verdicts.emplace_back(verdict_from(report["verdict"])).message.empty())
      note_ending(verdicts.back(), ending);
  }
  for (const std::string& file : verdicts.empty() ? std::vector<std::string>() : unchecked) {
    const std::string operation = verdicts.front().operation;
    verdicts.push_back(
        {.operation = operation,
         .file = file,
         .message = fmt::format("It was not checked: no loop of {} was found in it, and no other file uses it.\n{}",
                                operation, how_to_mark(file, operation)),
         .kind = "unchecked"});
  }
  return verdicts;
}

[[noreturn]] void reject_unmarked(const Sources& sources) {
  if (sources.files.empty()) reject("{} has no loop to check; give it a variant or a PME", sources.operation);
  reject("found no variant{}. {}", sources.operation.empty() ? "" : " of " + sources.operation,
         how_to_mark(sources.files[0], sources.operation));
}

}  // namespace

void Sources::validate() const {
  if (operation.empty() && files.empty()) reject("an operation (OP) or a source file is required");
  const bool sensible = timeout > 0 && timeout < 1e6;  // which NaN is not
  if (!sensible) reject("--timeout must be a positive number of seconds");
  if (functions.empty()) return;
  if (operation.empty() || files.empty()) reject("--function needs --op and a source file");
  std::ranges::for_each(functions, require_identifier);
}

CheckReport check_files(const Sources& sources, std::optional<Type> type, const Judge& judge) {
  CheckReport report{check_each(Program(sources, Optimize::no), {.type = type}, judge)};
  if (report.verdicts.empty()) reject_unmarked(sources);
  return report;
}

Selection load(const Sources& sources, std::optional<Type> type, Optimize optimize) {
  sources.validate();
  if (!sources.has_code()) {
    const Operation& usual = operation(sources.operation, {nullptr, 0, nullptr});
    register_derived_loops(usual);
    return {&in_case(usual, sources.form)};
  }
  const auto program = std::make_shared<const Program>(sources, optimize);
  for (const Verdict& verdict : check_each(*program, {type.value_or(Type::float64), false}, check)) {
    if (verdict.ok || std::ranges::count(std::array{"invariant", "result", "write", "unchecked"}, verdict.kind) > 0)
      continue;
    throw Failure(fmt::format("{} does not run to its end; flag check says more.\n{}", verdict.name, verdict.message));
  }

  const auto [definitions, loops, unchecked] = program->load();
  std::vector<const Operation*> found;
  std::ranges::transform(loops, std::back_inserter(found), &Loop::operation);
  if (found.empty()) std::ranges::transform(definitions, std::back_inserter(found), &Announced::operation);
  if (found.empty()) reject_unmarked(sources);
  if (const auto pair = std::ranges::adjacent_find(found, std::not_equal_to()); pair != found.end()) {
    reject("the files have both {} and {}; choose with --op", pair[0]->name, pair[1]->name);
  }
  const auto definition = std::ranges::find(definitions, &usual_operation(*found[0]), &Announced::operation);
  // Compiled code has been loaded whole, but Octave goes on reading its files.
  return {found[0], definition != definitions.end() ? definition->site.file : "", loops,
          std::ranges::any_of(sources.files, is_matlab) ? program : nullptr};
}

Json as_json(const Verdict& verdict) {
  Json object{{"name", verdict.name},
              {"operation", verdict.operation},
              {"file", or_null(verdict.file)},
              {"ok", verdict.ok},
              {"invariant", or_null(verdict.invariant)},
              {"invariant_name", or_null(verdict.invariant_name)},
              {"message", verdict.message}};
  if (verdict.ok) return object;
  object.update({{"kind", verdict.kind},
                 {"iteration", verdict.iteration > 0 ? Json(verdict.iteration) : Json()},
                 {"block", or_null(verdict.block)},
                 {"source", or_null(verdict.source)},
                 {"mend", or_null(verdict.fix)}});
  return object;
}

Verdict verdict_from(const Json& object) {
  const auto text = [&](const char* key) {
    return object.value(key, Json()).is_null() ? "" : object[key].get<std::string>();
  };
  const std::size_t iteration =
      object.value("iteration", Json()).is_null() ? 0 : object["iteration"].get<std::size_t>();
  return {text("name"),      text("operation"),      text("file"),    object["ok"].get<bool>(),
          text("invariant"), text("invariant_name"), text("message"), text("kind"),
          iteration,         text("block"),          text("source"),  text("mend")};
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json as_json(const CheckReport& report) {
  Json object = as_json(report.worst());
  for (const Verdict& verdict : report.verdicts) object["variants"].push_back(as_json(verdict));
  object["unchecked"] = Json::array();
  for (const Verdict& verdict : report.verdicts) {
    if (verdict.kind == "unchecked") object["unchecked"].push_back(verdict.file);
  }
  return object;
}

std::string as_text(const CheckReport& report) {
  std::string text;
  for (const Verdict& verdict : report.verdicts) {
    const std::string loop =
        fmt::format("{}, a variant of {}{}", verdict.name, verdict.operation, verdict.file.empty() ? "" : " in ");
    text += fmt::format("{}{}: {}{}\n{}\n", text.empty() ? "" : "\n", verdict.ok ? "ok" : "FAILED",
                        verdict.name.empty() ? "" : loop, verdict.file, verdict.message);
  }
  return text;
}

}  // namespace flag::tools::loops
