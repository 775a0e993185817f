#include "tools/check/edit.hpp"

namespace flag::tools::loops {

bool same_statement(const Call& a, const Call& b) {
  const auto file = [](const Call& call) { return std::string_view(call.site.file ? call.site.file : ""); };
  return a.operation == b.operation && (!a.operation || (a.site.line == b.site.line && file(a) == file(b)));
}

Sink with_edit(const Edit& edit, const Sink& next) {
  using Kind = Edit::Kind;
  return [edit, next, held = std::vector<Call>()](const Call& call, const Partitioning& blocks) mutable {
    const bool here = same_statement(call, edit.at);
    // An edit of the order holds calls back, from its first statement to its second or to the end of the iteration.
    if (edit.kind >= Kind::swap && (here || !held.empty())) {
      held.push_back(call);
      if (same_statement(call, edit.other)) {
        if (edit.kind == Kind::swap) std::swap(held.front(), held.back());
        if (edit.kind == Kind::delay) std::ranges::rotate(held, held.begin() + 1);
        if (edit.kind == Kind::advance) std::ranges::rotate(held, held.end() - 1);
      } else if (call.operation) {
        return;
      }
      for (const Call& each : std::exchange(held, {})) next(each, blocks);
      return;
    }
    if (here && edit.kind == Kind::drop) return;
    Call changed = call;
    if (here) edit.change(changed, blocks);
    next(changed, blocks);
    if (here && edit.kind == Kind::insert) next(call, blocks);
  };
}

}  // namespace flag::tools::loops
