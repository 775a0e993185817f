#include "tools/check/program.hpp"

#include <flamegpu/FLAG.h>

#include <fmt/format.h>

#include <dlfcn.h>

#include <fstream>
#include <sstream>

#include "cli/command.hpp"
#include "tools/check/child.hpp"

namespace flag::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

bool is_c(const fs::path& source) { return source.extension() == ".c"; }

std::string read_source(const fs::path& source) {
  const std::string name = source.string();
  if (!is_c(source) &&
      std::ranges::count(Words{".cpp", ".cc", ".cxx", ".c++", ".C"}, source.extension().string()) == 0) {
    throw std::invalid_argument(name + " is not a C or C++ source file; its name must end in .c or .cpp");
  }
  std::ifstream file(source, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + name);
  if (!fs::is_regular_file(source)) throw std::invalid_argument(name + " is not a file");
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw std::invalid_argument(name + " is saved as UTF-16, which compilers do not read; save it as UTF-8");
  }
  return text;
}

// Whether the text has "name(...) {", with only space and comments before the brace.
bool defines(std::string_view text, const std::string& name) {
  const auto skip = [&](std::size_t at) {
    while ((at = text.find_first_not_of(" \t\r\n", at)) < text.size() && text[at] == '/') {
      const std::string_view end = text.substr(at, 2) == "//" ? "\n" : "*/";
      at = std::min(text.find(end, at + 2), text.size()) + end.size();
    }
    return std::min(at, text.size());
  };
  for (std::size_t at = text.find(name); at < text.size(); at = text.find(name, at + 1)) {
    if (at > 0 && name_characters.find(text[at - 1]) != std::string_view::npos) continue;
    const std::size_t open = skip(at + name.size());
    const std::size_t close = text.find(')', open);
    if (text.substr(open, 1) == "(" && close < text.size() && text.substr(skip(close + 1), 1) == "{") return true;
  }
  return false;
}

Words compiler(bool for_c) {
  const char* chosen = std::getenv(for_c ? "CC" : "CXX");
  std::istringstream text(chosen ? chosen : "");
  const Words words(std::istream_iterator<std::string>(text), {});
  return words.empty() ? Words{for_c ? "cc" : "c++"} : words;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The one that this process has loaded.
fs::path library_file() {
  Dl_info found{};
  dladdr(dlsym(RTLD_NEXT, "FLAG_Init"), &found);
  if (!found.dli_fname) throw std::runtime_error("cannot tell where libflamegpu is");
  return fs::canonical(found.dli_fname);
}

// The second folder has the FLAME.h that maps libflame's names to ours.
Words include_options() {
  const fs::path installed = (library_file().parent_path() / FLAG_INSTALLED_HEADERS).lexically_normal();
  if (fs::exists(installed / "flamegpu/FLAG.h")) {
    return {"-I" + installed.string(), "-I" + (installed / "flamegpu-flame").string()};
  }
  // A checkout that is read-only has no copy of the headers that the build generates.
  const std::string generated = library_file().parent_path().parent_path() / "generated";
  return {"-I" FLAG_CHECKOUT, "-I" FLAG_CHECKOUT "/compat", "-I" + generated, "-I" + generated + "/compat/flame"};
}

Words compile_command(const std::string& source, Optimize optimize) {
  const Words common = Words{optimize == Optimize::yes ? "-O2" : "-O0", "-fPIC", "-c"} + include_options();
  return is_c(source) ? compiler(true) + Words{"-fexceptions", "-Werror=implicit-function-declaration"} + common
                      : compiler(false) + Words{"-std=c++20"} + common;
}

void complete(const Operation& defined) {
  if (!defined.residual) {
    throw std::invalid_argument(defined.name + " has no residual, so nothing says what its result should be");
  }
  if (const std::string fault = derive::fault_in_definition(defined); !fault.empty()) throw Failure(fault);
  if (!defined.variants.empty()) return;
  for (const derive::Invariant& invariant : derive::derivation_of(defined).invariants) {
    if (invariant.updates()) register_variant(defined.name, derive::loop_of(defined, invariant));
  }
}

void add_loops_of(const Announced& definition, std::vector<Loop>& loops) {
  for (const Variant& variant : definition.operation->variants) {
    loops.push_back({{definition.operation, variant}, variant.name, definition.site.file});
  }
}

}  // namespace

bool is_identifier(std::string_view name) {
  return !name.empty() && name.find_first_not_of(name_characters) == std::string_view::npos && !std::isdigit(name[0]);
}

fs::path own_sources() {
  const fs::path installed = (library_file().parent_path() / FLAG_INSTALLED_DATA).lexically_normal();
  return fs::exists(installed / "algorithms") ? installed : FLAG_CHECKOUT;
}

Program::Folder::Folder() {
  const char* chosen = std::getenv("TMPDIR");
  const fs::path parent = fs::absolute(chosen && *chosen ? chosen : "/tmp");
  path_ = parent / "flag-XXXXXX";
  if (mkdtemp(path_.data())) return;
  throw std::system_error(errno, std::generic_category(),
                          fmt::format("cannot write in {} (TMPDIR names another folder)", parent.string()));
}

Program::Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Program::Program(const Words& sources, const std::string& operation, std::string function, Optimize optimize)
    : sources_(sources), function_(std::move(function)) {
  reserve_standard_output();
  std::vector<Words> compiles;
  Words objects;
  bool found = false;
  for (const std::string& given : sources) {
    const std::string source = given.starts_with('-') || given.starts_with('@') ? "./" + given : given;
    const std::string stem = folder_ / std::to_string(objects.size());
    Words input{source};
    if (const std::string text = read_source(source); !function_.empty() && defines(text, function_)) {
      // The mark is compiled along with the file, since the function may be static.
      fs::create_directory(stem);
      const std::string mark = stem + "/" + fs::path(source).filename().string();
      io::OutputFile file(mark);
      file.write(fmt::format("#include <flamegpu/api/annotation.{}>\nFLAG_VARIANT({}, {});\n",
                             is_c(source) ? "h" : "hpp", operation, function_));
      file.commit();
      input = {"-include", source, mark};
      found = true;
    }
    objects.push_back(stem + ".o");
    libraries_.push_back(stem + ".so");
    compiles.push_back(compile_command(source, optimize) + input + Words{"-o", objects.back()});
  }
  if (!function_.empty() && !found) throw std::invalid_argument("no file defines a function " + function_);

  const Words others = objects.size() > 1 ? Words{folder_ / "all.a"} : Words{};
  std::vector<Words> links;
  links.reserve(objects.size());
  for (std::size_t k = 0; k < objects.size(); ++k) {
    links.push_back(compiler(std::ranges::all_of(sources, is_c)) +
                    Words{"-shared", "-Wl,-z,defs,-Bsymbolic-functions", "-o", libraries_[k], objects[k]} + others +
                    Words{library_file().string(), "-lm"});
  }
  const auto run = [&](const std::vector<Words>& commands) { return run_programs(commands, folder_ / ""); };
  if (!run(compiles)) {
    std::string culprits;
    for (std::size_t k = 0; k < objects.size(); ++k) {
      if (!fs::exists(objects[k])) culprits += (culprits.empty() ? ": " : ", ") + sources[k];
    }
    throw std::invalid_argument("the code does not compile" + culprits);
  }
  if ((!others.empty() && !run({Words{"ar", "rcs"} + others + objects})) || !run(links)) {
    throw std::invalid_argument("the code does not link; name every source file that it needs");
  }
}

Loaded Program::load() const {
  if (libraries_.empty()) return {};
  FLAG_Init();
  for (const std::string& library : libraries_) {
    if (!dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL)) throw std::runtime_error(dlerror());
  }
  Loaded loaded;
  const std::string marks = folder_ / "";
  for (const Announced& each : register_announced()) {
    const std::string file = each.site.file;
    if (each.function.empty()) {
      loaded.definitions.push_back(each);
    } else if (function_.empty() || file.starts_with(marks)) {
      const Variant& variant = *std::ranges::find(each.operation->variants, each.variant, &Variant::name);
      const std::string source = function_.empty() ? file : sources_.at(std::stoul(file.substr(marks.size())));
      loaded.loops.push_back({{each.operation, variant, each.takes_alpha}, each.function, source});
    }
  }
  const bool marked = !loaded.loops.empty();
  for (const Announced& definition : loaded.definitions) {
    complete(*definition.operation);
    if (!marked) add_loops_of(definition, loaded.loops);
  }
  return loaded;
}

}  // namespace flag::cli
