#include "autodiff/tape.h"

#include "graph/function_call.h"

namespace tensorloom {
namespace {

std::vector<Tape*> eager_tapes;

bool IsFollowed(const Value& output) {
  return CarriesGradient(output.dtype()) && !IsEagerResource(output);
}

}  // namespace

Tape::~Tape() { std::erase(eager_tapes, this); }

void Tape::Start() {
  if (is_spent_) Fail(Code::kFailedPrecondition, "This tape has already given its gradients");
  if (is_recording_) return;
  if (graph_) {
    next_node_ = graph_->num_operations();
  } else {
    eager_tapes.push_back(this);
  }
  is_recording_ = true;
}

void Tape::Stop() {
  RecordNewNodes();
  is_recording_ = false;
  std::erase(eager_tapes, this);
}

void Tape::Watch(const Value& value) {
  RecordNewNodes();
  if (!is_spent_ && followed_.insert(value.identity()).second) watched_.push_back(value);
}

bool Tape::Watches(std::span<const Value> values) const {
  return std::any_of(values.begin(), values.end(),
                     [this](const Value& value) { return followed_.contains(value.identity()); });
}

bool Tape::AnyWatches(std::span<const Value> values) {
  return std::any_of(eager_tapes.begin(), eager_tapes.end(),
                     [&](const Tape* tape) { return tape->Watches(values); });
}

void Tape::Record(const Ref<BoundOp>& bound, std::span<const Value> inputs, const Values& outputs) {
  if (!IsDifferentiable(*bound) || std::none_of(outputs.begin(), outputs.end(), IsFollowed) ||
      !Watches(inputs)) {
    return;
  }
  if (graph_ && CallKindOf(*outputs[0].output().op) != CallKind::kNone) {
    calls_.push_back(records_.size());
  }
  FollowOutputs(records_.emplace_back(bound, Values(inputs.begin(), inputs.end()), outputs));
}

void Tape::FollowOutputs(const OpRecord& record) {
  for (const Value& output : record.outputs) {
    if (IsFollowed(output)) followed_.insert(output.identity());
  }
}

void Tape::RecordNewNodes() {
  if (!graph_ || !is_recording_) return;
  for (const size_t index : calls_) {
    Operation& node = *records_[index].outputs[0].output().op;
    if (node.bound().get() != records_[index].bound.get())
      FollowOutputs(records_[index] = RecordOf(node));
  }
  for (; next_node_ < graph_->num_operations(); ++next_node_) {
    const OpRecord node = RecordOf(*graph_->operation(next_node_));
    Record(node.bound, node.inputs, node.outputs);
  }
}

void Tape::RecordOnAll(const Ref<BoundOp>& bound, std::span<const Value> inputs,
                       const Values& outputs) {
  for (Tape* tape : eager_tapes) tape->Record(bound, inputs, outputs);
}

Gradients Tape::Differentiate(const GradientRequest& request) {
  if (is_spent_) {
    Fail(Code::kFailedPrecondition,
         "This tape has already given its gradients. Make it persistent to ask more than once");
  }
  RecordNewNodes();
  std::vector<bool> is_followed;
  for (const Value& source : request.sources) is_followed.push_back(Watches({&source, 1}));
  // A persistent tape's are copied, because one that is still recording grows meanwhile.
  const std::vector<OpRecord> records = is_persistent_ ? records_ : std::exchange(records_, {});
  if (!is_persistent_) {
    calls_.clear();
    Stop();
    is_spent_ = true;
    followed_.clear();
    watched_.clear();
  }
  // A source that was not watched could have only a part of its gradient, so it gets none.
  GradientRequest followed{request.targets, request.upstream, {}};
  for (size_t i = 0; i < is_followed.size(); ++i) {
    if (is_followed[i]) followed.sources.push_back(request.sources[i]);
  }
  Gradients gradients =
      graph_ ? AddGradients(*graph_, records, followed) : Backpropagate(records, followed);
  for (size_t i = 0; i < is_followed.size(); ++i) {
    if (!is_followed[i]) gradients.emplace(gradients.begin() + static_cast<ptrdiff_t>(i));
  }
  return gradients;
}

}  // namespace tensorloom
