#include <nlohmann/json.hpp>

#include "cli/target.hpp"
#include "tools/show/algorithm.hpp"

namespace flag::cli {

Action declare_show(Options& options) {
  struct Request : Target {
    std::vector<std::string> plans;
    bool latex = false;
  };
  const auto request = std::make_shared<Request>();
  request->declare(options);
  options.repeated("--plan", "P", request->plans,
                   "Show each level of this plan; may be repeated (default: every loop)");
  options.flag("--latex", request->latex, "Print the derivation's worksheet, as a LaTeX document");
  options.footer("Example: flag show chol --plan var3 --latex > worksheet.tex");
  return [request](const Common& common) {
    const auto shown =
        loops::show(load_on_cpu(*request, common.type), request->plans, common.type.value_or(Type::float64));
    const std::string text = request->latex ? loops::as_latex(shown) : loops::as_text(shown);
    common.json ? print_json({{"algorithms", loops::as_json(shown)}, {request->latex ? "latex" : "text", text}})
                : print(text);
    return Status::success;
  };
}

}  // namespace flag::cli
