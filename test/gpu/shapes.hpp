// The GEMM kernels that a device has.
#pragma once

#include <cstdlib>
#include <sstream>

#include "exact.hpp"

namespace test {

struct Shape {
  std::string name;
  flag::Type type;
  Dim rows = 0, cols = 0, depth = 0;
};

// The message for an unknown name lists them, as "d:fermi-128x64x8-8x8".
inline std::vector<Shape> shapes_of(const flag::Device& device) {
  const FLAG_Backend& backend = module_of(device);
  setenv("FLAG_GEMM_TILE", "unknown", 1);
  FLAG_Queue* queue = nullptr;
  cr_assert_eq(backend.runtime->queue_create(0, 0, &queue), FLAG_ERROR_BACKEND);
  unsetenv("FLAG_GEMM_TILE");
  std::vector<Shape> shapes;
  std::istringstream words(backend.error_text());
  for (std::string word; words >> word;) {
    if (word.size() < 2 || word[1] != ':') continue;
    Shape shape{word.substr(2), floating_types[std::string_view("sdcz").find(word[0])]};
    char x = 0;
    std::istringstream(word.substr(word.find('-') + 1)) >> shape.rows >> x >> shape.cols >> x >> shape.depth;
    shapes.push_back(shape);
  }
  cr_assert_geq(shapes.size(), 8, "%s", backend.error_text());
  return shapes;
}

}  // namespace test
