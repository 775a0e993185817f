// Calls of any registered operation, on operands made from its own description.
#pragma once

#include "support/operand.hpp"

#include <flamegpu/flag.hpp>

#include <map>

namespace test {

// A random call, whose operands can be put back as they were.
class RandomCall {
 public:
  RandomCall(Trial& t, const flag::Operation& operation, Dim least, Dim most) {
    call_.operation = &operation;
    const bool real = operation.scalars == flag::Scalars::real_alpha_beta;
    if (operation.scalars != flag::Scalars::none) call_.alpha = (real ? t.number().real() : t.number()) + 2.0;
    flag::Operation::Sizes sizes{{'1', 1}};
    for (const flag::Parameter& parameter : operation.parameters) {
      for (const char name : {parameter.rows, parameter.cols}) {
        if (!sizes.contains(name)) sizes[name] = t.between("size", least, most);
      }
    }
    sizes = flag::allowed_sizes(operation, sizes);
    for (const flag::Parameter& parameter : operation.parameters) {
      const Dim m = sizes[parameter.rows], n = sizes[parameter.cols];
      const bool general = parameter.structure == flag::Structure::general;
      const bool triangular = parameter.structure == flag::Structure::triangular;
      const bool is_made = parameter.shape || parameter.elements != flag::Elements::floating;
      const Dense values = general ? t.matrix(m, n) : triangular ? t.well_conditioned(m) : t.positive_definite(m);
      const flag::Matrix& original =
          originals_.emplace_back(is_made ? flag::output_for(call_, originals_.size()) : to_device(t, values));
      const flag::Matrix& A = operands_.emplace_back(flag::copy_of(original));
      call_.operands.at(operands_.size() - 1) = general             ? flag::View(A)
                                                : t.either("upper") ? flag::upper(A)
                                                                    : flag::lower(A);
    }
    if (!operation.condition) return;
    operation.condition(call_);
    for (std::size_t i = 0; i < operands_.size(); ++i) flag::copy(operands_[i], originals_[i]);
  }

  const flag::Call& call() const { return call_; }
  const flag::Matrix& output() const { return operands_[call_.operation->output()]; }

  void run(const std::string& plan) const {
    flag::Call planned = call_;
    planned.plan = plan;
    require(flag::submit(planned) == 0);
  }

  void restore() const {
    for (std::size_t i = 0; i < operands_.size(); ++i) flag::copy(originals_[i], operands_[i]);
  }

  double residual() const {
    flag::Call before = call_;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      before.operands.at(i) = originals_[i].with(call_.operands.at(i).object().flags & flag::View::structure);
    }
    return call_.operation->residual(before, call_);
  }

 private:
  flag::Call call_;
  std::vector<flag::Matrix> originals_, operands_;
};

inline const flag::Operation& each_operation(Trial& t, bool (*wanted)(const flag::Operation&)) {
  std::vector<std::string> names;
  for (const flag::Operation* operation : flag::operations()) {
    if (wanted(*operation) && operation->takes(t.type)) names.push_back(operation->name);
  }
  return flag::operation(t.each("operation", names));
}

// RandomCall cannot make the operands of an operation that has test cases of its own.
inline bool has_residual(const flag::Operation& operation) { return operation.residual && !operation.test_case; }

// A loop that reveals a rank must learn where it has stopped, so only the others can run with no wait for the device.
inline bool never_waits(const flag::Operation& operation) {
  return has_residual(operation) && std::ranges::none_of(operation.parameters, [](const flag::Parameter& each) {
           return each.elements == flag::Elements::pivots && each.rows == '1' && each.cols == '1';
         });
}

}  // namespace test
