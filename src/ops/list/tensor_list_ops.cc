// Tensor lists: values that hold a sequence of tensors. An op that changes a list does so in place
// when nothing else holds it, so a loop that fills one takes linear time.
#include "base/edition.h"
#include "framework/shape_context.h"
#include "ops/list/elements.h"
#include "ops/list/elements_gpu.h"
#include "ops/list/list_gradients.h"
#include "ops/list/tensor_list.h"

namespace tensorloom {
namespace {

DType ElementType(const OpContext& c) { return c.attrs().GetType("element_dtype"); }

// Lists spell an unknown size as -1, and an unknown rank as the scalar -1.
Shape ParseElementShape(const Shape& shape, const Dims& sizes) {
  if (shape.is_scalar() && sizes[0] == -1) return Shape::Unknown();
  TL_REQUIRE(shape.rank() == 1, "element_shape must be a vector or the scalar -1, but is ", sizes,
             " of shape ", shape);
  for (const int64_t size : sizes) {
    TL_REQUIRE(size >= -1, "Dimension ", size, " in element_shape must be >= -1");
  }
  return Shape(sizes);
}

Shape GivenShape(const KernelContext& c, int index) {
  return ParseElementShape(c.input(index).shape(), c.input(index).ToInts());
}

Shape GivenShape(const ShapeContext& c, int index) {
  std::optional<Dims> sizes = c.PartialIntValues(index);
  if (!sizes) return Shape::Unknown();
  std::replace(sizes->begin(), sizes->end(), kUnknownValue, kUnknownDim);
  return ParseElementShape(c.input(index), *sizes);
}

Shape MergeWithGiven(const Shape& shape, const Shape& given) {
  return MergeShapes(shape, given, "The list's elements and element_shape");
}

// Shape functions. Input 0 is the list, or else output 0 is.

Shape ItemShape(const ShapeContext& c, int given) {
  return MergeWithGiven(c.input_handle(0).shape, GivenShape(c, given));
}

template <int kGiven>
void NewListShape(ShapeContext& c) {
  c.SetOutput(0, {});
  c.SetOutputHandle(0, {ElementType(c), GivenShape(c, kGiven)});
}

void SameListShape(ShapeContext& c) {
  c.SetOutput(0, {});
  c.SetOutputHandle(0, c.input_handle(0));
}

void FromTensorShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(1, "tensor");
  MergeWithGiven(c.input(0).Slice(1), GivenShape(c, 1));
  NewListShape<1>(c);
}

void RequireRowPerIndex(const ShapeContext& c, int tensor) {
  c.input(tensor).RequireRankAtLeast(1, "tensor");
  MergeDims(c.input(tensor).dim(0), c.InputWithRank(tensor + 1, 1).dim(0),
            "The numbers of rows and of indices");
}

void ScatterShape(ShapeContext& c) {
  RequireRowPerIndex(c, 0);
  NewListShape<2>(c);
}

void ScatterIntoShape(ShapeContext& c) {
  RequireRowPerIndex(c, 1);
  SameListShape(c);
}

void SplitShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(1, "tensor");
  c.InputWithRank(2, 1);
  MergeWithGiven(c.input(0).WithDim(0, kUnknownDim), GivenShape(c, 1));
  NewListShape<1>(c);
}

void PopBackShape(ShapeContext& c) {
  SameListShape(c);
  c.SetOutput(1, ItemShape(c, 1));
}

void GetItemShape(ShapeContext& c) { c.SetOutput(0, ItemShape(c, 2)); }

void StackShape(ShapeContext& c) {
  const int64_t count = std::max(c.attrs().GetInt("num_elements"), kUnknownDim);
  c.SetOutput(0, ItemShape(c, 1).WithNewDim(0, count));
}

void GatherShape(ShapeContext& c) {
  c.SetOutput(0, ItemShape(c, 2).WithNewDim(0, c.input(1).num_elements()));
}

template <class Context>
Shape ConcatElementShape(const Context& c) {
  return c.num_inputs() > 1 ? GivenShape(c, 1) : c.attrs().GetShape("element_shape");
}

void ConcatShape(ShapeContext& c) {
  const Shape shape = MergeWithGiven(c.input_handle(0).shape, ConcatElementShape(c));
  shape.RequireRankAtLeast(1, "An element to concatenate");
  c.SetOutput(0, shape.WithDim(0, kUnknownDim));
  c.SetOutput(1, {kUnknownDim});
}

// Kernels.

TensorList& ListInput(const KernelContext& c) {
  auto& list = c.input(0).object<TensorList>("a tensor list");
  const AttrValue* expected = c.attrs().Find("element_dtype");
  TL_REQUIRE(expected == nullptr || list.dtype() == ElementType(c), "The list holds ", list.dtype(),
             ", but element_dtype is ", ElementType(c));
  return list;
}

TensorList& NewList(KernelContext& c, int given_shape, int64_t max_size = -1) {
  const auto list = MakeRef<TensorList>(ElementType(c), GivenShape(c, given_shape), max_size);
  c.SetOutput(0, Tensor::Handle(DType::kVariant, list));
  return *list;
}

// Makes input 0, or a copy if it is shared, output 0.
TensorList& ListToChange(KernelContext& c) {
  TensorList& list = ListInput(c);
  if (OwnsItsObject(c.input(0))) {
    c.SetOutput(0, c.input(0).Reshaped({}));
    return list;
  }
  const Ref<Variant> copy = list.Copy();
  c.SetOutput(0, Tensor::Handle(DType::kVariant, copy));
  return static_cast<TensorList&>(*copy);
}

void EmptyKernel(KernelContext& c) { NewList(c, 0, c.input(1).ToInt("max_num_elements")); }

void ReserveKernel(KernelContext& c) { NewList(c, 0).Resize(c.input(1).ToInt("num_elements")); }

void FromTensorKernel(KernelContext& c) {
  TensorList& list = NewList(c, 1);
  list.Resize(c.input(0).dim(0));
  for (int i = 0; i < list.size(); ++i) list.Set(i, RowOf(c.input(0), i));
}

void Scatter(TensorList& list, const Tensor& rows, const Tensor& indices) {
  for (size_t i = 0; i < indices.size(); ++i) {
    const int64_t index = indices.data<int32_t>()[i];
    if (index >= list.size()) list.Resize(index + 1);
    list.Set(index, RowOf(rows, i));
  }
}

void ScatterKernel(KernelContext& c) {
  TensorList& list = NewList(c, 2);
  const int64_t size = c.num_inputs() > 3 ? c.input(3).ToInt("num_elements") : -1;
  if (size != -1) {
    list.Resize(size);
    for (const int32_t index : c.input(1).values<int32_t>()) list.At(index);
  }
  Scatter(list, c.input(0), c.input(1));
}

void ScatterIntoKernel(KernelContext& c) { Scatter(ListToChange(c), c.input(1), c.input(2)); }

void SplitKernel(KernelContext& c) {
  TensorList& list = NewList(c, 1);
  for (Tensor& part : SplitRows(c.input(0), c.input(2))) list.PushBack(std::move(part));
}

void PushBackKernel(KernelContext& c) { ListToChange(c).PushBack(c.input(1)); }

void PopBackKernel(KernelContext& c) {
  TensorList& list = ListToChange(c);
  TL_REQUIRE(list.size() > 0, "Trying to pop from an empty list");
  c.SetOutput(1, list.Read(list.size() - 1, GivenShape(c, 1)));
  list.Resize(list.size() - 1);
}

void GetItemKernel(KernelContext& c) {
  c.SetOutput(0, ListInput(c).Read(c.input(1).ToInt("index"), GivenShape(c, 2)));
}

void SetItemKernel(KernelContext& c) {
  TensorList& list = ListToChange(c);
  const int64_t index = c.input(1).ToInt("index");
  if (index >= list.size() && c.attrs().GetBool("resize_if_index_out_of_bounds")) {
    list.Resize(index + 1);
  }
  list.Set(index, c.input(2));
}

void ResizeKernel(KernelContext& c) { ListToChange(c).Resize(c.input(1).ToInt("size")); }

void LengthKernel(KernelContext& c) {
  c.SetOutput(0, Tensor::Scalar(static_cast<int32_t>(ListInput(c).size())));
}

void ElementShapeKernel(KernelContext& c) {
  const Shape& shape = ListInput(c).element_shape();
  c.SetOutput(0, shape.has_rank() ? Tensor::IntVector(c.output_type(0), shape.dims())
                                  : Tensor::FromInts(c.output_type(0), {}, Dims{-1}));
}

void StackKernel(KernelContext& c) {
  const TensorList& list = ListInput(c);
  const int64_t expected = c.attrs().GetInt("num_elements");
  TL_REQUIRE(expected == -1 || expected == list.size(), "Expected a list of ", expected,
             " elements, but it has ", list.size());
  c.SetOutput(0, StackElements(list.elements(), list.dtype(),
                               MergeWithGiven(list.element_shape(), GivenShape(c, 1))));
}

void GatherKernel(KernelContext& c) {
  const TensorList& list = ListInput(c);
  std::vector<Tensor> chosen;
  for (const int32_t index : c.input(1).values<int32_t>()) chosen.push_back(list.At(index));
  c.SetOutput(0, StackElements(chosen, list.dtype(),
                               MergeWithGiven(list.element_shape(), GivenShape(c, 2))));
}

void ConcatKernel(KernelContext& c) {
  const TensorList& list = ListInput(c);
  ConcatElements(c, list.elements(), MergeWithGiven(list.element_shape(), ConcatElementShape(c)),
                 c.num_inputs() > 1 ? c.input(2).ToInts() : Dims());
}

}  // namespace

void RegisterTensorListOps(OpRegistry& registry) {
  if (!kLite) SetListGradients(registry);
  // What a list holds is known to shape functions only while a graph is built, so most kernels
  // check for themselves.
  const auto add = [&](const char* name, ShapeFunction shape, KernelFunction kernel,
                       GpuKernel gpu = {}) {
    registry.Add(name).SetStaticShape(shape).SetKernel(kernel).SetGpu(gpu);
  };
  add("EmptyTensorList", NewListShape<0>, EmptyKernel);
  add("TensorListReserve", NewListShape<0>, ReserveKernel);
  add("TensorListPushBack", SameListShape, PushBackKernel, GpuHolds());
  add("TensorListGetItem", GetItemShape, GetItemKernel, GpuHolds(0b110));
  add("TensorListSetItem", SameListShape, SetItemKernel, GpuHolds(0b10));
  add("TensorListLength", ScalarShape, LengthKernel);
  add("TensorListElementShape", UnknownShape, ElementShapeKernel);
  add("TensorListStack", StackShape, StackKernel, GpuHolds(0b10));
  add("TensorListGather", GatherShape, GatherKernel, GpuHolds(0b110));
  registry.Add("TensorListFromTensor")
      .SetShape(FromTensorShape)
      .SetKernel(FromTensorKernel)
      .SetGpu(GpuHolds(0b10));
  for (const char* name : {"TensorListScatter", "TensorListScatterV2"}) {
    registry.Add(name).SetShape(ScatterShape).SetKernel(ScatterKernel).SetGpu(GpuHolds(0b1110));
  }
  if (kLite) return;
  add("TensorListPopBack", PopBackShape, PopBackKernel, GpuHolds(0b10));
  add("TensorListResize", SameListShape, ResizeKernel);
  add("TensorListConcat", ConcatShape, ConcatKernel, GpuHolds(0b110));
  add("TensorListConcatV2", ConcatShape, ConcatKernel, GpuHolds(0b110));
  registry.Add("TensorListSplit")
      .SetShape(SplitShape)
      .SetKernel(SplitKernel)
      .SetGpu(GpuHolds(0b110));
  registry.Add("TensorListScatterIntoExistingList")
      .SetShape(ScatterIntoShape)
      .SetKernel(ScatterIntoKernel)
      .SetGpu(GpuHolds(0b100));
}

}  // namespace tensorloom
