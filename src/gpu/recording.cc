#include "gpu/recording.h"

#include <algorithm>

namespace tensorloom::gpu {

Recording::Scope::Scope(Recording& recording) {
  current_ = &recording;
  Recorder::installed->Record(recording.number_);
}

Recording::Scope::~Scope() {
  current_ = nullptr;
  Recorder::installed->Record(0);
}

Recording::Recording() : number_(Recorder::installed->Create()) {}

Recording::~Recording() { Recorder::installed->Delete(number_); }

void Recording::Spoil() {
  if (current_ != nullptr) current_->is_spoiled_ = true;
}

void Recording::NoteBinding(const Buffer& buffer, bool is_written) {
  if (current_ == nullptr) return;
  std::vector<const Buffer*>& written = current_->written_;
  const size_t input = current_->FindInput(buffer);
  if (input < current_->inputs_.size()) {
    current_->inputs_[input].is_bound = true;
    if (is_written) Spoil();
  } else if (buffer.has_host_copy()) {
    // The kernel made it on the host.
    Spoil();
  } else if (is_written) {
    written.push_back(&buffer);
  } else if (buffer.size_in_bytes() > 0 &&
             std::find(written.rbegin(), written.rend(), &buffer) == written.rend()) {
    Spoil();
  }
}

void Recording::AddInput(const Tensor& input) {
  inputs_.push_back({.place = PlaceOf(input),
                     .is_on_device = input.is_on_device(),
                     .first_alias = FindInput(input.buffer()),
                     .held = input,
                     .value = {}});
  // It may travel in a command's parameters, as it is or as another dtype.
  if (!input.is_on_device() && (input.size() == 1 || input.size_in_bytes() == 4)) {
    FixValue(inputs_.size() - 1);
  }
}

void Recording::FixValue(size_t input) { inputs_[input].value = inputs_[input].held.Clone(); }

bool Recording::Finish(std::span<const Tensor* const> outputs) {
  if (is_spoiled_ || generation_ != Device::installed->generation) return false;
  std::vector<DeviceMemory> memories;
  for (const Input& input : inputs_) {
    if (input.is_bound) memories.push_back(input.held.buffer().device_memory());
  }
  const size_t num_bound = memories.size();
  for (const Tensor* tensor : outputs) {
    const Buffer& buffer = tensor->buffer();
    Output& output = outputs_.emplace_back(Output{PlaceOf(*tensor), FindInput(buffer), {}});
    if (output.buffer < inputs_.size()) continue;
    if (!buffer.is_on_device()) {
      output.value = *tensor;
      continue;
    }
    const DeviceMemory memory = buffer.device_memory();
    const auto made = std::span(memories).subspan(num_bound);
    const size_t number = std::ranges::find(made, memory) - made.begin();
    output.buffer += number;
    if (number < made.size()) continue;
    memories.push_back(memory);
    output_sizes_.push_back(buffer.size_in_bytes());
  }
  const bool is_whole = Recorder::installed->Finish(number_, memories, num_bound);
  for (Input& input : inputs_) input.held.Reset();
  written_ = {};
  return is_whole;
}

bool Recording::Suits(std::span<const Tensor* const> inputs) const {
  if (generation_ != Device::installed->generation) return false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input& wanted = inputs_[i];
    const Tensor& input = *inputs[i];
    const bool is_alike = input && input.is_on_device() == wanted.is_on_device &&
                          input.dtype() == wanted.place.dtype &&
                          input.byte_offset() == wanted.place.byte_offset &&
                          input.shape() == wanted.place.shape &&
                          &input.buffer() == &inputs[wanted.first_alias]->buffer();
    if (!is_alike) return false;
    if (wanted.value && !(input.buffer().has_host_copy() && AreIdentical(input, wanted.value))) {
      return false;
    }
  }
  return true;
}

void Recording::Replay(std::span<const Tensor* const> inputs,
                       std::span<Tensor* const> outputs) const {
  std::vector<DeviceMemory> memories;
  memories.reserve(inputs.size() + output_sizes_.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs_[i].is_bound) memories.push_back(inputs[i]->buffer().device_memory());
  }
  const size_t num_bound = memories.size();
  std::vector<Tensor> made;
  for (const size_t size : output_sizes_) {
    made.push_back(Tensor::OnDevice(DType::kUInt8, {static_cast<int64_t>(size)}));
    memories.push_back(made.back().buffer().device_memory());
  }
  Recorder::installed->Replay(number_, memories, num_bound);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [place, buffer, value] = outputs_[i];
    if (value) {
      *outputs[i] = value;
      continue;
    }
    const Tensor& whole = buffer < inputs.size() ? *inputs[buffer] : made[buffer - inputs.size()];
    *outputs[i] = whole.ViewOfBuffer(place.dtype, place.byte_offset, place.shape);
  }
}

Recording::Place Recording::PlaceOf(const Tensor& tensor) {
  return {tensor.dtype(), tensor.byte_offset(), tensor.shape()};
}

size_t Recording::FindInput(const Buffer& buffer) const {
  const auto has_it = [&](const Input& input) { return &input.held.buffer() == &buffer; };
  return std::ranges::find_if(inputs_, has_it) - inputs_.begin();
}

}  // namespace tensorloom::gpu
