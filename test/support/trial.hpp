// One test body, run for every back end, type and combination of the choices that it makes.
#pragma once

#include "support/dense.hpp"
#include "support/support.hpp"

#include <flamegpu/api/element.hpp>

#include <functional>
#include <sstream>

namespace test {

// Ends the trial, and fails the case with the line and all the choices that were made.
void require(bool condition, const std::string& what = "a requirement fails", flag::Site site = {});
void require_equal(const Dense& actual, const Dense& expected, flag::Site site = {});

class Trial {
 public:
  const flag::Device device;
  const flag::Type type;

  // The body is run again for each of these values.
  template <class T>
  T each(const char* name, const std::vector<T>& values) {
    return noted<T>(name, values.at(next_of(values.size())));
  }
  bool both(const char* name) { return each<bool>(name, {false, true}); }

  // These are drawn from a generator whose seed is the trial's number.
  template <class T>
  T any(const char* name, const std::vector<T>& values) {
    return noted<T>(name, values.at(draw(values.size())));
  }
  bool either(const char* name) { return any<bool>(name, {false, true}); }
  Dim between(const char* name, Dim least, Dim most);
  // An order that is often 0, 1 or next to a power of two. It is smaller off the host, which may be simulated.
  Dim size(const char* name);

  // Random values that the type holds exactly. Parts lie in [-1, 1).
  Number number();
  Dense matrix(Dim m, Dim n);
  Dense well_conditioned(Dim n);  // either triangle, with either diagonal
  Dense positive_definite(Dim n);
  // Often 0, 1 or -1, which have paths of their own.
  Number scalar(const char* name);

  // max |actual - expected| / (scale ε) must be under 30, which NaN is not.
  void require_close(const Dense& actual, const Dense& expected, double scale, flag::Site site = {}) const;

  template <class T>
  T noted(const char* name, T value) {
    choices_ << ' ' << name << '=' << value;
    return value;
  }

 private:
  friend class Trials;
  struct Digit {
    std::size_t value, count;
  };

  Trial(flag::Device device, flag::Type type, std::vector<Digit>& odometer, unsigned short seed);
  std::size_t next_of(std::size_t count);
  std::size_t draw(std::size_t count);
  Number rounded(Number x) const;

  std::vector<Digit>& odometer_;
  std::size_t digits_used_ = 0;
  unsigned short random_state_[3];
  std::ostringstream choices_;
};

// The back ends under test and, unless FLAG_TEST_BACKENDS names them, the mock device.
std::vector<flag::Device> devices_and_mock();

// Whether the back end has little more than the routines that backend.h requires, and so runs no steps.
inline bool is_minimal(const flag::Device& device) {
  return device.backend_name() == "mock" || device.backend_name() == "vulkan";
}

// By default: each of those, as the default device, and those of the four floating-point types that it supports.
class Trials {
 public:
  Trials& on(std::vector<flag::Device> devices);
  Trials& on_host();  // skips the case if no such back end is under test
  Trials& of(std::vector<flag::Type> types);
  Trials& of_double() { return of({flag::Type::float64}); }
  Trials& with_int();
  // Repeats it all with other seeds: this often on the host, an eighth as often elsewhere, and more in a full run.
  Trials& rounds(int count);
  Trials& once();  // even in a full run, for a body that leaves something behind

  void run(const std::function<void(Trial&)>& body) const;

 private:
  static void run_round(flag::Device device, flag::Type type, unsigned short& seed,
                        const std::function<void(Trial&)>& body);

  std::vector<flag::Device> devices_ = devices_and_mock();
  std::vector<flag::Type> types_{flag::Type::float32, flag::Type::float64, flag::Type::complex64,
                                 flag::Type::complex128};
  int rounds_ = 1;
  int repeats_ = full() ? 8 : 1;
};

// The default plan, the recursive one and each registered variant. Those that take a block size get the one given.
std::vector<std::string> plans_of(const std::string& operation, Dim block);

}  // namespace test
