#include "autodiff/custom_gradient.h"

#include "autodiff/tape.h"

namespace tensorloom {

Values WithCustomGradient(const Values& outputs, const Values& inputs, BackwardFunction backward) {
  TL_REQUIRE(!outputs.empty(), "A function with a custom gradient must return a tensor");
  Values all = outputs;
  all.insert(all.end(), inputs.begin(), inputs.end());
  Values results;
  Ref<BoundOp> bound;
  if (CurrentGraph() != nullptr) {
    results = EmitAll("IdentityN", all);
    bound = results[0].output().op->bound();
  } else {
    // Not through the emitter, whose bound ops are shared between calls.
    DTypes types;
    for (const Value& value : all) {
      types.push_back(value.dtype());
      results.emplace_back(value.tensor());
    }
    bound = BoundOp::Bind(OpRegistry::Global().Get("IdentityN"), {}, types);
    Tape::RecordOnAll(bound, all, results);
  }
  auto& custom = bound->State<CustomGradient>();
  custom.backward = std::move(backward);
  custom.num_outputs = static_cast<int>(outputs.size());
  results.resize(outputs.size());
  return results;
}

void IdentityNGradient(GradientContext& c) {
  const auto& custom = c.State<CustomGradient>();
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
