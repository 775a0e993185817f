#include <flamegpu/dispatch/scalars.hpp>

#include <flamegpu/core/context.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag::core {
namespace {

// Only a scalar in a device's memory stays a view, or one that a pending task or a batch may write.
Scalar resolved(const Scalar& scalar) {
  if (!scalar.is_view()) return scalar;
  const Storage& storage = checked_storage(scalar.view());
  const bool known = storage.type == Type::constant || scalar.view().is(View::unit) ||
                     (storage.device.on_host() && !context.scope.tasks && !context.scope.batch);
  return known ? Scalar(value_of(scalar.view())) : scalar;
}

}  // namespace

[[gnu::noinline]] void scale_output(const Call& call, const Scalar& factor) {
  if (factor.is(1)) return;
  const std::size_t output = call.operation->output();
  scal(factor, call.operands[output], behalf_of(call));
  if (call.operation->parameters[output].structure == Structure::hermitian) {
    make_diagonal_real(call.operands[output], behalf_of(call));
  }
}

[[gnu::noinline]] Call with_known_scalars(const Call& call) {
  return {call.operation, call.operands,  resolved(call.alpha), resolved(call.beta), call.side, {},
          call.site,      call.attributes};
}

}  // namespace flag::core
