// Gradients, and what an op's gradient function sees. It is written once, with `Emit`, and serves
// eager and graph mode alike; so it cannot count on knowing any shape.
#pragma once

#include <functional>
#include <optional>

#include "autodiff/emit.h"
#include "autodiff/indexed_slices.h"

namespace tensorloom {

// Absent, dense or sparse.
class Gradient {
 public:
  Gradient() = default;
  Gradient(Value dense) : dense_(std::move(dense)) {}
  Gradient(IndexedSlices sparse) : sparse_(std::move(sparse)) {}

  explicit operator bool() const { return dense_ || sparse_; }
  bool is_sparse() const { return sparse_.has_value(); }
  // Only for a dense gradient.
  const Value& dense() const { return dense_; }
  // Only for a sparse gradient.
  const IndexedSlices& sparse() const { return *sparse_; }

  // Applies a linear element-wise function, such as scaling, and keeps the gradient's form.
  template <class Function>
  Gradient Map(Function function) const {
    if (!is_sparse()) return dense_ ? function(dense_) : Value();
    return IndexedSlices(function(sparse_->values()), sparse_->indices(), sparse_->dense_shape());
  }

 private:
  Value dense_;
  std::optional<IndexedSlices> sparse_;
};

using Gradients = std::vector<Gradient>;

// None if it is absent; the dense tensor; or the values, the indices and any dense shape.
Values PartsOf(const Gradient& gradient);
Gradient FromParts(std::span<const Value> parts);

// Sparse terms stay sparse unless one of the terms is dense. Absent terms are passed over.
Gradient SumGradients(std::span<const Gradient> terms);

// Told of every sparse tensor that an op is about to make dense. It may throw to prevent that.
using DensifyObserver = std::function<void(std::string_view op, const Shape& dense_shape)>;
void SetDensifyObserver(DensifyObserver observer);
Value Densify(const IndexedSlices& slices, std::string_view op);

// One application of an op, as backpropagation sees it.
struct OpRecord {
  Ref<BoundOp> bound;
  Values inputs;
  Values outputs;
};

class GradientContext : public OpContext {
 public:
  GradientContext(const OpRecord& record, Gradients upstream, std::vector<bool> needed)
      : OpContext(*record.bound),
        record_(record),
        upstream_(std::move(upstream)),
        needed_(std::move(needed)),
        gradients_(record.inputs.size()) {}

  const Value& input(int index) const { return record_.inputs[index]; }
  const Values& inputs() const { return record_.inputs; }
  const Value& output(int index = 0) const { return record_.outputs[index]; }

  // The gradient with respect to an output: dense, and zeros if none arrived.
  const Value& upstream(int index = 0);
  // The same as it arrived, for ops that can pass a sparse or absent one on.
  const Gradient& raw_upstream(int index = 0) const { return upstream_[index]; }

  // Whether anyone wants this input's gradient. For at least one input, someone does.
  bool needs(int index) const { return needed_[index]; }
  // An input that is not set has no gradient.
  void Set(int index, Gradient gradient) { gradients_[index] = std::move(gradient); }

  Gradients TakeGradients() { return std::move(gradients_); }

 private:
  const OpRecord& record_;
  Gradients upstream_;
  std::vector<bool> needed_;
  Gradients gradients_;
};

// Each input gets its output's gradient, in the form it arrived.
void PassGradient(GradientContext& c);
// Input 0 gets the gradient in its own shape.
void ReshapeGradient(GradientContext& c);

}  // namespace tensorloom
