// Opening a page in Chromium.
#pragma once

#include "loops/student.hpp"

namespace test {

// Prints a page as its scripts leave it.
inline Outcome dump_page(const Student& student, const std::string& page, const std::string& options = "") {
  student.require_program("chromium");
  return student.shell(
      "HOME=$PWD timeout 120 chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
      "--user-data-dir=profile " +
      options + " --dump-dom \"file://$PWD/" + page + "\"");
}

// What `script` returns when it runs at the end of the page.
inline nlohmann::json in_browser(const Student& student, const std::string& page, const std::string& script,
                                 const std::string& options = "") {
  const std::string probe =
      "<script>const press = key => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));"
      "const all = selector => [...document.querySelectorAll(selector)].map(node => node.textContent);"
      "document.body.textContent = '@@' + encodeURIComponent(JSON.stringify((() => {" +
      script + "})())) + '@@';</script>";
  student.write("probe.html", replaced(read_file(student / page), "</body>", probe + "</body>"));
  const Outcome outcome = dump_page(student, "probe.html", options);
  const std::size_t start = outcome.out.find("<body>@@");
  cr_assert(start != std::string::npos, "the script failed: %s", outcome.err.c_str());
  std::string text;
  for (std::size_t at = start + 8; outcome.out.at(at) != '@'; ++at) {
    const bool escaped = outcome.out[at] == '%';
    text += escaped ? static_cast<char>(std::stoi(outcome.out.substr(at + 1, 2), nullptr, 16)) : outcome.out[at];
    at += escaped ? 2 : 0;
  }
  return nlohmann::json::parse(text);
}

}  // namespace test
