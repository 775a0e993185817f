#include <flamegpu/tasks/mpi/collective.hpp>

#include <flamegpu/core/context.hpp>
#include <flamegpu/device/modules.hpp>
#include <flamegpu/distributed/distributed.hpp>

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <deque>

namespace flag::distributed {
namespace {

// A rank is exiting, or at the end of the nth together() from outside, or in the middle of its work.
constexpr int exiting = 0;
constexpr int working = INT_MAX;

struct Heading {
  std::size_t subject = 0;
  int level = working;
  FLAG_Error code = FLAG_SUCCESS;
  std::size_t is_echo = 0;  // the error is one that an earlier meeting threw
};

struct Note : Heading {
  std::string text{};  // the error's message, if there is one

  bool failed() const { return code != FLAG_SUCCESS; }
};

struct State {
  Runtime* runtime = nullptr;
  pid_t process = getpid();  // a forked child is no rank
  bool left = false;
  int depth = 0;
  std::deque<std::string> thrown;  // the latest few, since unwinding may hold more meetings
};

// Never destroyed, since the last meeting is held as the process exits.
State& state() {
  static auto& instance = *new State;
  return instance;
}

void set_error(Note& note, FLAG_Error code, const std::string& message) {
  note.code = code;
  note.text = message;
  note.is_echo = std::ranges::count(state().thrown, message);
}

std::exception_ptr attempt(Note& note, const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (const Error& error) {
    set_error(note, error.code(), error.what());
    return std::current_exception();
  } catch (const std::bad_alloc&) {
    set_error(note, FLAG_ERROR_MEMORY, "out of memory");
    return std::current_exception();
  } catch (const std::exception& error) {
    set_error(note, FLAG_ERROR_BACKEND, error.what());
    return std::current_exception();
  }
}

// It goes on attending until the ranks that are deeper in their work have come out as far.
std::vector<Note> attend(const Note& mine) {
  std::string bytes(sizeof(Heading), '\0');
  const Heading heading = mine;
  std::memcpy(bytes.data(), &heading, sizeof heading);
  std::vector<Note> notes;
  do {
    notes.clear();
    for (const std::string& received : state().runtime->exchange(bytes + mine.text)) {
      Heading theirs;
      std::memcpy(&theirs, received.data(), sizeof theirs);
      notes.push_back({theirs, received.substr(sizeof theirs)});
    }
  } while (std::ranges::any_of(notes, [&](const Note& note) { return note.level > mine.level; }));
  return notes;
}

// The same on every rank.
std::optional<Error> first_cause(const std::vector<Note>& notes) {
  auto cause = std::ranges::find_if(notes, [](const Note& note) { return note.failed() && note.is_echo == 0; });
  if (cause == notes.end()) cause = std::ranges::find_if(notes, &Note::failed);
  if (cause == notes.end()) return std::nullopt;
  if (cause->is_echo != 0 || std::ranges::count(notes, cause->text, &Note::text) == std::ssize(notes)) {
    return Error(cause->code, cause->text);
  }
  return Error(cause->code, fmt::format("{} (on rank {})", cause->text, cause - notes.begin()));
}

std::optional<Error> disagreement(const std::vector<Note>& notes, const Note& mine, const Site& site) {
  if (const auto first = std::ranges::min_element(notes, {}, &Note::level); first->level < mine.level) {
    return Error(FLAG_ERROR_STATE, site,
                 fmt::format("rank {} has {}, and the others still need it", first - notes.begin(),
                             first->level == exiting ? "exited" : "ended its work"));
  }
  const auto other = std::ranges::find_if(notes, [&](const Note& note) { return note.subject != notes[0].subject; });
  if (other == notes.end()) return std::nullopt;
  return Error(FLAG_ERROR_STATE, site,
               fmt::format("ranks 0 and {} have made different calls; all must make the same ones, with the same "
                           "sizes and block sizes",
                           other - notes.begin()));
}

std::vector<Note> hold(Note& mine, const Site& site, const std::function<void()>& work) {
  const std::exception_ptr own = attempt(mine, work);
  // Only now, so that together() leaves it to its work when MPI starts.
  runtime(site);
  std::vector<Note> notes = attend(mine);
  std::optional<Error> error = first_cause(notes);
  if (!error) error = disagreement(notes, mine, site);
  if (!error) return notes;
  state().thrown.emplace_back(error->what());
  if (state().thrown.size() > 8) state().thrown.pop_front();
  if (own && mine.text == error->what()) std::rethrow_exception(own);
  throw Error(*error);
}

std::vector<Note> leave(Note mine) {
  mine.level = exiting;
  if (std::exchange(state().left, true)) return {};
  return attend(mine);
}

Runtime* start(const Site& site) {
  try {
    const std::string path = core::module_path("starpu");
    if (!std::filesystem::exists(path)) {
      throw std::runtime_error(fmt::format("FLAG was built without StarPU-MPI (there is no {})", path));
    }
    void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = module ? dlsym(module, "flag_distributed_v1") : nullptr;
    if (!entry) throw std::runtime_error(dlerror());
    return reinterpret_cast<decltype(&flag_distributed_v1)>(entry)(threads(), [] { leave({}); });
  } catch (const std::runtime_error& error) {
    core::fail(FLAG_ERROR_BACKEND, site, "cannot run on several ranks: {}", error.what());
  }
}

}  // namespace

Runtime& runtime(const Site& site) {
  if (state().left) core::fail(FLAG_ERROR_STATE, site, "MPI has been finalized");
  if (!state().runtime) state().runtime = start(site);
  return *state().runtime;
}

std::vector<std::string> share(const Subject& subject, const Site& site, const std::function<std::string()>& prepare) {
  Note mine{{.subject = subject.digest}};
  std::vector<std::string> texts;
  for (Note& note : hold(mine, site, [&] { mine.text = prepare(); })) texts.push_back(std::move(note.text));
  return texts;
}

void meet(const Subject& subject, const Site& site, const std::function<void()>& prepare) {
  Note mine{{.subject = subject.digest}};
  hold(mine, site, prepare);
}

std::optional<std::string> last_words(FLAG_Error code, const std::string& message) {
  if (!state().runtime || state().left || state().process != getpid() || core::context.scope.in_task) return message;
  // Where the program has started MPI, the others may be waiting for this rank in a call of their own.
  if (!state().runtime->facts().owns_mpi) return message;
  Note mine;
  set_error(mine, code, message);
  const std::vector<Note> notes = leave(mine);
  const std::optional<Error> cause = first_cause(notes);
  const bool speaks = std::ranges::find_if(notes, &Note::failed) - notes.begin() == state().runtime->facts().rank;
  return speaks && cause ? std::optional<std::string>(cause->what()) : std::nullopt;
}

int rank(Site site) { return runtime(site.in("rank")).facts().rank; }
int ranks(Site site) { return runtime(site.in("ranks")).facts().ranks; }
int workers(Site site) { return runtime(site.in("workers")).facts().workers; }

void together(const std::function<void()>& work, Site site) {
  struct Deeper {
    int level = ++state().depth;
    ~Deeper() { --state().depth; }
  };
  const Deeper deeper;
  Note mine{{.level = deeper.level}};
  hold(mine, site.in("together"), work);
}

std::vector<std::string> exchange(const std::string& mine, Site site) {
  return share(Subject("exchange"), site.in("exchange"), [&] { return mine; });
}

}  // namespace flag::distributed
