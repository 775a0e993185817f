#include <flamegpu/memory/proxy_call.hpp>

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag::core {

ProxyCall::ProxyCall(const Call& original, Device device, const std::function<Place(const View&, Access)>& place_of)
    : call_(original) {
  std::size_t count = 0;
  const auto proxy = [&](const View& A, Access access) -> View {
    const bool diagonal = A.is(View::along_diagonal);
    const auto [row, col, m, n] = footprint_of(A);
    if (diagonal && access == Access::write) access = Access::update;
    const auto [corner, ld] = A.empty() ? Place{nullptr, m} : place_of(around_diagonal(A), access);
    Matrix& owner = owners_.at(count++);
    owner = Matrix::attach(checked_storage(A).type, m, n, corner, 1, ld, device, call_.site);
    find_storage(owner)->proxy_of = {A.object().slot, A.object().generation, col};
    FLAG_Obj view = A.with(0);
    view.slot = owner.object().slot;
    view.generation = owner.object().generation;
    view.row = view.col = 0;
    return view;
  };
  const auto& parameters = call_.operation->parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i)
    call_.operands[i] = proxy(call_.operands[i], parameters[i].access);
  if (call_.alpha.is_view()) call_.alpha = proxy(call_.alpha.view(), Access::read);
  if (call_.beta.is_view()) call_.beta = proxy(call_.beta.view(), Access::read);
}

}  // namespace flag::core
