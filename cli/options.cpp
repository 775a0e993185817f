#include <CLI/CLI.hpp>

#include <algorithm>
#include <map>
#include <new>

#include "cli/command.hpp"

namespace flag::cli {

void Options::positional(const std::string& name, std::string& value, const std::string& help, bool required) {
  app_.add_option(name, value, help)->required(required)->type_name("");
}

void Options::positionals(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  app_.add_option(name, values, help)->type_name("");
}

void Options::flag(const std::string& names, bool& value, const std::string& help) {
  app_.add_flag(names, value, help);
}

namespace {

// An empty value, as from an unset shell variable, would otherwise pass for an option that was not given.
std::string not_empty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

// CLI11 would read 0100, as from seq -w, as octal.
std::string without_leading_zeros(std::string value) {
  while (value.size() > 1 && value[0] == '0' && value[1] >= '0' && value[1] <= '9') value.erase(0, 1);
  return value;
}

}  // namespace

template <class T>
void Options::option(const std::string& names, const std::string& placeholder, T& value, const std::string& help) {
  CLI::Option* added = app_.add_option(names, value, help)->type_name(placeholder)->check(not_empty);
  if constexpr (CLI::detail::is_mutable_container<T>::value) added->delimiter(',')->allow_extra_args(false);
  if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::vector<Dim>> || std::is_same_v<T, std::optional<Dim>>)
    added->transform(without_leading_zeros);
}

template <>
void Options::option(const std::string& names, const std::string& placeholder, Size& value, const std::string& help) {
  app_.add_option_function<std::string>(
          names, [&value](const std::string& text) { value = Size::parse(text); }, help)
      ->type_name(placeholder);
}

template <>
void Options::option(const std::string& names, const std::string& placeholder, std::vector<Size>& value,
                     const std::string& help) {
  const auto parse = [&value](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) value.push_back(Size::parse(text));
  };
  app_.add_option_function<std::vector<std::string>>(names, parse, help)
      ->type_name(placeholder)
      ->check(not_empty)
      ->delimiter(',')
      ->allow_extra_args(false);
}

template void Options::option(const std::string&, const std::string&, std::vector<double>&, const std::string&);
template void Options::option(const std::string&, const std::string&, std::optional<Dim>&, const std::string&);
template void Options::option(const std::string&, const std::string&, std::string&, const std::string&);
template void Options::option(const std::string&, const std::string&, int&, const std::string&);
template void Options::option(const std::string&, const std::string&, Dim&, const std::string&);
template void Options::option(const std::string&, const std::string&, double&, const std::string&);
template void Options::option(const std::string&, const std::string&, std::vector<std::string>&, const std::string&);
template void Options::option(const std::string&, const std::string&, std::vector<Dim>&, const std::string&);

void Options::optional(const std::string& names, const std::string& placeholder, std::optional<std::string>& value,
                       const std::string& help) {
  const auto take = [&value](const CLI::results_t& given) { return value = given.empty() ? "" : given.back(), true; };
  app_.add_option(names, take, help)->expected(0, 1)->type_name(placeholder);
}

void Options::repeated(const std::string& names, const std::string& placeholder, std::vector<std::string>& values,
                       const std::string& help) {
  app_.add_option(names, values, help)->type_name(placeholder)->allow_extra_args(false);
}

void Options::text_layout(io::ReadOptions& reading) {
  const std::string group = "Delimited text";
  const auto either_way = [&](const std::string& name, std::optional<bool>& value, const std::string& help) {
    CLI::Option* yes = app_.add_flag_callback("--" + name, [&value] { value = true; }, help)->group(group);
    app_.add_flag_callback("--no-" + name, [&value] { value = false; }, "It holds data")->group(group)->excludes(yes);
  };
  either_way("header", reading.header, "The first row holds column names, even if they are numbers");
  either_way("row-names", reading.row_names, "The first column holds row names, even if they are numbers");
  app_.add_option_function<std::string>(
          "--decimal", [&reading](const std::string& mark) { reading.decimal = mark == "comma" ? ',' : '.'; },
          "The decimal mark, where the file leaves it in doubt")
      ->check(CLI::IsMember({"point", "comma"}).description(""))
      ->type_name("point|comma")
      ->group(group);
}

void Options::exclusive(const std::string& first, const std::string& second) {
  app_.get_option(first)->excludes(second);
}

void Options::footer(const std::string& text) { app_.footer(text); }

namespace {

void declare_common(CLI::App& app, Common& common) {
  static const std::map<std::string, Type> types{
      {"s", Type::float32}, {"d", Type::float64}, {"c", Type::complex64}, {"z", Type::complex128}};
  const std::string group = "Common options";
  app.add_option_function<std::string>(
         "--type", [&common](const std::string& letter) { common.type = types.at(letter); },
         "Float, double, complex or double complex (default: a file's own, else d)")
      ->check(CLI::IsMember(types).description(""))
      ->type_name("s|d|c|z")
      ->group(group);
  app.add_option_function<int>(
         "--threads", [](int count) { set_threads(count); }, "Host threads (default: all cores)")
      ->transform(without_leading_zeros)
      ->check(CLI::Range(1, most_threads).description(""))
      ->type_name("T")
      ->group(group);
  app.add_flag("--json", common.json, "Print one JSON object on standard output")->group(group);
}

// False if it has answered --help or --version.
bool parse(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print(text.str());
    return false;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    const std::string command = app.get_name() + (chosen.empty() ? "" : " " + chosen.front()->get_name());
    throw std::invalid_argument(error.what() + ("; see " + command + " --help"));
  }
}

Status refusing_errors(const std::function<Status()>& work, bool json) {
  try {
    return work();
  } catch (const Failure& failure) {
    refuse(failure.what(), json);
    return Status::failed;
  } catch (const std::bad_alloc&) {
    return refuse("out of memory", json);
  } catch (const std::exception& error) {
    return refuse(message_of(error), json);
  }
}

}  // namespace

Status run(const std::vector<Subcommand>& subcommands, int argc, char** argv) {
  CLI::App app("FLAG: FLAME-style dense linear algebra on GPUs and CPUs", "flag");
  app.set_version_flag("--version", std::string("flag ") + version());
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 success, 1 a numerical failure or a failed check, 2 bad usage or input.");
  Common common;
  std::map<const CLI::App*, Action> actions;
  for (const Subcommand& subcommand : subcommands) {
    CLI::App* command = app.add_subcommand(subcommand.name, subcommand.summary);
    Options options(*command);
    actions[command] = subcommand.declare(options);
    declare_common(*command, common);
  }
  const auto work = [&] {
    // These two serve the build and the shells.
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (!words.empty() && (words[0] == "__manual" || words[0] == "__complete")) {
      print(words[0] == "__manual" ? manual_page(app) : completions(app, std::span(words).subspan(1)));
      return Status::success;
    }
    return on_every_rank(std::span(argv, argc), [&] {
      if (!parse(app, argc, argv)) return Status::success;
      if (app.get_subcommands().empty()) throw std::invalid_argument("a subcommand is required; see flag --help");
      return actions.at(app.get_subcommands().front())(common);
    });
  };
  // Parsing may fail before it reaches --json.
  return refusing_errors(work, std::find(argv, argv + argc, std::string_view("--json")) != argv + argc);
}

Status run(const Subcommand& program, int argc, char** argv) {
  CLI::App app(program.summary, program.name);
  Options options(app);
  const Action action = program.declare(options);
  return refusing_errors([&] { return parse(app, argc, argv) ? action({}) : Status::success; }, false);
}

}  // namespace flag::cli
