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
    const auto operands = std::span(call.operands).first(body.operands());
    const auto notify = [&](auto Interceptor::* event) {
      if (const Interceptor* installed = interceptor) {
        for (const View& A : operands) (installed->*event)(A, call.site);
      }
    };
    std::vector<core::Storage*> unmapped;
    for (const View& A : operands) {
      if (core::Storage* storage = core::find_storage(A); !storage->mapped) unmapped.push_back(storage);
    }
    const core::ContextGuard guard;
    core::context.scope.allows_mapped = false;
    notify(&Interceptor::lent);
    body(call, cuts);
    notify(&Interceptor::returned);
    for (core::Storage* storage : unmapped) storage->mapped = false;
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
