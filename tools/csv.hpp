// Values in a file of comma-separated values.
#pragma once

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "tools/report.hpp"

namespace flag::tools {

// Null is an empty cell, and a text stays a text in a spreadsheet.
inline std::string csv_cell(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  std::string text = value;
  // A spreadsheet would run such a cell as a formula.
  if (text.find_first_of("=+-@\t\r\n") <= text.find_first_not_of(' ')) text.insert(0, 1, '\'');
  return text.find_first_of(",;\"\t\r\n") == std::string::npos
             ? text
             : '"' + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

}  // namespace flag::tools
