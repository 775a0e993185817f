#include "cli/target.hpp"

#include "tools/check/check.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tools/check/child.hpp"

namespace flag::cli {
namespace {

bool is_file(const std::string& word) { return word.find_first_of("./") != std::string::npos; }

std::string line_of(const Json& object) { return object.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json record(const derive::Verdict& verdict) {
  const derive::Invariant* invariant = verdict.invariant;
  Json object{{"ok", verdict.ok},
              {"invariant", invariant ? Json(invariant->text) : Json()},
              {"invariant_name", invariant ? Json(invariant->name) : Json()},
              {"message", verdict.message}};
  if (verdict.ok) return object;
  object.update({{"kind", verdict.kind},
                 {"iteration", verdict.iteration > 0 ? Json(verdict.iteration) : Json()},
                 {"block", or_null(verdict.block)},
                 {"source", or_null(verdict.source)},
                 {"mend", or_null(verdict.mend)}});
  return object;
}

derive::Verdict cut_short(const Ending& ending) {
  const derive::Whereabouts& where = ending.where;
  const bool hung = ending.kind == Ending::Kind::hung;
  derive::Verdict verdict{.kind = hung                                  ? "hang"
                                  : ending.kind == Ending::Kind::exited ? "exit"
                                                                        : "crash",
                          .iteration = static_cast<std::size_t>(std::max(where.iteration, 0))};
  verdict.message = "The code " + ending.how;
  if (where.iteration > 0) verdict.message += fmt::format(", in or after iteration {}", where.iteration);
  if (where.problem[0] != '\0') verdict.message += fmt::format(" ({})", where.problem.data());
  verdict.message += ".";
  if (where.line > 0) {
    verdict.source = derive::place_of(derive::Statement(Call{.site = {where.file.data(), where.line, nullptr}}));
    verdict.message += fmt::format("\nThe last call, repartition or continue that it made was at {}.", verdict.source);
  }
  if (hung) verdict.message += "\nCheck that its guard can become false. --timeout gives it longer.";
  return verdict;
}

// The files' loops of the target's operation, or with no files the operation's own.
Loaded load_wanted(const Target& target, const Program& program) {
  Loaded loaded = program.load();
  if (target.operation().empty()) return loaded;
  const Operation* wanted = &operation(target.operation(), {nullptr, 0, nullptr});
  std::erase_if(loaded.loops, [&](const Loop& loop) { return loop.subject.operation != wanted; });
  if (target.has_sources()) return loaded;
  for (const Variant& variant : wanted->variants) loaded.loops.push_back({{wanted, variant}, variant.name, ""});
  return loaded;
}

// Small problems gain nothing from threads or a GPU.
Loaded load_for_checks(const Target& target, const Program& program) {
  set_threads(1);
  set_default_device(Device("cpu"));
  return load_wanted(target, program);
}

// Gives the work's last report, and throws here what it throws there.
std::pair<Json, Ending> report_of(double seconds, const std::function<void(const Send&, derive::Whereabouts*)>& work) {
  const Ending ending = in_child(seconds, [&](const Send& send, derive::Whereabouts* where) {
    try {
      work(send, where);
    } catch (const Failure& failure) {
      send(line_of({{"failure", failure.what()}}));
    } catch (const std::exception& error) {
      send(line_of({{"error", error.what()}}));
    }
  });
  const Json report = Json::parse(ending.report, nullptr, false);
  if (report.is_discarded()) return {Json(), ending};
  if (report.contains("failure")) throw Failure(report["failure"].get<std::string>());
  if (report.contains("error")) throw std::invalid_argument(report["error"].get<std::string>());
  return {report, ending};
}

}  // namespace

void Target::declare(Options& options) {
  options.positionals("OP|SOURCE", words, "An operation (see flag list), C or C++ files, or both");
  options.option("--op", "OP", op, "The operation, as for a file with no FLAG_VARIANT line");
  options.option("--function", "NAME", function, "That file's function: it takes the operands, and maybe a block size");
  options.option("--timeout", "S", timeout, "Processor seconds for the check of one variant (default: 5)");
}

std::vector<std::string> Target::sources() const {
  std::vector<std::string> files;
  std::ranges::copy_if(words, std::back_inserter(files), is_file);
  return files;
}

std::string Target::operation() const {
  std::string name = op;
  for (const std::string& word : words) {
    if (is_file(word)) continue;
    if (!name.empty() && name != word)
      throw std::invalid_argument(fmt::format("name one operation, not {} and {}", name, word));
    name = word;
  }
  if (name.empty() && !has_sources()) throw std::invalid_argument("an operation (OP) or a source file is required");
  const bool sensible = timeout > 0 && timeout < 1e6;  // which NaN is not
  if (!sensible) throw std::invalid_argument("--timeout must be a positive number of seconds");
  if (function.empty()) return name;
  if (name.empty() || !has_sources()) throw std::invalid_argument("--function needs --op and a source file");
  for (const std::string& word : {name, function}) {
    if (!is_identifier(word)) throw std::invalid_argument(fmt::format("'{}' is not a name in C", word));
  }
  return name;
}

void Target::protect(const std::string& output) const {
  for (const std::string& source : sources()) {
    if (std::error_code missing; std::filesystem::equivalent(source, output, missing)) {
      throw std::invalid_argument(output + " is a source file, and would be overwritten");
    }
  }
}

Json check_loops(const Target& target, const Program& program, std::optional<Type> type, bool mend) {
  auto [loops, loading] = report_of(target.timeout, [&](const Send& send, derive::Whereabouts*) {
    Json names = Json::array();
    for (const Loop& loop : load_for_checks(target, program).loops) {
      names.push_back({{"name", loop.name}, {"operation", loop.subject.operation->name}, {"file", or_null(loop.file)}});
    }
    send(line_of(names));
  });
  if (!loops.is_array()) throw Failure("the code " + loading.how + " while it was loaded, or its operation was tried");

  for (std::size_t k = 0; k < loops.size(); ++k) {
    const auto [verdict, ending] = report_of(target.timeout, [&](const Send& send, derive::Whereabouts* where) {
      const auto tell = [&](const derive::Verdict& found) { send(line_of(record(found))); };
      const Loaded loaded = load_for_checks(target, program);
      tell(
          derive::check(loaded.loops.at(k).subject, {.type = type, .where = where, .provisional = tell, .mend = mend}));
    });
    loops[k].update(verdict.is_object() ? verdict : record(cut_short(ending)));
    if (loops[k]["operation"] == "qr" && loops[k].value("kind", "") == "misuse") {
      loops[k]["message"].get_ref<std::string&>() +=
          "\nA loop for qr gets a T of one row. For another shape it makes its own, as flag new qr --variant 2 shows.";
    }
  }
  return loops;
}

Selection load(const Target& target, std::optional<Type> type, Optimize optimize) {
  const std::string name = target.operation();
  if (!target.has_sources()) return {&operation(name, {nullptr, 0, nullptr}), "", {}};
  const Program program(target.sources(), name, target.function, optimize);
  for (const Json& loop : check_loops(target, program, type.value_or(Type::float64), false)) {
    const std::string kind = loop.value("kind", "");
    if (kind.empty() || kind == "invariant" || kind == "result" || kind == "write") continue;
    throw Failure(fmt::format("{} does not run to its end; flag check says more.\n{}", loop["name"].get<std::string>(),
                              loop["message"].get<std::string>()));
  }

  const Loaded loaded = load_wanted(target, program);
  std::vector<const Operation*> found;
  found.reserve(loaded.loops.size());
  for (const Loop& loop : loaded.loops) found.push_back(loop.subject.operation);
  for (const Announced& definition : loaded.definitions) {
    if (loaded.loops.empty() && (name.empty() || name == definition.operation->name))
      found.push_back(definition.operation);
  }
  if (found.empty()) throw std::invalid_argument(nothing_marked(name));
  if (const auto other = std::ranges::find_if(found, [&](auto* each) { return each != found[0]; });
      other != found.end()) {
    throw std::invalid_argument(
        fmt::format("the files have both {} and {}; choose with --op", found[0]->name, (*other)->name));
  }
  const auto definition = std::ranges::find(loaded.definitions, found[0], &Announced::operation);
  return {found[0], definition != loaded.definitions.end() ? definition->site.file : "", loaded.loops};
}

std::string nothing_marked(const std::string& operation) {
  return fmt::format(
      "found no variant{0}. Mark one with a line FLAG_VARIANT({1}, my_loop); or give --op {1} --function my_loop",
      operation.empty() ? "" : " of " + operation, operation.empty() ? "chol" : operation);
}

}  // namespace flag::cli
