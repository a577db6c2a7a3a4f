#include "ops/list/list_gradients.h"

#include "autodiff/gradient.h"

namespace tensorloom {
namespace {

Attrs ElementType(const GradientContext& c) { return c.attrs().Pick({"element_dtype"}); }

Value LengthOf(const Value& list) { return Emit("TensorListLength", {list}); }

Value ElementShapeOf(const Value& list) {
  return Emit("TensorListElementShape", {list}, {{"shape_type", DType::kInt32}});
}

Value RowShapeOf(const Value& tensor) {
  const Shape shape = tensor.shape().Slice(1);
  if (shape.is_known()) return IntVector(shape.dims());
  return Emit("Slice", {ShapeOf(tensor), IntVector({1}), IntVector({-1})});
}

// A list like input 0 with no element set.
Value BlankList(const GradientContext& c) {
  const Value element_shape = ElementShapeOf(c.input(0));
  return Emit("TensorListReserve", {element_shape, LengthOf(c.input(0))}, ElementType(c));
}

Value GatherUpstream(GradientContext& c, const Value& tensor, const Value& indices) {
  return Emit("TensorListGather", {c.upstream(), indices, RowShapeOf(tensor)}, ElementType(c));
}

void PushBackGradient(GradientContext& c) {
  const Values popped =
      EmitAll("TensorListPopBack", {c.upstream(), ShapeOf(c.input(1))}, ElementType(c));
  c.Set(0, popped[0]);
  c.Set(1, popped[1]);
}

void PopBackGradient(GradientContext& c) {
  c.Set(0, Emit("TensorListPushBack", {c.upstream(0), c.upstream(1)}));
}

void StackGradient(GradientContext& c) {
  c.Set(0, Emit("TensorListFromTensor", {c.upstream(), RowShapeOf(c.upstream())}));
}

void FromTensorGradient(GradientContext& c) {
  Attrs attrs = ElementType(c);
  attrs.Set("num_elements", c.input(0).shape().dim(0));
  c.Set(0, Emit("TensorListStack", {c.upstream(), RowShapeOf(c.input(0))}, attrs));
}

void ConcatGradient(GradientContext& c) {
  c.Set(0, Emit("TensorListSplit", {c.upstream(), ElementShapeOf(c.input(0)), c.output(1)}));
}

void SplitGradient(GradientContext& c) {
  const Value element_shape = ConcatVectors({IntVector({-1}), RowShapeOf(c.input(0))});
  c.Set(0, Emit("TensorListConcatV2", {c.upstream(), element_shape, c.input(2)}, ElementType(c)));
}

void GetItemGradient(GradientContext& c) {
  c.Set(0, Emit("TensorListSetItem", {BlankList(c), c.input(1), c.upstream()}));
}

void SetItemGradient(GradientContext& c) {
  const Value& index = c.input(1);
  const Value& item = c.input(2);
  // The read comes first, so that the write is the list's last use and happens in place.
  if (c.needs(2)) {
    c.Set(2, Emit("TensorListGetItem", {c.upstream(), index, ShapeOf(item)}, ElementType(c)));
  }
  if (!c.needs(0)) return;
  const Value list = Emit("TensorListSetItem", {c.upstream(), index, ZerosLike(item)});
  const bool may_grow = c.attrs().GetBool("resize_if_index_out_of_bounds");
  c.Set(0, may_grow ? Emit("TensorListResize", {list, LengthOf(c.input(0))}) : list);
}

void ResizeGradient(GradientContext& c) {
  c.Set(0, Emit("TensorListResize", {c.upstream(), LengthOf(c.input(0))}));
}

void GatherGradient(GradientContext& c) {
  c.Set(0, Emit("TensorListScatterIntoExistingList", {BlankList(c), c.upstream(), c.input(1)}));
}

void ScatterGradient(GradientContext& c) { c.Set(0, GatherUpstream(c, c.input(0), c.input(1))); }

void ScatterIntoGradient(GradientContext& c) {
  if (c.needs(1)) c.Set(1, GatherUpstream(c, c.input(1), c.input(2)));
  if (!c.needs(0)) return;
  const Value list =
      Emit("TensorListScatterIntoExistingList", {c.upstream(), ZerosLike(c.input(1)), c.input(2)});
  c.Set(0, Emit("TensorListResize", {list, LengthOf(c.input(0))}));
}

}  // namespace

void SetListGradients(OpRegistry& registry) {
  for (const char* name :
       {"EmptyTensorList", "TensorListReserve", "TensorListLength", "TensorListElementShape"}) {
    registry.Add(name).SetNotDifferentiable();
  }
  registry.Add("TensorListPushBack").SetGradient(PushBackGradient);
  registry.Add("TensorListPopBack").SetGradient(PopBackGradient);
  registry.Add("TensorListStack").SetGradient(StackGradient);
  registry.Add("TensorListFromTensor").SetGradient(FromTensorGradient);
  registry.Add("TensorListConcat").SetGradient(ConcatGradient);
  registry.Add("TensorListConcatV2").SetGradient(ConcatGradient);
  registry.Add("TensorListSplit").SetGradient(SplitGradient);
  registry.Add("TensorListGetItem").SetGradient(GetItemGradient);
  registry.Add("TensorListSetItem").SetGradient(SetItemGradient);
  registry.Add("TensorListResize").SetGradient(ResizeGradient);
  registry.Add("TensorListGather").SetGradient(GatherGradient);
  registry.Add("TensorListScatter").SetGradient(ScatterGradient);
  registry.Add("TensorListScatterV2").SetGradient(ScatterGradient);
  registry.Add("TensorListScatterIntoExistingList").SetGradient(ScatterIntoGradient);
}

}  // namespace tensorloom
