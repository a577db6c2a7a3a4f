// The terms that a kernel is made of, with their operands.
#pragma once

#include <vector>

#include "gpu/commands.h"

namespace tensorloom::gpu {

// Its values are numbered: first the operands, then the terms. It gives the last.
class Tree {
 public:
  Tree() = default;
  explicit Tree(std::span<const Tensor> given) : operands(given.begin(), given.end()) {}

  // Returns the term's number. A float32 term may take float16 values, and the other way round.
  int64_t Add(std::string_view op, std::initializer_list<int64_t> values,
              DType dtype = DType::kFloat32);

  DType DTypeOf(size_t value) const;
  DType dtype() const { return DTypeOf(operands.size() + terms.size() - 1); }

  // In one dispatch. The operands broadcast to `shape`.
  Tensor Run(const Shape& shape) const;

  std::vector<Tensor> operands;
  std::vector<Term> terms;
};

}  // namespace tensorloom::gpu
