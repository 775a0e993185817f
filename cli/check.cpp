#include <nlohmann/json.hpp>

#include "cli/target.hpp"

namespace flag::cli {

Action declare_check(Options& options) {
  const auto target = std::make_shared<Target>();
  target->declare(options);
  options.footer(
      "It runs in all four types, unless --type names one. CC and CXX choose the compilers.\n"
      "Exits with 1 if a check fails, and with 2 if the code does not compile.\n"
      "Example: flag check my_chol.c");
  return [target](const Common& common) {
    reserve_standard_output();
    loops::CheckReport report;
    try {
      report = check_files(target->sources(), common.type);
    } catch (const std::exception& error) {
      if (!common.json) throw;
      // A script that grades submissions finds the same keys whatever went wrong.
      const bool failed = dynamic_cast<const Failure*>(&error) != nullptr;
      Json object = as_json(loops::Verdict{.message = error.what(), .kind = failed ? "definition" : "input"});
      object["error"] = error.what();
      complain(error.what());
      print_json(object);
      return failed ? Status::failed : Status::bad_input;
    }
    for (const std::string& file : report.unchecked) complain("warning: " + file + " gave no variant to check");
    common.json ? print_json(as_json(report)) : print(as_text(report));
    return report.worst().ok ? Status::success : Status::failed;
  };
}

}  // namespace flag::cli
