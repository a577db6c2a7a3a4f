#include "gpu/command.h"

#include <bit>

#include "gpu/commands.h"
#include "gpu/recording.h"

namespace tensorloom::gpu {

bool Command::fits() const {
  return bindings_.size() <= kMaxBuffers && parameters_.size() <= kMaxParameters;
}

void Command::Run(int64_t count) {
  SmallVector<uint32_t, 24> memories;
  for (const auto& [tensor, written] : bindings_) {
    memories.push_back(written != nullptr ? written->mutable_device_memory()
                                          : tensor->buffer().device_memory());
    Recording::NoteBinding(tensor->buffer(), written != nullptr);
  }
  if (count == 0) return;
  if (count > INT32_MAX) {
    Fail(Code::kResourceExhausted, count, " items are more than the GPU can work on at once");
  }
  if (parameters_.size() > kMaxParameters) {
    Fail(Code::kResourceExhausted, "The rank is too high for the GPU");
  }
  Device::installed->Dispatch({Key(), static_cast<uint32_t>(count), memories, parameters_, fault_});
}

std::string Command::Key() const { return {key_.data(), key_.size()}; }

// Seven bits to a byte, the lowest first.
[[gnu::noinline]] void Command::AddNumber(Word number) {
  uint32_t rest = number.bits;
  for (; rest >= 128; rest >>= 7) key_.push_back(static_cast<char>(rest | 128));
  key_.push_back(static_cast<char>(rest));
}

void Command::AddName(std::string_view name) {
  AddNumber(name.size());
  key_.append(name);
}

void Command::AddFloat(float value) { AddWord(std::bit_cast<uint32_t>(value)); }

void Command::AddAxes(const Axes& axes) {
  AddNumber(axes.num_operands());
  AddNumber(axes.rank());
  for (const int64_t parameter : axes.parameters()) AddWord(parameter);
}

void Command::ReadBuffer(const Tensor& tensor) { bindings_.push_back({&tensor, nullptr}); }

void Command::WriteBuffer(Tensor& tensor) { bindings_.push_back({&tensor, &tensor}); }

void Command::Read(const Tensor& tensor) {
  ReadBuffer(tensor);
  AddDType(tensor.dtype());
  AddWord(FirstElement(tensor));
}

void Command::Write(Tensor& tensor) {
  Read(tensor);
  bindings_.back().written = &tensor;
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
