#include "runtime/execution.h"

#include "base/limits.h"
#include "framework/kernel_context.h"
#include "framework/variable.h"
#include "runtime/planner.h"
#include "runtime/profiler.h"

namespace tensorloom {
namespace {

void RequireTypes(std::span<const Tensor> values, const DTypes& expected, std::string_view what) {
  DTypes types;
  for (const Tensor& value : values) types.push_back(value ? value.dtype() : DType::kInvalid);
  TL_REQUIRE(types == expected, "Expected ", what, " (", StrJoin(expected, ", "), "), but got (",
             StrJoin(types, ", "), ")");
}

void RunSwitch(const Step& step, std::span<Tensor> inputs, std::span<Tensor> outputs) {
  TL_REQUIRE(inputs[1].rank() == 0, "The predicate of node '", step.name,
             "' must be a scalar, but has shape ", inputs[1].shape());
  outputs[*inputs[1].data<bool>() ? 1 : 0] = std::move(inputs[0]);
}

// Returns whether any input is alive.
bool RunMerge(std::span<Tensor> inputs, std::span<Tensor> outputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    outputs[0] = std::move(inputs[i]);
    outputs[1] = Tensor::Scalar(static_cast<int32_t>(i));
    return true;
  }
  return false;
}

// Whether the op is about to read a predicate or a branch's number.
bool ChoosesByFirstValue(const ControlContext& control) {
  if (!IsAnythingOnGpu() || control.values.empty()) return false;
  const Attrs& attrs = control.attrs();
  if (control.last_callee == nullptr) return attrs.Has("then_branch") || attrs.Has("branches");
  return attrs.Has("cond") && control.last_callee == &attrs.GetFunction("cond");
}

}  // namespace

Execution::Execution(std::shared_ptr<Planner> planner, std::shared_ptr<const Plan> plan,
                     std::vector<Tensor> feeds, DevicePolicy policy)
    : planner_(std::move(planner)), plan_(std::move(plan)), policy_(policy) {
  Enter(*plan_, std::move(feeds));
}

bool Execution::Resume(int64_t max_steps) {
  for (const Tensor& tensor : missing_) report_.bytes_from_gpu += tensor.buffer().size_in_bytes();
  missing_.clear();
  try {
    for (int64_t count = 0; count < max_steps && !frames_.empty() && missing_.empty(); ++count) {
      Frame& frame = frames_.back();
      if (frame.next_step == frame.plan->steps.size()) {
        Return();
      } else {
        RunStep(frame, frame.plan->steps[frame.next_step]);
      }
    }
  } catch (...) {
    frames_.clear();
    inputs_.clear();
    outputs_.clear();
    throw;
  }
  return frames_.empty();
}

bool Execution::ResumeWithoutWaiting(int64_t max_steps) {
  const bool is_finished = Resume(max_steps);
  if (missing_.empty()) return is_finished;
  const Step& step = frames_.back().plan->steps[frames_.back().next_step];
  Fail(Code::kFailedPrecondition,
       "The CPU needs a value that is on the GPU, and only runAsync() can wait for it",
       NodeSuffix(step.bound->op().name(), step.name));
}

void Execution::Enter(const Plan& plan, std::vector<Tensor> arguments) {
  if (frames_.size() >= kMaxCallDepth) {
    Fail(Code::kResourceExhausted, "Function calls are nested more than ", kMaxCallDepth, " deep");
  }
  RequireTypes(arguments, plan.argument_types, "arguments");
  Frame& frame = frames_.emplace_back(Frame{&plan, std::vector<Tensor>(plan.num_slots), 0, {}});
  for (size_t i = 0; i < arguments.size(); ++i) {
    frame.slots[plan.arguments[i]] = std::move(arguments[i]);
  }
  frame.num_changes = Variable::num_changes();
  if (plan.setup.cache.Restore(plan, frame.slots)) frame.next_step = plan.setup.num_steps;
}

void Execution::Return() {
  const Frame& frame = frames_.back();
  std::vector<Tensor> results;
  results.reserve(frame.plan->results.size());
  for (const Slot slot : frame.plan->results) {
    results.push_back(IsConstant(slot) ? frame.plan->constants[~slot] : frame.slots[slot]);
    TL_REQUIRE(results.back(), "Tensor '", frame.plan->result_names[results.size() - 1],
               "' has no value: it is inside a loop, or on a branch that was not taken");
  }
  frames_.pop_back();
  (frames_.empty() ? results_ : frames_.back().control->values) = std::move(results);
}

bool Execution::GatherInputs(Frame& frame, const Step& step) {
  bool is_alive = true;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const Slot slot = step.inputs[i];
    if (IsConstant(slot)) {
      inputs_.push_back(frame.plan->constants[~slot]);
    } else if (step.moves[i]) {
      inputs_.push_back(std::move(frame.slots[slot]));
    } else {
      inputs_.push_back(frame.slots[slot]);
    }
    is_alive = is_alive && inputs_.back();
  }
  for (const Slot guard : step.guards) is_alive = is_alive && frame.slots[guard];
  return is_alive;
}

void Execution::RunStep(Frame& frame, const Step& step) {
  if (frame.control) return ContinueControl(frame, step);
  if (step.kind == StepKind::kLoopEnd) {
    if (std::any_of(step.inputs.begin(), step.inputs.end(),
                    [&](Slot slot) { return static_cast<bool>(frame.slots[slot]); })) {
      frame.next_step = step.loop_start;
      return;
    }
    return FinishStep(frame, step, false);
  }
  bool is_alive = std::exchange(has_inputs_, false) || GatherInputs(frame, step);
  outputs_.resize(step.outputs.size());
  if (step.kind == StepKind::kMerge) {
    is_alive = RunMerge(inputs_, outputs_);
  } else if (is_alive && step.kind == StepKind::kKernel) {
    const Invocation call{*step.bound, step.name, planner_->environment(), inputs_, outputs_};
    const ProfiledCall profiled;
    if (plan_->is_for_gpu || IsAnythingOnGpu()) [[unlikely]] {
      has_inputs_ = !PlaceAndRun(step);
      if (has_inputs_) return;
    } else {
      RunKernel(call);
    }
    profiled.Finish(call);
  } else if (is_alive && step.kind == StepKind::kSwitch) {
    has_inputs_ = !RequireOnHost(inputs_[1]);
    if (has_inputs_) return;
    RunSwitch(step, inputs_, outputs_);
  } else if (is_alive) {
    frame.control.emplace(*step.bound).values.swap(inputs_);
    return ContinueControl(frame, step);
  }
  FinishStep(frame, step, is_alive);
}

bool Execution::PlaceAndRun(const Step& step) {
  const bool stays = policy_ == DevicePolicy::kGpu && step.prefers_host;
  Placement placement = Place(*step.bound, inputs_, stays ? DevicePolicy::kFollowInputs : policy_);
  missing_ = std::move(placement.missing);
  if (!missing_.empty()) return false;
  const uint64_t uploaded = Device::installed->bytes_uploaded;
  const bool is_on_gpu =
      RunPlaced({*step.bound, step.name, planner_->environment(), inputs_, outputs_}, placement);
  report_.bytes_to_gpu += Device::installed->bytes_uploaded - uploaded;
  if (plan_->is_for_gpu) report_.Record(step, is_on_gpu);
  return true;
}

bool Execution::RequireOnHost(const Tensor& tensor) {
  if (!tensor.buffer().has_host_copy()) missing_.push_back(tensor);
  return missing_.empty();
}

void Execution::ContinueControl(Frame& frame, const Step& step) {
  ControlContext& control = *frame.control;
  if (ChoosesByFirstValue(control) && !RequireOnHost(control.values[0])) return;
  try {
    step.bound->op().control(control);
    if (const FunctionAttr* callee = std::exchange(control.callee, nullptr)) {
      return Enter(planner_->PlanFunction(*callee, plan_->is_for_gpu), std::move(control.values));
    }
    RequireTypes(control.values, step.bound->output_types(), "results");
  } catch (const Error&) {
    RethrowFromNode(step.bound->op().name(), step.name);
  }
  outputs_ = std::move(control.values);
  frame.control.reset();
  FinishStep(frame, step, true);
}

void Execution::FinishStep(Frame& frame, const Step& step, bool is_alive) {
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    frame.slots[step.outputs[i]] = std::move(outputs_[i]);
  }
  if (step.token != kNoSlot) frame.slots[step.token] = is_alive ? Tensor::Scalar(true) : Tensor();
  for (const Slot slot : step.releases) frame.slots[slot].Reset();
  inputs_.clear();
  outputs_.clear();
  // A variable may have changed while the run was stopped in its set-up.
  if (++frame.next_step == frame.plan->setup.num_steps &&
      frame.num_changes == Variable::num_changes()) {
    frame.plan->setup.cache.Store(*frame.plan, frame.slots);
  }
}

}  // namespace tensorloom
