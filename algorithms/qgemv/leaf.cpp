#include <flamegpu/dispatch/leaf.hpp>
#include <flamegpu/memory/low_bit.hpp>

namespace flag {
namespace {

FLAG_Vector vector_of(const View& x) { return {x.empty() ? nullptr : core::strided(x).data, x.row_stride(), false}; }

}  // namespace

void backend::check_qgemv(const Call& call) {
  const Site site = call.site.in("qgemv");
  const auto& [W, x, bias, y] = call.operands;
  const Type type = Type(core::rows_of(W, site).type);
  for (const auto& [name, vector] : {std::pair{"x", x}, {"y", y}, {"the bias", bias}}) {
    if (vector.type() == type) continue;
    core::fail(FLAG_ERROR_TYPE, site, "mixed types: W ({}) has {} scales, so {} ({}) must be {}, not {}",
               core::shape_of(W), name_of(type), name, core::shape_of(vector), name_of(type), name_of(vector.type()));
  }
  if (bias.width() > 1) {
    core::fail(FLAG_ERROR_SIZE, site, "sizes do not conform: the bias is {}, and must be a vector",
               core::shape_of(bias));
  }
}

bool backend::qgemv(const Call& call) {
  const auto& [W, x, bias, y] = call.operands;
  FLAG_Qgemv_args args = core::rows_of(W, call.site);
  args.x = vector_of(x);
  args.bias = vector_of(bias);
  args.y = vector_of(y);
  args.tuning = tuning(call);
  return core::offer<&FLAG_Backend::qgemv>(call, args);
}

}  // namespace flag
