// What a search tries, and in which order.
#pragma once

#include <flamegpu/api/operation.hpp>

#include "tools/tune/search.hpp"

namespace flag::tune {

struct Field {
  const Operation* operation = nullptr;
  Dim n = 0;
  bool on_host = true;
  int threads = 1;
  bool has_vendor = false;  // whether the `blas` back end may stand in
  Choice earlier{};         // what won at the size before
};

// Each stage varies one thing about the best so far. The likeliest gains come first, since the time may run out.
std::vector<Stage> stages_for(const Field& field);

}  // namespace flag::tune
