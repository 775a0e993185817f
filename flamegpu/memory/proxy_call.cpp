#include <flamegpu/memory/proxy_call.hpp>

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag::blocks {

void submit_on_stand_ins(Call call, Device device, const std::function<Place(const View&, Access)>& place_of) {
  std::array<Matrix, max_operands + 2> owners;
  std::size_t count = 0;
  const auto stand_in = [&](const View& A, Access access) -> View {
    const auto [row, col, m, n] = core::rectangle_of(A);
    const auto [corner, ld] = A.empty() ? Place{nullptr, m} : place_of(A, access);
    Matrix& owner = owners.at(count++);
    owner = Matrix::attach(core::checked_storage(A).type, m, n, corner, 1, ld, device, call.site);
    core::find_storage(owner)->stands_for = {A.object().slot, A.object().generation, col};
    FLAG_Obj view = A.with(0);
    view.slot = owner.object().slot;
    view.generation = owner.object().generation;
    view.row = view.col = 0;
    return view;
  };
  const auto& parameters = call.operation->parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i)
    call.operands[i] = stand_in(call.operands[i], parameters[i].access);
  if (call.alpha.is_view()) call.alpha = stand_in(call.alpha.view(), Access::read);
  if (call.beta.is_view()) call.beta = stand_in(call.beta.view(), Access::read);
  submit(call);
}

}  // namespace flag::blocks
