#include "formats/stored_tensor.h"

#include <algorithm>
#include <vector>

#include "formats/byte_stream.h"
#include "formats/crc32c.h"

namespace tensorloom {
namespace {

std::string_view TextOf(const Tensor& bytes) { return {bytes.data<char>(), bytes.size()}; }

// Strings are stored as their lengths in varints, a checksum of the lengths, and their text. The
// checksums see each length as four bytes.
uint32_t AddLength(uint32_t crc, uint64_t length) {
  std::string bytes;
  AppendFixed(bytes, length, 4);
  return Crc32c(bytes, crc);
}

EncodedTensor EncodeStrings(const Tensor& tensor) {
  std::string out;
  uint32_t crc = 0;
  for (const auto text : tensor.values<std::string_view>()) {
    AppendVarint(out, text.size());
    crc = AddLength(crc, text.size());
  }
  const size_t lengths_size = out.size();
  AppendFixed(out, MaskCrc(crc), 4);
  for (const auto text : tensor.values<std::string_view>()) out.append(text);
  return {Tensor::FromBytes(DType::kUInt8, {static_cast<int64_t>(out.size())},
                            std::as_bytes(std::span(out))),
          MaskCrc(Crc32c(std::string_view(out).substr(lengths_size), crc))};
}

void RequireChecksum(uint32_t crc, uint32_t masked_crc) {
  RequireIntact(MaskCrc(crc) == masked_crc, "its checksum does not match");
}

Tensor DecodeStrings(const EncodedTensor& encoded, const Shape& shape) {
  ByteReader in(TextOf(encoded.bytes));
  std::vector<uint64_t> lengths;
  uint32_t crc = 0;
  for (int64_t left = shape.num_elements(); left > 0; --left) {
    crc = AddLength(crc, lengths.emplace_back(in.Varint()));
  }
  RequireChecksum(Crc32c(in.rest(), crc), encoded.masked_crc);
  in.Take(4);
  Tensor tensor(DType::kString, shape);
  auto* texts = tensor.mutable_data<std::string_view>();
  for (const uint64_t length : lengths) *texts++ = in.Take(length);
  tensor.Seal();
  return tensor;
}

}  // namespace

void ElementCheck::Add(std::string_view bytes) {
  size_ += bytes.size();
  crc_ = Crc32c(bytes, crc_);
  // Kernels count on a bool being 0 or 1.
  const auto is_bool = [](char byte) { return static_cast<uint8_t>(byte) <= 1; };
  if (dtype_ == DType::kBool && !std::ranges::all_of(bytes, is_bool)) has_bad_bool_ = true;
}

void ElementCheck::Finish(const Shape& shape, uint32_t masked_crc) const {
  RequireIntact(CheckedTensorSize(dtype_, shape) * SizeOf(dtype_) == size_,
                "its size does not match its shape");
  RequireChecksum(crc_, masked_crc);
  RequireIntact(!has_bad_bool_, "it holds a bool that is neither true nor false");
}

EncodedTensor EncodeTensor(const Tensor& tensor) {
  TL_REQUIRE(IsStorable(tensor.dtype()), "A ", tensor.dtype(), " tensor cannot be saved");
  if (tensor.dtype() == DType::kString) return EncodeStrings(tensor);
  const Tensor bytes =
      tensor.Reinterpreted(DType::kUInt8, {static_cast<int64_t>(tensor.size_in_bytes())});
  return {bytes, MaskCrc(Crc32c(TextOf(bytes)))};
}

Tensor DecodeTensor(const EncodedTensor& encoded, DType dtype, const Shape& shape) {
  if (dtype == DType::kString) return DecodeStrings(encoded, shape);
  ElementCheck check(dtype);
  check.Add(TextOf(encoded.bytes));
  check.Finish(shape, encoded.masked_crc);
  return encoded.bytes.Reinterpreted(dtype, shape);
}

}  // namespace tensorloom
