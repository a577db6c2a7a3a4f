// Several pure steps run as one. What it computes is data, a fusion::Program, which is lowered for
// the device and the shapes at hand. It keeps the steps that it replaces, because their shape
// functions hold the checks, and so that an error names the node at fault.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "framework/kernel_context.h"
#include "runtime/plan.h"

namespace tensorloom {

namespace fusion {
struct Program;
}
class Loop;
class LoweredProgram;
struct TensorInfo;

class Fusion {
 public:
  struct Member {
    Ref<BoundOp> bound;
    std::string name;
    // The fusion's inputs are numbered first, and then the members' outputs.
    SmallVector<size_t, 3> inputs;
  };

  // In `shape_sources`, for a stage that is no member's output.
  static constexpr int kOwnShape = -1;

  // Each of `steps` has one output, and only the last one's may be used elsewhere. It has no
  // stages yet.
  explicit Fusion(std::span<Step* const> steps);
  ~Fusion();

  // The step that stands for the members.
  static Step ToStep(std::unique_ptr<Fusion> fusion);
  // Null unless the op is that of such a step.
  static const Fusion* Of(const BoundOp& bound);

  const std::vector<Member>& members() const { return members_; }
  size_t num_inputs() const { return step_.inputs.size(); }
  // The number of the input that comes from that slot.
  uint32_t NumberOf(Slot slot) const;
  // Whether the input only shapes the work, as an axis does.
  bool IsParameter(size_t input) const { return is_parameter_[input]; }

  fusion::Program& program() { return *program_; }
  // By stage: the member whose output has its shape.
  std::vector<int> shape_sources;

  // In place of stages, for a fusion that only the CPU runs. `infos` is by input and then by
  // member. It gives null if those shapes do not suit it.
  using MemberLowering = std::unique_ptr<Loop> (*)(const Fusion& fusion,
                                                   std::span<const TensorInfo> infos);
  MemberLowering member_lowering = nullptr;

 private:
  static void Kernel(KernelContext& c);
  bool IsLoweredFor(std::span<const Tensor> inputs) const;
  void Lower(std::span<const Tensor> inputs);
  Tensor RunMembers(std::span<Tensor> inputs, Environment& environment) const;

  std::unique_ptr<fusion::Program> program_;
  std::vector<Member> members_;
  // All but its op, until ToStep.
  Step step_;
  DTypes input_types_;
  SmallVector<bool, 8> is_parameter_;

  // The rest is for the latest inputs.
  struct Input {
    Shape shape;
    Dims parameter;
  };
  std::vector<Input> lowered_for_;
  bool is_lowered_for_gpu_ = false;
  // Both are null if the members must run one by one.
  std::unique_ptr<LoweredProgram> lowered_;
  std::unique_ptr<Loop> member_loop_;
};

}  // namespace tensorloom
