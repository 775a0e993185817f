#include <flamegpu/api/plan.hpp>

#include <flamegpu/core/context.hpp>

#include <charconv>

namespace flag {

struct Plan::Level {
  std::string variant;
  Dim block = 0;  // 0 if not given
  Settings settings{};
  Overrides overrides{};
  Plan inner{};
};

// plan  = level ["/" plan]
// level = name [":" block] ["[" name "=" name {"," name "=" name} "]"] ["{" name "=" plan {"," name "=" plan} "}"]
class Plan::Parser {
 public:
  Parser(std::string_view text, const Site& site) : text_(text), site_(site) {}

  Plan whole() {
    skip_spaces();
    if (at_ == text_.size()) return {};
    Plan result = plan(0);
    if (at_ < text_.size()) expected("the end of the plan");
    return result;
  }

 private:
  static constexpr int max_levels = 32;

  Plan plan(int depth) {
    if (depth == max_levels) expected(fmt::format("at most {} levels", max_levels));
    Level level{.variant = name("a variant's name")};
    if (level.variant == "default") return {};
    if (take(':')) level.block = block();
    if (take('[')) level.settings = settings();
    if (take('{')) {
      do {
        std::string operation = name("an operation's name");
        if (std::ranges::count(level.overrides, operation, &Overrides::value_type::first) > 0) {
          expected(fmt::format("only one plan for {}", operation));
        }
        if (!take('=')) expected("'='");
        level.overrides.emplace_back(std::move(operation), plan(depth + 1));
      } while (take(','));
      if (!take('}')) expected("',' or '}'");
    }
    if (take('/')) level.inner = plan(depth + 1);
    Plan result;
    result.level_ = std::make_shared<const Level>(std::move(level));
    return result;
  }

  Settings settings() {
    Settings result;
    do {
      std::string setting = name("a setting's name");
      if (std::ranges::count(result, setting, &Settings::value_type::first) > 0) {
        expected(fmt::format("only one value for {}", setting));
      }
      if (!take('=')) expected("'='");
      result.emplace_back(std::move(setting), name("a word or a positive number"));
    } while (take(','));
    if (!take(']')) expected("',' or ']'");
    return result;
  }

  std::string name(std::string_view what) {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const std::size_t end = std::min(text_.find_first_not_of(allowed, at_), text_.size());
    if (end == at_) expected(what);
    std::string result(text_.substr(at_, end - at_));
    at_ = end;
    skip_spaces();
    return result;
  }

  Dim block() {
    Dim size = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), size);
    if (error != std::errc() || size < 1) expected("a block size of 1 or more");
    at_ = end - text_.data();
    skip_spaces();
    return size;
  }

  bool take(char symbol) {
    if (at_ == text_.size() || text_[at_] != symbol) return false;
    ++at_;
    skip_spaces();
    return true;
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t", at_), text_.size()); }

  [[noreturn]] void expected(std::string_view what) const {
    core::fail(FLAG_ERROR_PLAN, site_, "in the plan '{}', expected {} at character {}", text_, what, at_ + 1);
  }

  std::string_view text_;
  Site site_;
  std::size_t at_ = 0;
};

Plan::Plan(std::string_view text, Site site) : Plan(Parser(text, site.in("Plan")).whole()) {}

std::string_view Plan::variant() const { return level_ ? std::string_view(level_->variant) : "default"; }
bool Plan::names_block() const { return level_ && level_->block > 0; }
Dim Plan::block() const { return names_block() ? level_->block : default_block_; }
Plan Plan::inner() const { return level_ ? level_->inner : Plan(); }

const Plan::Overrides& Plan::overrides() const {
  static const Overrides none;
  return level_ ? level_->overrides : none;
}

const Plan::Settings& Plan::settings() const {
  static const Settings none;
  return level_ ? level_->settings : none;
}

Plan Plan::with_default_block(Dim block) const {
  Plan result = *this;
  result.default_block_ = block;
  return result;
}

std::string Plan::text() const {
  std::string result(variant());
  if (names_block()) result += fmt::format(":{}", block());
  char separator = '[';
  for (const auto& [setting, value] : settings()) {
    result += fmt::format("{}{}={}", std::exchange(separator, ','), setting, value);
  }
  if (!settings().empty()) result += ']';
  separator = '{';
  for (const auto& [operation, plan] : overrides()) {
    result += fmt::format("{}{}={}", std::exchange(separator, ','), operation, plan.text());
  }
  if (!overrides().empty()) result += '}';
  if (!inner().is_default()) result += fmt::format("/{}", inner().text());
  return result;
}

}  // namespace flag
