// Loops in C, with FLAME/C's partitioning calls.
#include <fmt/format.h>

#include "tools/derive/source_parts.hpp"

namespace flag::tools::loops {
namespace {

// The C code for one way of cutting an operand. '@' is its letter, {0} its finished side, and {1} the opposite one.
struct CutInC {
  std::array<const char*, 2> sides;
  std::array<const char*, 4> steps;  // the declarations, Part, Repart and Cont_with
};

constexpr CutInC quadrants_in_c{{"TL", "BR"},
                                {"  FLAG_Obj @TL, @TR,   @00, @01, @02,\n"
                                 "           @BL, @BR,   @10, @11, @12,\n"
                                 "                       @20, @21, @22;\n",
                                 "  FLAG_Part_2x2(@,   &@TL, &@TR,\n"
                                 "                     &@BL, &@BR,   0, 0, FLAG_{0});\n",
                                 "    FLAG_Repart_2x2_to_3x3(@TL, @TR,   &@00, &@01, &@02,\n"
                                 "                                       &@10, &@11, &@12,\n"
                                 "                           @BL, @BR,   &@20, &@21, &@22,   b, b, FLAG_{1});\n",
                                 "    FLAG_Cont_with_3x3_to_2x2(&@TL, &@TR,   @00, @01, @02,\n"
                                 "                                            @10, @11, @12,\n"
                                 "                              &@BL, &@BR,   @20, @21, @22,   FLAG_{0});\n"}};
constexpr CutInC rows_in_c{{"TOP", "BOTTOM"},
                           {"  FLAG_Obj @T, @B,   @0, @1, @2;\n",
                            "  FLAG_Part_2x1(@,   &@T,\n"
                            "                     &@B,   0, FLAG_{0});\n",
                            "    FLAG_Repart_2x1_to_3x1(@T,   &@0,\n"
                            "                                 &@1,\n"
                            "                           @B,   &@2,   b, FLAG_{1});\n",
                            "    FLAG_Cont_with_3x1_to_2x1(&@T,   @0,\n"
                            "                                     @1,\n"
                            "                              &@B,   @2,   FLAG_{0});\n"}};
constexpr CutInC columns_in_c{{"LEFT", "RIGHT"},
                              {"  FLAG_Obj @L, @R,   @0, @1, @2;\n", "  FLAG_Part_1x2(@,   &@L, &@R,   0, FLAG_{0});\n",
                               "    FLAG_Repart_1x2_to_1x3(@L, @R,   &@0, &@1, &@2,   b, FLAG_{1});\n",
                               "    FLAG_Cont_with_1x3_to_1x2(&@L, &@R,   @0, @1, @2,   FLAG_{0});\n"}};

}  // namespace

std::string in_c(const SourceFile& file) {
  if (is_crossed(file.invariant))
    reject("this loop of {} moves through two dimensions, which FLAME/C cannot; give --lang cpp", file.operation.name);
  std::string code = "/*";
  for (const std::string& line : preamble(file)) code += (line.empty() ? "" : " ") + line + "\n *";
  code += fmt::format("/\n#include <flamegpu/FLAG.h>\n\nvoid {}({}{}) {{\n", file.function,
                      operand_list(file.operation, "FLAG_Obj "), file.blocked ? ", int block_size" : "");

  if (file.scaffold) code += file.scaffold->c_before;
  const std::vector<Cutting> cuts = cuttings(file);
  std::array<std::string, 4> steps;
  for (const Cutting& cut : cuts) {
    const auto& [sides, patterns] = cut.both() ? quadrants_in_c : cut.down ? rows_in_c : columns_in_c;
    const std::size_t done = (cut.down ? cut.down : cut.across) == backward;
    for (std::size_t k = 0; k < steps.size(); ++k)
      steps[k] += cut.named(fmt::format(fmt::runtime(patterns[k]), sides[done], sides[1 - done]));
  }
  const Cutting& first = cuts.front();
  const bool ahead = file.invariant.axes.front().direction == forward;
  const char* part = first.both() ? (ahead ? "BR" : "TL") : first.down ? (ahead ? "B" : "T") : (ahead ? "R" : "L");
  const char* measure = first.both() && file.invariant.axes.size() > 1 ? "min_dim" : first.down ? "length" : "width";
  const std::string to_do = fmt::format("FLAG_Obj_{}({}{})", measure, first.letter, part);
  return code + fmt::format(
                    "{}\n{}\n  while ({} > 0) {{\n    FLAG_Dim b = {};\n\n{}\n    /* The update goes here. */\n\n{}  "
                    "}}\n{}}}\n\nFLAG_VARIANT({}, {});\n",
                    steps[0], steps[1], to_do,
                    file.blocked ? fmt::format("{0} < block_size ? {0} : block_size", to_do) : "1", steps[2], steps[3],
                    file.scaffold ? file.scaffold->c_after : "", file.operation.name, file.function);
}

}  // namespace flag::tools::loops
