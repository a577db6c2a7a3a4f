// The device that js/webgpu implements, and moving tensors to it.
#include <emscripten.h>

#include <unordered_map>

#include "gpu/recording.h"
#include "handles.h"
#include "runtime/eager.h"
#include "runtime/gpu/placement.h"
#include "wire.h"

// clang-format off
EM_JS(uint32_t, tl_host_gpu_allocate, (size_t size, const void* contents), {
  return Module["host"].gpu.allocate(size >>> 0, contents >>> 0);
})
EM_JS(void, tl_host_gpu_release, (uint32_t memory), {
  Module["host"].gpu.release(memory);
})
EM_JS(int, tl_host_gpu_find_shader, (const char* name, size_t length), {
  return Module["host"].gpu.findShader(name >>> 0, length);
})
EM_JS(void, tl_host_gpu_dispatch, (int shader, uint32_t count, const void* memories,
    const void* parameters, size_t num_parameters, const char* fault, size_t fault_length), {
  Module["host"].gpu.dispatch(shader, count, memories >>> 0, parameters >>> 0,
      num_parameters, fault >>> 0, fault_length);
})
EM_JS(uint32_t, tl_host_gpu_new_recording, (), {
  return Module["host"].gpu.newRecording();
})
EM_JS(void, tl_host_gpu_record, (uint32_t recording), {
  Module["host"].gpu.record(recording);
})
EM_JS(bool, tl_host_gpu_finish_recording, (uint32_t recording, const void* memories, size_t inputs,
    size_t outputs), {
  return Module["host"].gpu.finishRecording(recording, memories >>> 0, inputs, outputs);
})
EM_JS(void, tl_host_gpu_replay, (uint32_t recording, const void* memories, size_t inputs,
    size_t outputs), {
  Module["host"].gpu.replay(recording, memories >>> 0, inputs, outputs);
})
EM_JS(void, tl_host_gpu_delete_recording, (uint32_t recording), {
  Module["host"].gpu.deleteRecording(recording);
})
// clang-format on

namespace tensorloom::bindings {
namespace {

constexpr int kNoShader = -1;

// An allocation that JavaScript refuses returns 0, and leaves the reason as the request.
class HostDevice final : public Device {
 public:
  DeviceMemory Allocate(size_t size_in_bytes, const std::byte* contents) override {
    const DeviceMemory memory = tl_host_gpu_allocate(size_in_bytes, contents);
    if (memory == 0) Fail(Code::kResourceExhausted, Request().ReadBytes());
    if (contents != nullptr) bytes_uploaded += size_in_bytes;
    return memory;
  }

  void Release(DeviceMemory memory) noexcept override { tl_host_gpu_release(memory); }

  bool HasShader(const std::string& shader) override { return FindShader(shader) != kNoShader; }

  void Dispatch(const DeviceCommand& command) override {
    const int shader = FindShader(command.shader);
    if (shader == kNoShader) Fail(Code::kUnimplemented, "The GPU has no shader for these types");
    tl_host_gpu_dispatch(shader, command.count, command.memories.data(), command.parameters.data(),
                         command.parameters.size(), command.fault.data(), command.fault.size());
  }

 private:
  int FindShader(const std::string& name) {
    const auto [entry, is_new] = shaders_.try_emplace(name);
    if (is_new) entry->second = tl_host_gpu_find_shader(name.data(), name.size());
    return entry->second;
  }

  std::unordered_map<std::string, int> shaders_;
};

class HostRecorder final : public gpu::Recorder {
 public:
  uint32_t Create() override { return tl_host_gpu_new_recording(); }
  void Record(uint32_t number) noexcept override { tl_host_gpu_record(number); }
  bool Finish(uint32_t number, std::span<const DeviceMemory> memories, size_t num_inputs) override {
    return tl_host_gpu_finish_recording(number, memories.data(), num_inputs,
                                        memories.size() - num_inputs);
  }
  void Replay(uint32_t number, std::span<const DeviceMemory> memories, size_t num_inputs) override {
    tl_host_gpu_replay(number, memories.data(), num_inputs, memories.size() - num_inputs);
  }
  void Delete(uint32_t number) noexcept override { tl_host_gpu_delete_recording(number); }
};

}  // namespace

// Also called when the device may have lost its copies of host buffers, or its prepared weights.
extern "C" EMSCRIPTEN_KEEPALIVE void tl_reset_gpu() {
  if (Device::installed == nullptr) {
    Device::installed = new HostDevice();
    gpu::Recorder::installed = new HostRecorder();
  }
  ++Device::installed->generation;
}

// For a variable's handle, whether its value is.
extern "C" EMSCRIPTEN_KEEPALIVE bool tl_is_on_gpu(Handle handle) {
  return Guard([&] { return ContentsOf(ValueOf(handle).tensor()).is_on_device(); });
}

// Reply: a copy on the GPU of a tensor that is on the CPU.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_upload(Handle handle) {
  return Guard([&] {
    Value copy = EagerRuntime::Global().Upload(ValueOf(handle));
    return Reply().WriteValue(std::move(copy)).address();
  });
}

// Reply: the memory of a tensor on the GPU, and the offset and size of its bytes there.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_locate_on_gpu(Handle handle) {
  return Guard([&] {
    const Tensor& tensor = ValueOf(handle).tensor();
    const DeviceMemory memory = tensor.buffer().device_memory();
    return Reply()
        .WriteNumber(memory)
        .WriteNumber(tensor.byte_offset())
        .WriteNumber(tensor.size_in_bytes())
        .address();
  });
}

}  // namespace tensorloom::bindings
