#include "ops/array/scatter.h"

#include "base/checked_math.h"
#include "base/edition.h"
#include "compute/copy_run.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

using CombineFunction = void (*)(const std::byte* from, std::byte* to, size_t bytes);

template <ScatterMode kMode, class T>
T Combine(T old, T update) {
  if constexpr (kIsHalf<T>) {
    return T(Combine<kMode>(static_cast<float>(old), static_cast<float>(update)));
  } else if constexpr (kMode == ScatterMode::kAdd) {
    return static_cast<T>(old + update);
  } else if constexpr (kMode == ScatterMode::kSub) {
    return static_cast<T>(old - update);
  } else if constexpr (kMode == ScatterMode::kMin) {
    return update < old ? update : old;
  } else {
    return old < update ? update : old;
  }
}

template <ScatterMode kMode, class T>
void CombineRun(const std::byte* from, std::byte* to, size_t bytes) {
  const T* __restrict updates = reinterpret_cast<const T*>(from);
  T* __restrict values = reinterpret_cast<T*>(to);
  for (size_t i = 0; i < bytes / sizeof(T); ++i) values[i] = Combine<kMode>(values[i], updates[i]);
}

// Sums treat integers as unsigned, which wrap, and complex numbers part by part.
template <class T>
auto SumElement() {
  if constexpr (kIsComplex<T>) {
    return typename T::value_type();
  } else if constexpr (IsInteger(kDTypeOf<T>)) {
    return std::make_unsigned_t<T>();
  } else {
    return T();
  }
}

CombineFunction ChooseCombine(ScatterMode mode, DType dtype) {
  using enum ScatterMode;
  if (mode == kAdd && dtype == DType::kBool) return CombineRun<kMax, uint8_t>;
  constexpr auto kReals = kFloats + kHalves + kIntegers;
  CombineFunction function = nullptr;
  // Lite's ops only add.
  if (kLite || mode == kAdd || mode == kSub) {
    Dispatch(kReals + kComplexes, dtype, [&]<class T>() {
      using Element = decltype(SumElement<T>());
      function = kLite || mode == kAdd ? CombineRun<kAdd, Element> : CombineRun<kSub, Element>;
    });
  } else {
    Dispatch(kReals, dtype, [&]<class T>() {
      function = mode == kMin ? CombineRun<kMin, T> : CombineRun<kMax, T>;
    });
  }
  return function;
}

void AppendStrings(std::span<const uint32_t> rows, const Tensor& updates, Tensor& target) {
  const size_t slice = updates.size() / rows.size();
  const auto* texts = updates.data<std::string_view>();
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t j = 0; rows[i] != kSkippedRow && j < slice; ++j) {
      const size_t at = rows[i] * slice + j;
      target.SetString(at, StrCat(target.data<std::string_view>()[at], texts[i * slice + j]));
    }
  }
}

bool IgnoresBadIndices(const Attrs& attrs) {
  const std::string_view policy = attrs.GetStringOr("bad_indices_policy", "");
  TL_REQUIRE(policy.empty() || policy == "DEFAULT" || policy == "ERROR" || policy == "IGNORE",
             "bad_indices_policy must be DEFAULT, ERROR or IGNORE, but is '", policy, "'");
  return policy == "IGNORE";
}

}  // namespace

void ScatterRows(ScatterMode mode, std::span<const uint32_t> rows, const Tensor& updates,
                 Tensor& target) {
  if (updates.empty()) return;
  if (mode == ScatterMode::kAdd && target.dtype() == DType::kString) {
    return AppendStrings(rows, updates, target);
  }
  const size_t bytes = updates.size_in_bytes() / rows.size();
  std::byte* to = target.mutable_data();
  const auto for_each_row = [&](auto apply) {
    const std::byte* from = updates.data();
    for (const uint32_t row : rows) {
      if (row != kSkippedRow) apply(from, to + row * bytes);
      from += bytes;
    }
  };
  if (mode == ScatterMode::kUpdate) return DispatchRun(bytes, for_each_row);
  const CombineFunction combine = ChooseCombine(mode, target.dtype());
  for_each_row([&](const std::byte* update, std::byte* value) { combine(update, value, bytes); });
}

void CheckScatterNdShapes(const Shape& target, const Shape& indices, const Shape& updates) {
  target.RequireRankAtLeast(1, "The tensor scattered into");
  // TensorFlow takes a vector only if it is empty.
  if (!indices.IsCompatibleWith({0})) indices.RequireRankAtLeast(2, "indices");
  const int64_t depth = indices.dim(-1);
  if (depth == kUnknownDim || !target.has_rank()) return;
  TL_REQUIRE(depth <= target.rank(), "Index vectors of length ", depth, " are too long for shape ",
             target);
  const Shape expected = indices.WithoutDim(-1).Concat(target.Slice(static_cast<int>(depth)));
  TL_REQUIRE(updates.IsCompatibleWith(expected), "updates must have shape ", expected,
             " for indices of shape ", indices, " into shape ", target, ", but has shape ",
             updates);
  if (!target.is_known() || !indices.is_known() || !updates.is_known()) return;
  TL_REQUIRE(indices.num_elements() > 0 || updates.num_elements() == 0,
             "Index vectors must not be empty, but indices has shape ", indices);
  TL_REQUIRE(indices.num_elements() == 0 || target.num_elements() > 0,
             "There are indices, of shape ", indices, ", into the empty shape ", target);
}

std::vector<uint32_t> ScatterNdRows(const Shape& target, const Tensor& indices,
                                    const Attrs& attrs) {
  const bool ignores_bad = IgnoresBadIndices(attrs);
  if (indices.empty()) return {};
  const Tensor wide = Cast(indices, DType::kInt64);
  const auto depth = static_cast<size_t>(indices.dim(-1));
  const int64_t* limits = target.dims().data();
  std::vector<uint32_t> rows(indices.size() / depth);
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::span<const int64_t> index = wide.values<int64_t>().subspan(i * depth, depth);
    uint32_t row = 0;
    bool is_inside = true;
    for (size_t axis = 0; axis < depth; ++axis) {
      is_inside &= InRange(index[axis], limits[axis]);
      row = row * static_cast<uint32_t>(limits[axis]) + static_cast<uint32_t>(index[axis]);
    }
    TL_REQUIRE(is_inside || ignores_bad, "indices[", i, "] = ", Dims(index),
               " does not index into shape ", target);
    rows[i] = is_inside ? row : kSkippedRow;
  }
  return rows;
}

}  // namespace tensorloom
