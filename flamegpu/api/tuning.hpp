// The tuning file, which `flag tune` writes and calls with no plan follow. docs/guide/comparing.md is the guide.
#pragma once

#include <flamegpu/api/call.hpp>
#include <flamegpu/api/device.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace flag::core {
class Strategy;
}

namespace flag::tuning {

// One way to run a call. As it is made, it stands for the library's defaults.
struct FLAG_API Choice {
  std::string plan = "default";
  Dim tile = 0, merge = 0;  // by blocks, unless the tile is 0
  bool vendor = false;      // on the host: by the `blas` back end

  bool is_default() const { return *this == Choice{}; }
  // Such as "var3:192, tiles of 96 merged by 2".
  std::string text() const;
  auto operator<=>(const Choice&) const = default;
};

// The calls that a choice was measured for, apart from their size.
struct Key {
  std::string backend, device;
  int threads = 0;  // 0 off the host
  std::string operation, type;
  std::string form;  // side, triangles and transpositions, such as "right, A upper transposed"

  bool operator==(const Key&) const = default;
};

// The best choice that was measured for a range of sizes.
struct Entry {
  Key key;
  Dim from = 0, to = 0;  // the sizes that it serves, both included
  Choice choice{};
  Dim n = 0;        // where it was found
  double gain = 1;  // over the defaults, there
};

// The seconds of one routine on a card, by our kernels and by the vendor's.
struct Timing {
  std::string device, routine, type;
  Dim n = 0;
  double ours = 0, vendor = 0;

  bool ours_is_faster() const { return ours < vendor; }
};

// All that a tuning file holds.
struct Contents {
  std::vector<Entry> plans{};
  std::vector<Timing> routines{};
};

// No smaller call is tuned, since looking for its entry would cost more than any could gain.
inline constexpr Dim smallest_size = 32;

// FLAG_TUNING, else flamegpu/tuning.json in the XDG cache folder. Empty if tuning is off, or there is no such folder.
FLAG_API std::filesystem::path path();

// A missing or empty file has no entries. Throws an Error that names a file which is damaged, newer or unreadable.
FLAG_API Contents read(const std::filesystem::path& file);

// Adds entries in place of those that they supersede, and keeps everything else. Throws, with the file as it was, if
// read() would or if it cannot be written. Other processes may do the same at once.
FLAG_API void add(const std::filesystem::path& file, const Contents& fresh);

// From now on this process follows these, and not the file. The built-in entries still stand behind them.
FLAG_API void use(Contents contents);

// The key under which a validated call would be looked up.
FLAG_API Key key_of(const Call& call);
// What the call would follow if it had no plan and no tiled scope around it; nothing if that is the defaults.
FLAG_API std::optional<Choice> choice_for(const Call& call);
// The user's timings of a card, and then those that are built in.
FLAG_API std::vector<Timing> timings_of(const std::string& device);

// A choice that is ready to run an operation's calls.
class FLAG_API Runner {
 public:
  // Throws if this build cannot run it.
  Runner(const Operation& operation, const Choice& choice);

  // Takes the place of submit(), for a call with no plan.
  Dim operator()(const Call& call) const;

 private:
  friend class core::Strategy;

  Plan plan_;
  Dim tile_, merge_;
  std::optional<Device> vendor_;
};

}  // namespace flag::tuning
