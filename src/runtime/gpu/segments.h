// Consecutive steps of a plan that only give the GPU commands. The first run to pass them records
// those, and later runs with inputs of the same shapes replay them and skip the steps.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "framework/kernel_context.h"
#include "gpu/recording.h"
#include "runtime/gpu/placement_report.h"
#include "runtime/plan.h"

namespace tensorloom {

struct Segment {
  explicit Segment(size_t begin) : begin(begin) {}

  size_t begin;
  size_t end = 0;
  gpu::Recording recording;
  // In the recording's order. The outputs of preparations are among the inputs.
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  // Other slots that its steps empty.
  std::vector<Slot> releases;
  // For each of its kernels, what the report is told.
  std::vector<bool> is_on_gpu;
  // How many runs in a row it has not suited.
  uint32_t misses = 0;
};

// What the runs of one plan have found.
struct Segments {
  // By first step. Null for a step that cannot be recorded.
  std::map<size_t, std::unique_ptr<Segment>> by_step;
};

// Records and replays the segments of one frame of a run.
class SegmentPlayer {
 public:
  // `slots` are the frame's.
  SegmentPlayer(const Plan& plan, std::span<Tensor> slots);

  // Call it before each step, and at the plan's end. Returns the step to go on with, which is a
  // later one if it has replayed those between.
  size_t Reach(size_t at, PlacementReport& report);
  // Runs the kernel of the step that was reached, and returns what `RunAt` does.
  bool Run(const Step& step, const Invocation& call);

 private:
  const Tensor& ValueOf(Slot slot) const;
  bool GivesCommands(const Step& step) const;
  bool CanJoin(size_t at) const;
  void AddInputs(const Step& step);
  void FinishRecording(size_t end);
  bool FetchPrepared(const Step& step);
  bool Replay(const Segment& segment, PlacementReport& report);

  const Plan& plan_;
  std::span<Tensor> slots_;
  Segments& segments_;
  size_t at_ = 0;
  // The steps in this range are not recorded in this pass over them.
  size_t plain_begin_ = 0;
  size_t plain_end_ = 0;
  // While one is being recorded.
  std::unique_ptr<Segment> open_;
  // By slot: whether one of its kernels gave it.
  std::vector<bool> is_made_;
};

}  // namespace tensorloom
