// The ways from Python into the engine and back: the GIL, interrupts, and the order of work on a GPU.
#pragma once

#include <boost/container/small_vector.hpp>

#include "python/binding/owner.hpp"

namespace flag::python {

// A Scope or a Stop that Python code has opened.
struct Opened {
  nb::object object;
  std::function<void()> abandon;
  int callbacks;  // that were running then
  bool is_tiled;
};

struct ThreadState {
  int callbacks = 0;  // Python functions that the engine has called, and that have not returned
  int calls = 0;      // into the engine, without the GIL
  std::vector<Opened> opened;

  Owners held;  // what queued work may still use
  double held_bytes = 0;
  Owners* recorded = nullptr;  // the matrices of the Replay that is being captured
  bool must_sync = false;      // another library can see what the queued work writes
  std::optional<Device> lent;  // the GPU of a tool's operand that the running callback has exported
  double next_poll = 0;
  std::atomic<bool> timed_out = false;

  bool is_nested() const { return callbacks > 0 || !opened.empty(); }
  // Closes the innermost scopes and stops, and drops their results, until so many are left.
  void abandon_until(std::size_t left);
};

ThreadState& this_thread();

// A reference to a function, which costs a small call nothing to make.
class Work {
 public:
  template <class Function>
  Work(const Function& function)  // NOLINT(bugprone-forwarding-reference-overload)
      : function_(&function), call_([](const void* own) { (*static_cast<const Function*>(own))(); }) {}
  void operator()() const { call_(function_); }

 private:
  const void* function_;
  void (*call_)(const void*);
};

void without_gil(Work work);
// For the engine, on any thread. A Python exception becomes a C++ one, and is itself again when it reaches Python.
void in_python(Work work);
// Runs work that does not hold the GIL, and stops it, even in Python code, once it is late. False if it was stopped.
bool ends_before(const std::function<bool()>& is_late, Work work);
// Runs `change` at a moment when no other thread is in the engine.
void change_registry(Work change);

// One call from Python. It takes the arguments, and keeps the arrays among them attached until it ends.
class Entry : boost::noncopyable {
 public:
  // `operand` is a View, or an array.
  View view(nb::handle operand);
  Scalar scalar(nb::handle number);
  void use(const View& A, const std::shared_ptr<Owner>& owner);
  // For a call that may take long whatever its operands are, or that may call Python.
  void may_wait() { elements_ = HUGE_VAL; }

  // The work may not touch Python's objects.
  void run(Work work);

  const Site site = user_site();

 private:
  void run_long(Work work);
  void hold(const std::shared_ptr<Owner>& owner);

  ThreadState& thread_ = this_thread();
  boost::container::small_vector<std::shared_ptr<Owner>, max_operands> owners_;
  double elements_ = 0;
};

// A Python function that the engine may copy and drop on any thread.
using Callback = std::shared_ptr<const nb::object>;
Callback callback_of(nb::handle function);

// What an exception in a callback becomes. The tools take it for the loop's fault.
struct Raised : Error {
  Raised(const nb::python_error& error, const std::string& message)
      : Error(FLAG_ERROR_STATE, message), original(error) {}
  nb::python_error original;
};

// The same for KeyboardInterrupt, and whatever a signal's handler raises. No tool catches it.
struct Interrupt {
  nb::python_error original;
};

// How ends_before stops the work. Python code sees it as KeyboardInterrupt.
struct TimedOut {};

}  // namespace flag::python
