#include "tools/peers/own.hpp"

#include <flamegpu/device/timer.hpp>

#include <fmt/format.h>

#include <climits>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace flag::peers {
namespace {

// No routine of LAPACK's has as many arguments, with the lengths of its letters.
constexpr std::size_t max_words = 48;
using Words = std::array<const void*, max_words>;

// A Fortran routine ignores the words after its own.
template <std::size_t... Index>
void call_with(Fortran* routine, const Words& words, std::index_sequence<Index...> /*indices*/) {
  reinterpret_cast<void (*)(std::tuple_element_t<Index, Words>...)>(routine)(words[Index]...);
}

// The arguments of one call, by reference, as Fortran takes them.
class ArgumentList {
 public:
  ArgumentList(std::string routine, Type type, std::span<const Lapack::Argument> arguments)
      : routine_(std::move(routine)), type_(type) {
    for (const Lapack::Argument& argument : arguments) std::visit([this](const auto& value) { add(value); }, argument);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the length of each letter goes by value
    for (; letters_ > 0; --letters_) push(reinterpret_cast<const void*>(std::uintptr_t{1}));
  }

  // Asks the routine for the lengths of its workspaces, and provides them.
  void query(Fortran* routine) {
    // They are kept, so that no timed call meets fresh pages.
    static std::array<std::vector<std::complex<double>>, max_words> memory;
    if (workspaces_.empty()) return;
    run(routine);
    for (std::size_t k = 0; const auto& [word, type] : workspaces_) {
      const double length = with_element(
          real_type(type), [&]<class T>(T) { return static_cast<double>(std::real(read<T>(values_[word]))); });
      // A float may have rounded the length down.
      const int count = static_cast<int>(std::clamp<double>(length * (1 + 0x1p-22), 1, INT_MAX));
      std::vector<std::complex<double>>& array = memory.at(k++);
      array.resize(std::max(array.size(), count * size_of(type) / sizeof array[0] + 1));
      words_[word] = array.data();
      std::memcpy(&values_[word + 1], &count, sizeof count);
    }
  }

  int run(Fortran* routine) {
    call_with(routine, words_, std::make_index_sequence<max_words>());
    if (info_ < 0) refuse(fmt::format("refused its argument number {}", -info_));
    return info_;
  }

 private:
  using Value = std::array<double, 2>;

  template <class T>
  static T read(const Value& value) {
    T result;
    std::memcpy(static_cast<void*>(&result), &value, sizeof result);
    return result;
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw Error(FLAG_ERROR_ARGUMENT, fmt::format("the peer's routine {} {}", routine_, problem));
  }

  void push(const void* word) {
    if (count_ == max_words) refuse("has too many arguments");
    words_[count_++] = word;
  }

  void push_copy(const auto& value) {
    push(values_.data() + count_);
    std::memcpy(&values_[count_ - 1], &value, sizeof value);
  }

  void add(char letter) {
    push_copy(letter);
    ++letters_;
  }
  void add(Dim number) {
    if (number < INT_MIN || number > INT_MAX) refuse(fmt::format("cannot take the integer {}", number));
    push_copy(static_cast<int>(number));
  }
  // A real number is the start of a complex one.
  void add(std::complex<double> number) {
    is_single(type_) ? push_copy(std::complex<float>(number)) : push_copy(number);
  }
  void add(const View& A) {
    if (!A.empty() && !A.device().on_host()) refuse("was given a matrix that is not on the host");
    A.empty() ? push_copy(0) : push(A.data());
  }
  void add(const Lapack::IfComplex& optional) {
    if (is_complex(type_)) add(optional.array);
  }
  void add(Lapack::Supplied supplied) {
    if (supplied == Lapack::info) return push(&info_);
    workspaces_.emplace_back(count_, supplied == Lapack::work    ? type_
                                     : supplied == Lapack::rwork ? real_type(type_)
                                                                 : Type::int32);
    push_copy(0);
    push_copy(-1);
  }

  std::string routine_;
  Type type_;
  Words words_{};
  std::array<Value, max_words> values_{};
  std::size_t count_ = 0, letters_ = 0;
  std::vector<std::pair<std::size_t, Type>> workspaces_;  // the place of each among the words, and its type
  int info_ = 0;
};

class TimedLapack final : public Lapack {
 public:
  TimedLapack(const FindRoutine& find, Type type) : find_(find), type_(type) {}

  double seconds() const { return seconds_; }

 private:
  Dim call(std::string_view name, std::span<const Argument> arguments) override {
    std::string symbol(name);
    if (!is_complex(type_) && name.starts_with("he")) symbol.replace(0, 2, "sy");
    if (name.starts_with("un") || name.starts_with("or")) symbol.replace(0, 2, is_complex(type_) ? "un" : "or");
    symbol.insert(0, 1, std::string_view("sdcz").at(static_cast<int>(type_) - FLAG_FLOAT));
    Fortran* routine = find_(symbol);
    if (!routine) throw MissingRoutine("it exports no routine " + symbol);
    ArgumentList list(symbol, type_, arguments);
    list.query(routine);
    const double start = core::seconds_now();
    const int reported = list.run(routine);
    seconds_ += core::seconds_now() - start;
    return reported;
  }

  const FindRoutine& find_;
  Type type_;
  double seconds_ = 0;
};

// The first info that is not 0.
Dim on_each_member(const PeerCall& call, const std::function<Dim(const Call&)>& compute) {
  if (call.batch == 0) return compute(*call.own);
  Dim first = 0;
  for (Dim index = 0; index < call.batch; ++index) {
    const Dim info = compute(member_call(*call.own, call.batch, index));
    if (first == 0) first = info;
  }
  return first;
}

}  // namespace

Call member_call(Call call, Dim count, Dim index) {
  for (View& A : std::span(call.operands).first(call.operation->parameters.size())) A = member_of(A, count, index);
  return call;
}

Outcome run_own_lapack(const FindRoutine& find, const PeerCall& call) {
  TimedLapack lapack(find, call.type);
  const Dim info = on_each_member(call, [&](const Call& each) { return call.operation->peer.lapack(each, lapack); });
  return {.info = info, .lapack_form = true, .seconds = lapack.seconds()};
}

std::vector<Peer> function_peers(const Operation& operation) {
  std::vector<Peer> all;
  for (const bool on_host : {true, false}) {
    const auto& function = on_host ? operation.peer.function : operation.peer.gpu_function;
    if (!function) continue;
    Peer& peer = all.emplace_back();
    peer.name = operation.peer.routine.empty() ? "own peer" : operation.peer.routine;
    peer.has = [](Routine) { return true; };
    peer.on_host = on_host;
    peer.version = fmt::format("the function that {} names for {}", operation.name, on_host ? "the host" : "a GPU");
    peer.takes_batches = true;
    peer.run = [function](const PeerCall& call) {
      return Outcome{.info = on_each_member(call, function), .lapack_form = true};
    };
  }
  return all;
}

}  // namespace flag::peers
