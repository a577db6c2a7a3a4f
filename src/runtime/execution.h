// One run of a plan. All its state, calls and loops included, is here and not on the C++ stack, so
// it can stop after any step and carry on later.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "framework/control_context.h"
#include "runtime/gpu/placement_report.h"
#include "runtime/gpu/segments.h"
#include "runtime/plan.h"

namespace tensorloom {

class Planner;

class Execution {
 public:
  Execution(std::shared_ptr<Planner> planner, std::shared_ptr<const Plan> plan,
            std::vector<Tensor> feeds);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  // Runs up to `max_steps` steps, and returns whether the run has finished. After an error it is
  // over. It also stops at a transfer that needs `missing()` tensors.
  bool Resume(int64_t max_steps);
  // The same, but throws if it would have to wait for the GPU.
  bool ResumeWithoutWaiting(int64_t max_steps);
  void Finish() { ResumeWithoutWaiting(INT64_MAX); }
  // What must be read back from the GPU, and given a host copy, before the run can go on.
  const std::vector<Tensor>& missing() const { return missing_; }
  // Empty unless the run involved the GPU.
  const PlacementReport& report() const { return report_; }
  // The fetches of a finished run.
  std::vector<Tensor> TakeResults() { return std::move(results_); }

 private:
  struct Frame {
    const Plan* plan;
    std::vector<Tensor> slots;
    size_t next_step = 0;
    // Present while the next step waits for a function or a preparation that it called.
    std::optional<ControlContext> control;
    // `Variable::num_changes()` when it was entered.
    uint64_t num_changes = 0;
    // Null unless the run may use the GPU.
    std::unique_ptr<SegmentPlayer> player;
    // While profiling: the calls that lead here, as the start of a node's full name.
    std::string scope;
  };

  void Enter(const Plan& plan, std::vector<Tensor> arguments);
  // Gives the frame that was just entered its scope.
  void NameFrame();
  void Return();
  // Returns whether it has replayed the next steps.
  bool Replay(Frame& frame);
  void RunStep(Frame& frame, const Step& step);
  // Fills `inputs_`, and returns whether the step is alive.
  bool GatherInputs(Frame& frame, const Step& step);
  void RunKernelStep(Frame& frame, const Step& step);
  // Returns whether it is done, rather than waiting for what is missing.
  bool Transfer(const Step& step);
  // Returns whether the store had the outputs. If not, the preparation's plan has been entered.
  bool FetchPrepared(Frame& frame, const Step& step);
  void ContinueControl(Frame& frame, const Step& step);
  const Plan& PlanOf(const Step& step, const FunctionAttr& callee);
  // Returns whether the op has called another function.
  bool CallNext(ControlContext& control, const Step& step);
  // Stores `outputs_`, and moves on.
  void FinishStep(Frame& frame, const Step& step, bool is_alive);

  std::shared_ptr<Planner> planner_;
  std::shared_ptr<const Plan> plan_;
  std::vector<Frame> frames_;
  // A loop would otherwise look its functions up by name in each iteration.
  std::map<std::pair<const Step*, const FunctionAttr*>, const Plan*> callees_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::vector<Tensor> results_;
  std::vector<Tensor> missing_;
  // A caller may leave these to the collector, which knows nothing of their copies on the GPU.
  std::vector<Tensor> host_feeds_;
  // Whether the run may use the GPU.
  bool is_reported_;
  PlacementReport report_;
};

}  // namespace tensorloom
