// onnx/peer.py is the other end, and describes what is said.
#include "tools/peers/onnx.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace flag::peers {
namespace {

[[noreturn]] void ended_early() { throw Error(FLAG_ERROR_BACKEND, "ONNX Runtime's process ended early"); }

}  // namespace

Onnx::Onnx(const Quantization& format, int threads) : peer_{.name = "ONNX Runtime", .threads = threads} {
  constexpr Dim largest_group = 256;
  const char* program = std::getenv("FLAG_ONNX_PEER");
  if (!program || !*program) {
    peer_.missing = "FLAG_ONNX_PEER is not set; scripts/with-onnxruntime sets it";
  } else if (format.type == Type::bfloat16 || format.group_size > largest_group ||
             (format.bits == 8 && format.zero_points == ZeroPoints::unpacked)) {
    peer_.missing = "it has no CPU kernel for this format";
  } else {
    try {
      start(program);
      peer_.version = receive_line();
      peer_.library = program;
    } catch (const std::runtime_error& error) {
      peer_.missing = error.what();
    }
  }
}

Onnx::~Onnx() {
  if (channel_ >= 0) close(channel_);
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

// Unlike a pipe, a socket can be written to with no signal if its reader has died.
void Onnx::start(const char* program) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) throw std::runtime_error(std::strerror(errno));
  channel_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  char* const arguments[]{const_cast<char*>(program), nullptr};
  const int error = posix_spawn(&process_, program, &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw std::runtime_error(fmt::format("cannot run {}: {}", program, std::strerror(error)));
}

void Onnx::load(const View& W, const PackedBytes& arrays, const View& x) const {
  const auto [bits, group_size, type, zero_points] = quantization_of(W);
  const std::span elements(static_cast<const std::byte*>(x.data()), x.length() * size_of(type));
  send(fmt::format("load {} {} {} {} {} {} {} {} {} {} {}\n", W.length(), W.width(), bits, group_size, name_of(type),
                   name_of(zero_points), peer_.threads, arrays.codes.size(), arrays.scales.size(),
                   arrays.zero_points.size(), elements.size()));
  for (const auto array : {arrays.codes, arrays.scales, arrays.zero_points, elements}) send(array);
}

double Onnx::time_call() const {
  send("run\n");
  return std::stod(receive_line());
}

void Onnx::fetch_result(const View& y) const {
  send("result\n");
  receive(y.data(), y.length() * size_of(y.type()));
}

void Onnx::send(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(channel_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) ended_early();
    bytes = bytes.subspan(sent);
  }
}

void Onnx::receive(void* to, std::size_t bytes) const {
  for (std::span rest(static_cast<std::byte*>(to), bytes); !rest.empty();) {
    const ssize_t received = read(channel_, rest.data(), rest.size());
    if (received <= 0) ended_early();
    rest = rest.subspan(received);
  }
}

std::string Onnx::receive_line() const {
  std::string line;
  for (char next = 0; receive(&next, 1), next != '\n';) line += next;
  return line;
}

}  // namespace flag::peers
