// Files that the tools make for themselves.
#pragma once

#include <flamegpu/io/interrupts.hpp>

#include <boost/core/noncopyable.hpp>

#include <string>
#include <string_view>

namespace flag::tools::loops {

// A new folder under TMPDIR, which is removed with all that it holds. An interrupt waits for that.
class Scratch : boost::noncopyable {
 public:
  Scratch();
  ~Scratch();

  const std::string& path() const { return path_; }

 private:
  io::Cleanup cleanup_;
  std::string path_;
};

// Writes a temporary file, without waiting for the disk. Throws if it cannot.
void write_file(const std::string& path, std::string_view text);

}  // namespace flag::tools::loops
