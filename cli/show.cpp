#include <nlohmann/json.hpp>

#include "cli/target.hpp"
#include "tools/show/algorithm.hpp"

namespace flag::cli {

Action declare_show(Options& options) {
  struct Request : Target {
    std::vector<std::string> plans;
    bool latex = false, blank = false;
    std::optional<Dim> steps;
  };
  const auto request = std::make_shared<Request>();
  request->declare(options);
  request->declare_case(options);
  options.repeated("--plan", "P", request->plans,
                   "Show each level of this plan; may be repeated (default: every loop)");
  options.flag("--latex", request->latex, "Print the derivation's worksheet, as a LaTeX document");
  options.flag("--blank", request->blank, "Print the worksheet with its steps left empty");
  options.option("--steps", "K", request->steps, "Print the worksheet with only its first K of 8 steps filled in");
  options.exclusive("--blank", "--steps");
  options.footer(
      "Example: flag show chol --plan var3 --latex > worksheet.tex\n"
      "         flag show symm --plan unb_var3 --steps 2 > exercise.tex");
  return [request](const Common& common) {
    const bool latex = request->latex || request->blank || request->steps;
    const loops::ShowOptions chosen{request->plans, common.type.value_or(Type::float64),
                                    request->blank ? 0 : request->steps.value_or(loops::worksheet_steps)};
    const auto shown = loops::show(load_on_cpu(*request, common.type), chosen);
    const std::string text = latex ? loops::as_latex(shown) : loops::as_text(shown);
    common.json ? print_json({{"algorithms", loops::as_json(shown)}, {latex ? "latex" : "text", text}}) : print(text);
    return Status::success;
  };
}

}  // namespace flag::cli
