// A signal, a full disk, a closed pipe and an unwritable folder, for every subcommand that writes or compiles.

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <map>

#include "flag.hpp"

using namespace test;
namespace fs = std::filesystem;

namespace {

// They write in out/, where all but derive's files exist already.
const std::vector<Words> writers{
    {"convert", "a.mtx", "out/a.npy"},
    {"factor", "lu", "a.mtx", "--pivots", "out/a.csv", "-o", "out/a.npy"},
    {"factor", "qr", "a.mtx", "--q", "out/a.csv", "-o", "out/a.npy"},
    {"solve", "a.mtx", "a.mtx", "-o", "out/a.npy"},
    {"compare", "chol", "--n", "8", "--plan", "var1:4", "--rounds", "1", "--csv", "out/a.csv", "--html", "out/a.html"},
    {"trace", "chol", "--n", "8", "--plan", "var1", "--type", "d", "--html", "out/a.html"},
    {"derive", "chol", "--type", "d", "--emit", "out"},
};

// Its file is out/tuning.json. It takes far less time than it is given, but may show its progress.
const Words tuner{"tune", "trinv", "--n", "32", "--seconds", "60"};

const std::vector<Words> compilers{{"check", "loop.c"},
                                   {"show", "loop.c"},
                                   {"derive", "loop.c", "--emit", "out"},
                                   {"trace", "loop.c", "--html", "out/a.html"},
                                   {"compare", "loop.c", "--csv", "out/a.csv"}};

// Once it runs, it writes a file and spins.
constexpr const char* endless_loop = R"(#include <flamegpu/FLAG.h>
#include <stdio.h>
int endless(FLAG_Obj A) {
  FILE* sign = fopen("signs/running", "w");
  fputs("running", sign);
  fclose(sign);
  for (;;) {}
}
FLAG_VARIANT(chol, endless);
)";

// A compiler with a temporary file and a child, which does not end.
constexpr const char* endless_compiler = "mktemp > /dev/null; sleep 100 & echo compiling > signs/compiling; wait\n";

// Runs in the command's process, just before it starts.
using Preparation = std::function<void()>;

// The kernel sends the signal in the middle of the first write to a file in the folder.
Preparation signal_on_write(int signal, const char* folder) {
  return [=] {
    const int watcher = inotify_init();
    inotify_add_watch(watcher, folder, IN_MODIFY | IN_ONESHOT);
    fcntl(watcher, F_SETOWN, getpid());
    fcntl(watcher, F_SETSIG, signal);
    fcntl(watcher, F_SETFL, O_ASYNC);
  };
}

Preparation closed_pipe(int stream) {
  return [=] {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) == 0 && close(ends[0]) == 0) dup2(ends[1], stream);
  };
}

Preparation room_for(rlim_t bytes) {
  return [=] {
    const rlimit limit{bytes, bytes};
    setrlimit(RLIMIT_FSIZE, &limit);
  };
}

class Mishap : public Session {
 public:
  Mishap() {
    device_or_skip("cpu");
    // Whatever a command leaves running becomes this process's child.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (const char* folder : {"out", "tmp", "signs"}) fs::create_directory(path() / folder);
    for (const char* file : {"out/a.npy", "out/a.csv", "out/a.html"}) write(file, "earlier");
    std::string identity = "%%MatrixMarket matrix coordinate pattern general\n20 20 20\n";
    for (int k = 1; k <= 20; ++k) identity += std::to_string(k) + " " + std::to_string(k) + "\n";
    write("a.mtx", identity);
    write("loop.c", endless_loop);
    write("compiler.sh", endless_compiler);
    setenv("FLAG_BACKEND", "cpu", 1);
    setenv("FLAG_TUNING", write("out/tuning.json", read_file(source("test/tune/files/format-1.json"))).c_str(), 1);
  }

  // Gives the wait status, after a look at what is left.
  int attempt(const Words& arguments, const Preparation& prepare) {
    const auto before = files();
    const int status = spawn(arguments, prepare);
    cr_expect(files() == before, "%s changed files: %s", arguments[0].c_str(), errors_.c_str());
    return status;
  }

  void expect_signal(const Words& arguments, const Preparation& prepare, int signal) {
    const int status = attempt(arguments, prepare);
    cr_expect(WIFSIGNALED(status) && WTERMSIG(status) == signal && errors_.empty(), "%s: wait status %d: %s",
              arguments[0].c_str(), status, errors_.c_str());
  }

  void expect_refusal(const Words& arguments, const Preparation& prepare, const std::string& cause) {
    const int status = attempt(arguments, prepare);
    cr_expect(WIFEXITED(status) && WEXITSTATUS(status) == 2 && contains(errors_, cause), "%s: wait status %d: %s",
              arguments[0].c_str(), status, errors_.c_str());
  }

  int spawn(Words arguments, const Preparation& prepare) {
    arguments.insert(arguments.begin(), {"env", "TMPDIR=" + (path() / "tmp").string(), built("flag")});
    std::vector<char*> words(arguments.size() + 1);
    std::ranges::transform(arguments, words.begin(), [](std::string& word) { return word.data(); });
    const pid_t child = fork();
    if (child == 0) {
      if (chdir(path().c_str()) != 0) _exit(1);
      dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
      dup2(open("errors", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
      for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, SIG_DFL);
      prepare();
      execvp(words[0], words.data());
      _exit(1);
    }
    int status = 0;
    cr_assert(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
    // LLVM's OpenMP leaves this empty under a limit on file size, and then crashes the next process with that number.
    shm_unlink(("/__KMP_REGISTERED_LIB_" + std::to_string(child) + "_" + std::to_string(getuid())).c_str());
    errors_ = read_file(path() / "errors");
    cr_expect(waitpid(-1, nullptr, WNOHANG) < 0, "%s left a process", arguments[3].c_str());
    cr_expect(fs::is_empty(path() / "tmp"), "%s left temporary files", arguments[3].c_str());
    return status;
  }

 private:
  std::map<Path, std::string> files() const {
    std::map<Path, std::string> found;
    for (const auto& file : fs::directory_iterator(path() / "out")) found[file.path()] = read_file(file.path());
    return found;
  }

  std::string errors_;
};

}  // namespace

Test(endings, a_signal_while_writing) {
  Mishap mishap;
  for (const int signal : {SIGINT, SIGTERM}) {
    for (const Words& command : writers) mishap.expect_signal(command, signal_on_write(signal, "out"), signal);
  }
  mishap.expect_signal(writers[0], signal_on_write(SIGHUP, "out"), SIGHUP);
  const int status = mishap.attempt(tuner, signal_on_write(SIGINT, "out"));
  cr_expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT, "wait status %d", status);
}

Test(endings, a_signal_that_is_ignored_stays_so) {
  Mishap mishap;
  const auto under_nohup = [] {
    std::signal(SIGHUP, SIG_IGN);
    signal_on_write(SIGHUP, "out")();
  };
  cr_expect_eq(mishap.spawn(writers[0], under_nohup), 0);
  cr_expect(contains(read_file(mishap / "out/a.npy"), "(20, 20)"));
}

Test(endings, a_signal_while_compiling) {
  Mishap mishap;
  setenv("CC", "sh compiler.sh", 1);
  for (const int signal : {SIGINT, SIGTERM}) {
    for (const Words& command : compilers) mishap.expect_signal(command, signal_on_write(signal, "signs"), signal);
  }
}

Test(endings, a_signal_while_a_users_code_runs) {
  Mishap mishap;
  mishap.expect_signal({"check", "loop.c", "--json"}, signal_on_write(SIGINT, "signs"), SIGINT);
  mishap.expect_signal(compilers.back(), signal_on_write(SIGTERM, "signs"), SIGTERM);
}

// A limit on file size stands in for it: either fails a write part of the way.
Test(endings, a_full_disk) {
  Mishap mishap;
  for (const Words& command : writers) mishap.expect_refusal(command, room_for(200), "cannot write");
  mishap.expect_refusal(tuner, room_for(800), "tuning.json: cannot write");
  // The first of two files fits.
  mishap.expect_refusal(writers[1], room_for(1000), "a.npy: cannot write");
  mishap.expect_refusal(writers[2], room_for(3000), "a.npy: cannot write");
  mishap.expect_refusal(writers[4], room_for(3000), "a.html: cannot write");
  for (const Words& command : compilers) mishap.expect_refusal(command, room_for(1000), "does not compile");

  fs::create_symlink("/dev/full", mishap / "full.npy");
  mishap.expect_refusal({"factor", "lu", "a.mtx", "--pivots", "out/a.csv", "-o", "full.npy"}, [] {}, "No space left");
}

Test(endings, a_closed_pipe) {
  Mishap mishap;
  fs::create_symlink("/dev/stdout", mishap / "stdout.npy");
  const std::vector<Words> printers{{"list"},
                                    {"new", "chol", "--variant", "3"},
                                    {"show", "chol", "--plan", "var1"},
                                    {"derive", "chol", "--type", "d"},
                                    {"check", "loop.c", "--timeout", "0.5"},
                                    {"solve", "a.mtx", "a.mtx"},
                                    {"factor", "lu", "a.mtx", "--pivots", "out/a.csv", "-o", "stdout.npy"},
                                    writers[4],
                                    tuner};
  for (const Words& command : printers) mishap.expect_signal(command, closed_pipe(STDOUT_FILENO), SIGPIPE);

  const auto ignoring = [] {
    std::signal(SIGPIPE, SIG_IGN);
    closed_pipe(STDOUT_FILENO)();
  };
  mishap.expect_refusal(printers[6], ignoring, "Broken pipe");

  // These print once their files are whole.
  for (Words command : writers) {
    command.emplace_back("--json");
    const int status = mishap.spawn(command, closed_pipe(STDOUT_FILENO));
    cr_expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE, "%s", command[0].c_str());
  }
  cr_expect(read_file(mishap / "out/a.npy").size() == 128 + 20 * 20 * 8);
  cr_expect(contains(read_file(mishap / "out/a.html"), "</html>"));
}

Test(endings, an_unwritable_folder) {
  Mishap mishap;
  // Root's programs then heed permissions too.
  prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
  const auto allow_writes = [&](fs::perm_options how) {
    for (const char* folder : {"out", "tmp"}) fs::permissions(mishap / folder, fs::perms::owner_write, how);
  };
  allow_writes(fs::perm_options::remove);
  const bool protects = mishap.shell("touch tmp/probe").status != 0;
  if (protects) {
    for (const Words& command : writers) mishap.expect_refusal(command, [] {}, "cannot write: Permission denied");
    mishap.expect_refusal(tuner, [] {}, "cannot write: Permission denied");
    for (const Words& command : compilers) mishap.expect_refusal(command, [] {}, "TMPDIR");
  }
  allow_writes(fs::perm_options::add);
  if (!protects) skip("this user can write in any folder");
}
