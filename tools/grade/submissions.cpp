#include "tools/grade/submissions.hpp"

#include "tools/load/candidates.hpp"
#include "tools/matlab/octave.hpp"

namespace flag::tools::loops {
namespace {

namespace fs = std::filesystem;

// What an operating system or an interpreter leaves behind.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || name == "__MACOSX" || name == "__pycache__";
}

// A folder that cannot be read gives no files, and so fails only its own submission.
std::vector<std::string> sources_under(const fs::path& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, fs::directory_options::skip_permission_denied, error), end;
       at != end; at.increment(error)) {
    if (is_hidden(at->path())) {
      at.disable_recursion_pending();
    } else if (language_of(at->path())) {
      files.push_back(at->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

std::optional<SourceText> text_of(const std::string& file) try {
  return SourceText(file);
} catch (const std::exception&) {
  return {};  // grading it will say why
}

}  // namespace

std::vector<std::string> Submission::needed_files() const {
  std::vector<SourceText> texts;
  for (const std::string& file : files) {
    if (auto text = text_of(file)) texts.push_back(std::move(*text));
  }
  const auto has_loop = [](const SourceText& text) {
    return !text.marks.empty() || std::ranges::any_of(text.functions, &SourceFunction::partitions);
  };
  auto end = std::stable_partition(texts.begin(), texts.end(), has_loop);
  std::vector<std::string> needed;
  for (auto user = texts.begin(); user != end; ++user) {
    end = std::stable_partition(end, texts.end(), [&](const SourceText& text) { return text.is_used_by(*user); });
    needed.push_back(user->path);
  }
  return needed.empty() ? files : needed;
}

Folder::Folder(const fs::path& path) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(path, error), {});
  if (error) reject("cannot read the folder {}: {}", path.string(), error.message());
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    if (is_hidden(entry) || entry.extension() == ".h" || entry.extension() == ".hpp") continue;
    if (fs::is_directory(entry, error)) {
      submissions.push_back({entry.filename(), sources_under(entry)});
    } else if (language_of(entry)) {
      submissions.push_back({entry.filename(), {entry}});
    } else {
      ignored.push_back(entry.filename());
    }
  }
}

void Folder::set_aside_helpers(const Exercise& exercise, std::span<const std::string> known) {
  const auto is_loose = [](const Submission& each) {
    return each.files.size() == 1 && fs::path(each.files[0]).filename() == each.name;
  };
  std::vector<SourceText> texts;
  for (const Submission& each : submissions) {
    if (auto text = is_loose(each) ? text_of(each.files[0]) : std::nullopt) texts.push_back(std::move(*text));
  }
  std::vector<std::string> aside(known.begin(), known.end());
  for (const SourceText& text : texts) {
    const auto is_asked_for = [&](const SourceFunction* function) {
      const std::optional<bool> blocked = takes_block_size(text, *function, *exercise.operation);
      return !exercise.blocked || blocked == exercise.blocked;
    };
    const bool is_used = std::ranges::any_of(texts, [&](const SourceText& other) { return text.is_used_by(other); });
    if (matlab::is_partitioning_function(text) ||
        (is_used && std::ranges::none_of(candidates_in(text, *exercise.operation), is_asked_for)))
      aside.push_back(helpers.emplace_back(text.path));
  }
  std::erase_if(submissions, [&](const Submission& each) {
    return is_loose(each) && std::ranges::any_of(aside, std::bind_front(is_same_file, each.files[0]));
  });
}

std::vector<std::string> Folder::files() const {
  std::vector<std::string> all;
  for (const Submission& each : submissions) all.insert(all.end(), each.files.begin(), each.files.end());
  return all;
}

}  // namespace flag::tools::loops
