// From an operation's PMEs to all its loop invariants, and the loop that keeps each.
#pragma once

#include "tools/derive/notation.hpp"

namespace flag::tools::loops {

// What the blocks hold around the updates of one iteration.
struct Iterate {
  Contents before, after;
  Contents pme, invariant;  // what the quadrants hold after all of the PME's steps, and after the invariant's
};

// A loop invariant, which is either derived from a PME or stated as code by a variant.
struct Invariant {
  std::string name;  // that of the variant which states it, else the next free one of var1, var2 ...
  std::string text;
  std::vector<Axis> axes;
  // Turns original operands into what they hold when the loop has reached the cuts.
  std::function<void(const Partitioning& halves)> establish;
  std::optional<Iterate> iterate{};  // none if it is stated, not derived
  Partitioning thirds{};             // the model, cut in three, whose blocks `iterate` and `updates` are on
  // The loop's body. There is none if the invariant is stated, or if the loop would have to undo work.
  std::vector<Call> updates{};
  // Which PME it comes from, and which steps of that are done. These are the same in every case of an operation.
  std::pair<std::size_t, std::uint32_t> origin{};
  std::string file{};  // that emit() has written the loop to

  bool has_loop() const { return !updates.empty(); }
  // The updates as formulas, such as "A11 := chol(A11)".
  std::vector<std::string> update_texts() const;
  // The updates, moved to the blocks of a real iteration.
  std::vector<Call> updates_on(const Partitioning& blocks) const;
};

// All that is known of an operation's invariants.
struct Derivation {
  std::vector<Invariant> invariants{};  // derived ones, and then those that variants state as code
  std::string obstacle;                 // why a PME gives no invariants, or not all of them, if one does not
};

// Derives the invariants of an operation. The result is kept for as long as the calling thread lives.
const Derivation& derivation_of(const Operation& operation);

// The loop of an invariant that has one, ready to run with no compiler.
Variant loop_of(const Operation& operation, const Invariant& invariant, bool blocked = true);
// Each loop that the PMEs give and no variant has yet: first the blocked ones, varK, and then unb_varK.
std::vector<Variant> derived_loops(const Operation& operation);
// Registers those loops as variants.
void register_derived_loops(const Operation& operation);
// Whether a variant was registered in that way. Only the tools have it, and a program's own calls cannot name it.
bool is_derived(const Operation& operation, const Variant& variant);
// How a program gets such a loop, as a sentence. `source` is the operation's name, or stands for its file.
std::string how_to_use_derived_loops(std::string_view source);

// "var3" for "my_chol_var3" or "unb_var3", and empty if the name has no such part.
std::string variant_number_in(std::string_view name);

}  // namespace flag::tools::loops
