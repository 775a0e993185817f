// Finding the tuning file, reading it, and adding to it.
#include <flamegpu/io/interrupts.hpp>
#include <flamegpu/io/io.hpp>
#include <flamegpu/platform/environment.hpp>
#include <flamegpu/tuning/tuning.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <boost/core/noncopyable.hpp>

#include <fstream>

namespace flag::tuning {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void reject_for(const fs::path& file, std::string_view doing, int error) {
  reject(file, fmt::format("cannot {}: {}", doing, std::generic_category().message(error)));
}

std::string text_of(const fs::path& file) {
  constexpr std::uintmax_t max_bytes = 16 << 20;
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (status.type() == fs::file_type::not_found) return {};
  if (error) reject_for(file, "read this tuning file", error.value());
  if (!fs::is_regular_file(status)) reject(file, "a tuning file must be a regular file");
  if (fs::file_size(file, error) > max_bytes) reject(file, "this is too large for a tuning file");
  std::ifstream in(file, std::ios::binary);
  if (!in) reject_for(file, "read this tuning file", errno);
  try {
    return {std::istreambuf_iterator<char>(in), {}};
  } catch (const std::ios::failure&) {
    reject_for(file, "read this tuning file", errno);
  }
}

// Keeps other writers waiting. It is a file of its own, since each writer replaces the tuning file by another.
class Lock : boost::noncopyable {
 public:
  explicit Lock(const fs::path& file) {
    std::error_code error;
    path_ = fs::weakly_canonical(fs::absolute(file), error) += ".lock";
    if (!error) fs::create_directories(path_.parent_path(), error);
    if (error) reject_for(file, "write", error.value());
    while (!take(file)) ::close(descriptor_);
  }
  ~Lock() {
    ::unlink(path_.c_str());
    ::close(descriptor_);
  }

 private:
  // False if the last holder has removed the file that this one waited on.
  bool take(const fs::path& file) {
    descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) reject_for(file, "write", errno);
    while (::flock(descriptor_, LOCK_EX) != 0) {
      // A cluster's file system may have no locks. The tuning file still stays whole there.
      if (errno != EINTR) return true;
      io::stop_if_interrupted();
    }
    struct stat held{}, named{};
    return ::fstat(descriptor_, &held) == 0 && ::stat(path_.c_str(), &named) == 0 && held.st_ino == named.st_ino;
  }

  io::Cleanup cleanup_;
  fs::path path_;
  int descriptor_ = -1;
};

}  // namespace

fs::path path() {
  const std::string named = platform::variable("FLAG_TUNING");
  if (!named.empty()) return named == "off" || named == "/dev/null" ? "" : named;
  // The XDG specification says to ignore a relative path.
  fs::path cache = platform::variable("XDG_CACHE_HOME");
  if (!cache.is_absolute()) cache = fs::path(platform::variable("HOME")) / ".cache";
  return cache.is_absolute() ? cache / "flamegpu" / "tuning.json" : "";
}

Contents read(const fs::path& file) { return parse(text_of(file), file); }

void add(const fs::path& file, const Contents& fresh) {
  // Reading first ensures that no lock file is made beside a file that is refused.
  read(file);
  const Lock lock(file);
  io::OutputFile output(file);
  if (fresh.plans.empty() && fresh.routines.empty()) return;
  output.write(merged(text_of(file), file, fresh));
  output.commit();
}

}  // namespace flag::tuning
