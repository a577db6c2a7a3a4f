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

EncodedTensor EncodeTensor(const Tensor& tensor);
// Throws DATA_LOSS unless the bytes are such a tensor and match their checksum.
Tensor DecodeTensor(const EncodedTensor& encoded, DType dtype, const Shape& shape);

}  // namespace tensorloom
