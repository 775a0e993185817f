#include "cli/loops/child.hpp"

#include <fmt/core.h>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <deque>
#include <system_error>
#include <thread>

namespace flag::cli {
namespace {

// Memory that both processes see. Reports alternate between two places, so that a crash cannot tear the last one.
struct Shared {
  derive::Whereabouts where;
  bool returned;
  int reports;
  std::array<std::array<char, std::size_t{1} << 20U>, 2> texts;
};

[[noreturn]] void fail(const std::string& what, int code = errno) {
  throw std::system_error(code, std::generic_category(), what);
}

double processor_seconds(pid_t process) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) * 1e-9;
}

[[noreturn]] void be_child(Shared& shared,
                           const std::function<void(const Send&, derive::Whereabouts*)>& work) noexcept {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE}) std::signal(signal, SIG_DFL);
  std::signal(SIGTTOU, SIG_IGN);
  const auto send = [&](const std::string& report) {
    auto& text = shared.texts[(shared.reports + 1) % 2];
    text[report.copy(text.data(), text.size() - 1)] = '\0';
    ++shared.reports;
  };
  work(send, &shared.where);
  shared.returned = true;
  _exit(0);
}

}  // namespace

Ending in_child(double seconds, const std::function<void(const Send&, derive::Whereabouts*)>& work) {
  void* memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail("cannot map memory");
  const std::unique_ptr<Shared, void (*)(Shared*)> shared(static_cast<Shared*>(memory),
                                                          [](Shared* mapped) { munmap(mapped, sizeof(Shared)); });
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) fail("cannot start a process");
  if (child == 0) be_child(*shared, work);
  setpgid(child, child);

  // The limit is on processor time, so that a busy machine fails no one. Code that sleeps gets some times as long.
  constexpr double sleep_factor = 8;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(sleep_factor * seconds);
  siginfo_t ended{};
  while (waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0 &&
         std::chrono::steady_clock::now() < deadline && processor_seconds(child) < seconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  kill(-child, SIGKILL);
  waitpid(child, nullptr, 0);

  auto& text = shared->texts[shared->reports % 2];
  text.back() = shared->where.file.back() = shared->where.problem.back() = '\0';
  const auto ending = [&](Ending::Kind kind, const std::string& how) {
    return Ending{kind, how, text.data(), shared->where};
  };
  if (shared->returned) return ending(Ending::Kind::returned, "");
  if (ended.si_pid == 0) return ending(Ending::Kind::hung, fmt::format("was still running after {:g} s", seconds));
  if (ended.si_code == CLD_EXITED) return ending(Ending::Kind::exited, fmt::format("called exit({})", ended.si_status));
  return ending(Ending::Kind::crashed, fmt::format("crashed ({})", strsignal(ended.si_status)));
}

bool run_programs(const std::vector<std::vector<std::string>>& commands) {
  std::deque<pid_t> running;
  bool succeeded = true;
  const auto wait_until = [&](std::size_t left) {
    for (; running.size() > left; running.pop_front()) {
      int status = -1;
      waitpid(running.front(), &status, 0);
      succeeded &= status == 0;
    }
  };
  for (std::vector<std::string> command : commands) {
    wait_until(std::max(threads(), 1) - 1);
    std::vector<char*> words(command.size() + 1);
    std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
    pid_t program = 0;
    if (const int code = posix_spawnp(&program, words[0], nullptr, nullptr, words.data(), environ); code != 0) {
      wait_until(0);
      fail("cannot run " + command[0], code);
    }
    running.push_back(program);
  }
  wait_until(0);
  return succeeded;
}

}  // namespace flag::cli
