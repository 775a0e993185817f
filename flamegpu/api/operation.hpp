// What the engine knows of an operation. The library's and a user's are defined alike.
#pragma once

#include <flamegpu/api/blocks.hpp>
#include <flamegpu/api/call.hpp>
#include <flamegpu/api/factorizations.hpp>
#include <flamegpu/api/routines.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

struct FLAG_Tuning;

namespace flag {

enum class Access { read, write, update };

// Which element types a parameter takes: the call's floating-point one, the same or int, its real counterpart, int,
// or any at all. `stored` is `any` with the 16-bit types too.
enum class Elements { floating, any, real, pivots, unrelated, stored };

// An operand: its one-letter name and the letters of its two dimensions, where '1' is a dimension of size one.
struct Parameter {
  char name;
  Access access;
  char rows, cols;
  Structure structure = Structure::general;  // with any other, the view must name a triangle
  Elements elements = Elements::floating;
  bool may_name_triangle = false;  // for a general operand
  bool upper = false;              // the PMEs and variants are written for its upper triangle, not its lower
};

// A square input of which only the upper triangle is read.
constexpr Parameter upper_triangular(char name, char order) {
  return {name, Access::read, order, order, Structure::triangular, Elements::floating, false, true};
}

enum class Scalars {
  none,
  any_alpha,       // with no special meaning
  alpha,           // the output is proportional to alpha
  alpha_beta,      // output := alpha (...) + beta output
  real_alpha_beta  // the same, with real scalars
};

// The parts of an operand that a PME cuts once.
struct Quadrants {
  View TL, TR, BL, BR;
};
struct Rows {
  View T, B;
};
struct Columns {
  View L, R;
};

// Where an operand is cut: the sizes of its top left part.
struct Cut {
  Dim m = 0, n = 0;
};
using Cuts = std::array<Cut, max_operands>;

// A function of an operation's operands, in order. Each is a View or, in a PME, its Quadrants, Rows or Columns.
// It may take a Plan or a block size last. Beta has been applied already, and so has alpha unless it takes a Scalar
// first.
class Body {
  template <class T>
  static constexpr bool is_block = std::same_as<T, Plan> || std::integral<T>;

 public:
  using Function = std::function<void(const Call&, const Cuts&)>;

  Body(Function run, std::size_t operands, bool takes_alpha, bool takes_block)
      : takes_alpha_(takes_alpha), takes_block_(takes_block), operands_(operands), run_(std::move(run)) {}

  template <class Result, class... Arguments>
  Body(Result (*function)(Arguments...))
      : takes_alpha_((std::same_as<std::decay_t<Arguments>, Scalar> || ...)),
        takes_block_((is_block<std::decay_t<Arguments>> || ...)),
        operands_(sizeof...(Arguments) - takes_alpha_ - takes_block_),
        run_([function](const Call& call, const Cuts& cuts) {
          std::size_t next = 0;
          // Braces fix the order of evaluation.
          std::apply(function, std::tuple{argument<std::decay_t<Arguments>>(call, cuts, next)...});
        }) {}

  bool takes_alpha() const { return takes_alpha_; }
  bool takes_block() const { return takes_block_; }
  std::size_t operands() const { return operands_; }
  void operator()(const Call& call, const Cuts& cuts = {}) const { run_(call, cuts); }

 private:
  template <class T>
  static T argument(const Call& call, const Cuts& cuts, std::size_t& next) {
    if constexpr (std::same_as<T, Scalar>) {
      return call.alpha;
    } else if constexpr (std::same_as<T, Plan>) {
      return call.plan;
    } else if constexpr (std::integral<T>) {
      return static_cast<T>(std::min<std::uint64_t>(call.plan.block(), std::numeric_limits<T>::max()));
    } else {
      const View& A = call.operands.at(next);
      const auto [m, n] = cuts.at(next++);
      const Dim below = A.length() - m;
      const Dim beside = A.width() - n;
      if constexpr (std::same_as<T, Quadrants>) {
        return {A.block(0, 0, m, n), A.block(0, n, m, beside), A.block(m, 0, below, n), A.block(m, n, below, beside)};
      } else if constexpr (std::same_as<T, Rows>) {
        return {A.block(0, 0, m, A.width()), A.block(m, 0, below, A.width())};
      } else if constexpr (std::same_as<T, Columns>) {
        return {A.block(0, 0, A.length(), n), A.block(0, n, A.length(), beside)};
      } else {
        return A;
      }
    }
  }

  bool takes_alpha_, takes_block_;
  std::size_t operands_;
  Function run_;
};

// A partitioned matrix expression: the calls that compute the operation once `dimensions` are cut.
struct Pme {
  std::string dimensions;
  Body body;
};

struct Variant {
  std::string name;  // one that starts with "unb_" takes no block size and no inner plan
  Body body;
  std::string invariant{};
  // The invariant as code, where no PME gives it: the calls that turn the original operands into what they hold when
  // the loop, going in `direction`, has reached the cut.
  std::optional<Pme> state{};
  Direction direction = forward;
};

// A parameter of the back ends' kernels, which a plan sets as in "leaf[unroll=4,reduce=shuffle]".
struct Setting {
  std::string name;
  std::string summary;
  std::vector<std::string> choices{};  // words, or positive numbers
  int most = 0;                        // without choices, it takes any number from 1 to this
};

struct Operation {
  std::string name;
  std::string summary{};
  std::vector<Parameter> parameters;  // the last one that is written is the output
  Scalars scalars = Scalars::none;

  // Further checks, after those that the parameters imply. Throws Error.
  void (*check)(const Call& call) = nullptr;
  // Rewrites a left-side call into the one case that the PMEs and variants are written for.
  void (*reduce)(Call& call) = nullptr;
  // Computes the call without cutting it, or returns false. It must take calls whose dimensions are all 1.
  bool (*leaf)(const Call& call) = nullptr;

  std::vector<Pme> pmes{};
  std::vector<Variant> variants{};

  // Real floating-point operations, to leading order.
  double (*flops)(const Call& call) = nullptr;
  // The scaled error of the output in `after`, given copies of the operands from `before` the call, on the same device.
  double (*residual)(const Call& before, const Call& after) = nullptr;
  // Makes random operands into a well-conditioned problem, where their structure does not see to that.
  void (*condition)(const Call& call) = nullptr;

  // For derivations: one letter for each operand, if not the parameters' own, and the name of the result, such as "X".
  // "L\U" names the parts below and above the diagonal. A result with no name is written out.
  std::string operand_names{};
  std::string result{};

  // For a factorization of its first operand that also writes pivots or the like: makes that second operand to fit.
  Matrix (*companion)(const View& A) = nullptr;

  // The least traffic to memory, for an operation that the memory limits. A race then reports its bandwidth.
  double (*bytes)(const Call& call) = nullptr;
  std::vector<Setting> settings{};

  // For an operation that is not split into tiles through its PMEs: makes the calls that compute it, or returns false
  // if it should be one task.
  bool (*by_blocks)(const Call& call, Dim tile) = nullptr;
  // How a call with no plan, outside any tiled scope, runs by blocks; nothing if that would be slower.
  std::optional<Blocks> (*default_blocks)(const Call& call) = nullptr;

  std::size_t output() const {
    if (companion) return 0;
    std::size_t index = parameters.size() - 1;
    while (parameters[index].access == Access::read) --index;
    return index;
  }
};

// Leaves that hand a call to its back end's routine.
namespace backend {
FLAG_API bool gemm(const Call& call);
// These take the operands A, x and y, and return false if the back end's GEMM should do the work.
FLAG_API bool gemv(const Call& call);
FLAG_API bool symv(const Call& call);
FLAG_API bool hemv(const Call& call);
// The operands are W, x, the bias and y.
FLAG_API bool qgemv(const Call& call);
FLAG_API void check_qgemv(const Call& call);
FLAG_API bool herk(const Call& call);
FLAG_API bool syrk(const Call& call);
FLAG_API bool trsm(const Call& call);
FLAG_API bool trmm(const Call& call);
FLAG_API bool chol(const Call& call);
// For a leaf: the settings of the plan that it runs under.
FLAG_API FLAG_Tuning tuning(const Call& call);
// For a leaf: fails the factorization at the first zero on the diagonal of a small, square A.
FLAG_API void check_diagonal(const Call& call, const View& A);
// These take a small square, and the last two its lower triangle.
FLAG_API bool lu_nopiv(const Call& call, const View& A);
FLAG_API bool trinv(const Call& call, const View& L);
FLAG_API bool ttmm(const Call& call, const View& L);
// Clears each row of W whose τ, on the diagonal of T, is identity_tau. So that reflector spreads no Inf or NaN.
FLAG_API void skip_identities(const View& T, const View& W);
// These take a panel with no more columns than rows, and QR a square T.
FLAG_API bool lu(const Call& call, const View& A, const View& p);
FLAG_API bool qr(const Call& call, const View& A, const View& T, Reflector kind = Reflector::lapack);
// B := (I − U T⁻¹ Uᴴ) B, where U is the panel's unit lower trapezoid, and T an upper triangle or its adjoint.
FLAG_API bool block_reflector(const Call& call, const View& panel, const View& T, const View& B);
// The leaf of a factorization that leaves a 1 x 1 operand as it is, and fails if that is zero.
inline bool pivot(const Call& call) {
  if (call.operands[0].length() > 1) return false;
  check_diagonal(call, call.operands[0]);
  return true;
}
}  // namespace backend

// A residual passes if it is below this, which NaN never is.
inline constexpr double residual_limit = 30;

// ‖error‖₁ / (scale ε), and 0 if the error is. A scale below the normal numbers is raised to them.
FLAG_API double scaled_norm(const View& error, double scale);
// The flops of `count` multiply-adds in the call's type.
FLAG_API double multiply_adds(const Call& call, double count);

// Runs a PME of a reduced call, with each of its dimensions cut after the size given for it. The call's beta is 1,
// and its alpha is left out unless the PME takes it.
FLAG_API void expand(const Call& call, const Pme& pme, std::span<const Dim> sizes);

// The registry. Add to it before other threads make calls; entries last as long as the program.
FLAG_API std::vector<const Operation*> operations();
FLAG_API const Operation& operation(std::string_view name, Site site = {});
FLAG_API const Operation& register_operation(Operation definition, Site site = {});
FLAG_API void register_variant(std::string_view operation_name, Variant variant, Site site = {});

// Throws unless every name in the plan is known and every level makes sense.
FLAG_API void check_plan(const Operation& operation, const Plan& plan, Site site = {});

}  // namespace flag
