#include "flamegpu/io/interrupts.hpp"

#include <flamegpu/core/embedding.hpp>

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace flag::io {

namespace {

// A handler may run on any thread. Each side writes its own word and then reads the other's, so one of them sees both.
std::atomic<int> cleanups = 0;
std::atomic<int> pending = 0;

// By the signal itself, so that a shell's loop stops too. The first process of a container survives that.
[[noreturn]] void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  _exit(128 + signal);
}

void on_signal(int signal) {
  pending = signal;
  if (cleanups == 0) end_by(signal);
}

void handle_with(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handler;
    action.sa_flags = SA_NODEFER;
    sigaction(signal, &action, nullptr);
  }
}

void release() {
  if (--cleanups == 0 && pending != 0) end_by(pending);
}

[[noreturn]] void stop() { throw Error(FLAG_ERROR_STATE, "interrupted"); }

}  // namespace

void defer_interrupts() {
  handle_with(on_signal);
  std::signal(SIGXFSZ, SIG_IGN);
}

void restore_interrupts() { handle_with(SIG_DFL); }

Cleanup::Cleanup() {
  ++cleanups;
  if (!interrupted()) return;
  release();
  stop();
}

Cleanup::~Cleanup() { release(); }

bool interrupted() { return pending != 0; }

void stop_if_interrupted() {
  core::check_interrupt();
  if (interrupted()) stop();
}

}  // namespace flag::io
