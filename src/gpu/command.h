// Builds one dispatch of a shader. js/webgpu/shaders reads the bindings and parameters in the order
// in which they are given here.
#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace tensorloom::gpu {

// A shader's name and the words that choose its variant, as the device expects them.
template <class... Words>
std::string ShaderName(std::string_view name, const Words&... words) {
  std::string text(name);
  ((text += StrCat(" ", words)), ...);
  return text;
}

// Where a tensor starts in its buffer, in elements.
inline int64_t FirstElement(const Tensor& tensor) {
  return static_cast<int64_t>(tensor.byte_offset() / tensor.element_size());
}

class Command {
 public:
  template <class... Words>
  explicit Command(std::string_view name, const Words&... words)
      : shader_(ShaderName(name, words...)) {}

  Command& Read(const Tensor& tensor);
  Command& Write(Tensor& tensor);
  // Each is cut to 32 bits. Shaders wrap around, so a negative stride works.
  Command& Add(const Dims& parameters);
  Command& AddFloat(float parameter);
  Command& SetFault(std::string fault);
  // Does nothing if `count` is 0.
  void Dispatch(int64_t count);

 private:
  std::string shader_;
  SmallVector<DeviceMemory, 8> memories_;
  SmallVector<uint32_t, 24> parameters_;
  std::string fault_;
};

// The axes of an index space, with a stride along each for every operand. Axes that all operands
// walk as one are merged, so that shaders are keyed by a small rank.
class Axes {
 public:
  explicit Axes(size_t num_operands) : num_operands_(num_operands) {}

  // From the outermost axis inwards.
  void Append(int64_t size, const Dims& strides);
  // For axes whose strides count bytes, the innermost being dense: recounts them in the largest
  // power of two that divides them all and `alignment`, which it returns.
  int64_t Widen(int64_t alignment);

  size_t rank() const { return parameters_.size() / (num_operands_ + 1); }
  int64_t num_elements() const;
  // For each axis, its size and then its strides.
  const Dims& parameters() const { return parameters_; }

 private:
  size_t num_operands_;
  Dims parameters_;
};

}  // namespace tensorloom::gpu
