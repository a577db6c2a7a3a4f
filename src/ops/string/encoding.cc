#include "ops/string/encoding.h"

#include "base/error.h"

namespace tensorloom {
namespace {

constexpr uint32_t kByteOrderMark = 0xFEFF;
constexpr uint32_t kFirstSupplementary = 0x10000;

uint8_t TakeByte(std::string_view& text) {
  const auto byte = static_cast<uint8_t>(text.front());
  text.remove_prefix(1);
  return byte;
}

int32_t ReadUtf8(std::string_view& text) {
  const uint8_t lead = TakeByte(text);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return kMalformed;
  const int num_trailing = 1 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  // The second byte's range rules out overlong forms, surrogates and values that are too large.
  uint8_t low = lead == 0xE0 ? 0xA0 : (lead == 0xF0 ? 0x90 : 0x80);
  uint8_t high = lead == 0xED ? 0x9F : (lead == 0xF4 ? 0x8F : 0xBF);
  int32_t code_point = lead & (0x3F >> num_trailing);
  for (int i = 0; i < num_trailing; ++i, low = 0x80, high = 0xBF) {
    const uint8_t next = text.empty() ? 0 : static_cast<uint8_t>(text.front());
    if (next < low || next > high) return kMalformed;
    code_point = code_point << 6 | (TakeByte(text) & 0x3F);
  }
  return code_point;
}

void AppendUtf8(uint32_t code_point, std::string& out) {
  if (code_point < 0x80) return out.push_back(static_cast<char>(code_point));
  int shift = code_point < 0x800 ? 6 : (code_point < kFirstSupplementary ? 12 : 18);
  out.push_back(static_cast<char>(0xFF80 >> (shift / 6) | code_point >> shift));
  while ((shift -= 6) >= 0) out.push_back(static_cast<char>(0x80 | (code_point >> shift & 0x3F)));
}

}  // namespace

Encoding::Encoding(std::string_view name) {
  std::string key;
  for (const char letter : name) {
    if (letter != '-' && letter != '_' && letter != ' ') key += static_cast<char>(letter | 0x20);
  }
  const std::string_view order = std::string_view(key).substr(std::min<size_t>(5, key.size()));
  if (key == "usascii" || key == "ascii") {
    form_ = Form::kAscii;
  } else if (key == "iso88591" || key == "latin1") {
    form_ = Form::kLatin1;
  } else if ((key.starts_with("utf16") || key.starts_with("utf32")) &&
             (order.empty() || order == "be" || order == "le")) {
    form_ = key.starts_with("utf16") ? Form::kUtf16 : Form::kUtf32;
    is_little_endian_ = order == "le";
    may_have_mark_ = order.empty();
  } else {
    TL_REQUIRE(key == "utf8", "The encoding '", name,
               "' is not one of UTF-8, UTF-16, UTF-32, US-ASCII and ISO-8859-1");
  }
}

uint32_t Encoding::PeekUnit(std::string_view text) const {
  uint32_t unit = 0;
  for (size_t i = 0; i < unit_size(); ++i) {
    unit = unit << 8 | static_cast<uint8_t>(text[is_little_endian_ ? unit_size() - 1 - i : i]);
  }
  return unit;
}

Encoding Encoding::ReadByteOrder(std::string_view& text) const {
  if (!may_have_mark_ || text.size() < unit_size()) return *this;
  Encoding marked = *this;
  marked.is_little_endian_ = PeekUnit(text) != kByteOrderMark;
  if (marked.PeekUnit(text) != kByteOrderMark) return *this;
  text.remove_prefix(unit_size());
  return marked;
}

int32_t Encoding::ReadWide(std::string_view& text) const {
  if (text.size() < unit_size()) {
    text.remove_prefix(text.size());
    return kMalformed;
  }
  const uint32_t unit = PeekUnit(text);
  text.remove_prefix(unit_size());
  if (form_ == Form::kUtf16 && unit >> 10 == 0xD800 >> 10) {
    if (text.size() < 2) {
      text.remove_prefix(text.size());
    } else if (const uint32_t second = PeekUnit(text); second >> 10 == 0xDC00 >> 10) {
      text.remove_prefix(2);
      return static_cast<int32_t>(kFirstSupplementary + ((unit & 0x3FF) << 10 | (second & 0x3FF)));
    }
  }
  return IsSurrogate(unit) || unit > kMaxCodePoint ? kMalformed : static_cast<int32_t>(unit);
}

int32_t Encoding::Read(std::string_view& text) const {
  if (form_ == Form::kUtf8) return ReadUtf8(text);
  if (form_ == Form::kUtf16 || form_ == Form::kUtf32) return ReadWide(text);
  const uint8_t byte = TakeByte(text);
  return form_ == Form::kAscii && byte >= 0x80 ? kMalformed : byte;
}

void Encoding::AppendUnit(uint32_t unit, std::string& out) const {
  for (size_t i = unit_size(); i-- > 0;) out.push_back(static_cast<char>(unit >> (8 * i)));
}

void Encoding::Append(int32_t code_point, std::string& out) const {
  auto value = static_cast<uint32_t>(code_point);
  if (IsSurrogate(value) && form_ != Form::kUtf16) value = 0xFFFD;
  if (form_ == Form::kUtf8) return AppendUtf8(value, out);
  if (form_ == Form::kUtf16 && value >= kFirstSupplementary) {
    AppendUnit(0xD800 | (value - kFirstSupplementary) >> 10, out);
    value = 0xDC00 | (value & 0x3FF);
  }
  AppendUnit(value, out);
}

}  // namespace tensorloom
