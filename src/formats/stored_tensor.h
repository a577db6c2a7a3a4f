// One tensor of a checkpoint, to and from its bytes in a data shard.
#pragma once

#include <string>

#include "tensor/tensor.h"

namespace tensorloom {

struct StoredTensor {
  std::string name;
  Tensor value;
  // Set for a dtype that we cannot read: its encoded BundleEntryProto. `value` is then its bytes.
  std::string opaque_entry;
};

struct EncodedTensor {
  // A uint8 vector. It shares the buffer of a fixed-width tensor.
  Tensor bytes;
  uint32_t masked_crc = 0;
};

inline bool IsStorable(DType dtype) { return SizeOf(dtype) != 0 && !IsHandle(dtype); }

// Checks the bytes of a fixed-width tensor a piece at a time, without keeping them.
class ElementCheck {
 public:
  explicit ElementCheck(DType dtype) : dtype_(dtype) {}

  void Add(std::string_view bytes);
  // Throws DATA_LOSS unless the bytes were such a tensor and match their checksum.
  void Finish(const Shape& shape, uint32_t masked_crc) const;

 private:
  DType dtype_;
  bool has_bad_bool_ = false;
  uint32_t crc_ = 0;
  uint64_t size_ = 0;
};

EncodedTensor EncodeTensor(const Tensor& tensor);
// Throws DATA_LOSS unless the bytes are such a tensor and match their checksum.
Tensor DecodeTensor(const EncodedTensor& encoded, DType dtype, const Shape& shape);

}  // namespace tensorloom
