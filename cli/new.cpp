#include <nlohmann/json.hpp>

#include "cli/target.hpp"
#include "tools/derive/derive.hpp"

namespace flag::cli {

Action declare_new(Options& options) {
  struct Request : Target {
    std::string variant, language;
  };
  const auto request = std::make_shared<Request>();
  request->declare(options);
  request->declare_case(options);
  options.option("--variant", "K", request->variant, "Which invariant: 3 or var3, or unb_var3 for an unblocked loop");
  options.option("--lang", "c|cpp|python|matlab", request->language,
                 "The language (default: cpp, or python for an operation from a .py file)");
  options.footer("Example: flag new chol --variant 3 --lang c > my_chol.c");
  return [request](const Common& common) {
    const auto [function, invariant, source, undoes_work] =
        loops::skeleton(load_on_cpu(*request, common.type), request->variant, request->language);
    if (undoes_work) complain("warning: a loop with this invariant has to undo work");
    common.json ? print_json({{"function", function}, {"invariant", invariant}, {"source", source}}) : print(source);
    return Status::success;
  };
}

}  // namespace flag::cli
