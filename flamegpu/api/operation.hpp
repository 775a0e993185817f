// What the engine knows of an operation. The library's and a user's are defined alike.
#pragma once

#include <flamegpu/api/blocks.hpp>
#include <flamegpu/api/call.hpp>
#include <flamegpu/api/factorizations.hpp>
#include <flamegpu/api/leaves.hpp>
#include <flamegpu/api/matrix.hpp>
#include <flamegpu/api/peer.hpp>
#include <flamegpu/api/routines.hpp>
#include <flamegpu/api/test_matrices.hpp>

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace flag {

// What a call does with an operand: reads it, overwrites it without reading, or both reads and writes it.
enum class Access { read, write, update };

// Which element types a parameter takes: the call's floating-point one, the same or int, its real counterpart, int,
// or any at all. `stored` is `any` with the 16-bit types too, and `real_valued` is the call's type or its real one.
enum class Elements { floating, any, real, pivots, unrelated, stored, real_valued };

// An operand: its one-letter name and the letters of its two dimensions, where '1' is a dimension of size one.
struct Parameter {
  struct Shape {
    static constexpr Dim any = std::numeric_limits<Dim>::min();  // the caller chooses this size
    Dim rows, cols;                                              // a negative size, as n − 1 may be, counts as 0
  };

  char name;
  Access access;
  char rows, cols;
  Structure structure = Structure::general;  // with any other, the view must name a triangle
  Elements elements = Elements::floating;
  bool may_name_triangle = false;  // for a general operand
  bool upper = false;              // the PMEs and variants are written for its upper triangle, not its lower
  // The shape rule of an output whose size follows from the other operands, as the number of LU's pivots does. Calls
  // are checked against it, and the tools make the operand from it.
  core::Hook<Shape(const Call& call)> shape{};

  // A matrix as this operand: with the triangle that the PMEs and variants are written for, if it must name one.
  View view_of(const View& A) const { return structure == Structure::general ? A : upper ? flag::upper(A) : lower(A); }
};

// A square input of which only the upper triangle is read.
inline Parameter upper_triangular(char name, char order) {
  return {name, Access::read, order, order, Structure::triangular, Elements::floating, false, true};
}

// Which of a call's alpha and beta an operation takes.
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
// One for each operand.
using Cuts = std::array<Cut, max_operands>;

// A function of an operation's operands, in order. Each is a View or, in a PME, its Quadrants, Rows or Columns.
// It may take a Plan or a block size last, and the whole `const Call&` anywhere, to read its attributes.
// Beta has been applied already, and so has alpha unless it takes a Scalar
// first.
class Body {
  template <class T>
  static constexpr bool is_block = std::same_as<T, Plan> || std::integral<T>;

 public:
  using Function = std::function<void(const Call&, const Cuts&)>;

  // For a function that captures state. It gets the call, and the cuts if it is a PME.
  Body(Function run, std::size_t operands, bool takes_alpha, bool takes_block)
      : takes_alpha_(takes_alpha), takes_block_(takes_block), operands_(operands), run_(std::move(run)) {}

  template <class Result, class... Arguments>
  Body(Result (*function)(Arguments...))
      : takes_alpha_((std::same_as<std::decay_t<Arguments>, Scalar> || ...)),
        takes_block_((is_block<std::decay_t<Arguments>> || ...)),
        operands_(((std::same_as<std::decay_t<Arguments>, Call> ? 0 : 1) + ... + 0) - takes_alpha_ - takes_block_),
        run_([function](const Call& call, const Cuts& cuts) {
          std::size_t next = 0;
          // Braces fix the order of evaluation.
          std::apply(function, std::tuple{argument<std::decay_t<Arguments>>(call, cuts, next)...});
        }) {}

  // What the function takes: alpha, a plan or a block size, and so many operands.
  bool takes_alpha() const { return takes_alpha_; }
  bool takes_block() const { return takes_block_; }
  std::size_t operands() const { return operands_; }
  void operator()(const Call& call, const Cuts& cuts = {}) const { run_(call, cuts); }

 private:
  template <class T>
  static T argument(const Call& call, const Cuts& cuts, std::size_t& next) {
    if constexpr (std::same_as<T, Scalar>) {
      return call.alpha;
    } else if constexpr (std::same_as<T, Call>) {
      return call;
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

// For a variant that does not sweep its operation's last operand, but the diagonal of a workspace W in its place: what
// `flag new` writes around the loop. Each piece of code is whole lines, and names the operands by their letters.
struct Scaffold {
  std::string remark;  // what the loop must leave in W
  std::string cpp_before, cpp_after;
  std::string c_before, c_after;
  std::string python_before{}, python_after{};
};

// One loop that computes an operation.
struct Variant {
  std::string name;  // one that starts with "unb_" takes no block size and no inner plan
  Body body;
  std::string invariant{};
  // The invariant as code, where no PME gives it: the calls that turn the original operands into what they hold when
  // the loop, going in `direction`, has reached the cut.
  std::optional<Pme> state{};
  Direction direction = forward;
  std::optional<Scaffold> scaffold{};
};

// A parameter of the back ends' kernels, which a plan sets as in "leaf[unroll=4,reduce=shuffle]".
struct Setting {
  std::string name;
  std::string summary;
  std::vector<std::string> choices{};  // words, or positive numbers
  int most = 0;                        // without choices, it takes any number from 1 to this
};

// The operands of one test problem, on the host and in the order of the parameters.
struct TestOperands {
  std::vector<Matrix> operands;
  // What making them has shown, if anything: as a sentence, and as figures that JSON lists under `topic`.
  std::string note{}, topic{};
  std::map<std::string, double> figures{};
};

// One case of an operation that makes its own test operands.
struct TestCase {
  // A choice among the cases, which the command offers as --NAME.
  struct Option {
    std::string name, values, summary;
    std::vector<std::string> tuned{};  // the values that the tuner tries, if not only the default
  };
  // What the user has asked for. Whatever is left out takes the operation's default.
  struct Request {
    std::map<std::string, std::string> options{};
    std::optional<Type> type{};
    bool on_gpu = false;
  };

  std::string text;  // such as "4 bits in groups of 128"
  Type type;         // of the output
  Dim usual_size;    // the order to time if the user names none
  // Makes the operands around A, a matrix on the host from a file or of random floats. Throws if A does not suit.
  std::function<TestOperands(const View& A)> make;
};

// All that the engine and the tools know of a routine. It needs a name, the parameters, and a leaf or a variant.
struct Operation {
  // The family that the tools treat it as a member of.
  enum class Kind { other, elementwise, matrix_vector, matrix_matrix, factorization, inversion };

  // An argument that is no matrix and no coefficient. A call's value must have the type of the default.
  struct Attribute {
    std::string name;
    AttributeValue default_value;
  };

  // One factor that a factorization has found, as a matrix of its own with its zeros and ones filled in.
  struct Factor {
    char name;
    core::Hook<Matrix(const Call& factored)> form;
    bool is_triangular = false;  // so its diagonal gives the determinant
  };

  // The sizes of its dimensions, by their letters.
  using Sizes = std::map<char, Dim>;
  using Peer = flag::Peer;

  std::string name;
  std::string summary{};
  std::vector<Parameter> parameters;
  Scalars scalars = Scalars::none;

  // Further checks, after those that the parameters imply. Throws Error.
  core::Hook<void(const Call& call)> check{};
  // Rewrites a left-side call into the one case that the PMEs and variants are written for.
  core::Hook<void(Call& call)> reduce{};
  // Computes the call without cutting it, or returns false. It must take the calls that no PME or variant makes
  // smaller.
  core::Hook<bool(const Call& call)> leaf{};

  std::vector<Pme> pmes{};
  std::vector<Variant> variants{};

  // Real floating-point operations, to leading order.
  core::Hook<double(const Call& call)> flops{};
  // The scaled error of the output in `after`, given copies of the operands from `before` the call, on the same device.
  core::Hook<double(const Call& before, const Call& after)> residual{};
  // Makes random operands into a well-conditioned problem, where their structure does not see to that.
  core::Hook<void(const Call& call)> condition{};

  // For derivations: one letter for each operand, if not the parameters' own, and the name of the result, such as "X".
  // "L\U" names the parts below and above the diagonal. A result with no name is written out.
  std::string operand_names{};
  std::string result{};

  // Makes the second operand of a factorization from the first, where a shape rule cannot describe that operand.
  core::Hook<Matrix(const View& A)> companion{};

  // The least traffic to memory, for an operation that the memory limits. A benchmark then reports its bandwidth.
  core::Hook<double(const Call& call)> bytes{};
  std::vector<Setting> settings{};

  // For an operation that is not split into tiles through its PMEs: makes the calls that compute it, or returns false
  // if it should be one task.
  core::Hook<bool(const Call& call, Dim tile)> by_blocks{};
  // How a call with no plan, outside any tiled scope, runs by blocks; nothing if that would be slower.
  core::Hook<std::optional<Blocks>(const Call& call)> default_blocks{};
  // Computes a reduced call whose first operand is spread over devices in one step, or returns false to have it split.
  core::Hook<bool(const Call& call)> spread_leaf{};

  std::vector<Attribute> attributes{};

  // A suggested edit may replace a call by one to another operation of the same kind, if both have a notation.
  Kind kind = Kind::other;
  // The new value of the main output in a left-side call, such as "β C + α A Bᴴ", "α A⁻¹ B" or "B / α". Without it, the
  // tools write name(operands). Terms are joined by " + ", and the words of a term by spaces. A word is one of:
  //   α, ᾱ or β   the term's coefficient, which comes first; "/ α" at the end divides instead
  //   A           a parameter's letter, which ᵀ, ᴴ or ⁻¹ may follow; the output's letter stands for its old value
  //   diag(x)     a matrix that is made from the operand in brackets
  std::string notation{};
  // A call of its C++ function, such as "trsm(side, alpha, A, B)", for the code that the tools write. `side`, `alpha`,
  // `beta` and the parameters' letters stand for the call's arguments, and any other argument is copied as it is.
  // Without it, the function has the operation's name and takes alpha, then the operands, with beta before the output.
  std::string syntax{};
  Peer peer{};

  // For an operation whose test operands are not random matrices of one type. Throws if an option has a bad value.
  core::Hook<TestCase(const TestCase::Request& request)> test_case{};
  std::vector<TestCase::Option> test_options{};

  // Relations that its dimensions must keep, such as "m >= n" or "n > 0". Other calls are refused, and the tools make
  // none. Each compares two letters, or a letter and a number, with <, <=, ==, >= or >.
  std::vector<std::string> constraints{};
  // The types that it takes, if not all four.
  std::vector<Type> types{};
  // Further errors of a result by their names, such as "loss of orthogonality". Unlike the residual, they are not
  // scaled by ε, and no check judges them, since a right loop may be unstable.
  core::Hook<std::map<std::string, double>(const Call& before, const Call& after)> errors{};
  // Matrices that are hard for the operation. `flag check` tries each, and the tools take its name for --matrix.
  std::vector<TestMatrix> test_matrices{};

  // The plan of a call that has none, unless a call of this same operation makes it. With no PME, it starts as the
  // first blocked variant, or else the first variant. With one, it is the leaf.
  core::Hook<Plan(const Call& call)> default_plan{};
  // What `flag factor` writes, if not just the outputs as they are. The first is the main one.
  std::vector<Factor> factors{};
  // A further constraint that textbooks assume, such as "m >= n". Loops in MATLAB are held only to sizes that keep it.
  std::string textbook_shape{};

  bool takes(Type type) const { return types.empty() || std::ranges::count(types, type) > 0; }

  // The index of the main output, which tasks and invariants follow: the last operand that is updated, or else the last
  // that is written. One with a shape rule counts only if all have one.
  std::size_t output() const {
    std::size_t found = parameters.size();
    int best = 1;
    for (std::size_t index = 0; const Parameter& parameter : parameters) {
      const int rank = parameter.access == Access::read ? 0
                       : parameter.shape                ? 1
                                                        : 1 + static_cast<int>(parameter.access);
      if (rank >= best) std::tie(found, best) = std::pair(index, rank);
      ++index;
    }
    return found;
  }
};

// The first of the operation's constraints that these sizes break, or an empty text. Letters left out break none.
FLAG_API std::string broken_constraint(const Operation& operation, const Operation::Sizes& sizes);
// The same sizes, changed just enough to keep the constraints: for "m >= n", m grows to n.
FLAG_API Operation::Sizes allowed_sizes(const Operation& operation, Operation::Sizes sizes);

// Makes the call's output `index`, filled with zeros, by its shape rule or else to fit the operands before it. Its
// device and type follow those of the first other operand that has no shape rule.
// A size that its shape rule leaves to the caller is 1. Throws if nothing fixes a size.
FLAG_API Matrix output_for(const Call& call, std::size_t index);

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

// All registered operations, in the order of their registration.
FLAG_API std::vector<const Operation*> operations();
// Whether an operation is the library's, and not one that the program has registered.
FLAG_API bool is_built_in(const Operation& operation);
// The operation of that name. Throws, listing the names, if there is none.
FLAG_API const Operation& operation(std::string_view name, Site site = {});
// Adds an operation. Throws if its name is taken, or if its PMEs, variants or constraints do not fit its parameters.
FLAG_API const Operation& register_operation(Operation definition, Site site = {});
// Adds a variant to an operation. Throws if its name is taken, or if its function takes the wrong operands.
FLAG_API void register_variant(std::string_view operation_name, Variant variant, Site site = {});

// Throws unless every name in the plan is known and every level makes sense.
FLAG_API void check_plan(const Operation& operation, const Plan& plan, Site site = {});

}  // namespace flag
