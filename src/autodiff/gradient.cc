#include "autodiff/gradient.h"

namespace tensorloom {
namespace {

DensifyObserver& Observer() {
  static auto* const observer = new DensifyObserver();
  return *observer;
}

IndexedSlices ConcatSlices(const std::vector<const IndexedSlices*>& parts) {
  if (parts.size() == 1) return *parts[0];
  const bool is_wide = std::any_of(parts.begin(), parts.end(), [](const IndexedSlices* part) {
    return part->indices().dtype() == DType::kInt64;
  });
  Values values;
  Values indices;
  Value dense_shape;
  for (const IndexedSlices* part : parts) {
    values.push_back(part->values());
    indices.push_back(CastTo(part->indices(), is_wide ? DType::kInt64 : DType::kInt32));
    if (!dense_shape) dense_shape = part->dense_shape();
  }
  values.push_back(IntScalar(0));
  indices.push_back(values.back());
  // Named, so that the nodes are added in the same order by every compiler.
  Value all_values = Emit("ConcatV2", values);
  return {std::move(all_values), Emit("ConcatV2", indices), dense_shape};
}

}  // namespace

Values PartsOf(const Gradient& gradient) {
  if (!gradient.is_sparse()) return gradient ? Values{gradient.dense()} : Values();
  const IndexedSlices& slices = gradient.sparse();
  Values parts = {slices.values(), slices.indices()};
  if (slices.dense_shape()) parts.push_back(slices.dense_shape());
  return parts;
}

Gradient FromParts(std::span<const Value> parts) {
  if (parts.size() < 2) return parts.empty() ? Value() : parts[0];
  return IndexedSlices(parts[0], parts[1], parts.size() > 2 ? parts[2] : Value());
}

Gradient SumGradients(std::span<const Gradient> terms) {
  if (terms.size() == 1) return terms[0];
  Values dense;
  std::vector<const IndexedSlices*> sparse;
  for (const Gradient& term : terms) {
    if (term.is_sparse()) {
      sparse.push_back(&term.sparse());
    } else if (term) {
      dense.push_back(term.dense());
    }
  }
  if (dense.empty()) return sparse.empty() ? Gradient() : ConcatSlices(sparse);
  Value sum = dense.size() == 1 ? dense[0] : Emit("AddN", dense);
  if (sparse.empty()) return sum;
  if (Observer()) Observer()("AddN, with a dense gradient,", sparse[0]->shape());
  const IndexedSlices rows = ConcatSlices(sparse);
  return Emit("TensorScatterAdd",
              {sum, Emit("ExpandDims", {rows.indices(), IntScalar(1)}), rows.values()});
}

void SetDensifyObserver(DensifyObserver observer) { Observer() = std::move(observer); }

Value Densify(const IndexedSlices& slices, std::string_view op) {
  if (Observer()) Observer()(op, slices.shape());
  return slices.ToDense();
}

const Value& GradientContext::upstream(int index) {
  Gradient& gradient = upstream_[index];
  if (gradient.is_sparse()) {
    gradient = Densify(gradient.sparse(), op_name());
  } else if (!gradient) {
    gradient = ZerosLike(output(index));
  }
  return gradient.dense();
}

void PassGradient(GradientContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.Set(i, c.raw_upstream(i));
}

void ReshapeGradient(GradientContext& c) { c.Set(0, ReshapeLike(c.upstream(), c.input(0))); }

}  // namespace tensorloom
