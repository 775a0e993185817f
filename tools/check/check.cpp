#include "tools/check/check.hpp"

#include "tools/check/explain.hpp"
#include "tools/check/fixes.hpp"

#include <fmt/format.h>

#include <ctime>

namespace flag::derive {
namespace {

// Processor time for the search for an edit, which a loop of some dozen statements finishes well within.
constexpr std::clock_t search_time = 3 * CLOCKS_PER_SEC / 2;

struct Outcome {
  const Problem* failed = nullptr;
  const Invariant* kept = nullptr;
  std::size_t iterations = 0;  // the most on any problem
};

Outcome run_all(const Subject& subject, std::span<const Problem> problems, Whereabouts* where = nullptr) {
  std::vector<const Invariant*> kept;
  for (const Invariant& invariant : derivation_of(*subject.operation).invariants) kept.push_back(&invariant);
  std::size_t iterations = 0;
  for (const Problem& problem : problems) {
    const Trial trial(subject, problem, where);
    if (!trial.passed()) return {.failed = &problem};
    iterations = std::max(iterations, trial.recording().iterations.size());
    std::erase_if(kept, [&](const Invariant* each) { return !trial.moves_like(*each) || trial.first_break(*each); });
  }
  // A single iteration keeps every invariant.
  return {.kept = iterations > 1 && !kept.empty() ? kept.front() : nullptr, .iterations = iterations};
}

// A loop that picks its own block size may hardly run on small problems, so larger ones are added until it does.
Outcome run_until_it_loops(const Subject& subject, std::vector<Problem>& problems, const CheckOptions& options) {
  constexpr Dim largest = 800;
  Outcome outcome = run_all(subject, problems, options.where);
  for (const Dim n : {Dim{50}, Dim{200}, largest}) {
    if (outcome.failed || outcome.iterations >= 3 || (n == largest && outcome.iterations == 0)) break;
    for (const Type type : options.type ? std::vector{*options.type} : std::vector{Type::float64, Type::complex128}) {
      problems.push_back({type, std::vector(problems.front().sizes.size(), n), n / 4 + 1});
    }
    outcome = run_all(subject, problems, options.where);
  }
  return outcome;
}

// The invariant that a variant states, or that its name gives the number of.
const Invariant* intended(const Subject& subject) {
  const auto& invariants = derivation_of(*subject.operation).invariants;
  auto found = std::ranges::find(invariants, subject.variant.invariant, &Invariant::text);
  if (found == invariants.end()) {
    found = std::ranges::find(invariants, variant_number_in(subject.variant.name), &Invariant::name);
  }
  return found != invariants.end() ? &*found : nullptr;
}

// Without a better clue: the intended invariant, else the one that holds longest, and then in the most blocks.
const Invariant* likeliest(const Subject& subject, const Trial& trial) {
  const auto& iterations = trial.recording().iterations;
  if (iterations.empty()) return nullptr;
  if (const Invariant* named = intended(subject); named && trial.moves_like(*named)) return named;
  const Invariant* best = nullptr;
  std::pair<std::size_t, std::ptrdiff_t> best_score;
  for (const Invariant& invariant : derivation_of(*subject.operation).invariants) {
    if (!trial.moves_like(invariant)) continue;
    const std::size_t held = trial.first_break(invariant).value_or(iterations.size());
    const std::pair score(held,
                          held < iterations.size() ? -std::ssize(wrong_blocks(trial, invariant, iterations[held])) : 0);
    // A block that is wrong for both was written to, and the later invariant is the one that asks for more.
    if (!best || score > best_score || (score == best_score && held < iterations.size()))
      std::tie(best, best_score) = std::pair(&invariant, score);
  }
  return best;
}

Subject with(Subject subject, const Edit& edit) {
  subject.edits.push_back(edit);
  return subject;
}

// The edited statement as it would then read.
std::string after_edit(const Trial& mended, const Edit& edit) {
  const Iteration* iteration = typical_iteration(mended.recording());
  if (edit.kind != Edit::Kind::change || !iteration) return "";
  for (const Step& step : iteration->steps) {
    if (place_of(Statement(step.call)) != place_of(edit.at) || step.inner_loop > 0) continue;
    return ", to give " + Notation(iteration->blocks).statement(step.call);
  }
  return "";
}

struct Mend {
  std::string words;
  const Invariant* kept;
};

// Prefers an edit that gives the intended invariant, and then one that gives any.
std::optional<Mend> find_mend(const Subject& subject, const Trial& failed, const Problem& problem,
                              std::span<const Problem> problems) {
  const std::clock_t start = std::clock();
  const Invariant* wanted = intended(subject);
  std::optional<Mend> best;
  for (const Edit& edit : candidate_edits(failed, derivation_of(*subject.operation))) {
    if (std::clock() - start > search_time) break;
    const Subject edited = with(subject, edit);
    const Trial trial(edited, problem);
    if (!trial.passed()) continue;
    const Outcome outcome = run_all(edited, problems);
    if (outcome.failed) continue;
    Mend mend{edit.words + after_edit(trial, edit), outcome.kept};
    if (outcome.kept && (!wanted || outcome.kept == wanted)) return mend;
    if (!best || (!best->kept && outcome.kept)) best = mend;
  }
  return best;
}

Verdict passed(const Subject& subject, const Outcome& outcome, std::size_t problems) {
  Verdict verdict{.ok = true, .invariant = outcome.kept};
  if (outcome.kept) {
    verdict.message = fmt::format("It keeps invariant {} at every iteration, on {} problems: {}", outcome.kept->name,
                                  problems, outcome.kept->text);
    if (const Invariant* named = intended(subject); named && named != outcome.kept) {
      verdict.message += fmt::format("\nIts name suggests {}, which is another: {}", named->name, named->text);
    }
  } else {
    verdict.message = fmt::format("It passes on its result alone, on {} problems: {}.", problems,
                                  outcome.iterations > 1    ? "its loop keeps none of the known invariants"
                                  : outcome.iterations == 1 ? "its loop never ran more than once"
                                                            : "it has no loop that partitions the operands");
  }
  return verdict;
}

// A complex result may be unique only up to phases, as QR's is, and a loop may pick others than its invariant has.
std::optional<Verdict> kept_if_real(const Subject& subject, std::vector<Problem> problems) {
  if (std::erase_if(problems, [](const Problem& problem) { return is_complex(problem.type); }) == 0) return {};
  const Outcome outcome = run_all(subject, problems);
  if (!outcome.kept) return {};
  Verdict verdict = passed(subject, outcome, problems.size());
  verdict.message += "\nThose are the real problems. On the complex ones it passes on its result alone.";
  return verdict;
}

// An invariant that a variant states as code is a claim of its own, which a right result does not bear out.
std::optional<Verdict> broken_claim(const Subject& subject, std::span<const Problem> problems) {
  const Invariant* claimed = intended(subject);
  if (!subject.variant.state || !claimed) return {};
  for (const Problem& problem : problems) {
    const Trial trial(subject, problem);
    if (!trial.moves_like(*claimed) || !trial.first_break(*claimed)) continue;
    Verdict verdict = explain(trial, claimed, describe(problem, subject));
    verdict.message += "\nThe loop's result is right, so the fault may lie in the code that states the invariant.";
    return verdict;
  }
  return {};
}

}  // namespace

Verdict check(const Subject& subject, const CheckOptions& options) {
  if (!subject.operation->residual) {
    throw std::invalid_argument(subject.operation->name + " has no residual, so nothing says what its result is");
  }
  std::vector<Problem> problems = problems_for(subject, options.type);
  const Outcome outcome = run_until_it_loops(subject, problems, options);
  if (!outcome.failed) {
    const auto broken = outcome.kept == intended(subject) ? std::nullopt : broken_claim(subject, problems);
    if (broken) return *broken;
    const auto real = outcome.kept || outcome.iterations < 2 ? std::nullopt : kept_if_real(subject, problems);
    return real ? *real : passed(subject, outcome, problems.size());
  }

  const Problem& problem = *outcome.failed;
  const Trial trial(subject, problem, options.where);
  const auto explained = [&](const Invariant* invariant, const std::string& mend) {
    Verdict verdict = explain(trial, invariant, describe(problem, subject));
    verdict.mend = mend;
    if (!mend.empty()) verdict.message += fmt::format("\nOne edit mends it: {}", mend);
    if (!options.type && problem.type == Type::complex128) {
      verdict.message += "\nIt is right for real matrices. If it is meant only for those, check it with --type d.";
    }
    return verdict;
  };
  Verdict unaided = explained(likeliest(subject, trial), "");
  if (options.provisional) options.provisional(unaided);
  if (!options.mend || unaided.kind == "progress") return unaided;
  const std::optional<Mend> mend = find_mend(subject, trial, problem, problems);
  return mend ? explained(mend->kept, mend->words) : unaided;
}

}  // namespace flag::derive
