// Steps of a plan that run as one. The CPU lowers a fusion to loops, and the GPU to WGSL. It holds
// no sizes, so that one shader serves many.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "framework/attrs.h"

namespace tensorloom::fusion {

using Numbers = SmallVector<uint32_t, 4>;

// Of two stacks of matrices, which broadcast. The sums have the stage's dtype.
struct Product {
  bool operator==(const Product& other) const = default;

  bool transposes_left = false;
  bool transposes_right = false;
  // If not 0, there are no stacks: so many last axes of the left meet the first axes of the right.
  int depth_rank = 0;
};

// Of a channels-last input and a filter.
struct Convolution {
  bool operator==(const Convolution& other) const = default;

  bool is_depthwise = false;
  // As those of Conv2D.
  Attrs attrs;
};

// Along one axis, which is kept with size 1.
struct Reduction {
  bool operator==(const Reduction& other) const = default;

  // Sum, Mean or Max.
  std::string_view op;
  // Counts from the end if it is negative.
  int64_t axis = 0;
};

struct Term {
  bool operator==(const Term& other) const = default;

  // An element-wise op of the registry, never a user's. In a fusion that is sure to run on the GPU,
  // also one that src/gpu/rows.h lists.
  std::string_view op;
  // Numbers of the expression's values.
  Numbers operands;
  DType dtype = DType::kInvalid;
  // The op's attribute `alpha`, if it has one.
  float alpha = 0;
};

enum class Kind : uint8_t {
  kProduct,
  kConvolution,
  kReduction,
  // An element-wise tree, whose operands broadcast.
  kExpression,
  // The elements of operand 0 in another shape.
  kView,
  // An Einsum that is no Product. Only the GPU lowers one.
  kEinsum,
};

struct Stage {
  bool operator==(const Stage& other) const = default;

  Kind kind = Kind::kExpression;
  // Numbers of the program's values.
  Numbers operands;
  DType dtype = DType::kInvalid;
  // Only what its kind calls for is set.
  Product product;
  Convolution convolution;
  Reduction reduction;
  // An expression's values are numbered too: first the operands, then these. The last is its
  // result.
  std::vector<Term> terms;
  std::string equation;
};

// Its values are numbered: first the inputs, then what each stage gives. The last is its result.
struct Program {
  int num_stages() const { return static_cast<int>(stages.size()); }

  std::vector<Stage> stages;
};

}  // namespace tensorloom::fusion
