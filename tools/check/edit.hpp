// Changing a loop as it runs, with no compiler: for finding the edit that mends it, and for testing the checker.
#pragma once

#include "tools/derive/partitioning.hpp"

namespace flag::derive {

// All the calls that one line makes to one operation.
struct Statement {
  Statement() = default;
  explicit Statement(const Call& call)
      : file(call.site.file ? call.site.file : ""), line(call.site.line), operation(call.operation) {}

  bool operator==(const Statement&) const = default;

  std::string_view file;
  int line = 0;
  const Operation* operation = nullptr;
};

// "chol.c:12"
std::string place_of(const Statement& statement);

struct Edit {
  enum class Kind {
    change,   // `change` rewrites each call of `at`
    drop,     // `at` is left out
    insert,   // `change` makes a call, which goes before `at`, or with no `at` ends the iteration
    swap,     // `at` and the later `other` change places
    delay,    // `at` goes after `other`
    advance,  // `other` goes before `at`
  };

  Kind kind;
  Statement at{}, other{};
  std::function<void(Call&, const Partitioning&)> change{};
  std::string words{};  // what a person would do
};

// Passes a loop's calls through edits, one after another, to `run`.
class Editor {
 public:
  Editor(std::span<const Edit> edits, std::function<void(const Call&)> run)
      : edits_(edits), held_(edits.size()), run_(std::move(run)) {}

  void feed(const Call& call, const Partitioning& blocks) { feed(0, call, blocks); }
  void end_iteration(const Partitioning& blocks);

 private:
  void feed(std::size_t stage, Call call, const Partitioning& blocks);
  void insert(std::size_t stage, const Partitioning& blocks);
  void release(std::size_t stage, const Partitioning& blocks);

  std::span<const Edit> edits_;
  std::vector<std::vector<Call>> held_;
  std::function<void(const Call&)> run_;
};

}  // namespace flag::derive
