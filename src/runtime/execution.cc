#include "runtime/execution.h"

#include "base/limits.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "framework/variable.h"
#include "runtime/gpu/placement.h"
#include "runtime/planner.h"
#include "runtime/preparation.h"
#include "runtime/profiler.h"

namespace tensorloom {
namespace {

void RequireTypes(std::span<const Tensor> values, const DTypes& expected, std::string_view what) {
  const auto type_of = [](const Tensor& value) { return value ? value.dtype() : DType::kInvalid; };
  if (std::ranges::equal(values, expected, {}, type_of)) return;
  DTypes types;
  for (const Tensor& value : values) types.push_back(type_of(value));
  Fail(Code::kInvalidArgument, "Expected ", what, " (", StrJoin(expected, ", "), "), but got (",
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

bool IsTransfer(const Step& step) {
  return step.kind == StepKind::kToHost || step.kind == StepKind::kToGpu;
}

// It held when the run began, so only the program can have changed it, while the run was stopped.
void RequireAssumedShape(const Step& step, const Shape& assumed, const Tensor& handle) {
  const Shape shape = HandleInfoOf(handle).shape;
  if (shape.IsCompatibleWith(assumed)) return;
  Fail(Code::kFailedPrecondition, "A variable's shape changed from ", assumed, " to ", shape,
       " during the run", NodeSuffix(step.bound->op().name(), step.name));
}

// What a call adds to the names in its function, such as "while/body/".
std::string ScopeOfCall(const Step& step, const FunctionAttr* callee) {
  for (const auto& [name, value] : step.bound->attrs()) {
    const auto& functions = value.items().functions;
    for (size_t i = 0; i < functions.size(); ++i) {
      if (&functions[i] != callee || name == "f") continue;
      return StrCat(step.name, "/", name == "branches" ? StrCat("branch_", i) : StrCat(name), "/");
    }
  }
  return step.name + "/";
}

}  // namespace

Execution::Execution(std::shared_ptr<Planner> planner, std::shared_ptr<const Plan> plan,
                     std::vector<Tensor> feeds)
    : planner_(std::move(planner)),
      plan_(std::move(plan)),
      is_reported_(plan_->policy.value_or(DevicePolicy::kCpu) != DevicePolicy::kCpu) {
  if (is_reported_) {
    report_.plan = plan_;
    std::ranges::copy_if(feeds, std::back_inserter(host_feeds_),
                         [](const Tensor& feed) { return feed && !feed.is_on_device(); });
  }
  Enter(*plan_, std::move(feeds));
}

Execution::~Execution() {
  for (const Tensor& feed : host_feeds_) feed.buffer().DropFirstUpload();
}

bool Execution::Resume(int64_t max_steps) {
  for (const Tensor& tensor : missing_) report_.bytes_from_gpu += tensor.buffer().size_in_bytes();
  missing_.clear();
  const uint64_t uploaded = is_reported_ ? Device::installed->bytes_uploaded : 0;
  try {
    for (int64_t count = 0; count < max_steps && !frames_.empty() && missing_.empty();) {
      Frame& frame = frames_.back();
      if (frame.player && Replay(frame)) [[unlikely]] {
        ++count;
        continue;
      }
      if (frame.next_step == frame.plan->steps.size()) {
        Return();
        ++count;
        continue;
      }
      const Step& step = frame.plan->steps[frame.next_step];
      RunStep(frame, step);
      // Nothing may come between a transfer and the step that it is for.
      if (!IsTransfer(step)) ++count;
    }
  } catch (...) {
    frames_.clear();
    inputs_.clear();
    outputs_.clear();
    throw;
  }
  if (is_reported_) report_.bytes_to_gpu += Device::installed->bytes_uploaded - uploaded;
  return frames_.empty();
}

bool Execution::ResumeWithoutWaiting(int64_t max_steps) {
  const bool is_finished = Resume(max_steps);
  if (missing_.empty()) return is_finished;
  // A transfer that no step follows is for the op that called the function.
  auto frame = frames_.rbegin();
  if (frame->next_step + 1 == frame->plan->steps.size()) ++frame;
  const Step& step = frame->plan->steps[frame->next_step];
  Fail(Code::kFailedPrecondition,
       "The CPU needs a value that is on the GPU, and only runAsync() can wait for it",
       NodeSuffix(step.bound->op().name(), step.name));
}

void Execution::Enter(const Plan& plan, std::vector<Tensor> arguments) {
  if (frames_.size() >= kMaxCallDepth) {
    Fail(Code::kResourceExhausted, "Function calls are nested more than ", kMaxCallDepth, " deep");
  }
  RequireTypes(arguments, plan.argument_types, "arguments");
  Frame& frame =
      frames_.emplace_back(Frame{&plan, std::vector<Tensor>(plan.num_slots), 0, {}, 0, {}, {}});
  for (size_t i = 0; i < arguments.size(); ++i) {
    frame.slots[plan.arguments[i]] = std::move(arguments[i]);
  }
  frame.num_changes = Variable::num_changes();
  if (plan.setup.cache.Restore(plan, frame.slots)) frame.next_step = plan.setup.num_steps;
  // A profile times each step, so nothing is replayed.
  if (ProfiledCall::is_wanted()) [[unlikely]] {
    NameFrame();
  } else if (is_reported_) {
    frame.player = std::make_unique<SegmentPlayer>(plan, frame.slots);
  }
}

void Execution::NameFrame() {
  Frame& frame = frames_.back();
  // A function that calls itself keeps its first scope, or names would grow with every call.
  const Frame& first = *std::ranges::find(frames_, frame.plan, &Frame::plan);
  if (&first != &frame) {
    frame.scope = first.scope;
  } else if (frames_.size() > 1) {
    const Frame& caller = frames_[frames_.size() - 2];
    const Step& call = caller.plan->steps[caller.next_step];
    frame.scope = caller.scope;
    if (call.kind == StepKind::kControl)
      frame.scope += ScopeOfCall(call, caller.control->last_callee);
  }
}

bool Execution::Replay(Frame& frame) {
  if (frame.control) return false;
  const size_t at = frame.next_step;
  frame.next_step = frame.player->Reach(at, report_);
  return frame.next_step != at;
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
    // A wait also reads back for later steps, which may be dead. Its guards decide for it.
    is_alive = is_alive && (inputs_.back() || step.kind == StepKind::kToHost);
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
  bool is_alive = GatherInputs(frame, step);
  outputs_.resize(step.outputs.size());
  if (step.kind == StepKind::kMerge) {
    is_alive = RunMerge(inputs_, outputs_);
  } else if (is_alive && step.kind == StepKind::kKernel) {
    RunKernelStep(frame, step);
  } else if (is_alive && step.kind == StepKind::kPrepare) {
    if (!FetchPrepared(frame, step)) return;
  } else if (is_alive && IsTransfer(step)) {
    if (!Transfer(step)) return;
  } else if (is_alive && step.kind == StepKind::kSwitch) {
    RunSwitch(step, inputs_, outputs_);
  } else if (is_alive) {
    frame.control.emplace(*step.bound).values.swap(inputs_);
    return ContinueControl(frame, step);
  }
  FinishStep(frame, step, is_alive);
}

void Execution::RunKernelStep(Frame& frame, const Step& step) {
  if (step.assumed_shape) [[unlikely]]
    RequireAssumedShape(step, *step.assumed_shape, inputs_[0]);
  const Invocation call{*step.bound, step.name, planner_->environment(), inputs_, outputs_};
  const ProfiledCall profiled;
  bool is_on_gpu = false;
  if (step.site == Site::kCpu) [[likely]] {
    RunKernel(call);
  } else {
    is_on_gpu = frame.player ? frame.player->Run(step, call) : RunAt(step.site, call);
  }
  profiled.Finish(call, frame.scope);
  if (is_reported_) [[unlikely]]
    report_.Record(step, is_on_gpu);
}

bool Execution::Transfer(const Step& step) {
  if (step.kind == StepKind::kToGpu) {
    CopyToGpu({*step.bound, step.name, planner_->environment(), inputs_, outputs_});
  } else if (IsAnythingOnGpu()) {
    missing_ = MissingOnHost(inputs_);
  }
  inputs_.clear();
  return missing_.empty();
}

bool Execution::FetchPrepared(Frame& frame, const Step& step) {
  const Plan& plan = step.preparation->plan();
  if (step.preparation->Fetch(inputs_, outputs_)) {
    if (is_reported_) [[unlikely]]
      report_.RecordPrepared(plan, std::ranges::any_of(outputs_, &Tensor::is_on_device));
    return true;
  }
  frame.control.emplace(*step.bound).saved = inputs_;
  outputs_.clear();
  Enter(plan, std::exchange(inputs_, {}));
  // It runs too seldom to be worth recording.
  frames_.back().player.reset();
  return false;
}

void Execution::ContinueControl(Frame& frame, const Step& step) {
  ControlContext& control = *frame.control;
  if (step.kind == StepKind::kPrepare) {
    step.preparation->Keep(control.saved, control.values);
  } else if (CallNext(control, step)) {
    return;
  }
  outputs_ = std::move(control.values);
  frame.control.reset();
  FinishStep(frame, step, true);
}

const Plan& Execution::PlanOf(const Step& step, const FunctionAttr& callee) {
  const Plan*& plan = callees_[{&step, &callee}];
  if (plan == nullptr) plan = &planner_->PlanFunction(*step.bound, callee, plan_->policy);
  return *plan;
}

bool Execution::CallNext(ControlContext& control, const Step& step) {
  try {
    step.bound->op().control(control);
    if (const FunctionAttr* callee = std::exchange(control.callee, nullptr)) {
      Enter(PlanOf(step, *callee), std::move(control.values));
      return true;
    }
    RequireTypes(control.values, step.bound->output_types(), "results");
  } catch (const Error&) {
    RethrowFromNode(step.bound->op().name(), step.name);
  }
  return false;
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
