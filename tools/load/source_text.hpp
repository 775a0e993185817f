// What a user's source file shows without being run: its language, its functions, and the names that it uses.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace flag::tools::loops {

enum class Language { c, cpp, cuda, python, matlab };

inline constexpr const char* source_extensions = ".c, .cpp, .cu, .py or .m";  // for messages

// The language that a file's name stands for, if any.
std::optional<Language> language_of(const std::string& file);
inline bool is_python(const std::string& file) { return language_of(file) == Language::python; }
inline bool is_matlab(const std::string& file) { return language_of(file) == Language::matlab; }

// Whether two names lead to one file that exists.
bool is_same_file(const std::string& one, const std::string& other);

// A function that a file defines. In MATLAB only the first counts, since the others cannot be called from outside.
struct SourceFunction {
  std::string name;
  int line;
  std::vector<std::string> parameters{};  // their names
  std::vector<std::string> results{};     // in MATLAB
  std::vector<std::string> holders{};  // for each of those, B if there is a statement such as "A_out = B;", else itself
  // In C and C++, how many parameters are matrices. It is 0 if a variant could not have the function's signature, or
  // if the preprocessor may leave the function out.
  std::size_t matrices = 0;
  std::set<std::string> words{};  // the names in its body
  bool is_static = false;

  // Whether its own code has a loop over partitioned matrices.
  bool partitions() const;
};

struct SourceText {
  // Throws, naming the file, if it cannot be read or is in no known language.
  explicit SourceText(std::string file);

  std::string path;  // as the user gave it
  Language language;
  std::string text;  // without a byte order mark
  std::vector<SourceFunction> functions{};
  std::set<std::string> words{};     // the names outside comments
  std::set<std::string> includes{};  // the files that it includes, without their folders
  // The operation and the function of each FLAG_VARIANT line. In MATLAB that line is a comment.
  std::vector<std::pair<std::string, std::string>> marks{};

  bool is_compiled() const { return language < Language::python; }
  // The file's name without its folder and extension.
  std::string stem() const;
  const SourceFunction* function(const std::string& name) const;
  bool is_included_by(const SourceText& other) const;
  // Whether the other file includes, imports or calls this one.
  bool is_used_by(const SourceText& other) const;
};

}  // namespace flag::tools::loops
