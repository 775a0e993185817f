#pragma once

#include <flamegpu/api/element.hpp>
#include <flamegpu/api/error.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace flag {

// Which variant and block size to use at each level: "var3:256/var2:32/leaf", "var3:256{trsm=var1:64}", "unb_var1",
// "recursive", "leaf[tile=64,sum=atomic]". Whatever it leaves out takes the back end's default, and the empty plan
// prints as "default".
class FLAG_API Plan {
 public:
  using Overrides = std::vector<std::pair<std::string, Plan>>;
  using Settings = std::vector<std::pair<std::string, std::string>>;

  Plan() = default;
  // These parse the text, and throw if its syntax is wrong. Names are checked when a call uses the plan.
  Plan(std::string_view text, Site site = {});
  Plan(const char* text, Site site = {}) : Plan(std::string_view(text ? text : ""), site) {}
  Plan(const std::string& text, Site site = {}) : Plan(std::string_view(text), site) {}

  // Whether the plan names nothing.
  bool is_default() const { return !level_; }
  // The first level's variant, its block size, and whether the text gave that size.
  std::string_view variant() const;
  Dim block() const;
  bool names_block() const;
  Plan inner() const;                  // the next level
  const Overrides& overrides() const;  // for the operations that this level calls
  const Settings& settings() const;    // for the back end's kernel
  // The plan in the form that the constructors parse.
  std::string text() const;

  // The same plan, with this block size wherever the text gave none.
  Plan with_default_block(Dim block) const;
  bool operator==(const Plan& other) const { return text() == other.text(); }

 private:
  struct Level;
  class Parser;

  std::shared_ptr<const Level> level_;
  Dim default_block_ = 128;
};

}  // namespace flag
