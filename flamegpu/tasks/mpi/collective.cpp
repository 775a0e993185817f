#include <flamegpu/tasks/mpi/collective.hpp>

#include <flamegpu/core/context.hpp>
#include <flamegpu/device/backends.hpp>
#include <flamegpu/distributed/distributed.hpp>

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <deque>

namespace flag::distributed {
namespace {

// A rank's level says how far it has come out of its work: it is exiting, or at the end of the nth nested together(),
// or still working.
constexpr int exiting = 0;
constexpr int working = INT_MAX;

struct Header {
  std::size_t signature = 0;
  int level = working;
  FLAG_Error code = FLAG_SUCCESS;
  std::size_t is_rethrown = 0;  // whether an earlier check threw this error
};

struct Report : Header {
  std::string text{};  // the error's message, if there is one

  bool failed() const { return code != FLAG_SUCCESS; }
};

struct State {
  Runtime* runtime = nullptr;
  pid_t process = getpid();  // a forked child is no rank
  bool left = false;
  int depth = 0;
  std::deque<std::string> thrown;  // the latest few messages, since unwinding may run more checks
};

// Never destroyed, since the last check runs as the process exits.
State& state() {
  static auto& instance = *new State;
  return instance;
}

void set_error(Report& report, FLAG_Error code, const std::string& message) {
  report.code = code;
  report.text = message;
  report.is_rethrown = std::ranges::count(state().thrown, message);
}

std::exception_ptr attempt(Report& report, const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (const Error& error) {
    set_error(report, error.code(), error.what());
    return std::current_exception();
  } catch (const std::bad_alloc&) {
    set_error(report, FLAG_ERROR_MEMORY, "out of memory");
    return std::current_exception();
  } catch (const std::exception& error) {
    set_error(report, FLAG_ERROR_BACKEND, error.what());
    return std::current_exception();
  }
}

// Exchanges reports among all ranks. It repeats until the ranks that are deeper in their work have come out to this
// level.
std::vector<Report> exchange_reports(const Report& mine) {
  std::string bytes(sizeof(Header), '\0');
  const Header header = mine;
  std::memcpy(bytes.data(), &header, sizeof header);
  std::vector<Report> reports;
  do {
    reports.clear();
    for (const std::string& received : state().runtime->exchange(bytes + mine.text)) {
      Header theirs;
      std::memcpy(&theirs, received.data(), sizeof theirs);
      reports.push_back({theirs, received.substr(sizeof theirs)});
    }
  } while (std::ranges::any_of(reports, [&](const Report& report) { return report.level > mine.level; }));
  return reports;
}

// The error to report, if any rank has failed. Every rank chooses the same one.
std::optional<Error> first_cause(const std::vector<Report>& reports) {
  auto cause =
      std::ranges::find_if(reports, [](const Report& report) { return report.failed() && report.is_rethrown == 0; });
  if (cause == reports.end()) cause = std::ranges::find_if(reports, &Report::failed);
  if (cause == reports.end()) return std::nullopt;
  if (cause->is_rethrown != 0 || std::ranges::count(reports, cause->text, &Report::text) == std::ssize(reports)) {
    return Error(cause->code, cause->text);
  }
  return Error(cause->code, fmt::format("{} (on rank {})", cause->text, cause - reports.begin()));
}

std::optional<Error> disagreement(const std::vector<Report>& reports, const Report& mine, const Site& site) {
  if (const auto first = std::ranges::min_element(reports, {}, &Report::level); first->level < mine.level) {
    return Error(FLAG_ERROR_STATE, site,
                 fmt::format("rank {} has {}, and the others still need it", first - reports.begin(),
                             first->level == exiting ? "exited" : "ended its work"));
  }
  const auto other =
      std::ranges::find_if(reports, [&](const Report& report) { return report.signature != reports[0].signature; });
  if (other == reports.end()) return std::nullopt;
  return Error(FLAG_ERROR_STATE, site,
               fmt::format("ranks 0 and {} have made different calls; all must make the same ones, with the same "
                           "sizes and block sizes",
                           other - reports.begin()));
}

std::vector<Report> run_and_check(Report& mine, const Site& site, const std::function<void()>& work) {
  const std::exception_ptr own = attempt(mine, work);
  // MPI is started after the work has run, so that the work of together() can decide when it starts.
  runtime(site);
  std::vector<Report> reports = exchange_reports(mine);
  std::optional<Error> error = first_cause(reports);
  if (!error) error = disagreement(reports, mine, site);
  if (!error) return reports;
  state().thrown.emplace_back(error->what());
  if (state().thrown.size() > 8) state().thrown.pop_front();
  if (own && mine.text == error->what()) std::rethrow_exception(own);
  throw Error(*error);
}

std::vector<Report> leave(Report mine) {
  mine.level = exiting;
  if (std::exchange(state().left, true)) return {};
  return exchange_reports(mine);
}

Runtime* start(const Site& site) {
  try {
    const auto [entry, failure] =
        core::module_function("starpu", "flag_distributed_v1", "FLAG was built without StarPU-MPI");
    if (!entry) throw std::runtime_error(failure);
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

std::vector<std::string> collective_exchange(const Signature& signature, const Site& site,
                                             const std::function<std::string()>& prepare) {
  Report mine{{.signature = signature.digest}};
  std::vector<std::string> texts;
  for (Report& report : run_and_check(mine, site, [&] { mine.text = prepare(); }))
    texts.push_back(std::move(report.text));
  return texts;
}

void collective_check(const Signature& signature, const Site& site, const std::function<void()>& prepare) {
  Report mine{{.signature = signature.digest}};
  run_and_check(mine, site, prepare);
}

std::optional<std::string> collective_abort(FLAG_Error code, const std::string& message) {
  if (!state().runtime || state().left || state().process != getpid() || core::context.scope.in_task) return message;
  // Where the program has started MPI, the others may be waiting for this rank in a call of their own.
  if (!state().runtime->facts().owns_mpi) return message;
  Report mine;
  set_error(mine, code, message);
  const std::vector<Report> reports = leave(mine);
  const std::optional<Error> cause = first_cause(reports);
  const bool prints = std::ranges::find_if(reports, &Report::failed) - reports.begin() == state().runtime->facts().rank;
  return prints && cause ? std::optional<std::string>(cause->what()) : std::nullopt;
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
  Report mine{{.level = deeper.level}};
  run_and_check(mine, site.in("together"), work);
}

std::vector<std::string> exchange(const std::string& mine, Site site) {
  return collective_exchange(Signature("exchange"), site.in("exchange"), [&] { return mine; });
}

}  // namespace flag::distributed
