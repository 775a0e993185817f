#include "tools/check/edit.hpp"

#include <fmt/format.h>

namespace flag::derive {

using Kind = Edit::Kind;

std::string place_of(const Statement& statement) {
  std::string_view file = statement.file.empty() ? "an unknown file" : statement.file;
  while (file.starts_with("./")) file.remove_prefix(2);
  return fmt::format("{}:{}", file, statement.line);
}

void Editor::feed(std::size_t stage, Call call, const Partitioning& blocks) {
  if (stage == edits_.size()) return run_(call);
  const Edit& edit = edits_[stage];
  std::vector<Call>& held = held_[stage];
  const bool here = Statement(call) == edit.at;
  if (edit.kind >= Kind::swap && (here || !held.empty())) {
    held.push_back(call);
    if (Statement(call) != edit.other) return;
    if (edit.kind == Kind::swap) {
      std::swap(held.front(), held.back());
    } else {
      std::ranges::rotate(held, edit.kind == Kind::delay ? held.begin() + 1 : held.end() - 1);
    }
    return release(stage, blocks);
  }
  if (here && edit.kind == Kind::drop) return;
  if (here && edit.kind == Kind::change) edit.change(call, blocks);
  if (here && edit.kind == Kind::insert) insert(stage, blocks);
  feed(stage + 1, call, blocks);
}

void Editor::end_iteration(const Partitioning& blocks) {
  for (std::size_t stage = 0; stage < edits_.size(); ++stage) {
    release(stage, blocks);
    if (edits_[stage].kind == Kind::insert && edits_[stage].at == Statement()) insert(stage, blocks);
  }
}

void Editor::insert(std::size_t stage, const Partitioning& blocks) {
  Call added;
  edits_[stage].change(added, blocks);
  feed(stage + 1, added, blocks);
}

void Editor::release(std::size_t stage, const Partitioning& blocks) {
  for (const Call& call : std::exchange(held_[stage], {})) feed(stage + 1, call, blocks);
}

}  // namespace flag::derive
