#include <flamegpu/api/annotation.hpp>

#include <flamegpu/core/context.hpp>
#include <flamegpu/core/embedding.hpp>
#include <flamegpu/dispatch/parameters.hpp>
#include <flamegpu/memory/storage.hpp>

#include <fmt/format.h>

#include <filesystem>

namespace flag {
namespace {

struct Note {
  Site site;
  Operation (*define)() = nullptr;
  std::string operation{}, function{};
  std::optional<Body> body{};  // none for an operation
};

std::vector<Note>& pending() {
  static std::vector<Note> notes;
  return notes;
}

// A file that several others include reaches us by several paths.
bool is_repeat(const Note& note) {
  static std::vector<Note> seen;
  const bool repeat = std::ranges::any_of(seen, [&](const Note& other) {
    std::error_code missing;
    return other.site.line == note.site.line && other.function == note.function &&
           std::filesystem::equivalent(other.site.file, note.site.file, missing);
  });
  if (!repeat) seen.push_back(note);
  return repeat;
}

std::string free_name(const Operation& operation, const Note& note) {
  const bool marked = (note.body && note.body->takes_block()) || note.function.starts_with("unb_");
  std::string name = (marked ? "" : "unb_") + note.function;
  const std::string suffix = fmt::format("_{}", std::filesystem::path(note.site.file).stem().string());
  const auto tidied = [](std::string text) {
    std::ranges::replace_if(text, [](unsigned char c) { return c > 'z' || !std::isalnum(c); }, '_');
    return text;
  };
  name = tidied(name);
  if (core::find_variant(operation, name) || name == "leaf" || name == "recursive") name += tidied(suffix);
  std::string numbered = name;
  for (int k = 2; core::find_variant(operation, numbered); ++k) numbered = fmt::format("{}_{}", name, k);
  return numbered;
}

// Course code computes C := A B + C, with no alpha.
Body with_alpha_of_one(const Body& body, const Note& note) {
  const auto run = [body, name = note.function](const Call& call, const Cuts& cuts) {
    if (!call.alpha.is(1)) core::fail(FLAG_ERROR_ARGUMENT, call.site, "{} takes no alpha, so that must be 1", name);
    body(call, cuts);
  };
  return {run, body.operands(), true, body.takes_block()};
}

// FLAME/C passes alpha as an object, before the operands.
Body with_alpha_first(const Body& body) {
  const auto run = [body](Call call, const Cuts& cuts) {
    const FLAG_Obj alpha =
        call.alpha.is_view() ? call.alpha.view().object() : core::create_constant(call.alpha.value(), call.site);
    const std::shared_ptr<void> release(
        nullptr, [&](void*) { call.alpha.is_view() ? void() : core::free_storage(alpha, call.site); });
    std::shift_right(call.operands.begin(), call.operands.end(), 1);
    call.operands[0] = alpha;
    body(call, cuts);
  };
  return {run, body.operands() - 1, true, body.takes_block()};
}

Announced register_one(Note note) {
  if (!note.body) return {&register_operation(note.define(), note.site.in("FLAG_OPERATION")), "", "", note.site};
  const Site site = note.site.in("FLAG_VARIANT");
  const Operation& target = operation(note.operation, site);
  if (target.scalars != Scalars::none && !note.body->takes_alpha() &&
      note.body->operands() == target.parameters.size() + 1)
    note.body = with_alpha_first(*note.body);
  if (const std::size_t count = target.parameters.size(); note.body->operands() != count) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "{} must take {}'s {} operand{}, and then a block size or nothing",
               note.function, target.name, count, count == 1 ? "" : "s");
  }
  const bool lacks_alpha =
      !note.body->takes_alpha() && target.scalars != Scalars::none && target.scalars != Scalars::alpha;
  const std::string name = free_name(target, note);
  register_variant(target.name, {name, lacks_alpha ? with_alpha_of_one(*note.body, note) : *note.body}, site);
  return {&target, note.function, name, note.site, note.body->takes_alpha()};
}

}  // namespace

Announced core::register_function(const std::string& operation, const std::string& function, Body body, Site site) {
  return register_one({site, nullptr, operation, function, std::move(body)});
}

bool announce(const char* operation, const char* name, Body body, Site site) noexcept {
  pending().push_back({site, nullptr, operation, name, std::move(body)});
  return true;
}

bool announce(Operation (*define)(), Site site) noexcept {
  pending().push_back({site, define});
  return true;
}

std::vector<Announced> register_announced() {
  std::vector<Note> notes = std::exchange(pending(), {});
  std::ranges::stable_partition(notes, [](const Note& note) { return note.define != nullptr; });
  std::vector<Announced> registered;
  for (const Note& note : notes) {
    if (!is_repeat(note)) registered.push_back(register_one(note));
  }
  return registered;
}

}  // namespace flag
