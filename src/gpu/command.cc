#include "gpu/command.h"

#include <bit>

namespace tensorloom::gpu {

Command& Command::Read(const Tensor& tensor) {
  memories_.push_back(tensor.buffer().device_memory());
  return *this;
}

Command& Command::Write(Tensor& tensor) {
  memories_.push_back(tensor.mutable_device_memory());
  return *this;
}

Command& Command::Add(const Dims& parameters) {
  for (const int64_t parameter : parameters)
    parameters_.push_back(static_cast<uint32_t>(parameter));
  return *this;
}

Command& Command::AddFloat(float parameter) {
  parameters_.push_back(std::bit_cast<uint32_t>(parameter));
  return *this;
}

Command& Command::SetFault(std::string fault) {
  fault_ = std::move(fault);
  return *this;
}

void Command::Dispatch(int64_t count) {
  if (count == 0) return;
  if (count > INT32_MAX) {
    Fail(Code::kResourceExhausted, count, " items are more than the GPU can work on at once");
  }
  Device::installed->Dispatch(
      {std::move(shader_), static_cast<uint32_t>(count), memories_, parameters_, fault_});
}

void Axes::Append(int64_t size, const Dims& strides) {
  if (size == 1) return;
  if (!parameters_.empty()) {
    int64_t* outer = parameters_.end() - num_operands_;
    if (std::equal(
            strides.begin(), strides.end(), outer,
            [&](int64_t stride, int64_t outer_stride) { return stride * size == outer_stride; })) {
      outer[-1] *= size;
      std::copy(strides.begin(), strides.end(), outer);
      return;
    }
  }
  parameters_.push_back(size);
  parameters_.append(strides);
}

int64_t Axes::Widen(int64_t alignment) {
  const size_t step = num_operands_ + 1;
  const auto is_one = [](int64_t stride) { return stride == 1; };
  if (rank() == 0 || !std::all_of(parameters_.end() - num_operands_, parameters_.end(), is_one)) {
    return 1;
  }
  // In bytes are the strides of the outer axes, and the size of the innermost.
  const size_t innermost = parameters_.size() - step;
  const auto is_in_bytes = [&](size_t i) { return i == innermost || i % step != 0; };
  for (size_t i = 0; i <= innermost; ++i) alignment |= is_in_bytes(i) ? parameters_[i] : 0;
  const int64_t unit = alignment & -alignment;
  for (size_t i = 0; i <= innermost; ++i) parameters_[i] /= is_in_bytes(i) ? unit : 1;
  if (parameters_[innermost] == 1) parameters_.resize(innermost);
  return unit;
}

int64_t Axes::num_elements() const {
  int64_t count = 1;
  for (size_t i = 0; i < parameters_.size(); i += num_operands_ + 1) count *= parameters_[i];
  return count;
}

}  // namespace tensorloom::gpu
