#include "tools/check/program.hpp"

#include <flamegpu/FLAG.h>
#include <flamegpu/io/io.hpp>
#include <flamegpu/platform/environment.hpp>

#include <fmt/format.h>

#include <dlfcn.h>
#include <regex.h>

#include <fstream>
#include <sstream>

#include "tools/check/child.hpp"
#include "tools/check/cuda.hpp"

namespace flag::tools::loops {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

bool is_c(const fs::path& source) { return source.extension() == ".c"; }

std::string read_source(const fs::path& source) {
  const std::string name = source.string();
  if (!is_c(source) && !is_cuda(source) &&
      std::ranges::count(Words{".cpp", ".cc", ".cxx", ".c++", ".C"}, source.extension().string()) == 0) {
    reject("{} is not a source file; its name must end in .c, .cpp, .cu or .py", name);
  }
  std::ifstream file(source, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + name);
  if (!fs::is_regular_file(source)) reject("{} is not a file", name);
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    reject("{} is saved as UTF-16, which compilers do not read; save it as UTF-8", name);
  }
  return text;
}

// Whether the text has "name(...) {", with only space and comments before the brace.
bool defines(const std::string& text, const std::string& name) {
  const char* gap = "([[:space:]]|//[^\n]*\n|/[*]([^*]|[*]+[^*/])*[*]+/)*";
  regex_t pattern;
  regcomp(&pattern, fmt::format(R"((^|[^[:alnum:]_]){0}{1}\([^)]*\){1}\{{)", name, gap).c_str(),
          REG_EXTENDED | REG_NOSUB);
  const bool found = regexec(&pattern, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&pattern);
  return found;
}

Words compiler(bool for_c) {
  std::istringstream text(platform::variable(for_c ? "CC" : "CXX"));
  const Words words(std::istream_iterator<std::string>(text), {});
  return words.empty() ? Words{for_c ? "cc" : "c++"} : words;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The libflamegpu that this process has loaded.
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

// `nvcc` is empty if the .cu files are compiled as C++.
Words compile_command(const std::string& source, Optimize optimize, const Words& nvcc) {
  const Words common = Words{optimize == Optimize::yes ? "-O2" : "-O0", "-c"} + include_options();
  if (is_c(source))
    return compiler(true) + Words{"-fPIC", "-fexceptions", "-Werror=implicit-function-declaration"} + common;
  if (is_cuda(source) && !nvcc.empty()) return nvcc + Words{"-std=c++20", "-Xcompiler=-fPIC", "-lineinfo"} + common;
  // A kernel may read neighbouring elements as one packet.
  return compiler(false) + Words{"-std=c++20", "-fPIC", "-fno-strict-aliasing"} + common + Words{"-x", "c++"};
}

Words link_command(const Words& inputs, bool all_c, const Words& nvcc) {
  if (nvcc.empty())
    return compiler(all_c) + Words{"-shared", "-Wl,-z,defs,-Bsymbolic-functions"} + inputs +
           Words{library_file().string(), "-lm"};
  return nvcc + Words{"-shared", "-Xlinker=-z,defs,-Bsymbolic-functions"} + inputs +
         Words{"-Xlinker", library_file().string()};
}

std::shared_ptr<const std::string> temporary_folder() {
  const fs::path parent = fs::absolute(platform::variable("TMPDIR", "/tmp"));
  std::string path = parent / "flag-XXXXXX";
  if (!mkdtemp(path.data())) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot write in " + parent.string() + " (TMPDIR names another folder)");
  }
  return {new std::string(path), [](const std::string* made) {
            std::error_code ignored;
            fs::remove_all(*made, ignored);
            delete made;
          }};
}

void add_variants(const Operation& operation, const std::string& file, std::vector<Loop>& loops) {
  for (const Variant& variant : operation.variants)
    loops.push_back({.operation = &operation, .variant = variant, .file = file});
}

}  // namespace

fs::path own_sources() {
  const fs::path installed = (library_file().parent_path() / FLAG_INSTALLED_DATA).lexically_normal();
  return fs::exists(installed / "algorithms") ? installed : FLAG_CHECKOUT;
}

Program::Program(Sources sources, Optimize optimize) : sources_(std::move(sources)) {
  sources_.validate();
  if (std::ranges::any_of(sources_.files, is_python)) {
    if (!std::ranges::all_of(sources_.files, is_python)) reject("Python files cannot be named together with others");
    if (!interpreter.run_files) reject("only the Python package can run {}", sources_.files[0]);
    sources_.script = interpreter.run_files;
  }
  if (!sources_.script) compile(optimize);
  if (sources_.backend.empty()) sources_.backend = "cpu";
}

void Program::compile(Optimize optimize) {
  folder_ = temporary_folder();
  const auto& [files, operation, function] = std::tie(sources_.files, sources_.operation, sources_.function);
  std::map<std::string, std::string> cuda_files;
  for (const std::string& file : files) {
    if (is_cuda(file)) cuda_files[file] = read_source(file);
  }
  const Platform platform = platform_for(cuda_files, sources_.backend, sources_.prefers_host);
  sources_.backend = platform.backend;
  const Words archive = files.size() > 1 ? Words{scratch("all.a")} : Words{};
  std::vector<Words> compiles, links;
  Words objects;
  bool found = false;
  for (const std::string& given : files) {
    const std::string source = given.starts_with('-') || given.starts_with('@') ? "./" + given : given;
    const std::string stem = scratch(std::to_string(objects.size()));
    Words input{source};
    if (const std::string text = read_source(source); !function.empty() && defines(text, function)) {
      // The FLAG_VARIANT line is compiled along with the file, since the function may be static.
      fs::create_directory(stem);
      input = {"-include", source, stem / fs::path(source).filename()};
      io::OutputFile mark(input.back());
      mark.write(fmt::format("#include <flamegpu/api/annotation.{}>\nFLAG_VARIANT({}, {});\n",
                             is_c(source) ? "h" : "hpp", operation, function));
      mark.commit();
      found = true;
    }
    objects.push_back(stem + ".o");
    compiles.push_back(compile_command(source, optimize, platform.nvcc) + input + Words{"-o", objects.back()});
    links.push_back(link_command(Words{"-o", stem + ".so", objects.back()} + archive, std::ranges::all_of(files, is_c),
                                 platform.nvcc));
  }
  if (!function.empty() && !found) reject("no file defines a function {}", function);

  if (!run_programs(compiles, *folder_)) {
    std::string culprits;
    for (std::size_t k = 0; k < objects.size(); ++k) {
      if (!fs::exists(objects[k])) culprits += (culprits.empty() ? ": " : ", ") + files[k];
    }
    reject("the code does not compile{}", culprits);
  }
  if ((!archive.empty() && !run_programs({Words{"ar", "rcs"} + archive + objects}, *folder_)) ||
      !run_programs(links, *folder_)) {
    reject("the code does not link; name every source file that it needs");
  }
}

std::vector<Announced> Program::load_compiled() const {
  FLAG_Init();
  for (std::size_t k = 0; k < sources_.files.size(); ++k) {
    if (!dlopen(scratch(fmt::format("{}.so", k)).c_str(), RTLD_NOW | RTLD_LOCAL)) throw std::runtime_error(dlerror());
  }
  std::vector<Announced> announced = register_announced();
  // If a function was named, only the marks that compile() wrote count.
  std::erase_if(announced, [&](const Announced& each) {
    return !each.function.empty() && !sources_.function.empty() && !std::string(each.site.file).starts_with(*folder_);
  });
  return announced;
}

void register_derived(const Operation& operation) {
  if (!operation.variants.empty()) return;
  for (const Invariant& invariant : derivation_of(operation).invariants) {
    if (invariant.has_loop()) register_variant(operation.name, loop_of(operation, invariant));
  }
}

Loaded Program::load(const std::optional<CheckOptions>& options) const {
  Loaded loaded;
  for (const Announced& each : sources_.script ? sources_.script(sources_) : load_compiled()) {
    if (each.function.empty()) {
      loaded.definitions.push_back(each);
      continue;
    }
    // The folder of a mark that compile() wrote has the number of its file.
    std::string file = each.site.file;
    if (folder_ && !sources_.function.empty()) file = sources_.files.at(std::stoul(file.substr(folder_->size() + 1)));
    const Variant& variant = *std::ranges::find(each.operation->variants, each.variant, &Variant::name);
    loaded.loops.push_back({each.operation, variant, each.takes_alpha, {}, each.function, file});
  }
  const bool marked = !loaded.loops.empty();
  for (const Announced& definition : loaded.definitions) {
    const Operation& defined = *definition.operation;
    if (options) check_definition(defined, options->device, options->type);
    register_derived(defined);
    if (!marked) add_variants(defined, definition.site.file, loaded.loops);
  }
  if (sources_.operation.empty()) return loaded;

  const Operation* wanted = &operation(sources_.operation, {nullptr, 0, nullptr});
  std::erase_if(loaded.loops, [&](const Loop& loop) { return loop.operation != wanted; });
  std::erase_if(loaded.definitions, [&](const Announced& each) { return each.operation != wanted; });
  if (!sources_.has_code()) add_variants(*wanted, "", loaded.loops);
  return loaded;
}

}  // namespace flag::tools::loops
