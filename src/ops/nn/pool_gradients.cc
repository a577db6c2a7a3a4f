// Emits a pooling op's gradient op, with the same window.
#include "ops/nn/pool_gradients.h"

namespace tensorloom {
namespace {

// Applies the op that is named as this one, but with `suffix` in the place of any "Grad"s.
Value EmitRelative(GradientContext& c, std::string_view suffix, Values inputs) {
  std::string_view stem = c.op_name();
  const bool has_window_inputs = stem.ends_with("V2");
  stem = stem.substr(
      0, stem.find(has_window_inputs && stem.find("Grad") == stem.npos ? "V2" : "Grad"));
  if (has_window_inputs) inputs.insert(inputs.end(), c.inputs().end() - 2, c.inputs().end());
  Attrs attrs = c.attrs().Pick({"ksize", "strides", "padding", "data_format"});
  if (attrs.GetString("padding") == "EXPLICIT") {
    attrs.Set("explicit_paddings", c.attrs().GetInts("explicit_paddings"));
  }
  return Emit(StrCat(stem, suffix, has_window_inputs ? "V2" : ""), inputs, attrs);
}

}  // namespace

void MaxPoolGradient(GradientContext& c) {
  c.Set(0, EmitRelative(c, "Grad", {c.input(0), c.output(), c.upstream()}));
}

void MaxPoolGradGradient(GradientContext& c) {
  for (const int index : {0, 1}) {
    if (c.needs(index)) c.Set(index, ZerosLike(c.input(index)));
  }
  if (!c.needs(2)) return;
  const bool is_second = c.op_name().find("GradGrad") != std::string_view::npos;
  c.Set(2,
        EmitRelative(c, is_second ? "Grad" : "GradGrad", {c.input(0), c.input(1), c.upstream()}));
}

void MaxPoolWithArgmaxGradient(GradientContext& c) {
  c.Set(0, Emit("MaxPoolGradWithArgmax", {c.input(0), c.upstream(), c.output(1)},
                c.attrs().Pick({"ksize", "strides", "padding", "include_batch_in_index"})));
}

void AvgPoolGradient(GradientContext& c) {
  c.Set(0, EmitRelative(c, "Grad", {ShapeOf(c.input(0)), c.upstream()}));
}

void AvgPoolGradGradient(GradientContext& c) { c.Set(1, EmitRelative(c, "", {c.upstream()})); }

}  // namespace tensorloom
