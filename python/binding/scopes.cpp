// What changes how the calls inside it run: scopes, stops, attempts, batches and replays.
#include "python/binding/arguments.hpp"

namespace flag::python {
namespace {

using Calls = nb::typed<nb::callable, nb::object()>;

// C++ objects end in the opposite order of their making, on their own thread. A `with` in a generator need not, so
// each thread keeps a stack of them.
template <class Inner>
struct Nested {
  std::unique_ptr<Inner> inner{};

  void open(nb::handle self, Entry& entry, bool is_tiled, const std::function<Inner*()>& make) {
    if (inner) throw Error(FLAG_ERROR_STATE, entry.site, "it is open already");
    ThreadState& thread = this_thread();
    inner.reset(make());
    thread.opened.push_back({nb::borrow(self), [this] { inner.reset(); }, thread.callbacks, is_tiled});
  }

  static bool is_open_here(nb::handle self) {
    return std::ranges::any_of(this_thread().opened, [&](const Opened& each) { return each.object.is(self); });
  }

  // `end` runs unless an exception is on its way.
  void close(nb::handle self, nb::handle exception, Work end) {
    Entry entry;
    ThreadState& thread = this_thread();
    const auto found = std::ranges::find_if(thread.opened, [&](const Opened& each) { return each.object.is(self); });
    const bool is_ours = found != thread.opened.end() && found->callbacks == thread.callbacks;
    const bool in_order = is_ours && found + 1 == thread.opened.end();
    if (is_ours) {
      thread.abandon_until(found - thread.opened.begin() + 1);
      thread.opened.pop_back();
      const bool ends = in_order && exception.is_none();
      entry.may_wait();
      entry.run([&] {
        const std::unique_ptr<Inner> ending = std::move(inner);
        closing = ending.get();
        if (ends) end();
      });
    }
    if (in_order || !exception.is_none()) return;
    throw Error(FLAG_ERROR_STATE, entry.site, "scopes and stops must end in order, on the thread that opened them");
  }

  Inner* closing = nullptr;
};

struct ScopeHandle : Nested<Scope> {
  std::optional<Blocks> blocks;
  Dim info = 0;
};

struct StopHandle : Nested<Stop> {
  Handle count;
};

struct ReplayHandle {
  Owners owners;
  std::optional<Replay> replay;
};

constexpr const char* exit_signature = "def __exit__(self, type: object, value: object, traceback: object) -> None";

void bind_scope(nb::module_& m) {
  nb::class_<Blocks>(m, "Blocks", "How a tiled scope splits calls into tasks, and runs them. 0 stands for a default.")
      .def(
          "__init__",
          [](Blocks* self, Dim tile, int threads, std::vector<int> devices, Dim merge, std::uint64_t shuffle,
             Dim uncut) { new (self) Blocks{tile, threads, std::move(devices), merge, shuffle, nullptr, uncut}; },
          "tile"_a = 0, nb::kw_only(), "threads"_a = 0, "devices"_a = nb::tuple(), "merge"_a = 0, "shuffle"_a = 0,
          "uncut"_a = 0)
      .def_ro("tile", &Blocks::tile, "The order of the tiles.")
      .def_ro("threads", &Blocks::threads, "The host threads that run tasks.")
      .def_ro("devices", &Blocks::devices, "The GPUs that share the work.")
      .def_ro("merge", &Blocks::merge, "An update runs on groups of this many tiles a side.")
      .def_ro("shuffle", &Blocks::shuffle, "The seed of a random order among the tasks that are ready.")
      .def_ro("uncut", &Blocks::uncut, "A factorization of at most this order is a single task.")
      .def("__repr__", repr_of_fields);

  nb::class_<ScopeHandle>(m, "Scope",
                          "Inside `with Scope():`, calls return 0 and never wait for the device. Given Blocks, they "
                          "become tile tasks, which have all run when it ends.")
      .def(
          "__init__",
          [](ScopeHandle* self, std::optional<Blocks> blocks) { (new (self) ScopeHandle)->blocks = std::move(blocks); },
          or_none("blocks"))
      .def(
          "__enter__",
          [](nb::pointer_and_handle<ScopeHandle> self) {
            Entry entry;
            const auto& blocks = self.p->blocks;
            self.p->info = 0;
            self.p->open(self.h, entry, blocks.has_value(),
                         [&] { return blocks ? new Scope(*blocks, entry.site) : new Scope; });
            return nb::borrow(self.h);
          },
          nb::sig("def __enter__(self) -> Scope"))
      .def(
          "__exit__",
          [](nb::pointer_and_handle<ScopeHandle> self, nb::handle type, nb::handle, nb::handle) {
            const Site site = user_site();
            self.p->close(self.h, type, [&] { self.p->info = self.p->closing->end(site); });
          },
          "type"_a.none(), "value"_a.none(), "traceback"_a.none(), nb::sig(exit_signature))
      .def_ro("info", &ScopeHandle::info,
              "Once the outermost scope has ended, the place of its first bad pivot, or 0.");
  m.def("take_info", bound(take_info), "A"_a, "Waits, and gives the info of what the open scopes have factored in A.");
}

void bind_stop(nb::module_& m) {
  nb::class_<StopHandle>(m, "Stop",
                         "Ends a loop at a test that the device makes. Put the loop inside `with Stop(rank) as stop:`. "
                         "Each test that passes adds 1 to the int 1 x 1 view.")
      .def(
          "__init__",
          [](StopHandle* self, Like<View> count) {
            Entry entry;
            new (self) StopHandle{{}, {take(entry, count)}};
          },
          "count"_a)
      .def(
          "__enter__",
          [](nb::pointer_and_handle<StopHandle> self) {
            Entry entry;
            self.p->open(self.h, entry, false, [&] { return new Stop(self.p->count.view, entry.site); });
            return nb::borrow(self.h);
          },
          nb::sig("def __enter__(self) -> Stop"))
      .def(
          "__exit__",
          [](nb::pointer_and_handle<StopHandle> self, nb::handle type, nb::handle, nb::handle) {
            self.p->close(self.h, type, [] {});
          },
          "type"_a.none(), "value"_a.none(), "traceback"_a.none(), nb::sig(exit_signature))
      .def(
          "unless_above",
          [](nb::pointer_and_handle<StopHandle> self, Like<View> alpha, Like<Scalar> bound) {
            Entry entry;
            if (!StopHandle::is_open_here(self.h))
              throw Error(FLAG_ERROR_STATE, entry.site, "the Stop is not open; write `with Stop(count) as stop:`");
            const View tested = take(entry, alpha);
            const Scalar limit = take(entry, bound);
            entry.use(self.p->count.view, self.p->count.owner);
            bool stopped = false;
            entry.run([&] { stopped = self.p->inner->unless_above(tested, limit, entry.site); });
            return stopped;
          },
          "alpha"_a, "bound"_a,
          "Stops unless the real part of the 1 x 1 alpha exceeds the bound. Returns True once the host knows of a "
          "stop.");
}

void bind_replay(nb::module_& m) {
  nb::class_<ReplayHandle>(m, "Replay", "Calls that are captured once, and launched again as a whole.")
      .def(
          "__init__",
          [](ReplayHandle* self, Like<Device> device, const Calls& calls) {
            Entry entry;
            const Device gpu = take(entry, device);
            ReplayHandle made;
            Owners* outer = std::exchange(this_thread().recorded, &made.owners);
            const std::shared_ptr<void> restore(nullptr, [outer](void*) { this_thread().recorded = outer; });
            entry.run([&] { made.replay.emplace(gpu, [&] { in_python(calls); }, entry.site); });
            new (self) ReplayHandle(std::move(made));
          },
          "device"_a, "calls"_a, "Captures what the function asks of the GPU, and runs none of it.")
      .def(
          "__call__",
          [](const ReplayHandle& self) {
            Entry entry;
            for (const auto& owner : self.owners) entry.use({}, owner);
            Dim info = 0;
            entry.may_wait();
            entry.run([&] { info = (*self.replay)(entry.site); });
            return info;
          },
          "Runs the calls on what their matrices hold now, and returns their info.");
}

}  // namespace

void bind_scopes(nb::module_& m) {
  bind_scope(m);
  bind_stop(m);
  bind_replay(m);
  m.def(
      "attempt",
      [](const Calls& calls) {
        Entry entry;
        Dim info = 0;
        entry.may_wait();
        entry.run([&] { info = attempt([&] { in_python(calls); }, entry.site); });
        return info;
      },
      "calls"_a, "Runs the function, waits for its calls, and returns their info, which no enclosing scope sees.");
  m.def(
      "for_each_member",
      [](const std::vector<Like<View>>& batches, Like<View> info,
         const nb::typed<nb::callable, nb::object(nb::ellipsis)>& loop) {
        Entry entry;
        const std::vector<View> views = take(entry, batches);
        const View infos = take(entry, info);
        const auto body = [&](std::span<const View> members) { in_python([&] { loop(*tuple_of(members)); }); };
        entry.may_wait();
        entry.run([&] { for_each_member(views, infos, body, entry.site); });
      },
      "batches"_a, "info"_a, "loop"_a,
      nb::sig("def for_each_member(batches: collections.abc.Sequence[View | numpy.typing.ArrayLike], info: View | "
              "numpy.typing.ArrayLike, loop: collections.abc.Callable[..., object]) -> None"),
      "Runs loop(*members) on each member of the batches. The function is called once, and its calls are repeated.");
}

}  // namespace flag::python
