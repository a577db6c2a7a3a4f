// Layer normalization over the last axis, a row at a time.
#include <algorithm>

#include "compute/normalize.h"
#include "runtime/fused/fusion.h"

namespace tensorloom {
namespace {

class LayerNormFusion final : public Fusion {
 public:
  explicit LayerNormFusion(const LayerNorm& norm) : norm_(norm) {}

 private:
  void Prepare(std::span<const Slot> inputs) override {
    scale_ = std::ranges::find(inputs, norm_.scale) - inputs.begin();
    offset_ = std::ranges::find(inputs, norm_.offset) - inputs.begin();
  }

  size_t RunLeading(std::span<Tensor> inputs, Environment& /*environment*/,
                    Tensor& value) override {
    const Tensor& x = inputs[0];
    if (x.empty() || x.rank() == 0 || (norm_.axis != -1 && norm_.axis != x.rank() - 1)) return 0;
    const auto width = static_cast<size_t>(x.dim(-1));
    const auto fits = [&](size_t number) {
      if (number == num_inputs_) return true;
      const Tensor& row = inputs[number];
      return row.size() == width && row.rank() >= 1 && row.rank() <= x.rank() &&
             row.dim(-1) == x.dim(-1);
    };
    if (!fits(scale_) || !fits(offset_)) return 0;
    const auto data = [&](size_t number) {
      return number == num_inputs_ ? nullptr : inputs[number].data<float>();
    };
    value = x.is_exclusive() ? x : Tensor(DType::kFloat32, x.shape());
    const RowNorm norm = {norm_.epsilon.value_or(0), data(scale_), data(offset_),
                          norm_.subtracts_last};
    NormalizeRows(x.data<float>(), x.size() / width, width, norm, value.mutable_data<float>());
    return members_.size();
  }

  LayerNorm norm_;
  // Numbers of inputs; `num_inputs_` for one that is absent.
  size_t scale_ = 0;
  size_t offset_ = 0;
};

}  // namespace

std::unique_ptr<Fusion> NewLayerNormFusion(const LayerNorm& norm) {
  return std::make_unique<LayerNormFusion>(norm);
}

}  // namespace tensorloom
