#include "tools/matlab/loop.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/derive/notation.hpp"
#include "tools/matlab/replay.hpp"

namespace flag::tools::matlab {
namespace {

using namespace loops;
using Kind = Signature::Argument::Kind;

Message request_for(const Call& call, const Signature& signature) {
  // Beyond the iterations that any loop needs, these let the checker see one that makes no progress.
  Dim most_steps = 16;
  for (const View& A : operands_of(call)) most_steps += std::max(A.length(), A.width());
  const bool is_single = real_type(call.operands[0].type()) == Type::float32;
  const auto results =
      std::ranges::count_if(signature.operands, [](const auto& names) { return !names.result.empty(); });
  Message request{Array::of(fmt::to_string(fmt::join(watched_variables(signature), " "))),
                  Array::of(is_single ? "single" : "double"), Array::of(static_cast<double>(results)),
                  Array::of(static_cast<double>(most_steps))};
  for (const auto& [kind, operand] : signature.arguments) {
    request.push_back(kind == Kind::operand ? array_of(call.operands[operand])
                      : kind == Kind::alpha
                          ? Array::of(call.alpha.value())
                          : Array::of(kind == Kind::beta ? call.beta.value() : static_cast<double>(call.plan.block())));
  }
  return request;
}

// "parse error near line 3 of file own/f.m\n\n  syntax error\n\n>>> A = A +;\n ..."
[[noreturn]] void reject_syntax(const std::string& message, const Octave& octave) {
  const std::size_t line = message.find_first_of("0123456789"), file = message.find(" of file "),
                    end = message.find('\n');
  if (file >= end || line > file) throw Abandoned("input", message);
  std::string detail = message.substr(message.find_first_not_of(" \n", end));
  std::erase(detail, '\r');
  for (std::size_t at = 0; (at = detail.find("\n\n")) != std::string::npos;) detail.erase(at, 1);
  throw Abandoned("input",
                  fmt::format("{}:{}: {}", octave.original_of(message.substr(file, end - file)),
                              message.substr(line, file - line), detail.substr(0, detail.find_last_not_of(" \n") + 1)));
}

[[noreturn]] void throw_error(const Message& failure, const Octave& octave) {
  const std::string message = failure.at(1).text();
  if (message.starts_with("parse error")) reject_syntax(message, octave);
  if (message.starts_with("max_recursion_depth exceeded")) throw Abandoned("crash", recursed_for_ever);
  const int line = failure.at(3).number();
  throw Error(FLAG_ERROR_ARGUMENT,
              line > 0 ? fmt::format("{}:{}: {}", octave.original_of(failure.at(2).text()), line, message) : message);
}

void run(const Call& call, const Signature& signature, Octave& octave) {
  octave.send(request_for(call, signature));
  std::vector<Event> events;
  Message message;
  try {
    for (message = octave.receive(); std::isupper(message.at(0).text().at(0)); message = octave.receive()) {
      events.push_back({message[0].text(),
                        message.at(1).number(),
                        {octave.original_of(message.at(2).text()), message.at(3).number(), nullptr},
                        message.at(4).text(),
                        message.at(5),
                        message.at(6),
                        message.at(7),
                        message.at(8).text(),
                        {message.begin() + 9, message.end()}});
    }
  } catch (const Abandoned&) {
    // The steps so far say where the loop had got to.
    replay(call, signature, events, {});
    throw;
  }
  const bool has_returned = message[0].text() == "results";
  replay(call, signature, events, std::span(message).subspan(has_returned ? 1 : message.size()));
  if (!has_returned) throw_error(message, octave);
}

}  // namespace

Body body_of(const Files& files, const Operation& operation, const std::string& folder, double seconds) {
  const Signature signature(*files.main, operation);
  const auto octave = std::make_shared<Octave>(files, folder, seconds);
  return {[signature, octave](const Call& call, const Cuts&) { run(call, signature, *octave); },
          operation.parameters.size(), signature.takes(Kind::alpha), signature.takes(Kind::block)};
}

ByValue conventions_of(const SourceText& file, const Operation& operation) {
  const Signature signature(file, operation);
  ByValue conventions{.takes_beta = signature.takes(Kind::beta)};
  std::vector<std::string> pairs;
  bool is_unexpected = false;
  for (std::size_t k = 0; k < signature.operands.size(); ++k) {
    const std::string& name = signature.operands[k].parameter;
    const Parameter& parameter = operation.parameters[k];
    conventions.omits_sum |= name.empty() && adds_to(operation, k) && parameter.rows != '1';
    if (name.empty()) continue;
    pairs.push_back(fmt::format("{} as {}", name, letter_of(operation, k)));
    for (std::size_t other = 0; other < signature.operands.size(); ++other)
      is_unexpected |= other != k && name == std::string{letter_of(operation, other)};
  }
  if (is_unexpected)
    conventions.reading =
        fmt::format("Its arguments are taken in the order of {}: {}.", operation.name, fmt::join(pairs, ", "));
  return conventions;
}

}  // namespace flag::tools::matlab
