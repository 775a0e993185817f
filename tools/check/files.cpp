#include "tools/check/files.hpp"

#include <fmt/format.h>

#include "tools/check/child.hpp"
#include "tools/check/program.hpp"
#include "tools/derive/source.hpp"

namespace flag::tools::loops {
namespace {

// The inverse of as_json.
Verdict verdict_from(const Json& object) {
  const auto text = [&](const char* key) {
    return object.value(key, Json()).is_null() ? "" : object[key].get<std::string>();
  };
  const std::size_t iteration =
      object.value("iteration", Json()).is_null() ? 0 : object["iteration"].get<std::size_t>();
  return {text("name"),      text("operation"),      text("file"),    object["ok"].get<bool>(),
          text("invariant"), text("invariant_name"), text("message"), text("kind"),
          iteration,         text("block"),          text("source"),  text("mend")};
}

// Completes the verdict on a loop that did not return.
void note_ending(Verdict& verdict, const Ending& ending) {
  const Progress& where = ending.where;
  verdict.kind = ending.kind;
  verdict.iteration = std::max(where.iteration, 0);
  verdict.message = "The code " + ending.how;
  if (where.iteration > 0) verdict.message += fmt::format(", in or after iteration {}", where.iteration);
  verdict.message += where.problem[0] != '\0' ? fmt::format(" ({}).", where.problem.data()) : ".";
  if (where.line > 0) {
    verdict.source = place_of({where.file.data(), where.line, nullptr});
    verdict.message += fmt::format("\nThe last call, repartition or continue that it made was at {}.", verdict.source);
  }
  if (ending.kind == "host_access") {
    verdict.message +=
        "\nOn a GPU, the address of a view's elements is not the host's, and only a kernel may follow it. Use FLAG's "
        "routines on the view, or move its elements with value_of, download and upload.";
  }
  if (ending.kind == "hang") verdict.message += "\nCheck that its guard can become false. --timeout gives it longer.";
}

// Each loop gets a process of its own, which also tells how many loops there are.
std::vector<Verdict> check_each(const Program& program, double timeout, CheckOptions options,
                                const Choose& choose = {}) {
  std::vector<Verdict> verdicts;
  for (std::size_t count = 1; verdicts.size() < count;) {
    const Ending ending = in_child(timeout, [&](const Send& send, Progress* where) {
      const DefaultDevice on_cpu;
      if (program.backend() != "cpu") options.device = Device(program.backend(), 0, {nullptr, 0, nullptr});
      const std::vector<Loop> loops = program.load(options).loops;
      options.where = where;
      options.provisional = [&](const Verdict& verdict) {
        send({{"count", loops.size()}, {"verdict", as_json(verdict)}});
      };
      if (loops.empty()) return options.provisional({});
      const Loop& loop = loops.at(verdicts.size());
      if (choose) choose(*loop.operation, options);
      options.provisional({loop.name, loop.operation->name, loop.file});
      options.provisional(check(loop, options));
    });
    const Json& report = ending.report;
    if (report.empty()) throw Failure("the code " + ending.how + " while it was loaded, or its operation was tried");
    if (report.contains("failure")) throw Failure(report["failure"].get<std::string>());
    if (report.contains("error")) throw std::invalid_argument(report["error"].get<std::string>());
    count = report["count"];
    if (count > 0 && verdicts.emplace_back(verdict_from(report["verdict"])).message.empty())
      note_ending(verdicts.back(), ending);
  }
  return verdicts;
}

[[noreturn]] void reject_unmarked(const Sources& sources) {
  if (sources.files.empty()) reject("{} has no loop to check; give it a variant or a PME", sources.operation);
  const std::string name = sources.operation.empty() ? "OP" : sources.operation;
  reject("found no variant{}. Mark one with a line {} or give --op {} --function my_loop",
         sources.operation.empty() ? "" : " of " + name,
         is_python(sources.files[0]) ? fmt::format("@fg.variant(\"{}\") above it,", name)
                                     : fmt::format("FLAG_VARIANT({}, my_loop);", name),
         name);
}

}  // namespace

void Sources::validate() const {
  if (operation.empty() && files.empty()) reject("an operation (OP) or a source file is required");
  const bool sensible = timeout > 0 && timeout < 1e6;  // which NaN is not
  if (!sensible) reject("--timeout must be a positive number of seconds");
  if (function.empty()) return;
  if (operation.empty() || files.empty()) reject("--function needs --op and a source file");
  for (const std::string& name : {operation, function}) require_identifier(name);
}

CheckReport check_files(const Sources& sources, std::optional<Type> type, const Choose& choose) {
  CheckReport report{check_each(Program(sources, Optimize::no), sources.timeout, {.type = type}, choose),
                     sources.files};
  if (report.verdicts.empty()) reject_unmarked(sources);
  for (const Verdict& verdict : report.verdicts) {
    std::error_code ignored;
    std::erase_if(report.unchecked,
                  [&](const std::string& file) { return std::filesystem::equivalent(verdict.file, file, ignored); });
  }
  return report;
}

Selection load(const Sources& sources, std::optional<Type> type, Optimize optimize) {
  sources.validate();
  if (!sources.has_code()) return {&operation(sources.operation, {nullptr, 0, nullptr})};
  const Program program(sources, optimize);
  for (const Verdict& verdict : check_each(program, sources.timeout, {type.value_or(Type::float64), false})) {
    if (verdict.ok || verdict.kind == "invariant" || verdict.kind == "result" || verdict.kind == "write") continue;
    throw Failure(fmt::format("{} does not run to its end; flag check says more.\n{}", verdict.name, verdict.message));
  }

  const auto [definitions, loops] = program.load();
  std::vector<const Operation*> found;
  std::ranges::transform(loops, std::back_inserter(found), &Loop::operation);
  if (found.empty()) std::ranges::transform(definitions, std::back_inserter(found), &Announced::operation);
  if (found.empty()) reject_unmarked(sources);
  if (const auto pair = std::ranges::adjacent_find(found, std::not_equal_to()); pair != found.end()) {
    reject("the files have both {} and {}; choose with --op", pair[0]->name, pair[1]->name);
  }
  const auto definition = std::ranges::find(definitions, found[0], &Announced::operation);
  return {found[0], definition != definitions.end() ? definition->site.file : "", loops};
}

Json as_json(const Verdict& verdict) {
  Json object{{"name", verdict.name},
              {"operation", verdict.operation},
              {"file", or_null(verdict.file)},
              {"ok", verdict.ok},
              {"invariant", or_null(verdict.invariant)},
              {"invariant_name", or_null(verdict.invariant_name)},
              {"message", verdict.message}};
  if (verdict.ok) return object;
  object.update({{"kind", verdict.kind},
                 {"iteration", verdict.iteration > 0 ? Json(verdict.iteration) : Json()},
                 {"block", or_null(verdict.block)},
                 {"source", or_null(verdict.source)},
                 {"mend", or_null(verdict.fix)}});
  return object;
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json as_json(const CheckReport& report) {
  Json object = as_json(report.worst());
  for (const Verdict& verdict : report.verdicts) object["variants"].push_back(as_json(verdict));
  object["unchecked"] = report.unchecked;
  return object;
}

std::string as_text(const CheckReport& report) {
  std::string text;
  for (const Verdict& verdict : report.verdicts) {
    text += fmt::format("{}{}: {}, a variant of {}{}\n{}\n", text.empty() ? "" : "\n", verdict.ok ? "ok" : "FAILED",
                        verdict.name, verdict.operation, verdict.file.empty() ? "" : " in " + verdict.file,
                        verdict.message);
  }
  return text;
}

}  // namespace flag::tools::loops
