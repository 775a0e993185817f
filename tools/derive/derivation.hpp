// From an operation's PMEs to all its loop invariants, and the loop that keeps each.
#pragma once

#include "tools/derive/notation.hpp"

namespace flag::derive {

// What the derivation knows of one iteration, on the blocks of a model that is cut in three.
struct Iterate {
  Partitioning blocks;
  Contents before, after;
  std::optional<std::vector<Call>> updates;  // none if the loop would have to undo work
};

struct Invariant {
  std::string name;  // that of the variant which states it, else the next free one of var1, var2 ...
  std::string text;
  std::vector<Axis> axes;
  // Turns original operands into what they hold when the loop has reached the cuts.
  std::function<void(const Partitioning& halves)> establish;
  std::optional<Iterate> iterate{};  // none if it is stated, not derived

  const std::vector<Call>* updates() const { return iterate && iterate->updates ? &*iterate->updates : nullptr; }
  std::vector<std::string> update_texts() const;
};

struct Derivation {
  std::vector<Invariant> invariants;  // derived ones, and then those that variants state as code
  std::string obstacle;               // why a PME is outside the derivable class, if one is
};

// Computed once for each operation.
const Derivation& derivation_of(const Operation& operation);

// Why the leaf or a PME does not give the operation's result, if so. It runs them on small matrices.
std::string fault_in_definition(const Operation& operation);

// The loop of an invariant that has updates, ready to run with no compiler.
Variant loop_of(const Operation& operation, const Invariant& invariant);

// A model of the operation with these dimensions cut into equal parts. Its views serve as names only.
Partitioning model_of(const Call& whole, std::string_view dimensions, Dim parts);
Sample model_operands(const Operation& operation);

// "var3" for "my_chol_var3" or "unb_var3", and empty if the name has no such part.
std::string variant_number_in(std::string_view name);

}  // namespace flag::derive
