// The dispatches of some kernels, which the device keeps so that it can give them again, for other
// tensors like those that the kernels saw.
#pragma once

#include <span>
#include <vector>

#include "tensor/tensor.h"

namespace tensorloom::gpu {

// The device's part. The embedder implements it. A recording's number is never 0.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // Null until the embedder has installed one.
  static inline Recorder* installed = nullptr;

  virtual uint32_t Create() = 0;
  // Adds the dispatches that follow to that recording, or with 0 to none.
  virtual void Record(uint32_t number) noexcept = 0;
  // The memories are those that the dispatches only read, and then those that outlast them.
  virtual bool Finish(uint32_t number, std::span<const DeviceMemory> memories,
                      size_t num_inputs) = 0;
  virtual void Replay(uint32_t number, std::span<const DeviceMemory> memories,
                      size_t num_inputs) = 0;
  virtual void Delete(uint32_t number) noexcept = 0;
};

// A kernel's commands follow from its attributes, from the shapes, dtypes and places of its inputs,
// and from the values of those that are scalars or that it declares to read on the host. One that
// looks at anything else calls `Spoil`.
class Recording {
 public:
  // While one exists, commands go to the recording too.
  class Scope {
   public:
    explicit Scope(Recording& recording);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();
  };

  Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // These two do nothing outside a Scope.
  static void Spoil();
  static void NoteBinding(const Buffer& buffer, bool is_written);

  // It is held until `Finish`, so that no kernel writes it. Inputs are numbered in order.
  void AddInput(const Tensor& input);
  // Has a replay depend on that input's elements.
  void FixValue(size_t input);
  bool IsInput(const Buffer& buffer) const { return FindInput(buffer) < inputs_.size(); }
  bool is_spoiled() const { return is_spoiled_; }
  // An output is a view of an input, was computed on the device, or follows from shapes alone.
  // Returns whether it can be replayed.
  bool Finish(std::span<const Tensor* const> outputs);

  bool Suits(std::span<const Tensor* const> inputs) const;
  // For inputs that suit.
  void Replay(std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs) const;

 private:
  // Where a tensor lies in its buffer.
  struct Place {
    DType dtype;
    size_t byte_offset;
    Shape shape;
  };
  struct Input {
    Place place;
    bool is_on_device;
    // The first input with the same buffer, since a shader may bind them as one.
    size_t first_alias;
    bool is_bound = false;
    Tensor held;
    // If it matters.
    Tensor value;
  };
  struct Output {
    Place place;
    // The inputs' buffers are numbered first, and then those in `output_sizes_`.
    size_t buffer = 0;
    // Instead, if it follows from shapes.
    Tensor value;
  };

  static Place PlaceOf(const Tensor& tensor);
  size_t FindInput(const Buffer& buffer) const;

  static inline Recording* current_ = nullptr;
  uint32_t number_;
  uint32_t generation_ = Device::installed->generation;
  bool is_spoiled_ = false;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  std::vector<size_t> output_sizes_;
  // Until `Finish`. Some may be gone.
  std::vector<const Buffer*> written_;
};

}  // namespace tensorloom::gpu
