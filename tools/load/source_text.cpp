#include "tools/load/source_text.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <sstream>

#include "tools/reject.hpp"

namespace flag::tools::loops {
namespace {

namespace fs = std::filesystem;
constexpr std::size_t none = std::string_view::npos;

// A name, a number, or one other character.
struct Lexeme {
  std::string_view text;
  int line;
  bool starts_line;  // with no space before it

  bool operator==(std::string_view other) const { return text == other; }
};
using Lexemes = std::span<const Lexeme>;

bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }
bool is_name(const Lexeme& token) { return is_word(token.text[0]) && !std::isdigit(token.text[0]); }
bool has(Lexemes tokens, std::string_view text) {
  return std::find(tokens.begin(), tokens.end(), text) != tokens.end();
}

// The length of the comment or the string that starts the text, or 0. MATLAB's strings stay, since its quote also
// transposes, and a string may name a function.
std::size_t skipped(std::string_view text, Language language) {
  const auto through = [&](std::string_view end, std::size_t from) {
    const std::size_t at = text.find(end, from);
    return at == none ? text.size() : at + end.size();
  };
  const std::size_t line = std::min(text.find('\n'), text.size());
  if (language == Language::matlab) {
    if (text.starts_with("%{") && text.find_first_not_of(" \t\r", 2) == line) return through("%}", 2);
    return text[0] == '%' || text[0] == '#' || text.starts_with("...") ? line : 0;
  }
  const bool python = language == Language::python;
  if (text.starts_with(python ? "#" : "//")) return line;
  if (!python && text.starts_with("/*")) return through("*/", 2);
  if (!python && text.starts_with("#if 0")) return std::min(through("#else", 0), through("#endif", 0));
  if (python && (text.starts_with("'''") || text.starts_with(R"(""")"))) return through(text.substr(0, 3), 3);
  if (text[0] != '"' && text[0] != '\'') return 0;
  std::size_t end = 1;
  while (end < line && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

std::vector<Lexeme> tokens_in(std::string_view text, Language language) {
  std::vector<Lexeme> tokens;
  int line = 1;
  for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
    const std::string_view rest = text.substr(at);
    size = std::isspace(static_cast<unsigned char>(rest[0])) ? 1 : skipped(rest, language);
    if (size == 0) {
      size = std::max<std::size_t>(std::ranges::find_if_not(rest, is_word) - rest.begin(), 1);
      tokens.push_back({rest.substr(0, size), line, at == 0 || text[at - 1] == '\n'});
    }
    line += static_cast<int>(std::ranges::count(rest.substr(0, size), '\n'));
  }
  return tokens;
}

std::set<std::string> names_in(Lexemes tokens) {
  std::set<std::string> names;
  for (const Lexeme& token : tokens) {
    if (is_name(token)) names.emplace(token.text);
  }
  return names;
}

int nesting(const Lexeme& token) {
  const auto is_in = [&](std::string_view brackets) { return int{brackets.find(token.text) != none}; };
  return is_in("([{") - is_in(")]}");
}

// What lies between the bracket that starts the tokens and its partner.
Lexemes bracketed(Lexemes tokens) {
  int depth = 0;
  return {tokens.begin() + 1,
          std::ranges::find_if(tokens, [&](const Lexeme& each) { return (depth += nesting(each)) == 0; })};
}

// The parameters in a list, each without its default value.
std::vector<Lexemes> parameters_in(Lexemes list) {
  std::vector<Lexemes> parameters;
  while (!list.empty()) {
    int depth = 0;
    const auto comma =
        std::ranges::find_if(list, [&](const Lexeme& each) { return (depth += nesting(each)) == 0 && each == ","; });
    if (comma != list.begin()) parameters.emplace_back(list.begin(), std::find(list.begin() + 1, comma, "="));
    list = {comma + (comma != list.end()), list.end()};
  }
  return parameters;
}

std::size_t matrices_among(const std::vector<Lexemes>& parameters) {
  std::size_t count = 0;
  for (const Lexemes& each : parameters) {
    const auto is_one_of = [&](std::initializer_list<std::string_view> types) {
      return std::ranges::any_of(types, [&](std::string_view type) { return has(each, type); });
    };
    const bool is_matrix = is_one_of({"FLA_Obj", "FLAG_Obj", "View"});
    const bool is_block = &each == &parameters.back() && is_one_of({"int", "long", "unsigned", "size_t", "dim_t",
                                                                    "integer", "FLAG_Dim", "Dim", "Plan"});
    const bool is_value = !is_one_of({"*", "<", "[", "double"}) && (!has(each, "&") || has(each, "const"));
    if (!is_value || !(is_matrix || is_block || is_one_of({"Scalar", "Call"}))) return 0;
    count += is_matrix;
  }
  return count;
}

std::vector<SourceFunction> functions_in_c(Lexemes tokens) {
  std::vector<SourceFunction> functions;
  // The tokens from `start` on are those of one declaration.
  for (std::size_t at = 0, start = 0; at < tokens.size(); ++at) {
    const Lexemes head = tokens.subspan(start, at - start);
    if (tokens[at] == ";" || tokens[at] == "}") start = at + 1;
    if (tokens[at] != "{") continue;
    // What is in an unnamed namespace or under extern "C" has its plain name.
    const bool is_open = !head.empty() && (head.back() == "namespace" || head.back() == "extern");
    const Lexemes body = is_open ? Lexemes() : bracketed(tokens.subspan(at));
    start = (at += body.size() + (is_open ? 0 : 1)) + 1;

    int depth = 0;
    const auto close = std::find(head.rbegin(), head.rend(), ")");
    const auto open =
        std::find_if(close, head.rend(), [&](const Lexeme& each) { return (depth += nesting(each)) == 0; });
    if (is_open || close - head.rbegin() > 1 || head.rend() - open < 3 || !is_name(open[1]) || open[2] == ":") continue;
    SourceFunction function{.name = std::string(open[1].text),
                            .line = open[1].line,
                            .words = names_in(body),
                            .is_static = has(head, "static")};
    const std::vector<Lexemes> parameters = parameters_in({open.base(), close.base() - 1});
    for (const Lexemes& each : parameters) function.parameters.emplace_back(each.back().text);
    const auto overloaded = std::ranges::find(functions, function.name, &SourceFunction::name);
    if (overloaded != functions.end()) {
      overloaded->matrices = 0;
      continue;
    }
    function.matrices = has(head, "template") ? 0 : matrices_among(parameters);
    functions.push_back(std::move(function));
  }
  return functions;
}

std::vector<SourceFunction> functions_in_python(Lexemes tokens) {
  std::vector<SourceFunction> functions;
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at] != "def" || !tokens[at].starts_line || tokens[at + 2] != "(") continue;
    const Lexemes list = bracketed(tokens.subspan(at + 2));
    const auto end =
        std::find_if(list.end(), tokens.end(), [](const Lexeme& each) { return each.starts_line && is_name(each); });
    const std::string name(tokens[at + 1].text);
    std::erase_if(functions, [&](const SourceFunction& earlier) { return earlier.name == name; });
    functions.push_back({.name = name, .line = tokens[at].line, .words = names_in({list.end(), end})});
    for (const Lexemes& each : parameters_in(list)) functions.back().parameters.emplace_back(each.front().text);
  }
  return functions;
}

// "function [A_out, p] = name(A, nb)", with or without its results and its parameters.
std::vector<SourceFunction> functions_in_matlab(Lexemes tokens) {
  if (tokens.size() < 2 || tokens[0] != "function") return {};
  const auto names_of = [](Lexemes list) {
    std::vector<std::string> names;
    for (const Lexeme& each : list) {
      if (is_name(each) || each == "~") names.emplace_back(each.text);
    }
    return names;
  };
  SourceFunction function{.name = "", .line = tokens[0].line, .words = names_in(tokens)};
  Lexemes rest = tokens.subspan(1);
  const std::size_t results = rest[0] == "[" ? bracketed(rest).size() + 2 : 1;
  if (rest.size() > results + 1 && rest[results] == "=") {
    function.results = names_of(rest.first(results));
    rest = rest.subspan(results + 1);
  }
  for (const std::string& result : function.results) {
    function.holders.push_back(result);
    for (std::size_t at = 0; at + 3 < rest.size(); ++at) {
      if (rest[at] == result && rest[at + 1] == "=" && is_name(rest[at + 2]) &&
          (rest[at + 3] == ";" || rest[at + 3].line > rest[at].line))
        function.holders.back() = rest[at + 2].text;
    }
  }
  function.name = rest[0].text;
  if (rest.size() > 1 && rest[1] == "(") function.parameters = names_of(bracketed(rest.subspan(1)));
  return {function};
}

std::string contents_of(const std::string& path) {
  std::error_code missing;
  if (fs::exists(path, missing) && !fs::is_regular_file(path, missing)) reject("{} is not a file", path);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    reject("{} is saved as UTF-16; save it as UTF-8", path);
  // A compiler also takes a carriage return alone for the end of a line.
  if (text.find('\n') == none) std::ranges::replace(text, '\r', '\n');
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

Language known_language(const std::string& path) {
  if (const auto language = language_of(path)) return *language;
  reject("{} is not a source file; its name must end in {}", path, source_extensions);
}

}  // namespace

std::optional<Language> language_of(const std::string& file) {
  using enum Language;
  static const std::map<std::string, Language> languages{{".c", c},      {".cpp", cpp},  {".cc", cpp},  {".cxx", cpp},
                                                         {".c++", cpp},  {".C", cpp},    {".cu", cuda}, {".py", python},
                                                         {".m", matlab}, {".M", matlab}, {".CPP", cpp}};
  const auto found = languages.find(fs::path(file).extension());
  return found != languages.end() ? std::optional(found->second) : std::nullopt;
}

bool is_same_file(const std::string& one, const std::string& other) {
  std::error_code missing;
  return fs::equivalent(one, other, missing);
}

bool SourceFunction::partitions() const {
  return std::ranges::any_of(
      words, [](const std::string& word) { return boost::icontains(word, "repart_") || word.starts_with("sweep"); });
}

SourceText::SourceText(std::string file)
    : path(std::move(file)), language(known_language(path)), text(contents_of(path)) {
  std::vector<Lexeme> tokens = tokens_in(text, language);
  words = names_in(tokens);

  // Read as C, a MATLAB file shows its comments.
  const std::vector<Lexeme> marking =
      language == Language::python ? std::vector<Lexeme>() : tokens_in(text, Language::c);
  for (std::size_t at = 0; at + 5 < marking.size(); ++at) {
    if (marking[at] == "FLAG_VARIANT" && marking[at + 5] == ")")
      marks.emplace_back(marking[at + 2].text, marking[at + 4].text);
  }
  if (!is_compiled()) {
    functions = language == Language::python ? functions_in_python(tokens) : functions_in_matlab(tokens);
    return;
  }

  // Whether each open conditional, such as an include guard, is sure to be compiled.
  std::vector<bool> conditions, is_compiled_line{true};
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::string directive = line;
    std::erase_if(directive, [](unsigned char c) { return std::isspace(c); });
    if (directive.starts_with("#if")) conditions.push_back(directive.starts_with("#ifndef"));
    if (directive.starts_with("#el") && !conditions.empty()) conditions.back() = false;
    if (directive.starts_with("#endif") && !conditions.empty()) conditions.pop_back();
    is_compiled_line.push_back(std::ranges::count(conditions, false) == 0);
    const std::size_t open = line.find_first_of("\"<"), close = line.find_first_of("\">", open + 1);
    if (directive.starts_with("#include") && close != none)
      includes.insert(fs::path(line.substr(open + 1, close - open - 1)).filename());
  }
  // A directive ends with its line, unless a backslash continues it.
  std::erase_if(tokens, [last = 0](const Lexeme& token) mutable {
    if (token == "#") last = token.line;
    if (token == "\\" && token.line == last) ++last;
    return token.line <= last;
  });
  functions = functions_in_c(tokens);
  for (SourceFunction& each : functions) each.matrices *= is_compiled_line.at(each.line) ? 1 : 0;
}

std::string SourceText::stem() const { return fs::path(path).stem(); }

const SourceFunction* SourceText::function(const std::string& name) const {
  // MATLAB calls a function by the name of its file.
  if (language == Language::matlab && name == stem() && !functions.empty()) return functions.data();
  const auto found = std::ranges::find(functions, name, &SourceFunction::name);
  return found != functions.end() ? &*found : nullptr;
}

bool SourceText::is_included_by(const SourceText& other) const {
  return other.includes.contains(fs::path(path).filename());
}

bool SourceText::is_used_by(const SourceText& other) const {
  if (path == other.path || (is_compiled() ? !other.is_compiled() : language != other.language)) return false;
  const auto is_called = [&](const std::string& name) { return other.words.contains(name) && !other.function(name); };
  if (!is_compiled()) return is_called(stem());
  return is_included_by(other) || std::ranges::any_of(functions, [&](const SourceFunction& each) {
           return !each.is_static && is_called(each.name);
         });
}

}  // namespace flag::tools::loops
