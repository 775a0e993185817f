// What every C function does on the way in and out.
#pragma once

#define FLAG_NO_CALL_MACROS
#include <flamegpu/FLAG.h>
#include <flamegpu/c/signatures.hpp>
#include <flamegpu/dispatch/scope.hpp>
#include <flamegpu/flag.hpp>
#include <flamegpu/memory/storage.hpp>

#include <atomic>
#include <limits>
#include <memory>

namespace flag::c {

extern std::atomic<bool> initialized;
extern std::atomic<unsigned> error_level;

// ---- The caller's file and line ----

// This is a stack, because a call's arguments may contain other calls. Very deep nesting overwrites the oldest entries.
struct Callers {
  static constexpr unsigned capacity = 16;
  struct Place {
    const char* file;
    int line;
  };
  std::array<Place, capacity> places;
  unsigned count;
};

extern constinit thread_local Callers callers;

// Takes the file and line that the function's macro pushed, if the function was called through its macro.
inline Site caller(const char* routine) {
  Callers& stack = callers;
  if (stack.count == 0) return {nullptr, 0, routine};
  const Callers::Place& place = stack.places[--stack.count % Callers::capacity];
  return {place.file, place.line, routine};
}

// ---- Interception, by which the compatibility layer keeps its mirrors and its queue in step with the C calls ----

// An argument whose elements a call reads or writes.
struct Operand {
  const FLAG_Obj* object;  // null for an optional argument that was left out
  bool is_written;

  static Operand In(const FLAG_Obj* object) { return {object, false}; }
  static Operand In(const FLAG_Obj& object) { return {&object, false}; }
  static Operand Out(const FLAG_Obj& object) { return {&object, true}; }
};

// Lasts as long as one call. It is finished only if the call succeeds.
struct Interception {
  virtual ~Interception() = default;
  virtual void finish() = 0;
};

struct Interceptor {
  // Runs before a call that has operands, or that opens or closes a scope. Returns null if it has no more to do.
  std::unique_ptr<Interception> (*begin)(std::initializer_list<Operand> operands, const Site& site);
  // Runs after an object's memory has been freed or replaced.
  void (*buffer_released)(const FLAG_Obj& owner);
  // These run for each operand when the library calls a program's C function, and when that function returns.
  void (*lent)(const View& A, const Site& site);
  void (*returned)(const View& A, const Site& site);
};

// Null until a program first needs it, so that other programs pay only for this test.
extern std::atomic<const Interceptor*> interceptor;

[[gnu::always_inline]] inline std::unique_ptr<Interception> intercept(const Site& site, const auto&... operands) {
  const Interceptor* installed = interceptor.load(std::memory_order_relaxed);
  if (!installed) [[likely]]
    return nullptr;
  return installed->begin({operands...}, site);
}

// ---- Errors ----

// Saves the current exception for report_error(). That runs outside the catch block, since a handler may never return.
void save_error(const Site& site) noexcept;
FLAG_Error report_error();

template <class T>
T& required(T* pointer, const char* name, const Site& site) {
  if (!pointer) core::fail(FLAG_ERROR_ARGUMENT, site, "the pointer {} is null", name);
  return *pointer;
}

// ---- Defining a C function ----

struct EntryOptions {
  const char* routine = nullptr;  // the name in error messages, if it is not FLAG_X itself, or FLA_X for FLAG_Flame_X
  bool needs_init = true;
};

// Runs the body of a C function, and lets no exception escape. A body that returns nothing gives FLAG_SUCCESS. After an
// error that the handler lets pass, the result is the error code if it can hold one, and otherwise NaN, null or false.
template <class Result, class Body>
Result enter(const char* function, EntryOptions options, const Body& body, const auto&... operands) {
  const Site site = caller(options.routine ? options.routine : function);
  using Computed = decltype(body(site));
  try {
    if (options.needs_init && !initialized.load(std::memory_order_relaxed)) {
      core::fail(FLAG_ERROR_STATE, site, "called before FLAG_Init, or after FLAG_Finalize");
    }
    const auto interception = sizeof...(operands) > 0 ? intercept(site, operands...) : nullptr;
    if constexpr (std::is_void_v<Computed>) {
      body(site);
      if (interception) interception->finish();
      return static_cast<Result>(FLAG_SUCCESS);
    } else {
      const Computed result = body(site);
      if (interception) interception->finish();
      return static_cast<Result>(result);
    }
  } catch (...) {
    save_error(site);
  }
  [[maybe_unused]] const FLAG_Error code = report_error();
  if constexpr (std::is_floating_point_v<Result>) {
    return std::numeric_limits<Result>::quiet_NaN();
  } else if constexpr (std::is_signed_v<Result> && !std::is_same_v<Computed, bool>) {
    return code;
  } else {
    return Result();
  }
}

}  // namespace flag::c

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names

// Starts the definition of a C function. The braces that follow are its body, which returns a `Computed` and may throw.
// The body sees `site` and the parameters of the function's declaration, with two changes: a `FLAG_Obj*` has been
// checked and is a reference, and a side, uplo, trans, conj or diag is an Option. Any further arguments are
// EntryOptions.
//
//   FLAG_DEFINE(void, FLAG_Negate) { scal(-1, general(x), site); }
#define FLAG_DEFINE(Computed, name, ...)                                   \
  static Computed name##_body(const ::flag::Site& site name##_PARAMETERS); \
  FLAG_DEFINE_ENTRY(name, name##_body(site name##_ARGUMENTS), __VA_ARGS__) \
  static Computed name##_body([[maybe_unused]] const ::flag::Site& site name##_PARAMETERS)

// The same for both `name` and `name`_with_plan. The body also sees the Plan `plan`.
#define FLAG_DEFINE_WITH_PLAN(Computed, name)                                                           \
  [[gnu::always_inline]] static inline Computed name##_body(const ::flag::Site& site name##_PARAMETERS, \
                                                            const ::flag::Plan& plan);                  \
  FLAG_DEFINE_ENTRY(name, name##_body(site name##_ARGUMENTS, {}), )                                     \
  FLAG_DEFINE_ENTRY(name##_with_plan, name##_body(site name##_ARGUMENTS, ::flag::Plan(plan, site)), )   \
  static Computed name##_body(const ::flag::Site& site name##_PARAMETERS, const ::flag::Plan& plan)

// The exported function, which runs `call`. signatures.hpp has the macros that are pasted together here.
#define FLAG_DEFINE_ENTRY(name, call, ...)                                                       \
  name##_RESULT name(name##_DECLARED) {                                                          \
    const auto body = [&](const ::flag::Site& site) { return call; };                            \
    return ::flag::c::enter<name##_RESULT>(name##_ROUTINE, {__VA_ARGS__}, body name##_OPERANDS); \
  }

// NOLINTEND(bugprone-macro-parentheses)
