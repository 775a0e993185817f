#include <flamegpu/io/io.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "flamegpu/io/interrupts.hpp"

namespace flag::io {

namespace fs = std::filesystem;

struct OutputFile::State {
  fs::path named;                  // as the caller gave it
  fs::path target;                 // after links; empty for a stream, which is written in place
  fs::path temporary;              // while it exists
  std::optional<mode_t> mode{};    // of the file that is replaced
  std::optional<Cleanup> cleanup;  // for the temporary file
  int descriptor = -1;
  bool closed = false;

  ~State() { discard(); }

  void discard() {
    if (descriptor >= 0) ::close(std::exchange(descriptor, -1));
    if (!temporary.empty()) ::unlink(std::exchange(temporary, {}).c_str());
    cleanup.reset();
  }

  [[noreturn]] void fail(int error) {
    discard();
    closed = true;
    throw Error(FLAG_ERROR_FILE,
                fmt::format("{}: cannot write: {}", named.string(), std::generic_category().message(error)));
  }

  void check(bool succeeded) {
    if (!succeeded) fail(errno);
    if (interrupted()) fail(EINTR);
  }

  void open() {
    if (closed) fail(EBADF);
    if (descriptor >= 0) return;
    if (target.empty()) {
      descriptor = ::open(named.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
      return check(descriptor >= 0);
    }
    std::random_device random;
    const fs::path name = target.parent_path() / fmt::format(".flag-{:08x}{:08x}.tmp", random(), random());
    cleanup.emplace();
    descriptor = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode.value_or(0666));
    if (descriptor < 0) fail(errno);
    temporary = name;
    // Some file systems have no modes to keep.
    if (mode) static_cast<void>(::fchmod(descriptor, *mode));
  }

  // A full disk may show only now.
  void close() {
    open();
    if (!target.empty()) check(::fsync(descriptor) == 0);
    check(::close(std::exchange(descriptor, -1)) == 0);
    closed = true;
  }

  void rename() {
    if (!target.empty() && ::rename(temporary.c_str(), target.c_str()) != 0) fail(errno);
    temporary.clear();
    cleanup.reset();
  }
};

namespace {

bool is_standard_output(const struct stat& file) {
  struct stat output{};
  return ::fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev && output.st_ino == file.st_ino;
}

// A link stays a link, even to a file that is not there yet.
fs::path through_links(fs::path path) {
  std::error_code not_a_link;
  for (fs::path next; next = fs::read_symlink(path, not_a_link), !not_a_link;) path = path.parent_path() / next;
  return path;
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : state_(std::make_unique<State>()) {
  State& file = *state_;
  file.named = path;
  struct stat existing{};
  if (::stat(path.c_str(), &existing) == 0) {
    if (S_ISDIR(existing.st_mode)) file.fail(EISDIR);
    file.check(::access(path.c_str(), W_OK) == 0);
    if (is_standard_output(existing)) file.descriptor = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (file.descriptor >= 0 || !S_ISREG(existing.st_mode)) return;
    file.mode = existing.st_mode & ACCESSPERMS;
  } else if (errno != ENOENT || !path.has_filename()) {
    file.fail(errno);
  }
  file.target = through_links(fs::absolute(path));
  // A trial shows a bad folder now, and leaves nothing behind if the program is stopped before it writes.
  file.open();
  file.discard();
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view bytes) {
  State& file = *state_;
  file.open();
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.descriptor, bytes.data(), bytes.size());
    file.check(count >= 0 || errno == EINTR);
    if (count > 0) bytes.remove_prefix(count);
  }
}

void OutputFile::commit() {
  state_->close();
  state_->rename();
}

OutputFile& OutputFiles::add(const fs::path& path) { return files_.emplace_back(path); }

void OutputFiles::commit() {
  for (OutputFile& file : files_) file.state_->close();
  for (OutputFile& file : files_) file.state_->rename();
}

}  // namespace flag::io
