// A device with memory of its own, as the core sees it. The embedder implements it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tensorloom {

// The embedder's number for a block of device memory. Never 0.
using DeviceMemory = uint32_t;

struct DeviceCommand {
  // The shader's name, then the words that choose its variant. Never a user's text.
  std::string shader;
  // How many invocations, or for some shaders workgroups, there are.
  uint32_t count = 0;
  std::span<const DeviceMemory> memories;
  std::span<const uint32_t> parameters;
  // For a shader that checks indices: what to tell the user if one is out of range.
  std::string_view fault;
};

// Nothing here waits. A failure that shows only later is reported when a result is read.
class Device {
 public:
  virtual ~Device() = default;

  // Null until the embedder has installed one.
  static inline Device* installed = nullptr;

  // Starts out as a copy of `contents`, unless that is null.
  virtual DeviceMemory Allocate(size_t size_in_bytes, const std::byte* contents) = 0;
  virtual void Release(DeviceMemory memory) noexcept = 0;
  virtual bool HasShader(const std::string& shader) = 0;
  virtual void Dispatch(const DeviceCommand& command) = 0;

  // Goes up when the device may have lost data, so that copies of host buffers are made again.
  uint32_t generation = 0;
  uint64_t bytes_uploaded = 0;
  // Buffers whose home is the device.
  size_t num_residents = 0;
};

}  // namespace tensorloom
