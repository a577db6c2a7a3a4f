// Tensor arrays, which first-generation loops read and write. A scalar "flow" passes from op to op
// only to put them in order.
#include "autodiff/gradient.h"
#include "base/edition.h"
#include "framework/shape_context.h"
#include "ops/list/elements.h"
#include "ops/list/elements_gpu.h"
#include "ops/list/tensor_array.h"

namespace tensorloom {
namespace {

// The V2 ops pass a string where V3 passes a resource. The array rides on that string's buffer.
struct AttachedArray : DerivedData {
  Ref<TensorArray> array;
};

void SetHandleOutput(KernelContext& c, Ref<TensorArray> array) {
  if (c.output_type(0) == DType::kResource) {
    c.SetOutput(0, Tensor::Handle(DType::kResource, array));
    c.SetOutput(1, Tensor::Scalar(0.0F));
    return;
  }
  auto attached = std::make_unique<AttachedArray>();
  attached->array = std::move(array);
  c.Allocate(0, {}).buffer().set_derived(std::move(attached));
}

TensorArray& ArrayInput(const KernelContext& c) {
  const auto* attached = dynamic_cast<AttachedArray*>(c.input(0).buffer().derived());
  TensorArray& array =
      attached != nullptr ? *attached->array : c.input(0).object<TensorArray>("a tensor array");
  TL_REQUIRE(!array.is_closed(), "The tensor array has already been closed");
  TL_REQUIRE(!c.attrs().Has("dtype") || c.attrs().GetType("dtype") == array.dtype(),
             "The tensor array holds ", array.dtype(), ", but dtype is ",
             c.attrs().GetType("dtype"));
  return array;
}

void CreateShape(ShapeContext& c) {
  c.RequireScalar(0);
  ScalarShape(c);
  c.SetOutputHandle(0, {c.attrs().GetType("dtype"), c.attrs().GetShape("element_shape")});
}

void CreateKernel(KernelContext& c) {
  const Attrs& attrs = c.attrs();
  TensorArray::Options options{
      .dtype = attrs.GetType("dtype"),
      .element_shape = attrs.GetShape("element_shape"),
      .can_grow = attrs.GetBool("dynamic_size"),
      .clears_after_read = attrs.GetBool("clear_after_read"),
      .has_identical_shapes = attrs.GetBoolOr("identical_element_shapes", false)};
  SetHandleOutput(c, MakeRef<TensorArray>(std::move(options), c.input(0).ToInt("size")));
}

void GradShape(ShapeContext& c) {
  ScalarShape(c);
  if (c.num_inputs() > 2) {
    c.ShapeValue(2);
  } else {
    c.SetOutputHandle(0, c.input_handle(0));
  }
}

void GradKernel(KernelContext& c) {
  const Shape prefix = c.num_inputs() > 2 ? Shape(c.input(2).ToInts()) : Shape();
  SetHandleOutput(c, ArrayInput(c).GradientFor(c.attrs().GetString("source"), prefix));
}

void ReadShape(ShapeContext& c) { c.SetOutput(0, c.input_handle(0).shape); }

void ReadKernel(KernelContext& c) { c.SetOutput(0, ArrayInput(c).Read(c.input(1).ToInt("index"))); }

void WriteKernel(KernelContext& c) {
  ArrayInput(c).Write(c.input(1).ToInt("index"), c.input(2));
  c.SetOutput(0, c.input(3));
}

void GatherShape(ShapeContext& c) {
  const Shape shape = MergeShapes(c.input_handle(0).shape, c.attrs().GetShape("element_shape"),
                                  "The tensor array's elements");
  c.SetOutput(0, shape.WithNewDim(0, c.InputWithRank(1, 1).dim(0)));
}

void GatherKernel(KernelContext& c) {
  c.input(1).shape().WithRank(1, "indices");
  TensorArray& array = ArrayInput(c);
  array.RefineElementShape(c.attrs().GetShape("element_shape"));
  std::vector<Tensor> elements;
  for (const int32_t index : c.input(1).values<int32_t>()) elements.push_back(array.Read(index));
  c.SetOutput(0, StackElements(elements, array.dtype(), array.element_shape()));
}

void ScatterKernel(KernelContext& c) {
  const Tensor& indices = c.input(1);
  const Tensor& rows = c.input(2);
  TL_REQUIRE(indices.rank() == 1 && rows.rank() > 0 && rows.dim(0) == indices.dim(0),
             "value must have a row for each index, but has shape ", rows.shape(),
             " for indices of shape ", indices.shape());
  TensorArray& array = ArrayInput(c);
  for (size_t i = 0; i < indices.size(); ++i) {
    array.Write(indices.data<int32_t>()[i], RowOf(rows, i));
  }
  c.SetOutput(0, c.input(3));
}

Shape ConcatElementShape(const OpContext& c) {
  return c.attrs().GetShape("element_shape_except0").WithNewDim(0, kUnknownDim);
}

void ConcatShape(ShapeContext& c) {
  c.SetOutput(0, ConcatElementShape(c));
  c.SetOutput(1, {kUnknownDim});
}

void ConcatKernel(KernelContext& c) {
  TensorArray& array = ArrayInput(c);
  std::vector<Tensor> elements;
  for (int64_t i = 0; i < array.size(); ++i) elements.push_back(array.Read(i));
  ConcatElements(c, elements, ConcatElementShape(c), {});
}

void SplitKernel(KernelContext& c) {
  c.input(1).shape().RequireRankAtLeast(1, "value");
  const int64_t count = c.input(2).shape().WithRank(1, "lengths").dim(0);
  std::vector<Tensor> parts = SplitRows(c.input(1), c.input(2));
  TensorArray& array = ArrayInput(c);
  array.GrowTo(count);
  MergeDims(array.size(), count, "The tensor array's size and the number of lengths");
  for (int i = 0; i < count; ++i) array.Write(i, std::move(parts[i]));
  c.SetOutput(0, c.input(3));
}

void SizeKernel(KernelContext& c) {
  c.SetOutput(0, Tensor::Scalar(static_cast<int32_t>(ArrayInput(c).size())));
}

void CloseKernel(KernelContext& c) { ArrayInput(c).Close(); }

// Gradients go through a second array: a read's is a write to it, and a write's is a read.

// The handle and the flow of that array. Each backward pass has its own name scope, and so its own.
Values GradientArray(const GradientContext& c, const Value& flow) {
  const Value& handle = c.input(0);
  const std::string source = handle.is_symbolic() ? handle.output().op->graph().scope().prefix : "";
  return EmitAll("TensorArrayGradV3", {handle, flow}, {{"source", source}});
}

void WriteUpstream(GradientContext& c, const char* op) {
  const Values array = GradientArray(c, c.input(2));
  c.Set(2, Emit(op, {array[0], c.input(1), c.upstream(), array[1]}));
}

// Waits for the forward write too, so that an array that grows has reached its size.
Values ArrayToRead(GradientContext& c) {
  c.Set(3, c.upstream());
  return GradientArray(c, c.upstream() + c.output());
}

void ReadGradient(GradientContext& c) { WriteUpstream(c, "TensorArrayWriteV3"); }

void GatherGradient(GradientContext& c) { WriteUpstream(c, "TensorArrayScatterV3"); }

void ConcatGradient(GradientContext& c) {
  const Values array = GradientArray(c, c.input(1));
  c.Set(1, Emit("TensorArraySplitV3", {array[0], c.upstream(), c.output(1), array[1]}));
}

void WriteGradient(GradientContext& c) {
  const Values array = ArrayToRead(c);
  c.Set(2, Emit("TensorArrayReadV3", {array[0], c.input(1), array[1]},
                {{"dtype", c.input(2).dtype()}}));
}

void ScatterGradient(GradientContext& c) {
  const Values array = ArrayToRead(c);
  c.Set(2, Emit("TensorArrayGatherV3", {array[0], c.input(1), array[1]},
                {{"dtype", c.input(2).dtype()}, {"element_shape", c.input(2).shape().Slice(1)}}));
}

void SplitGradient(GradientContext& c) {
  const Values array = ArrayToRead(c);
  c.Set(1, Emit("TensorArrayConcatV3", array,
                {{"dtype", c.input(1).dtype()},
                 {"element_shape_except0", c.input(1).shape().Slice(1)}}));
}

void FlowShape(ShapeContext& c) { c.SetOutput(0, c.input(3)); }

}  // namespace

void RegisterTensorArrayOps(OpRegistry& registry) {
  using enum Access;
  const auto add = [&](const char* verb, Access access, ShapeFunction shape, KernelFunction kernel,
                       GradientFunction gradient = nullptr, GpuKernel gpu = {}) {
    const auto add_version = [&](const char* version) -> OpEntry& {
      return registry.Add(StrCat("TensorArray", verb, version))
          .SetStaticShape(shape)
          .SetKernel(kernel)
          .SetEffects({StateKind::kOther, access})
          .SetGpu(gpu);
    };
    add_version("V2");
    OpEntry& entry = add_version("V3").SetGradient(gradient);
    if (gradient == nullptr) entry.SetNotDifferentiable();
  };
  add("", kOpens, CreateShape, CreateKernel);
  add("Size", kReads, ScalarShape, SizeKernel);
  add("Close", kDestroys, UnknownShape, CloseKernel);
  // Reading an element may clear it.
  add("Read", kUpdates, ReadShape, ReadKernel, ReadGradient, GpuHolds(0b10));
  add("Write", kUpdates, FlowShape, WriteKernel, WriteGradient, GpuHolds(0b10));
  add("Gather", kUpdates, GatherShape, GatherKernel, GatherGradient, GpuHolds(0b10));
  add("Scatter", kUpdates, FlowShape, ScatterKernel, ScatterGradient, GpuHolds(0b10));
  add("Concat", kUpdates, ConcatShape, ConcatKernel, ConcatGradient, GpuHolds());
  add("Split", kUpdates, FlowShape, SplitKernel, SplitGradient, GpuHolds(0b100));
  if (kLite) return;
  add("Grad", kUpdates, GradShape, GradKernel);
  registry.Add("TensorArrayGradWithShape")
      .SetShape(GradShape)
      .SetKernel(GradKernel)
      .SetNotDifferentiable()
      .SetEffects({StateKind::kOther, kUpdates});
}

}  // namespace tensorloom
