// How one thread block hands a value to others that are running.
//
// A mailbox is words of device memory that start at 0, and each word of a message shows by itself that it has arrived.
// So there is no flag to set and no fence to wait for, and a message costs one trip to the L2 cache and one back.
#pragma once

#include <flamegpu/backends/gpu/kernels/context.hpp>

namespace flag::kernels {

using Word = unsigned long long;

template <class Value>
class Message {
 public:
  static constexpr int words = ceil_div(static_cast<int>(sizeof(Value)), static_cast<int>(sizeof(Word)));

  // The bits travel inverted. A word of all ones would then look empty, so it arrives with its last bit clear. In a
  // floating-point number that turns one NaN into another, and an integer must not be −1.
  FLAG_DEVICE static void post(const Context& context, Word* mailbox, Value value) {
    Word bits[words] = {};
    __builtin_memcpy(bits, &value, sizeof value);
    FLAG_UNROLL
    for (int k = 0; k < words; ++k) context.atomic_store(mailbox + k, ~bits[k] == 0 ? 1 : ~bits[k]);
  }

  FLAG_DEVICE static Value await(const Context& context, Word* mailbox) {
    Message message;
    do message.poll(context, mailbox);
    while (!message.has_arrived());
    return message.value();
  }

  FLAG_DEVICE void poll(const Context& context, Word* mailbox) {
    FLAG_UNROLL
    for (int k = 0; k < words; ++k) inverted_[k] = context.atomic_load(mailbox + k);
  }

  FLAG_DEVICE bool has_arrived() const {
    bool all = true;
    FLAG_UNROLL
    for (const Word word : inverted_) all &= word != 0;
    return all;
  }

  FLAG_DEVICE Value value() const {
    Word bits[words];
    FLAG_UNROLL
    for (int k = 0; k < words; ++k) bits[k] = ~inverted_[k];
    Value result;
    __builtin_memcpy(&result, bits, sizeof result);
    return result;
  }

 private:
  Word inverted_[words] = {};
};

}  // namespace flag::kernels
