#include "tools/derive/derive.hpp"

#include <nlohmann/json.hpp>

#include "cli/target.hpp"

namespace flag::cli {

Action declare_derive(Options& options) {
  struct Request : Target {
    std::string folder, language;
  };
  const auto request = std::make_shared<Request>();
  request->declare(options);
  request->declare_case(options);
  options.option("--emit", "DIR", request->folder, "Write each loop there, as a source file");
  options.option("--lang", "cpp|python", request->language,
                 "Their language (default: cpp, or python for an operation from a .py file)");
  options.footer(
      "Exits with 1 if a PME is wrong or outside the derivable class.\n"
      "Example: flag derive examples/sylvester.cpp --emit loops");
  return [request](const Common& common) {
    if (request->folder.empty() && !request->language.empty()) reject("--lang needs --emit");
    loops::Derived derived = loops::derive(load_on_cpu(*request, common.type), common.type);
    if (!derived.obstacle.empty()) complain("warning: " + derived.obstacle);
    if (!request->folder.empty()) emit(derived, request->folder, request->language);
    common.json ? print_json(as_json(derived)) : print(as_text(derived));
    return Status::success;
  };
}

}  // namespace flag::cli
