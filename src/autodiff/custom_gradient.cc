#include "autodiff/custom_gradient.h"

#include "autodiff/saved_gradient.h"
#include "autodiff/tape.h"

namespace tensorloom {

std::string_view GradientOverrideOf(const BoundOp& bound) {
  const std::string_view name = bound.attrs().GetStringOr(kGradientOverrideAttr, "");
  // TensorFlow marks every call so, for the gradient that it derives from the function.
  return name == bound.op().name() || name.starts_with("PartitionedCall") ? "" : name;
}

Values IdentityWithGradient(const Values& inputs, CustomGradient custom) {
  Values results;
  Ref<BoundOp> bound;
  if (CurrentGraph() != nullptr) {
    // An export lacks the gradient. With this mark, its reader refuses to do without.
    results = EmitAll("IdentityN", inputs, {{kGradientOverrideAttr, "CustomGradient-unsaved"}});
    bound = results[0].output().op->bound();
  } else {
    // Not through the emitter, whose bound ops are shared between calls.
    DTypes types;
    for (const Value& value : inputs) {
      types.push_back(value.dtype());
      results.emplace_back(value.tensor());
    }
    bound = BoundOp::Bind(OpRegistry::Global().Get("IdentityN"), {}, types);
    Tape::RecordOnAll(bound, inputs, results);
  }
  bound->State<CustomGradient>() = std::move(custom);
  return results;
}

Values WithCustomGradient(const Values& outputs, const Values& inputs, BackwardFunction backward) {
  TL_REQUIRE(!outputs.empty(), "A function with a custom gradient must return a tensor");
  Values all = outputs;
  all.insert(all.end(), inputs.begin(), inputs.end());
  CustomGradient custom;
  custom.backward = std::move(backward);
  custom.num_outputs = static_cast<int>(outputs.size());
  Values results = IdentityWithGradient(all, std::move(custom));
  results.resize(outputs.size());
  return results;
}

void IdentityNGradient(GradientContext& c) {
  const auto& custom = c.State<CustomGradient>();
  if (custom.saved) return ApplySavedGradient(c);
  if (!custom.backward) {
    // As in TensorFlow, a tensor whose output is unused gets zeros.
    for (int i = 0; i < c.num_inputs(); ++i) {
      if (c.needs(i) && !c.raw_upstream(i) && !IsHandle(c.input(i).dtype())) c.upstream(i);
    }
    return PassGradient(c);
  }
  Values upstream;
  for (int i = 0; i < custom.num_outputs; ++i) upstream.push_back(c.upstream(i));
  const Gradients gradients = custom.backward(upstream);
  const int num_inputs = c.num_inputs() - custom.num_outputs;
  TL_REQUIRE(static_cast<int>(gradients.size()) == num_inputs, "The custom gradient returned ",
             gradients.size(), " gradients for ", num_inputs, " inputs");
  for (int i = 0; i < num_inputs; ++i) c.Set(custom.num_outputs + i, gradients[i]);
}

}  // namespace tensorloom
