#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/target.hpp"

namespace flag::cli {
namespace {

std::string text_of(const Json& loop) {
  const auto field = [&](const char* key) { return loop[key].get<std::string>(); };
  return fmt::format("{}: {}, a variant of {}{}\n{}\n", loop["ok"].get<bool>() ? "ok" : "FAILED", field("name"),
                     field("operation"), loop["file"].is_null() ? "" : " in " + field("file"), field("message"));
}

// They may be helpers of the others, or submissions that would otherwise be overlooked.
std::vector<std::string> without_variants(const std::vector<std::string>& sources, const Json& loops) {
  std::vector<std::string> silent;
  for (const std::string& source : sources) {
    const auto comes_from_it = [&](const Json& loop) {
      std::error_code ignored;
      return loop["file"].is_string() && std::filesystem::equivalent(loop["file"].get<std::string>(), source, ignored);
    };
    if (std::none_of(loops.begin(), loops.end(), comes_from_it)) silent.push_back(source);
  }
  return silent;
}

Status report(const Json& loops, const std::vector<std::string>& sources, bool json) {
  const std::vector<std::string> silent = without_variants(sources, loops);
  for (const std::string& source : silent) complain("warning: " + source + " gave no variant to check");
  const auto failed = std::find_if(loops.begin(), loops.end(), [](const Json& loop) { return loop["ok"] == false; });
  if (json) {
    Json object = failed != loops.end() ? *failed : loops.front();
    object["variants"] = loops;
    object["unchecked"] = silent;
    print_json(object);
  } else {
    for (const Json& loop : loops) print((&loop == &loops.front() ? "" : "\n") + text_of(loop));
  }
  return failed == loops.end() ? Status::success : Status::failed;
}

// A script that grades submissions finds the same keys whatever went wrong.
Status unchecked(const char* kind, const std::string& message, Status status) {
  complain(message);
  print_json({{"ok", false},
              {"invariant", nullptr},
              {"message", message},
              {"kind", kind},
              {"iteration", nullptr},
              {"block", nullptr},
              {"error", message}});
  return status;
}

Status check(const Target& target, const Common& common) {
  Json loops;
  try {
    const Program program(target.sources(), target.operation(), target.function, Optimize::no);
    loops = check_loops(target, program, common.type, true);
    if (loops.empty()) throw std::invalid_argument(nothing_marked(target.operation()));
  } catch (const Failure& failure) {
    if (!common.json) throw;
    return unchecked("definition", failure.what(), Status::failed);
  } catch (const std::exception& error) {
    if (!common.json) throw;
    return unchecked("input", error.what(), Status::bad_input);
  }
  return report(loops, target.sources(), common.json);
}

}  // namespace

Action declare_check(Options& options) {
  const auto target = std::make_shared<Target>();
  target->declare(options);
  options.footer(
      "It runs in all four types, unless --type names one. CC and CXX choose the compilers.\n"
      "Exits with 1 if a check fails, and with 2 if the code does not compile.\n"
      "Example: flag check my_chol.c");
  return [target](const Common& common) { return check(*target, common); };
}

}  // namespace flag::cli
