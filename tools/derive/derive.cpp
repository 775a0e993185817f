#include "tools/check/check.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

#include "tools/derive/source.hpp"
#include "cli/target.hpp"

namespace flag::cli {
namespace {

namespace fs = std::filesystem;
using derive::Invariant;

struct Request {
  Target target;
  std::string folder;
};

// Dependences miss what a PME does behind the library's back, so each loop is run before it is offered.
void prove(const Operation& operation, const Invariant& invariant, std::optional<Type> type) {
  const derive::Subject subject{&operation, derive::loop_of(operation, invariant)};
  const derive::Verdict verdict = derive::check(subject, {.type = type, .mend = false});
  if (verdict.ok) return;
  throw Failure(
      fmt::format("the PME of {} is outside the derivable class: it is right as a whole, but its steps are not "
                  "right block by block, as {} shows.\n{}",
                  operation.name, invariant.name, verdict.message));
}

std::map<std::string, std::string> emit(const Selection& selection, std::span<const Invariant> invariants,
                                        const fs::path& folder) {
  const Operation& operation = *selection.operation;
  const std::string definition =
      selection.defined_in.empty() ? "" : fs::relative(selection.defined_in, fs::absolute(folder)).string();
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> codes;
  for (const Invariant& invariant : invariants) {
    if (!invariant.updates()) continue;
    const std::string function = operation.name + "_" + invariant.name;
    const std::string path = files[invariant.name] = folder / (function + ".cpp");
    const std::string code = codes[path] = in_cpp({operation, invariant, function, true, true, definition});
    if (std::ifstream old(path); old && std::string(std::istreambuf_iterator<char>(old), {}) != code) {
      throw std::invalid_argument(path +
                                  " holds something else, which would be lost; remove it, or name another folder");
    }
  }
  if (std::error_code error; fs::create_directories(folder, error), error) {
    throw std::system_error(error, "cannot create " + folder.string());
  }
  io::OutputFiles written;
  for (const auto& [path, code] : codes) written.add(path).write(code);
  written.commit();
  return files;
}

Status derive_all(const Request& request, const Common& common) {
  const Selection selection = load(request.target, common.type);
  const Operation& operation = *selection.operation;
  set_default_device(Device("cpu"));
  const derive::Derivation& derivation = derive::derivation_of(operation);
  std::vector<Invariant> invariants = derivation.invariants;
  std::erase_if(invariants, [](const Invariant& invariant) { return !invariant.iterate; });
  if (invariants.empty()) {
    throw Failure(derivation.obstacle +
                  ". Variants that are written by hand can state their invariants as code, "
                  "and then flag new, check, show and trace serve them");
  }
  if (!derivation.obstacle.empty()) complain("warning: " + derivation.obstacle);
  for (const Invariant& invariant : invariants) {
    if (invariant.updates()) prove(operation, invariant, common.type);
  }
  auto files =
      request.folder.empty() ? std::map<std::string, std::string>() : emit(selection, invariants, request.folder);

  Json variants = Json::array();
  const auto loops = std::ranges::count_if(invariants, &Invariant::updates);
  std::string text = fmt::format("{} has {} invariant{}, {} with a loop that undoes no work.\n", operation.name,
                                 invariants.size(), invariants.size() == 1 ? "" : "s", loops);
  for (const Invariant& invariant : invariants) {
    const std::string& file = files[invariant.name];
    const std::string sweep = derive::describe(invariant.axes);
    variants.push_back({{"name", invariant.name},
                        {"sweep", sweep},
                        {"invariant", invariant.text},
                        {"updates", invariant.updates() ? Json(invariant.update_texts()) : Json()},
                        {"file", file.empty() ? Json() : Json(file)}});
    text += fmt::format("\n{}, {}{}\n  Invariant: {}\n", invariant.name, sweep, file.empty() ? "" : ", in " + file,
                        invariant.text);
    for (const std::string& update : invariant.update_texts()) text += "    " + update + "\n";
    if (!invariant.updates()) text += "    No loop: each iteration would have to undo work of the one before.\n";
  }
  common.json ? print_json({{"operation", operation.name}, {"variants", variants}}) : print(text);
  return Status::success;
}

}  // namespace

Action declare_derive(Options& options) {
  const auto request = std::make_shared<Request>();
  request->target.declare(options);
  options.option("--emit", "DIR", request->folder, "Write each loop there, as a C++ file");
  options.footer(
      "Exits with 1 if a PME is wrong or outside the derivable class.\n"
      "Example: flag derive examples/sylvester.cpp --emit loops");
  return [request](const Common& common) { return derive_all(*request, common); };
}

}  // namespace flag::cli
