// What the commands in "gpu/commands.h", which is generated from commands/, are made of.
#pragma once

#include <concepts>
#include <string>

#include "tensor/tensor.h"

// In the files that give commands, leaving out a field is an error.
#pragma clang diagnostic error "-Wmissing-field-initializers"

namespace tensorloom::gpu {

// Any integer, cut to 32 bits.
struct Word {
  Word() = default;
  template <std::integral T>
  Word(T value) : bits(static_cast<uint32_t>(value)) {}

  uint32_t bits;
};

inline int64_t DivideRoundingUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Where a tensor starts in its buffer, in elements.
inline size_t FirstElement(const Tensor& tensor) {
  return tensor.byte_offset() / tensor.element_size();
}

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

  size_t num_operands() const { return num_operands_; }
  size_t rank() const { return parameters_.size() / (num_operands_ + 1); }
  int64_t num_elements() const;
  // For each axis, its size and then its strides.
  const Dims& parameters() const { return parameters_; }

 private:
  size_t num_operands_;
  Dims parameters_;
};

// A command or a query, encoded. js/webgpu/shaders/command-reader.ts is the other side.
class Command {
 public:
  Command() = default;
  // The tensors and the fault in `fields` must outlive it. It touches no memory until it runs.
  template <class Fields>
  explicit Command(const Fields& fields) {
    fields.AddTo(*this);
  }

  // Whether it is within WebGPU's default limits, and those of the parameter block.
  bool fits() const;
  // `count` is of invocations, or for some shaders of workgroups. Does nothing if it is 0.
  void Run(int64_t count);
  // The answer to a query.
  bool Ask() const { return Device::installed->HasShader(Key()); }
  // The encoding of the fields that choose a variant.
  std::string Key() const;

  // For the generated code.
  void AddNumber(Word number);
  void AddDType(DType dtype) { AddNumber(static_cast<uint8_t>(dtype)); }
  void AddName(std::string_view name);
  void AddWord(Word word) { parameters_.push_back(word.bits); }
  void AddFloat(float value);
  void AddAxes(const Axes& axes);
  void ReadBuffer(const Tensor& tensor);
  void WriteBuffer(Tensor& tensor);
  void Read(const Tensor& tensor);
  void Write(Tensor& tensor);
  void SetFault(std::string_view fault) { fault_ = fault; }

 private:
  struct Binding {
    const Tensor* tensor;
    // The same, if it is written.
    Tensor* written;
  };

  SmallVector<char, 64> key_;
  SmallVector<Binding, 8> bindings_;
  SmallVector<uint32_t, 24> parameters_;
  std::string_view fault_;
};

template <class Fields>
void Run(const Fields& fields, int64_t count) {
  Command(fields).Run(count);
}

}  // namespace tensorloom::gpu
