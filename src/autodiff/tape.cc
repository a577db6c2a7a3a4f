#include "autodiff/tape.h"

namespace tensorloom {
namespace {

std::vector<Tape*> recording;

}  // namespace

Tape::~Tape() { Stop(); }

void Tape::Start() {
  if (is_spent_) Fail(Code::kFailedPrecondition, "This tape has already given its gradients");
  if (std::find(recording.begin(), recording.end(), this) == recording.end()) {
    recording.push_back(this);
  }
}

void Tape::Stop() { std::erase(recording, this); }

void Tape::Watch(const Value& value) {
  if (followed_.insert(value.identity()).second) watched_.push_back(value);
}

bool Tape::Watches(std::span<const Value> values) const {
  return std::any_of(values.begin(), values.end(),
                     [this](const Value& value) { return followed_.contains(value.identity()); });
}

bool Tape::AnyWatches(std::span<const Value> values) {
  return std::any_of(recording.begin(), recording.end(),
                     [&](const Tape* tape) { return tape->Watches(values); });
}

void Tape::RecordOnAll(const Ref<BoundOp>& bound, std::span<const Value> inputs,
                       const Values& outputs) {
  if (recording.empty() || !bound->op().is_differentiable ||
      std::none_of(outputs.begin(), outputs.end(),
                   [](const Value& output) { return CarriesGradient(output.dtype()); })) {
    return;
  }
  for (Tape* tape : recording) {
    if (!tape->Watches(inputs)) continue;
    tape->records_.push_back({bound, {inputs.begin(), inputs.end()}, outputs});
    for (const Value& output : outputs) {
      if (CarriesGradient(output.dtype())) tape->followed_.insert(output.identity());
    }
  }
}

Gradients Tape::Differentiate(const GradientRequest& request) {
  if (is_spent_) {
    Fail(Code::kFailedPrecondition,
         "This tape has already given its gradients. Make it persistent to ask more than once");
  }
  // A copy, because a tape that is still recording grows meanwhile.
  if (is_persistent_) return Backpropagate(std::vector(records_), request);
  Stop();
  is_spent_ = true;
  followed_.clear();
  watched_.clear();
  return Backpropagate(std::exchange(records_, {}), request);
}

}  // namespace tensorloom
