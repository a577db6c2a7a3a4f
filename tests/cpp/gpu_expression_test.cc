// The commands that an expression becomes, on a device that only records them.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "gpu/commands.h"
#include "gpu/expression.h"

namespace tensorloom {
namespace {

class RecordingDevice final : public Device {
 public:
  struct Dispatched {
    std::string shader;
    uint32_t count;
    size_t num_buffers;
    size_t num_parameters;
  };

  DeviceMemory Allocate(size_t /*size*/, const std::byte* /*contents*/) override { return ++last_; }
  void Release(DeviceMemory /*memory*/) noexcept override {}
  bool HasShader(const std::string& /*shader*/) override { return true; }
  void Dispatch(const DeviceCommand& command) override {
    dispatched.push_back(
        {command.shader, command.count, command.memories.size(), command.parameters.size()});
  }

  std::vector<Dispatched> dispatched;

 private:
  DeviceMemory last_ = 0;
};

class GpuExpression : public testing::Test {
 protected:
  GpuExpression() { Device::installed = &device_; }
  ~GpuExpression() override { Device::installed = nullptr; }

  static Tensor Floats(Shape shape) { return Tensor::OnDevice(DType::kFloat32, std::move(shape)); }

  // Adds up the operands from the left.
  static Tensor Sum(const std::vector<Tensor>& operands, const Shape& shape, float alpha = 0) {
    gpu::Tree tree(operands);
    for (int64_t i = 1, sum = 0; i < std::ssize(operands); ++i) {
      sum = tree.Add("AddV2", {sum, i});
      tree.terms.back().alpha = alpha;
    }
    return gpu::Evaluate(tree, shape);
  }

  void ExpectDispatchesWithinLimits(size_t count) const {
    EXPECT_EQ(device_.dispatched.size(), count);
    for (const auto& each : device_.dispatched) {
      EXPECT_LE(each.num_buffers, size_t{gpu::kMaxBuffers});
      EXPECT_LE(each.num_parameters, size_t{gpu::kMaxParameters});
    }
  }

  RecordingDevice device_;
};

TEST_F(GpuExpression, BindsABufferOnceAndNoHostScalar) {
  const Tensor rows = Floats({8, 5});
  std::vector<Tensor> operands;
  for (size_t row = 0; row < 8; ++row) {
    operands.push_back(rows.View(row * 5, {5}));
    operands.push_back(Tensor::Scalar(1.0F));
  }
  EXPECT_EQ(Sum(operands, {5}).shape(), Shape({5}));
  ASSERT_EQ(device_.dispatched.size(), 1U);
  EXPECT_EQ(device_.dispatched[0].num_buffers, 2U);
}

TEST_F(GpuExpression, KeysItsShaderByNoSizeOrValue) {
  Sum({Floats({2, 3}), Floats({3}), Tensor::Scalar(1.0F)}, {2, 3}, 0.1F);
  Sum({Floats({700, 901}), Floats({901}), Tensor::Scalar(2.0F)}, {700, 901}, 0.2F);
  Sum({Floats({2, 3}), Floats({2, 3}), Tensor::Scalar(1.0F)}, {2, 3}, 0.1F);
  ASSERT_EQ(device_.dispatched.size(), 3U);
  EXPECT_EQ(device_.dispatched[0].shader, device_.dispatched[1].shader);
  EXPECT_NE(device_.dispatched[0].shader, device_.dispatched[2].shader);
}

TEST_F(GpuExpression, CutsATreeWithTooManyBuffers) {
  std::vector<Tensor> operands(17);
  for (Tensor& operand : operands) operand = Floats({5});
  operands.back() = Floats({4, 5});
  EXPECT_EQ(Sum(operands, {4, 5}).shape(), Shape({4, 5}));
  ExpectDispatchesWithinLimits(3);
  // A part is only as large as its own operands make it.
  EXPECT_EQ(device_.dispatched.front().count, 5U);
  EXPECT_EQ(device_.dispatched.back().count, 20U);
}

TEST_F(GpuExpression, CutsATreeWithTooManyStrides) {
  const Tensor whole = Floats({2, 2, 2, 2, 2, 2, 2, 2});
  std::vector<Tensor> operands(17, whole);
  operands[0] = Floats({2, 1, 2, 1, 2, 1, 2, 1});
  Sum(operands, whole.shape());
  ExpectDispatchesWithinLimits(2);
}

TEST_F(GpuExpression, DispatchesNothingForAnEmptyResult) {
  EXPECT_EQ(Sum({Floats({0, 3}), Floats({3})}, {0, 3}).shape(), Shape({0, 3}));
  EXPECT_TRUE(device_.dispatched.empty());
}

}  // namespace
}  // namespace tensorloom
