#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/loops/target.hpp"

namespace flag::cli {
namespace {

std::string text_of(const Json& loop) {
  const auto field = [&](const char* key) { return loop[key].get<std::string>(); };
  return fmt::format("{}: {}, a variant of {}{}\n{}\n", loop["ok"].get<bool>() ? "ok" : "FAILED", field("name"),
                     field("operation"), loop["file"].is_null() ? "" : " in " + field("file"), field("message"));
}

Status report(const Json& loops, bool json) {
  const auto failed = std::find_if(loops.begin(), loops.end(), [](const Json& loop) { return loop["ok"] == false; });
  if (json) {
    Json object = failed != loops.end() ? *failed : loops.front();
    object["variants"] = loops;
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
  return report(loops, common.json);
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
