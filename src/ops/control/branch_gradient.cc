// The gradient of a call, an If or a Case is another, which takes from the first what its branch
// computed. The other branches give fillers for those outputs.
#include "ops/control/backward_emitter.h"
#include "ops/control/function_gradients.h"

namespace tensorloom {
namespace {

// Every branch must return a gradient in the same form.
Values InCommonForm(const Gradient& gradient, const Value& source, bool is_sparse,
                    std::string_view op) {
  if (is_sparse) return gradient ? RowsOf(gradient.sparse()) : NoRowsOf(source);
  if (!gradient) return {ZerosLike(source)};
  return {gradient.is_sparse() ? Densify(gradient.sparse(), op) : gradient.dense()};
}

class Differentiation {
 public:
  explicit Differentiation(GradientContext& c)
      : c_(c),
        node_(*c.output(0).output().op),
        kind_(CallKindOf(node_)),
        callees_(CalleesOf(node_)),
        forward_(node_.graph(), kind_, static_cast<int>(callees_.size())),
        backward_(*CurrentGraph(), kind_, forward_.num_branches()) {}

  void Run() {
    ReplayBranches();
    std::vector<Gradients> by_branch;
    by_branch.reserve(callees_.size());
    for (int b = 0; b < forward_.num_branches(); ++b) by_branch.push_back(Differentiate(b));
    std::vector<Values> results(callees_.size());
    std::vector<size_t> num_parts;
    num_parts.reserve(wanted_.size());
    for (size_t s = 0; s < wanted_.size(); ++s) num_parts.push_back(Return(by_branch, s, results));
    if (results[0].empty()) return;

    const Value selector = kind_ == CallKind::kCall ? Value() : c_.input(0);
    if (!kept_.empty()) {
      const Values outputs = forward_.Finish(selector, forward_results_, &node_);
      const size_t first = outputs.size() - kept_.size();
      for (size_t i = 0; i < kept_.size(); ++i) kept_[i]->input = outputs[first + i];
    }
    const Values outputs = backward_.Finish(selector, results);
    size_t next = 0;
    for (size_t s = 0; s < wanted_.size(); next += num_parts[s++]) {
      if (num_parts[s] == 1) c_.Set(wanted_[s], outputs[next]);
      if (num_parts[s] != 2) continue;
      c_.Set(wanted_[s],
             IndexedSlices(outputs[next], outputs[next + 1], DenseShapeOf(c_.input(wanted_[s]))));
    }
  }

 private:
  int first_argument() const { return kind_ == CallKind::kCall ? 0 : 1; }

  void ReplayBranches() {
    for (int i = first_argument(); i < std::ssize(node_.inputs()); ++i) {
      const Output input = node_.inputs()[i];
      const BranchBuilder::Argument& argument = forward_.AddArgument(input.info(), input);
      for (size_t b = 0; b < callees_.size(); ++b) {
        arguments_[b].push_back(argument.by_branch[b]);
        inputs_[argument.by_branch[b].identity()] = input;
      }
      if (i < c_.num_inputs() && c_.needs(i)) wanted_.push_back(i);
    }
    for (int b = 0; b < forward_.num_branches(); ++b) {
      GraphEmitter& emitter = forward_.branch(b).emitter();
      const EmitterScope emitting(emitter);
      for (const Value& result : Replay(*callees_[b], arguments_[b], {.replaces_nodes = true})) {
        forward_results_[b].emplace_back(emitter.Capture(result));
      }
    }
  }

  // One branch's gradient for each wanted input.
  Gradients Differentiate(int b) {
    GradientRequest request;
    for (const int i : wanted_) request.sources.push_back(arguments_[b][i - first_argument()]);
    for (int i = 0; i < c_.num_outputs(); ++i) {
      if (!c_.raw_upstream(i)) continue;
      request.targets.push_back(forward_results_[b][i]);
      request.upstream.push_back(c_.raw_upstream(i));
    }
    FunctionBuilder& branch = backward_.branch(b);
    branch.resolve = [this, b](Output value) { return FromForward(b, value); };
    BackwardEmitter emitter(forward_.branch(b).graph(), branch.graph(), branch.graph());
    const EmitterScope emitting(emitter);
    return Backpropagate(RecordsOf(forward_.branch(b)), request);
  }

  // Adds a source's gradient to each branch's results, and returns how many tensors that is.
  size_t Return(const std::vector<Gradients>& by_branch, size_t s, std::vector<Values>& results) {
    bool is_dense = false;
    bool is_present = false;
    for (const Gradients& gradients : by_branch) {
      is_present = is_present || gradients[s];
      is_dense = is_dense || (gradients[s] && !gradients[s].is_sparse());
    }
    if (!is_present) return 0;
    for (int b = 0; b < backward_.num_branches(); ++b) {
      GraphEmitter& emitter = backward_.branch(b).emitter();
      const EmitterScope emitting(emitter);
      for (const Value& part :
           InCommonForm(by_branch[b][s], c_.input(wanted_[s]), !is_dense, c_.op_name())) {
        // This can still keep a value, so it comes before the node is extended.
        results[b].emplace_back(emitter.Capture(part));
      }
    }
    return is_dense ? 1 : 2;
  }

  // What stands in a backward branch for a value of the forward one.
  Output FromForward(int b, Output value) {
    if (&value.op->graph() != &forward_.branch(b).graph()) return {};
    FunctionBuilder& branch = backward_.branch(b);
    if (const auto input = inputs_.find(&value.info()); input != inputs_.end()) {
      return branch.Capture(input->second);
    }
    if (const Output constant = CopyOfConstant(value, branch.graph())) return constant;
    const TensorInfo like = callees_.size() > 1 ? InfoWithFiller(value) : value.info();
    for (int other = 0; other < forward_.num_branches(); ++other) {
      const EmitterScope emitting(forward_.branch(other).emitter());
      forward_results_[other].push_back(other == b ? Value(value) : Filler(like));
    }
    kept_.push_back(&backward_.AddArgument(like));
    const EmitterScope emitting(branch.emitter());
    return WithShapeOf(value, kept_.back()->by_branch[b]);
  }

  GradientContext& c_;
  Operation& node_;
  const CallKind kind_;
  const std::vector<const Function*> callees_;
  BranchBuilder forward_;
  BranchBuilder backward_;
  // Of the forward branches.
  std::vector<Values> arguments_{callees_.size()};
  std::vector<Values> forward_results_{callees_.size()};
  // By the identity of an argument.
  std::unordered_map<const void*, Output> inputs_;
  std::vector<int> wanted_;
  // One for each output that the node gains.
  std::vector<BranchBuilder::Argument*> kept_;
};

}  // namespace

void BranchGradient(GradientContext& c) { Differentiation(c).Run(); }

}  // namespace tensorloom
