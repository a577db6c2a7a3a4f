// A fusion's program, cut into the loops or dispatches that run it on one device for given shapes.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/fused/program.h"
#include "tensor/tensor.h"

namespace tensorloom {

// A program's values while it runs.
class Values {
 public:
  Values(std::span<Tensor> inputs, std::span<Tensor> results)
      : inputs_(inputs), results_(results) {}

  Tensor& operator[](size_t number) const {
    return number < inputs_.size() ? inputs_[number] : results_[number - inputs_.size()];
  }

 private:
  std::span<Tensor> inputs_;
  std::span<Tensor> results_;
};

// Runs some consecutive stages, and gives the value of the last.
class Loop {
 public:
  virtual ~Loop() = default;
  virtual Tensor Run(const Values& values) = 0;

  int num_stages = 1;
};

// What a lowering knows. No value is empty. It and the program outlast the loops.
struct ShapedProgram {
  const fusion::Stage& stage(int index) const { return program.stages[index]; }
  uint32_t ValueOf(int stage) const { return num_inputs + stage; }
  // Whether no stage after that one needs the value, so that it may be written over or skipped.
  bool IsDoneBy(uint32_t value, int stage) const { return last_users[value] <= stage; }

  const fusion::Program& program;
  uint32_t num_inputs;
  // By value.
  DTypes dtypes;
  std::vector<Shape> shapes;
  std::vector<int> last_users;
};

// The loop that starts at that stage, or null if the device has none.
using Lowering = std::unique_ptr<Loop> (*)(const ShapedProgram& shaped, int stage);
std::unique_ptr<Loop> LowerForCpu(const ShapedProgram& shaped, int stage);
std::unique_ptr<Loop> LowerForGpu(const ShapedProgram& shaped, int stage);

class LoweredProgram {
 public:
  // `shapes` has one for each value. Those of expressions and reductions may be left unknown. Null
  // if a stage cannot be lowered.
  static std::unique_ptr<LoweredProgram> Make(const fusion::Program& program, DTypes input_types,
                                              std::vector<Shape> shapes, Lowering lowering);

  explicit LoweredProgram(ShapedProgram shaped) : shaped_(std::move(shaped)) {}

  // An input that nothing else holds may be written.
  Tensor Run(std::span<Tensor> inputs) const;

 private:
  ShapedProgram shaped_;
  std::vector<std::unique_ptr<Loop>> loops_;
};

}  // namespace tensorloom
