// Variants that are written in C.
#include <flamegpu/c/entry.hpp>

#include <flamegpu/api/annotation.hpp>

using namespace flag;
using namespace flag::c;

namespace {

// A function that returns an int can be called as one that returns nothing, since its result stays in a register.
template <class... Objects>
Body body_of(void (*function)(), int block) {
  if (block == FLAG_TAKES_INT) return reinterpret_cast<void (*)(Objects..., int)>(function);
  if (block == FLAG_TAKES_DIM) return reinterpret_cast<void (*)(Objects..., Dim)>(function);
  return reinterpret_cast<void (*)(Objects...)>(function);
}

// The C function may use its operands through host pointers, and the C++ code around it knows nothing of those.
Body intercepted(const Body& body) {
  const auto run = [body](const Call& call, const Cuts& cuts) {
    const auto notify = [&](auto Interceptor::* event) {
      const Interceptor* installed = interceptor;
      for (std::size_t i = 0; installed && i < body.operands(); ++i) (installed->*event)(call.operands[i], call.site);
    };
    notify(&Interceptor::lent);
    body(call, cuts);
    notify(&Interceptor::returned);
  };
  return {run, body.operands(), body.takes_alpha(), body.takes_block()};
}

}  // namespace

void FLAG_Announce_variant(const char* operation, const char* name, void (*function)(), int signature, const char* file,
                           int line) {
  using O = FLAG_Obj;
  static constexpr std::array makers{body_of<O>, body_of<O, O>, body_of<O, O, O>, body_of<O, O, O, O>};
  const std::size_t operands = signature / FLAG_TAKES_KINDS;
  // Any other signature counts as having no operands, which register_announced() reports.
  const Body body = operands >= 1 && operands <= makers.size()
                        ? intercepted(makers[operands - 1](function, signature % FLAG_TAKES_KINDS))
                        : Body({}, 0, false, false);
  announce(operation, name, body, {file, line, nullptr});
}
