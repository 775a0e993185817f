#include "tools/check/child.hpp"

#include <flamegpu/backends/gpu/sim/device.hpp>
#include <flamegpu/io/interrupts.hpp>

#include <fmt/format.h>
#include <boost/core/noncopyable.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <deque>
#include <system_error>
#include <thread>

#include "tools/check/interpreter.hpp"

namespace flag::tools::loops {
namespace {

// Memory that both processes see. Reports alternate between two places, so that a crash cannot tear the last one.
struct Shared {
  Progress where;
  bool returned;
  bool touched_device;
  int reports;
  std::array<std::array<char, std::size_t{1} << 20U>, 2> texts;
};

[[noreturn]] void fail(const std::string& what, int code = errno) {
  throw std::system_error(code, std::generic_category(), what);
}

double seconds_on(clockid_t clock) {
  timespec used{};
  clock_gettime(clock, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) * 1e-9;
}

// A child that leads a process group. Nothing in the group outlives this.
class Group : boost::noncopyable {
 public:
  explicit Group(pid_t leader) : leader_(leader) {}
  ~Group() {
    // The children of those that die come to this process, so that it can wait for them too.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    kill(-leader_, SIGKILL);
    while (waitpid(-leader_, nullptr, 0) > 0 || errno == EINTR) {
    }
    prctl(PR_SET_CHILD_SUBREAPER, 0);
  }

  // Waits for the leader for as long as `patient` allows. Returns how it ended, or zeros if it still runs.
  siginfo_t wait_while(const std::function<bool()>& patient) const {
    siginfo_t ended{};
    while (waitid(P_PID, leader_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0 && patient()) {
      io::stop_if_interrupted();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return ended;
  }

 private:
  pid_t leader_;
};

// Starts a program in a session of its own, from which it can still write to the terminal.
pid_t spawn(std::vector<std::string> command, const std::string& scratch) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  std::string temporaries = "TMPDIR=" + scratch;
  std::vector<char*> variables{temporaries.data()};
  for (char** variable = environ; *variable; ++variable) {
    if (!std::string_view(*variable).starts_with("TMPDIR=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t program = 0;
  const int code = posix_spawnp(&program, words[0], nullptr, &attributes, words.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  if (code != 0) fail("cannot run " + command[0], code);
  return program;
}

// sim's addresses are those of the host with one more bit set.
bool is_on_sim(std::uintptr_t address) {
  return address >> 48U == sim::device_bit >> 48U && (address ^ sim::device_bit) >> 16U != 0;
}

bool* device_was_touched = nullptr;

// The signal is raised again, and then ends the process.
void note_device_access(int /*signal*/, siginfo_t* fault, [[maybe_unused]] void* context) {
  bool touched = is_on_sim(reinterpret_cast<std::uintptr_t>(fault->si_addr));
#ifdef __x86_64__
  // The processor does not report an address that lies beyond its address space, but a register still holds it.
  constexpr int page_fault = 14;
  const auto& registers = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs;
  if (!fault->si_addr)
    touched = std::any_of(registers, registers + REG_RIP, is_on_sim) && registers[REG_TRAPNO] != page_fault;
#endif
  *device_was_touched = touched;
  raise(fault->si_signo);
}

[[noreturn]] void be_child(Shared& shared, const std::function<void(const Send&, Progress*)>& work) noexcept {
  setpgid(0, 0);
  io::restore_interrupts();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  device_was_touched = &shared.touched_device;
  struct sigaction action{};
  action.sa_sigaction = note_device_access;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS}) sigaction(signal, &action, nullptr);
  std::signal(SIGFPE, SIG_DFL);
  std::signal(SIGTTOU, SIG_IGN);
  const auto send = [&](const Json& report) {
    auto& text = shared.texts[(shared.reports + 1) % 2];
    text[report.dump(-1, ' ', false, Json::error_handler_t::replace).copy(text.data(), text.size() - 1)] = '\0';
    ++shared.reports;
  };
  try {
    // Small problems gain nothing from threads.
    set_threads(1);
    work(send, &shared.where);
  } catch (const std::exception& error) {
    send({{dynamic_cast<const Failure*>(&error) ? "failure" : "error", error.what()}});
  }
  shared.returned = true;
  _exit(0);
}

}  // namespace

TimeLimit::TimeLimit(double seconds, clockid_t processor)
    : processor_(processor),
      budget_(seconds_on(processor) + seconds),
      deadline_(seconds_on(CLOCK_MONOTONIC) + 8 * seconds) {}

bool TimeLimit::has_passed() const {
  return seconds_on(processor_) >= budget_ || seconds_on(CLOCK_MONOTONIC) >= deadline_;
}

std::string TimeLimit::how_it_ended(double seconds) { return fmt::format("was still running after {:g} s", seconds); }

Ending in_child(double seconds, const std::function<void(const Send&, Progress*)>& work) {
  if (interpreter.in_place) return interpreter.in_place(seconds, work);
  void* memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail("cannot map memory");
  const std::unique_ptr<Shared, void (*)(Shared*)> shared(static_cast<Shared*>(memory),
                                                          [](Shared* mapped) { munmap(mapped, sizeof(Shared)); });
  std::fflush(nullptr);
  const pid_t child = interpreter.fork();
  if (child < 0) fail("cannot start a process");
  if (child == 0) be_child(*shared, work);
  setpgid(child, child);

  clockid_t clock{};
  clock_getcpuclockid(child, &clock);
  const siginfo_t ended = Group(child).wait_while([limit = TimeLimit(seconds, clock)] { return !limit.has_passed(); });

  auto& text = shared->texts[shared->reports % 2];
  text.back() = shared->where.file.back() = shared->where.problem.back() = '\0';
  const auto ending = [&](const char* kind, const std::string& how) {
    return Ending{kind, how, text[0] == '{' ? Json::parse(text.data()) : Json::object(), shared->where};
  };
  if (shared->returned) return ending("", "");
  if (ended.si_pid == 0) return ending("hang", TimeLimit::how_it_ended(seconds));
  if (ended.si_code == CLD_EXITED) return ending("exit", fmt::format("called exit({})", ended.si_status));
  if (shared->touched_device) return ending("host_access", "read or wrote the device's memory from the host");
  return ending("crash", fmt::format("crashed ({})", strsignal(ended.si_status)));
}

bool run_programs(const std::vector<std::vector<std::string>>& commands, const std::string& scratch) {
  std::deque<Group> running;
  bool succeeded = true;
  const auto wait_until = [&](std::size_t left) {
    for (; running.size() > left; running.pop_front()) {
      const siginfo_t ended = running.front().wait_while([] { return true; });
      succeeded &= ended.si_code == CLD_EXITED && ended.si_status == 0;
    }
  };
  for (const std::vector<std::string>& command : commands) {
    wait_until(std::max(threads(), 1) - 1);
    running.emplace_back(spawn(command, scratch));
  }
  wait_until(0);
  return succeeded;
}

}  // namespace flag::tools::loops
