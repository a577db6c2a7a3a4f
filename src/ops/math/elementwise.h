// Defines an element-wise op from one generic lambda, which is compiled for each type listed:
//   AddBinary(registry, "Mul", kInexact + kWrapping, [](auto x, auto y) { return x * y; });
// The lambda sees float32 as simd::F32x4 and complex64 as Complex128, so it should use the
// functions of element_math.h, and `?:`, which also chooses lane by lane.
#pragma once

#include <span>
#include <utility>

#include "compute/row_loops.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "tensor/dispatch.h"

namespace tensorloom {

// In a list of types: elements of type T, which the lambda sees as `Computed`.
template <class T, class Computed>
struct As {};
template <class T, class Computed>
inline constexpr DType kListedDType<As<T, Computed>> = kDTypeOf<T>;

inline constexpr auto kInexact = kFloats + kComplexes;
inline constexpr auto kWideIntegers = kIndices + kWideUnsigned;
// All integers, seen as unsigned so that overflow wraps. For ops that do not depend on the sign.
inline constexpr Types<As<int32_t, simd::U32x4>, As<uint32_t, simd::U32x4>, As<int64_t, uint64_t>,
                       uint64_t>
    kWrapping;
// For a function that has no vector form.
inline constexpr Types<As<float, double>, double> kScalarFloats;

struct TypedRow {
  DType dtype;
  RowFunction function;
};

// An op's row function for each dtype.
using RowTable = std::span<const TypedRow>;

namespace elementwise {

template <class T>
struct Element : Element<As<T, T>> {};
template <class T, class Computed>
struct Element<As<T, Computed>> {
  template <class Op, size_t... kInput>
  static constexpr TypedRow Row() {
    if constexpr (std::is_same_v<Computed, simd::F32x4> || std::is_same_v<Computed, simd::U32x4>) {
      return {kDTypeOf<T>, VectorRow<Op, Computed, kInput...>};
    } else {
      using Stored = std::conditional_t<sizeof(T) == sizeof(Computed), Computed, T>;
      return {kDTypeOf<T>, ScalarRow<Op, Stored, Computed, kInput...>};
    }
  }
};
template <>
struct Element<float> : Element<As<float, simd::F32x4>> {};
template <>
struct Element<Complex64> : Element<As<Complex64, Complex128>> {};

template <class Op, class... Ts, size_t... kInput>
RowTable MakeRows(Types<Ts...> /*types*/, std::index_sequence<kInput...> /*inputs*/) {
  static constexpr TypedRow kRows[] = {Element<Ts>::template Row<Op, kInput...>()...};
  return kRows;
}

}  // namespace elementwise

template <size_t kInputs, class TypeList, class Op>
RowTable MakeRows(TypeList types, Op /*op*/) {
  return elementwise::MakeRows<Op>(InEdition(types), std::make_index_sequence<kInputs>());
}

// Throws UNIMPLEMENTED if the table lacks the dtype.
RowFunction RowFor(RowTable rows, DType dtype);

// The row function of a registered op, or null. It takes the op's inputs, all of that dtype, and
// writes the same dtype, or bools for a predicate. Half types and small integers have none.
RowFunction FindRow(std::string_view op, DType dtype);
// The same, but throws UNIMPLEMENTED.
RowFunction GetRow(std::string_view op, DType dtype);

// Broadcasts the inputs into output 0, which takes over one of their buffers if it can.
void RunRows(KernelContext& c, RowFunction row, std::initializer_list<const Tensor*> inputs);

// The kernel of every op that is added below.
void ElementwiseKernel(KernelContext& c);

OpEntry& AddElementwise(OpRegistry& registry, const char* name, ShapeFunction shape, RowTable rows);

template <class TypeList, class Op>
OpEntry& AddUnary(OpRegistry& registry, const char* name, TypeList types, Op op) {
  return AddElementwise(registry, name, UnchangedShape, MakeRows<1>(types, op));
}

template <class TypeList, class Op>
OpEntry& AddBinary(OpRegistry& registry, const char* name, TypeList types, Op op) {
  return AddElementwise(registry, name, BroadcastShape, MakeRows<2>(types, op));
}

// For two inputs that must have the same shape, as those of a gradient op do.
template <class TypeList, class Op>
OpEntry& AddPairwise(OpRegistry& registry, const char* name, TypeList types, Op op) {
  return AddElementwise(registry, name, MatchingShape, MakeRows<2>(types, op));
}

}  // namespace tensorloom
