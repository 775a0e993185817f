// Binding a C++ function as it is: how each type of parameter and result appears in Python.
#pragma once

#include "python/binding/entry.hpp"

namespace flag::python {

using Path = std::filesystem::path;

// Python's Call.
struct HeldCall {
  explicit HeldCall(const Call& given);

  Call call;
  Owners owners;
};

// Any object that may stand for a T. It is converted inside the call, where a refusal can name its cause.
template <class T>
struct Like {
  nb::handle object;
};

template <class T>
inline constexpr auto name_in_stubs = nb::detail::const_name("View | numpy.typing.ArrayLike");
template <>
inline constexpr auto name_in_stubs<Scalar> = nb::detail::const_name("complex | View");
template <>
inline constexpr auto name_in_stubs<Plan> = nb::detail::const_name("Plan | str");
template <>
inline constexpr auto name_in_stubs<Type> = nb::detail::const_name("Type | numpy.typing.DTypeLike");
template <>
inline constexpr auto name_in_stubs<Device> = nb::detail::const_name("Device | str");
template <>
inline constexpr auto name_in_stubs<Path> = nb::detail::const_name("str | os.PathLike[str]");

template <class T>
inline constexpr bool is_loose = std::same_as<T, View> || std::same_as<T, Scalar> || std::same_as<T, Plan> ||
                                 std::same_as<T, Type> || std::same_as<T, Device> || std::same_as<T, Path>;

template <class T>
struct InPython : std::conditional<is_loose<T>, Like<T>, T> {};
template <class T>
using Given = InPython<T>::type;
template <>
struct InPython<Call> : std::type_identity<HeldCall> {};
template <>
struct InPython<std::optional<Device>> : std::type_identity<std::optional<Like<Device>>> {};
template <>
struct InPython<std::optional<Type>> : std::type_identity<std::optional<Like<Type>>> {};
template <class T>
struct InPython<std::span<const T>> : std::type_identity<std::vector<Given<T>>> {};

inline View take(Entry& entry, Like<View> A) { return entry.view(A.object); }
inline Scalar take(Entry& entry, Like<Scalar> alpha) { return entry.scalar(alpha.object); }
Plan take(Entry& entry, Like<Plan> plan);
Type take(Entry& entry, Like<Type> type);
Device take(Entry& entry, Like<Device> device);
Path take(Entry& entry, Like<Path> path);
Call take(Entry& entry, const HeldCall& held);
std::vector<View> take(Entry& entry, const std::vector<Like<View>>& views);
template <class T>
std::optional<T> take(Entry& entry, const std::optional<Like<T>>& given) {
  return given ? std::optional(take(entry, *given)) : std::nullopt;
}
template <class T>
const T& take(Entry& /*entry*/, const T& value) {
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): it is the argument of the running call
}

inline Handle give(const View& A) { return {A}; }
inline MatrixHandle give(Matrix&& A) { return adopt(std::move(A)); }
inline HeldCall give(const Call& call) { return HeldCall(call); }
template <std::size_t Count>
Views give(const std::array<View, Count>& views) {
  return tuple_of(views);
}
template <class T>
  requires(!std::convertible_to<T, View>)
T give(const T& value) {
  return value;
}

template <class Result, class Function, class... Parameters>
auto wrapped(Function function, std::type_identity<Parameters>... /*types*/) {
  return [function](const Given<Parameters>&... given) {
    Entry entry;
    // Braces fix the order of evaluation.
    const std::tuple<decltype(take(entry, given))...> taken{take(entry, given)...};
    const auto call = [&] {
      return std::apply([&](const auto&... each) { return function(each..., entry.site); }, taken);
    };
    if constexpr (std::is_void_v<Result>) {
      entry.run(call);
    } else if constexpr (std::same_as<Result, View>) {
      // Such a function touches no element.
      return give(call());
    } else {
      std::optional<Result> result;
      entry.run([&] { result.emplace(call()); });
      return give(std::move(*result));
    }
  };
}

// The function as Python calls it. Its last parameter must be a Site, which gets the user's line. It runs as
// Entry::run says.
template <class Result, class... Parameters>
auto bound(Result (*function)(Parameters...)) {
  using Types = std::tuple<std::decay_t<Parameters>...>;
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return wrapped<Result>(function, std::type_identity<std::tuple_element_t<K, Types>>()...);
  }(std::make_index_sequence<sizeof...(Parameters) - 1>());
}

// An argument whose default is None.
inline auto or_none(const char* name) { return nb::arg(name).none() = nb::none(); }

// A Scalar as a View, a float or a complex.
nb::typed<nb::object, nb::any> scalar_object(const Scalar& alpha);

// A float, a complex or an int, as the view's type says.
using Number = std::variant<std::int64_t, double, std::complex<double>>;
Number number_in(const View& alpha, Site site);

}  // namespace flag::python

template <class T>
struct nanobind::detail::type_caster<flag::python::Like<T>> {
  NB_TYPE_CASTER(flag::python::Like<T>, flag::python::name_in_stubs<T>)

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source;
    return true;
  }
};
