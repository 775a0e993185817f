// The first stage of a call: the argument checks that follow from its operation's parameters.
#include <flamegpu/dispatch/stages.hpp>

#include <flamegpu/device/backends.hpp>
#include <flamegpu/dispatch/parameters.hpp>
#include <flamegpu/memory/low_bit.hpp>
#include <flamegpu/memory/storage.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace flag::core {
namespace {

class Checker {
 public:
  explicit Checker(const Call& call) : call_(call), parameters_(call.operation->parameters) {}

  // Returns whether an operand is spread in tiles.
  bool run() {
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      storages_[i] = &storage_at(i);
      if (storages_[i]->tiles && !call_.operands[i].empty()) [[unlikely]]
        spread_ = true;
    }
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (!is_usual(i)) check_elements(i);
      check_structure(i);
      const auto [rows, cols] = dimensions_of(parameters_[i], call_.side);
      bind(rows, call_.operands[i].length(), i, "rows");
      bind(cols, call_.operands[i].width(), i, "columns");
    }
    for (std::size_t output = 0; output < parameters_.size(); ++output) {
      if (!is_written(output)) continue;
      if (parameters_[output].shape) check_shape(output);
      for (std::size_t i = 0; i < parameters_.size(); ++i) {
        if (i != output && overlaps(output, call_.operands[i], *storages_[i])) {
          reject_overlap(output, call_.operands[i], name(i));
        }
      }
    }
    if (call_.operation->scalars != Scalars::none && !always_fits(call_.alpha)) check_scalar(call_.alpha, "alpha");
    if (has_beta(*call_.operation) && !always_fits(call_.beta)) check_scalar(call_.beta, "beta");
    if (!call_.operation->attributes.empty()) check_attributes();
    return spread_;
  }

 private:
  Site site() const { return site_of(call_); }
  bool is_written(std::size_t i) const { return parameters_[i].access != Access::read; }
  std::string_view name(std::size_t i) const {
    return {call_.site.operands ? &call_.site.operands[i] : &parameters_[i].name, 1};
  }
  std::string named(std::size_t i) const { return fmt::format("{} ({})", name(i), shape_of(call_.operands[i])); }

  const Storage& storage_at(std::size_t i) const {
    const Storage* storage = find_storage(call_.operands[i]);
    if (storage && storage->kind <= Storage::Kind::attached && !storage->mapped && !storage->read_only) [[likely]]
      return *storage;
    if (storage && storage->weights && parameters_[i].elements == Elements::unrelated && !is_written(i))
      return *storage;
    return elements_of(call_.operands[i], name(i), is_written(i), site());
  }

  // Whether the operand is floating-point, as it should be, with the type and the device of the first.
  bool is_usual(std::size_t i) const {
    const Storage &first = *storages_[0], &storage = *storages_[i];
    return parameters_[i].elements == Elements::floating && storage.type < Type::int32 && storage.type == first.type &&
           storage.device == first.device;
  }

  [[gnu::noinline]] void check_elements(std::size_t i) const {
    const Storage& first = *storages_[0];
    const Storage& storage = *storages_[i];
    const Elements wanted = parameters_[i].elements;
    if (wanted == Elements::unrelated) {
      // The operation's check sees to it.
    } else if (wanted == Elements::pivots) {
      if (storage.type != Type::int32) {
        fail(FLAG_ERROR_TYPE, site(), "{} is {}, and pivots must be int", named(i), name_of(storage.type));
      }
    } else if (storage.type >= Type::int32 && wanted != Elements::stored &&
               (wanted != Elements::any || is_narrow(storage.type))) {
      if (is_narrow(storage.type)) reject_low_bit(call_.operands[i], name(i), site());
      fail(FLAG_ERROR_TYPE, site(), "{} is int, and must be floating-point", named(i));
    } else if (const Type type = wanted == Elements::real ? real_type(first.type) : first.type;
               storage.type != type && (wanted != Elements::real_valued || storage.type != real_type(type))) {
      fail(FLAG_ERROR_TYPE, site(), "mixed types: {} is {}, so {} must be {}, not {}", named(0), name_of(first.type),
           named(i), name_of(type), name_of(storage.type));
    }
    if (storage.device != first.device) reject_device(named(i), storage);
  }

  [[noreturn]] void reject_device(const std::string& operand, const Storage& storage) const {
    fail(FLAG_ERROR_DEVICE, site(), "mixed devices: {} is on {}, but {} is on {}; transfer one of them", named(0),
         label(storages_[0]->device), operand, label(storage.device));
  }

  void check_structure(std::size_t i) const {
    const View& view = call_.operands[i];
    const Parameter& parameter = parameters_[i];
    const char* problem = nullptr;
    if (parameter.structure == Structure::general) {
      if (!view.is(View::structure)) return;
      if (!parameter.may_name_triangle) {
        problem = "names a triangle or a unit diagonal, but is used whole; pass general(...) of it";
      } else if (!view.is(View::triangle)) {
        problem = "has a unit diagonal but names no triangle";
      }
    } else if (!view.is(View::triangle)) {
      problem = "must name its triangle; pass lower(...) or upper(...) of it";
    } else if (view.is(View::unit) && parameter.structure != Structure::triangular) {
      problem = "cannot have a unit diagonal";
    } else if (view.is(View::rows_reversed) != view.is(View::cols_reversed)) {
      problem = "is reversed in only one dimension, so it has no triangle";
    }
    if (problem && !view.empty()) fail(FLAG_ERROR_ARGUMENT, site(), "{} {}", named(i), problem);
  }

  // The first operand with a dimension fixes its size.
  void bind(char dimension, Dim size, std::size_t operand, const char* along) {
    const unsigned letter = dimension % 32U;
    if (dimension == '1') {
      if (size != 1) reject_sizes(fmt::format("{} must have just one of its {}", name(operand), along));
    } else if ((bound_ >> letter) % 2 == 0) {
      bound_ |= 1U << letter;
      sizes_[letter] = size;
    } else if (sizes_[letter] != size) {
      reject_mismatch(dimension, operand, along);
    }
  }

  [[gnu::noinline]] void check_shape(std::size_t i) const {
    const auto [rows, cols] = shape_for(parameters_[i], call_);
    for (const auto& [wanted, size, along] :
         {std::tuple(rows, call_.operands[i].length(), "rows"), {cols, call_.operands[i].width(), "columns"}}) {
      if (wanted == Parameter::Shape::any || wanted == size) continue;
      reject_sizes(fmt::format("{} needs {} {}, not {}", name(i), wanted, along, size));
    }
  }

  [[gnu::noinline]] void check_attributes() const {
    constexpr std::array types{"nothing", "a signed integer", "an unsigned integer", "a double"};
    for (std::size_t i = 0; const auto& [attribute, default_value] : call_.operation->attributes) {
      const std::size_t given = call_.attributes.at(i++).index();
      if (given == 0 || given == default_value.index()) continue;
      fail(FLAG_ERROR_TYPE, site(), "the attribute '{}' is {}, and must be {}", attribute, types.at(given),
           types.at(default_value.index()));
    }
  }

  [[noreturn]] void reject_mismatch(char dimension, std::size_t operand, const char* along) const {
    std::size_t first = 0;
    while (parameters_[first].rows != dimension && parameters_[first].cols != dimension) ++first;
    if (first == operand) reject_sizes(fmt::format("{} must be square", name(operand)));
    const char* source = dimensions_of(parameters_[first], call_.side).first == dimension ? "rows" : "columns";
    reject_sizes(fmt::format("the {} of {} must match the {} {} of {}", along, name(operand), sizes_[dimension % 32U],
                             source, name(first)));
  }

  [[noreturn]] void reject_sizes(const std::string& need) const {
    std::vector<std::string> shapes;
    shapes.reserve(parameters_.size());
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      shapes.push_back(fmt::format("{} is {}", name(i), shape_of(call_.operands[i])));
    }
    fail(FLAG_ERROR_SIZE, site(), "sizes do not conform: {}; {}", fmt::join(shapes, ", "), need);
  }

  bool overlaps(std::size_t output, const View& view, const Storage& storage) const {
    return overlap(view, storage, call_.operands[output], *storages_[output]);
  }

  [[noreturn]] void reject_overlap(std::size_t output, const View& view, std::string_view view_name) const {
    fail(FLAG_ERROR_OVERLAP, site(), "the output {} overlaps {} ({})", named(output), view_name, shape_of(view));
  }

  bool always_fits(const Scalar& scalar) const {
    return !scalar.is_view() && scalar.value().imag() == 0 && storages_[0]->type != Type::int32;
  }

  [[gnu::noinline]] void check_scalar(const Scalar& scalar, std::string_view scalar_name) {
    const Type own = storages_[0]->type;
    const Type type = call_.operation->scalars == Scalars::real_alpha_beta ? real_type(own) : own;
    std::complex<double> value = scalar.value();
    if (scalar.is_view()) {
      const View& view = scalar.view();
      const Storage& storage = storage_of(view, scalar_name, site());
      if (view.length() != 1 || view.width() != 1) {
        fail(FLAG_ERROR_SIZE, site(), "sizes do not conform: {} is {}, and must be 1 x 1", scalar_name, shape_of(view));
      }
      if (storage.type != Type::constant) {
        spread_ |= elements_of(view, scalar_name, false, site()).tiles != nullptr;
        if (storage.type != type && storage.type != real_type(type)) {
          fail(FLAG_ERROR_TYPE, site(), "mixed types: {} is {}, so {} (1 x 1) must be {}, not {}", named(0),
               name_of(own), scalar_name, name_of(type), name_of(storage.type));
        }
        if (storage.device != storages_[0]->device) reject_device(fmt::format("{} (1 x 1)", scalar_name), storage);
        return;
      }
      value = storage.value;
    }
    const bool fits = own == Type::int32 ? value == std::trunc(value.real()) && std::abs(value.real() + 0.5) < 0x1p31
                                         : value.imag() == 0 || is_complex(type);
    if (!fits) {
      fail(FLAG_ERROR_TYPE, site(), "{} is {}{:+}i, and must be {} to go with {}", scalar_name, value.real(),
           value.imag(), own == Type::int32 ? "an int" : "real", named(0));
    }
  }

  const Call& call_;
  std::span<const Parameter> parameters_;
  std::array<const Storage*, max_operands> storages_;
  bool spread_ = false;
  std::uint32_t bound_ = 0;
  std::array<Dim, 32> sizes_;  // by letter, where bound
};

// What must take a scalar view's place, if anything: a machine constant's value in the call's precision, or a copy of
// an element that the call overwrites. It runs before the checks, and so leaves any bad argument to them.
std::optional<Scalar> replacement_for(const Scalar& scalar, const Call& call, Matrix& copy) {
  const View& view = scalar.view();
  const Storage* storage = scalar.is_view() ? find_storage(view) : nullptr;
  const Storage* first = find_storage(call.operands[0]);
  if (!storage || !first || view.length() != 1 || view.width() != 1) return std::nullopt;
  if (storage->type == Type::constant && storage->by_precision) return constant_as(*storage, first->type);
  if (storage->kind > Storage::Kind::attached) return std::nullopt;
  for (std::size_t i = 0; const Parameter& parameter : call.operation->parameters) {
    const View& operand = call.operands[i++];
    const Storage* other = parameter.access == Access::read ? nullptr : find_storage(operand);
    if (!other || other->kind > Storage::Kind::attached || !overlap(view, *storage, operand, *other)) continue;
    if (view.is(View::unit)) return 1;
    return View(copy = copy_of(view, behalf_of(call)));
  }
  return std::nullopt;
}

[[gnu::noinline]] std::unique_ptr<Rewritten> with_safe_scalars(const Call& call) {
  std::unique_ptr<Rewritten> rewritten;
  for (const auto& [scalar, holder] : {std::pair(&Call::alpha, &Rewritten::alpha), {&Call::beta, &Rewritten::beta}}) {
    if (!(call.*scalar).is_view()) continue;
    Matrix copy;
    const std::optional<Scalar> replacement = replacement_for(call.*scalar, call, copy);
    if (!replacement) continue;
    if (!rewritten) rewritten = std::make_unique<Rewritten>(Rewritten{call});
    rewritten->call.*scalar = *replacement;
    (*rewritten).*holder = std::move(copy);
  }
  return rewritten;
}

}  // namespace

[[gnu::noinline]] bool check_call(const Call& call) {
  const bool is_spread = Checker(call).run();
  if (call.operation->check) call.operation->check(call);
  return is_spread;
}

Validated validate(const Call& given, std::unique_ptr<Rewritten>& rewritten) {
  if (!given.operation) fail(FLAG_ERROR_ARGUMENT, given.site.in("submit"), "the call names no operation");
  if (given.alpha.is_view() || given.beta.is_view()) rewritten = with_safe_scalars(given);
  const Call& call = rewritten ? rewritten->call : given;
  const Context& thread = this_thread();
  if (thread.observer && !thread.observer->offered(call, depth_of(thread.frame))) return {};
  const bool is_spread = check_call(call);
  if (!call.plan.is_default()) check_plan(*call.operation, call.plan, site_of(call));
  if (thread.observer && !thread.observer->entering(call, depth_of(thread.frame))) return {};
  return {&call, is_spread};
}

}  // namespace flag::core
