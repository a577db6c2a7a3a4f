#include "runtime/gpu/segments.h"

#include <algorithm>

#include "base/inline_array.h"
#include "runtime/fused/fusion.h"
#include "runtime/gpu/placement.h"
#include "runtime/passes/plan_index.h"
#include "runtime/preparation.h"

namespace tensorloom {
namespace {

// Recording a step searches those before it.
constexpr size_t kMaxSteps = 2048;

// Where inputs keep changing, as a loop's counter does, recording them is mostly wasted.
bool IsWorthRecordingAgain(uint32_t misses) { return misses <= 2 || misses % 32 == 0; }

bool IsPureKernel(const Step& step) {
  return step.kind == StepKind::kKernel && step.site != Site::kCpu &&
         (IsPure(step) || Fusion::Of(*step.bound) != nullptr) && !step.assumed_shape &&
         std::ranges::all_of(step.bound->input_types(), IsFixedWidth);
}

// Whether what a kernel gave on the host has no elements of its own making.
bool OnlyPassesOn(const Invocation& call, const gpu::Recording& recording, size_t input_bytes) {
  return std::ranges::all_of(call.outputs, [&](const Tensor& output) {
    return output.is_on_device() ||
           (recording.IsInput(output.buffer()) && output.size_in_bytes() == input_bytes);
  });
}

Segments& SegmentsOf(const Plan& plan) {
  if (!plan.segments) plan.segments = std::make_shared<Segments>();
  return *plan.segments;
}

}  // namespace

SegmentPlayer::SegmentPlayer(const Plan& plan, std::span<Tensor> slots)
    : plan_(plan), slots_(slots), segments_(SegmentsOf(plan)) {}

size_t SegmentPlayer::Reach(size_t at, PlacementReport& report) {
  at_ = at;
  if (open_ && !CanJoin(at)) FinishRecording(at);
  if (at == plan_.steps.size()) return at;
  const Step& step = plan_.steps[at];
  if (!open_) {
    const bool is_plain = at < plan_.setup.num_steps || (at > plain_begin_ && at < plain_end_);
    if (is_plain || !GivesCommands(step) || !CanJoin(at)) return at;
    if (const auto found = segments_.by_step.find(at); found != segments_.by_step.end()) {
      Segment& segment = *found->second;
      plain_end_ = 0;
      if (Replay(segment, report)) {
        segment.misses = 0;
        return segment.end;
      }
      if (!IsWorthRecordingAgain(++segment.misses)) {
        plain_begin_ = at;
        plain_end_ = segment.end;
        return at;
      }
    }
    open_ = std::make_unique<Segment>(at);
    is_made_.assign(slots_.size(), false);
  }
  if (step.kind == StepKind::kKernel) AddInputs(step);
  return at;
}

bool SegmentPlayer::Run(const Step& step, const Invocation& call) {
  if (!open_) return RunAt(step.site, call);
  const size_t input_bytes = call.inputs.empty() ? 0 : call.inputs[0].size_in_bytes();
  bool is_on_gpu = false;
  {
    const gpu::Recording::Scope scope(open_->recording);
    is_on_gpu = RunAt(step.site, call);
  }
  open_->is_on_gpu.push_back(is_on_gpu);
  const bool measures = FindGpuKernel(*step.bound)->kind == GpuKernel::Kind::kMeasures;
  if (open_->recording.is_spoiled() ||
      !(measures || OnlyPassesOn(call, open_->recording, input_bytes))) {
    open_.reset();
    segments_.by_step[at_].reset();
  }
  return is_on_gpu;
}

const Tensor& SegmentPlayer::ValueOf(Slot slot) const {
  return IsConstant(slot) ? plan_.constants[~slot] : slots_[slot];
}

bool SegmentPlayer::GivesCommands(const Step& step) const {
  if (step.kind != StepKind::kKernel || step.site == Site::kCpu || step.site == Site::kAnywhere) {
    return false;
  }
  if (step.site == Site::kGpu) return true;
  SmallVector<const Tensor*, 8> inputs;
  for (const Slot slot : step.inputs) {
    if (!ValueOf(slot)) return false;
    inputs.push_back(&ValueOf(slot));
  }
  return GoesToGpu(step.site, *step.bound, inputs);
}

bool SegmentPlayer::CanJoin(size_t at) const {
  if (at == plan_.steps.size() || (open_ && at - open_->begin >= kMaxSteps)) return false;
  const Step& step = plan_.steps[at];
  const auto is_alive = [&](Slot slot) { return static_cast<bool>(ValueOf(slot)); };
  if (!step.guards.empty() || !std::ranges::all_of(step.inputs, is_alive)) return false;
  if (step.kind == StepKind::kToGpu || step.kind == StepKind::kPrepare) return true;
  const auto found = segments_.by_step.find(at);
  if ((found != segments_.by_step.end() && !found->second) || !IsPureKernel(step)) return false;
  if (step.site != Site::kAnywhere && !GivesCommands(step)) return false;

  const auto is_made = [&](Slot slot) { return open_ && !IsConstant(slot) && is_made_[slot]; };
  // A recording holds its inputs, so this would have to copy what it may now change in place.
  if (step.bound->op().effects.patches_input &&
      (!is_made(step.inputs[0]) || open_->recording.IsInput(ValueOf(step.inputs[0]).buffer()))) {
    return false;
  }
  const GpuKernel& kernel = *FindGpuKernel(*step.bound);
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    if (ReadsOnHost(*step.bound, kernel, i) && is_made(step.inputs[i])) return false;
  }
  return true;
}

void SegmentPlayer::AddInputs(const Step& step) {
  const GpuKernel& kernel = *FindGpuKernel(*step.bound);
  std::vector<Slot>& inputs = open_->inputs;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const Slot slot = step.inputs[i];
    if (!IsConstant(slot) && is_made_[slot]) continue;
    const size_t number = std::ranges::find(inputs, slot) - inputs.begin();
    if (number == inputs.size()) {
      inputs.push_back(slot);
      open_->recording.AddInput(ValueOf(slot));
    }
    if (ReadsOnHost(*step.bound, kernel, i)) open_->recording.FixValue(number);
  }
  for (const Slot slot : step.outputs) is_made_[slot] = true;
}

void SegmentPlayer::FinishRecording(size_t end) {
  std::unique_ptr<Segment> segment = std::move(open_);
  segment->end = end;
  std::vector<const Tensor*> outputs;
  for (const Step& step : std::span(plan_.steps).first(end).subspan(segment->begin)) {
    for (const Slot slot : step.outputs) {
      if (!is_made_[slot] || !slots_[slot]) continue;
      segment->outputs.push_back(slot);
      outputs.push_back(&slots_[slot]);
    }
    for (const std::vector<Slot>* slots : {&step.inputs, &step.releases}) {
      for (const Slot slot : *slots) {
        if (!ValueOf(slot) && !is_made_[slot]) segment->releases.push_back(slot);
      }
    }
  }
  if (!segment->recording.Finish(outputs)) return;
  const auto [entry, is_new] = segments_.by_step.try_emplace(segment->begin);
  if (!is_new && entry->second) segment->misses = entry->second->misses;
  entry->second = std::move(segment);
}

bool SegmentPlayer::FetchPrepared(const Step& step) {
  InlineArray<Tensor, 4> arguments(step.inputs.size());
  InlineArray<Tensor, 2> results(step.outputs.size());
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    arguments.span()[i] = ValueOf(step.inputs[i]);
    if (!arguments.span()[i]) return false;
  }
  if (!step.preparation->Fetch(arguments.span(), results.span())) return false;
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    slots_[step.outputs[i]] = std::move(results.span()[i]);
  }
  return true;
}

bool SegmentPlayer::Replay(const Segment& segment, PlacementReport& report) {
  const auto steps = std::span(plan_.steps).first(segment.end).subspan(segment.begin);
  for (const Step& step : steps) {
    if (step.kind == StepKind::kPrepare && !FetchPrepared(step)) return false;
  }
  std::vector<const Tensor*> inputs;
  inputs.reserve(segment.inputs.size());
  for (const Slot slot : segment.inputs) inputs.push_back(&ValueOf(slot));
  if (!segment.recording.Suits(inputs)) return false;
  SmallVector<Tensor*, 4> outputs;
  for (const Slot slot : segment.outputs) outputs.push_back(&slots_[slot]);
  segment.recording.Replay(inputs, outputs);

  auto is_on_gpu = segment.is_on_gpu.begin();
  for (const Step& step : steps) {
    if (step.kind == StepKind::kKernel) report.Record(step, *is_on_gpu++);
    if (step.kind != StepKind::kPrepare) continue;
    const auto is_there = [&](Slot slot) { return slots_[slot].is_on_device(); };
    report.RecordPrepared(step.preparation->plan(), std::ranges::any_of(step.outputs, is_there));
  }
  for (const Slot slot : segment.releases) slots_[slot].Reset();
  return true;
}

}  // namespace tensorloom
