// The ops that only move elements, or leave them where they are.
#include "gpu/placed.h"
#include "runtime/gpu/kernel_table.h"

namespace tensorloom {
namespace {

void FillWith(KernelContext& c, const Tensor& element) {
  Tensor& result = c.Allocate(0);
  CopyElements({static_cast<int64_t>(result.size())}, element, {0, {0}}, result, {0, {1}});
}

void FillKernel(KernelContext& c) { FillWith(c, c.input(1)); }

void ZerosLikeKernel(KernelContext& c) {
  c.SetOutput(0, ZerosPlaced(c.output_type(0), c.input(0).shape()));
}

}  // namespace

void AddLayoutKernels(GpuKernelTable& table) {
  using enum GpuKernel::Kind;
  table.Add({"Shape", "ShapeN", "Size", "Rank", "VariableShape", "VarIsInitializedOp",
             "IsVariableInitialized"},
            {kMeasures});
  table.Add({"Squeeze", "ReadVariableOp", "_ReadAgain", "AssignVariableOp", "Assign",
             "DestroyResourceOp"},
            {kForwards});
  table.Add({"Reshape", "ExpandDims"}, {kForwards, 0b10});

  table.Add({"Gather", "GatherNd", "ResourceGather", "ResourceGatherNd"}, {kIndexes});
  table.Add({"GatherV2"}, {kIndexes, 0b100});
  table.Add({"StridedSlice", "TensorStridedSliceUpdate", "ResourceStridedSliceAssign"},
            {kIndexes, 0b1110});
  table.Add({"XlaDynamicSlice"}, {kIndexes, 0b110});
  table.Add({"XlaDynamicUpdateSlice"}, {kIndexes, 0b100});
  table.Add({"StridedSliceGrad"}, {kIndexes, 0b1111});

  table.Add({"Pack", "Unpack", "DepthToSpace", "SpaceToDepth"}, {kComputes});
  table.Add({"Concat", "Split"}, {kComputes, 0b1});
  table.Add({"Transpose", "ReverseV2", "Tile", "BroadcastTo", "Pad", "PadV2"}, {kComputes, 0b10});
  table.Add({"Slice", "SplitV"}, {kComputes, 0b110});
  table.Add({"ConcatV2"}, {kComputes, GpuKernel::kLastInput});
  table.Add({"Fill"}, {kComputes, 0b1, FillKernel});
  table.Add({"ZerosLike"}, {kComputes, 0, ZerosLikeKernel});
}

}  // namespace tensorloom
