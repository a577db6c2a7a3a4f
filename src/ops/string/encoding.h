// Reads and writes code points one at a time, with the byte offsets and the handling of malformed
// input that the Unicode ops need.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tensorloom {

inline constexpr int32_t kMaxCodePoint = 0x10FFFF;
inline constexpr int32_t kMalformed = -1;

class Encoding {
 public:
  // Case and punctuation in the name do not matter. Throws if the encoding is not supported.
  explicit Encoding(std::string_view name);

  // Takes a byte-order mark off the text if the name left the order open, and returns the encoding
  // of the rest.
  Encoding ReadByteOrder(std::string_view& text) const;
  // Takes a character off the text, which must not be empty. For kMalformed it takes the longest
  // run of bytes that could have begun a character, and at least one.
  int32_t Read(std::string_view& text) const;
  // For the UTF encodings, big-endian.
  void Append(int32_t code_point, std::string& out) const;

 private:
  enum class Form : uint8_t { kAscii, kLatin1, kUtf8, kUtf16, kUtf32 };

  // One code unit. The text must have that many bytes.
  uint32_t PeekUnit(std::string_view text) const;
  size_t unit_size() const { return form_ == Form::kUtf16 ? 2 : 4; }
  int32_t ReadWide(std::string_view& text) const;
  void AppendUnit(uint32_t unit, std::string& out) const;

  Form form_ = Form::kUtf8;
  bool is_little_endian_ = false;
  bool may_have_mark_ = false;
};

inline bool IsSurrogate(uint32_t code_point) { return (code_point & ~0x7FFU) == 0xD800; }

}  // namespace tensorloom
