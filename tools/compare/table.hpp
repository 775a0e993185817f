// Text for a terminal: tables, the figures in them, and a way to pass them on while a tool is still running.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace flag::compare {

// Hears from a tool while it runs. The tool itself prints nothing.
struct Listener {
  using Function = std::function<void(const std::string&)>;
  static void ignore(const std::string& /*text*/) {}

  Function doing = ignore;    // what is about to be timed; this comes very often
  Function text = ignore;     // the next whole lines of the report, as soon as they are known
  Function warning = ignore;  // one sentence
};

using Cells = std::vector<std::string>;

// Its widths are set before any line is, so that lines can be printed as they are measured.
struct Column {
  std::string heading;
  std::size_t width = 0;  // at least the heading's
  bool is_text = false;   // numbers are set to the right
};

// These end in a newline.
std::string heading_line(const std::vector<Column>& columns);
std::string line(const std::vector<Column>& columns, const Cells& cells);

// These give "-" for NaN.
std::string figure(double value, const char* unit = "");  // three digits or more, and no exponent
inline std::string milliseconds(double seconds) { return figure(1e3 * seconds); }
std::string ratio(double value);

// What follows a ratio if it is against an unfair peer, and the line that explains it.
inline const char* mark(bool unfair) { return unfair ? "*" : ""; }
inline constexpr const char* mark_legend =
    "* UNFAIR: this ratio is against a peer that may be well below its best speed.";

// Such as "1 thread" or "2 threads".
std::string threads_text(int count);

}  // namespace flag::compare
