// One run of a plan. All its state, calls and loops included, is here and not on the C++ stack, so
// it can stop after any step and carry on later.
#pragma once

#include <memory>
#include <optional>

#include "framework/control_context.h"
#include "runtime/plan.h"

namespace tensorloom {

class Planner;

class Execution {
 public:
  Execution(std::shared_ptr<Planner> planner, std::shared_ptr<const Plan> plan,
            std::vector<Tensor> feeds);

  // Runs up to `max_steps` steps, and returns whether the run has finished. After an error it is
  // over.
  bool Resume(int64_t max_steps);
  // The fetches of a finished run.
  std::vector<Tensor> TakeResults() { return std::move(results_); }

 private:
  struct Frame {
    const Plan* plan;
    std::vector<Tensor> slots;
    size_t next_step = 0;
    // Present while the next step waits for a function that it called.
    std::optional<ControlContext> control;
  };

  void Enter(const Plan& plan, std::vector<Tensor> arguments);
  void Return();
  void RunStep(Frame& frame, const Step& step);
  // Fills `inputs_`, and returns whether the step is alive.
  bool GatherInputs(Frame& frame, const Step& step);
  void ContinueControl(Frame& frame, const Step& step);
  // Stores `outputs_`, and moves on.
  void FinishStep(Frame& frame, const Step& step, bool is_alive);

  std::shared_ptr<Planner> planner_;
  std::shared_ptr<const Plan> plan_;
  std::vector<Frame> frames_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::vector<Tensor> results_;
};

}  // namespace tensorloom
