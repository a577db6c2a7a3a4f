#include "autodiff/replay_backward.h"

#include "autodiff/custom_gradient.h"

namespace tensorloom {

Gradients ReplayBackward(Operation& node, const Bindings& forward, const Values& upstream,
                         ReplayOptions options) {
  auto& custom = node.bound()->State<CustomGradient>();
  if (custom.traced_upstream.empty()) {
    GraphEmitter emitter(node.graph());
    const EmitterScope emitting(emitter);
    Values placeholders;
    for (int i = 0; i < custom.num_outputs; ++i) {
      const Output like = node.output(i);
      placeholders.push_back(
          Emit("Placeholder", {}, {{"dtype", like.dtype()}, {"shape", like.shape()}}));
    }
    custom.traced_gradients.clear();
    for (const Gradient& gradient : custom.backward(placeholders)) {
      std::vector<Output>& parts = custom.traced_gradients.emplace_back();
      for (const Value& part : PartsOf(gradient)) parts.push_back(emitter.Capture(part));
    }
    for (const Value& placeholder : placeholders) {
      custom.traced_upstream.push_back(placeholder.output());
    }
  }
  Function backward{"", node.graph().shared_from_this(), custom.traced_upstream, {}, {}};
  Values arguments = upstream;
  for (const auto& [identity, binding] : forward) {
    backward.arguments.push_back(binding.source);
    arguments.push_back(binding.value());
  }
  for (const std::vector<Output>& parts : custom.traced_gradients) {
    backward.results.insert(backward.results.end(), parts.begin(), parts.end());
  }
  const Values results = Replay(backward, arguments, options);
  Gradients gradients;
  std::span<const Value> rest = results;
  for (const std::vector<Output>& parts : custom.traced_gradients) {
    gradients.push_back(FromParts(rest.first(parts.size())));
    rest = rest.subspan(parts.size());
  }
  return gradients;
}

}  // namespace tensorloom
