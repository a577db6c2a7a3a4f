// Programs that no pass writes yet, lowered for the CPU and checked against plain arithmetic.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "runtime/fused/lowered_program.h"
#include "runtime/fused/stages.h"

namespace tensorloom {
namespace {

template <class T>
Tensor Of(Shape shape, const std::vector<T>& values) {
  return Tensor::FromValues<T>(std::move(shape), values);
}

// `shapes` is by stage, and unknown where it follows from the operands'.
Tensor RunOnCpu(const fusion::Program& program, std::vector<Tensor> inputs,
                std::vector<Shape> shapes) {
  DTypes types;
  for (size_t i = 0; i < inputs.size(); ++i) {
    types.push_back(inputs[i].dtype());
    shapes.insert(shapes.begin() + static_cast<ptrdiff_t>(i), inputs[i].shape());
  }
  return LoweredProgram::Make(program, types, std::move(shapes), LowerForCpu)->Run(inputs);
}

fusion::Stage& AddProduct(fusion::Program& program, std::span<const uint32_t> operands,
                          DType dtype = DType::kFloat32) {
  fusion::Stage& stage = AddStage(program, operands, dtype);
  stage.kind = fusion::Kind::kProduct;
  return stage;
}

void ExpectNear(const Tensor& actual, const std::vector<double>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_NEAR(actual.data<float>()[i], expected[i], 1e-5) << i;
  }
}

TEST(FusionTest, ExpressesAttention) {
  // The inputs are the queries, keys, values and scale.
  fusion::Program program;
  AddProduct(program, {{0, 1}}).product.transposes_right = true;
  AddTerm(AddStage(program, {{4, 3}}), "Mul", {{0, 1}});
  AddReduction(program, "Max", 5, -1);
  fusion::Stage& weights = AddStage(program, {{5, 6}});
  AddTerm(weights, "Exp", {{AddTerm(weights, "Sub", {{0, 1}})}});
  AddReduction(program, "Sum", 7, -1);
  AddProduct(program, {{7, 2}});
  AddTerm(AddStage(program, {{9, 8}}), "RealDiv", {{0, 1}});

  // Two heads, with one query and two keys each.
  std::vector<Shape> shapes(program.stages.size(), Shape::Unknown());
  shapes[0] = {2, 1, 2};
  shapes[5] = {2, 1, 1};
  const Tensor result =
      RunOnCpu(program,
               {Of<float>({2, 1, 2}, {1, 2, 0, 4}), Of<float>({2, 2, 2}, {2, 0, 0, 2, 1, 1, 9, 1}),
                Of<float>({2, 2, 1}, {10, 20, 3, 5}), Tensor::Scalar(0.5F)},
               shapes);
  ExpectNear(result, {(10 + 20 * std::exp(1.0)) / (1 + std::exp(1.0)), 4});
}

TEST(FusionTest, ExpressesRequantization) {
  // The inputs are two int8 matrices, a bias, a scale for each column, and the limits.
  fusion::Program program;
  AddProduct(program, {{0, 1}}, DType::kInt32);
  fusion::Stage& stage = AddStage(program, {{6, 2, 3, 4, 5}}, DType::kInt8);
  uint32_t value = AddTerm(stage, "AddV2", {{0, 1}}, DType::kInt32);
  value = AddTerm(stage, "Mul", {{AddTerm(stage, "Cast", {{value}}), 2}});
  value = AddTerm(stage, "ClipByValue", {{AddTerm(stage, "Round", {{value}}), 3, 4}});
  AddTerm(stage, "Cast", {{value}}, DType::kInt8);

  const Tensor result =
      RunOnCpu(program,
               {Of<int8_t>({1, 2}, {100, -100}), Of<int8_t>({2, 3}, {127, 3, -128, 1, 1, 127}),
                Of<int32_t>({3}, {400, 7, 0}), Of<float>({3}, {0.005F, 0.1F, 0.5F}),
                Tensor::Scalar(-128.0F), Tensor::Scalar(127.0F)},
               {{1, 3}, Shape::Unknown()});
  EXPECT_TRUE(AreIdentical(result, Of<int8_t>({1, 3}, {65, 21, -128})));
}

TEST(FusionTest, NormalizesAlongAnyAxis) {
  const Tensor x = Of<float>({2, 2}, {1, 3, 7, 3.5});
  const Tensor scale = Of<float>({2}, {2, 3});
  for (const bool subtracts_last : {false, true}) {
    for (const int64_t axis : {0, 1}) {
      fusion::Program program;
      Normalization norm;
      norm.axis = axis;
      norm.scale = 1;
      norm.subtracts_last = subtracts_last;
      norm.AddStages(program, 2);
      const std::vector<Shape> shapes(Normalization::kNumStages, Shape::Unknown());
      ExpectNear(RunOnCpu(program, {x, scale}, shapes),
                 axis == 0 ? std::vector<double>{-2, -3, 2, 3} : std::vector<double>{-2, 3, 2, -3});
    }
  }
}

TEST(FusionTest, ConvolvesIntegers) {
  fusion::Program program;
  fusion::Stage& stage = AddStage(program, {{0, 1}}, DType::kInt32);
  stage.kind = fusion::Kind::kConvolution;
  stage.convolution.attrs = {{"padding", "VALID"}, {"strides", Dims{1, 1, 1, 1}}};
  const Tensor result = RunOnCpu(
      program, {Of<int8_t>({1, 1, 3, 1}, {100, 50, -100}), Of<int8_t>({1, 2, 1, 1}, {100, 2})},
      {{1, 1, 2, 1}});
  EXPECT_TRUE(AreIdentical(result, Of<int32_t>({1, 1, 2, 1}, {10100, 4800})));
}

}  // namespace
}  // namespace tensorloom
