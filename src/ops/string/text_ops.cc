// Ops that measure, cut or respell each string by itself.
#include <google/protobuf/stubs/strutil.h>

#include "ops/string/strings.h"
#include "ops/string/unicode_tables.h"

namespace tensorloom {
namespace {

bool CountsCharacters(const KernelContext& c) { return c.attrs().GetString("unit") == "UTF8_CHAR"; }

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

void LengthKernel(KernelContext& c) {
  const bool counts_characters = CountsCharacters(c);
  auto* length = c.Allocate(0).mutable_data<int32_t>();
  for (const std::string_view text : StringsOf(c.input(0))) {
    *length++ = static_cast<int32_t>(counts_characters
                                         ? std::count_if(text.begin(), text.end(), StartsCharacter)
                                         : std::ssize(text));
  }
}

void StripKernel(KernelContext& c) {
  auto* stripped = c.Allocate(0).mutable_data<std::string_view>();
  for (const std::string_view text : StringsOf(c.input(0))) *stripped++ = Strip(text);
}

void CaseShape(ShapeContext& c) {
  const std::string& encoding = c.attrs().GetString("encoding");
  TL_REQUIRE(encoding.empty() || encoding == "utf-8", "encoding must be \"utf-8\" or \"\", but is ",
             Quoted(encoding));
  UnchangedShape(c);
}

void ChangeCase(KernelContext& c, bool upper) {
  const bool is_unicode = !c.attrs().GetString("encoding").empty();
  const char first = upper ? 'a' : 'A';
  MapStrings(c, [&](std::string_view text) {
    if (is_unicode) {
      // TensorFlow hands ICU a C string.
      text = text.substr(0, text.find('\0'));
      if (std::any_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) != 0; })) {
        return GetUnicodeTables().change_case(text, upper);
      }
    }
    std::string result(text);
    for (char& letter : result) {
      if (letter >= first && letter <= first + ('z' - 'a')) letter ^= 'a' ^ 'A';
    }
    return result;
  });
}

void LowerKernel(KernelContext& c) { ChangeCase(c, false); }

void UpperKernel(KernelContext& c) { ChangeCase(c, true); }

void SubstrShape(ShapeContext& c) {
  c.SetOutput(0, BroadcastShapes(c.input(0), MergeShapes(c.input(1), c.input(2), "pos and len")));
}

// These move `at` by up to `count` characters, and return whether there were that many.
bool SkipForward(std::string_view text, int64_t count, size_t& at) {
  for (; count > 0 && at < text.size(); --count) {
    ++at;
    while (at < text.size() && !StartsCharacter(text[at])) ++at;
  }
  return count == 0;
}

bool SkipBackward(std::string_view text, int64_t count, size_t& at) {
  for (; count > 0 && at > 0; --count) {
    --at;
    while (at > 0 && !StartsCharacter(text[at])) --at;
  }
  return count == 0;
}

std::string_view Substring(std::string_view text, int64_t pos, int64_t len, bool in_characters) {
  const int64_t size = std::ssize(text);
  bool fits = pos >= -size && pos <= size;
  auto start = static_cast<size_t>(pos < 0 ? size + pos : pos);
  size_t end = len < 0 || len > size ? text.size() : start + static_cast<size_t>(len);
  if (in_characters && fits) {
    start = pos < 0 ? text.size() : 0;
    fits = pos < 0 ? len >= 0 && SkipBackward(text, -pos, start) : SkipForward(text, pos, start);
    end = start;
    SkipForward(text, len, end);
  }
  TL_REQUIRE(fits, "pos ", pos, " with len ", len, " is out of range for the string ",
             Quoted(text));
  return text.substr(start, end - start);
}

// The element of `shape` that broadcasting puts at `position` in `result`.
size_t BroadcastSource(const Shape& shape, const Shape& result, size_t position) {
  size_t source = 0;
  size_t stride = 1;
  for (int axis = -1; axis >= -shape.rank(); --axis) {
    const auto size = static_cast<size_t>(shape.dim(axis));
    source += position % size * stride;
    position /= static_cast<size_t>(result.dim(axis));
    stride *= size;
  }
  return source;
}

void SubstrKernel(KernelContext& c) {
  const bool in_characters = CountsCharacters(c);
  const Dims positions = c.input(1).ToInts();
  const Dims lengths = c.input(2).ToInts();
  Tensor& output = c.Allocate(0);
  for (size_t i = 0; i < output.size(); ++i) {
    const size_t text = BroadcastSource(c.input(0).shape(), output.shape(), i);
    const size_t range = BroadcastSource(c.input(1).shape(), output.shape(), i);
    output.mutable_data<std::string_view>()[i] =
        Substring(StringsOf(c.input(0))[text], positions[range], lengths[range], in_characters);
  }
}

void EncodeBase64Kernel(KernelContext& c) {
  const bool pads = c.attrs().GetBool("pad");
  MapStrings(c, [&](std::string_view bytes) {
    // The library counts in int.
    TL_REQUIRE(bytes.size() < size_t{1} << 30, "Cannot encode ", bytes.size(), " bytes");
    std::string text;
    google::protobuf::WebSafeBase64Escape({bytes.data(), bytes.size()}, &text);
    while (pads && text.size() % 4 != 0) text += '=';
    return text;
  });
}

bool IsWebSafeDigit(char digit) {
  return google::protobuf::ascii_isalnum(digit) || digit == '-' || digit == '_';
}

void DecodeBase64Kernel(KernelContext& c) {
  MapStrings(c, [&](std::string_view text) {
    std::string_view digits = text;
    if (text.size() % 4 == 0 && text.ends_with('=')) {
      digits.remove_suffix(text.ends_with("==") ? 2 : 1);
    }
    std::string bytes;
    // The library alone would pass over white space.
    TL_REQUIRE(std::all_of(digits.begin(), digits.end(), IsWebSafeDigit) &&
                   google::protobuf::WebSafeBase64Unescape({digits.data(), digits.size()}, &bytes),
               Quoted(text), " is not web-safe base64, which has - and _ for + and /");
    return bytes;
  });
}

}  // namespace

void RegisterTextOps(OpRegistry& registry) {
  AddStringOp(registry, "StringLength", UnchangedShape, LengthKernel);
  AddStringOp(registry, "StringStrip", UnchangedShape, StripKernel);
  AddStringOp(registry, "StringLower", CaseShape, LowerKernel);
  AddStringOp(registry, "StringUpper", CaseShape, UpperKernel);
  AddStringOp(registry, "Substr", SubstrShape, SubstrKernel);
  AddStringOp(registry, "EncodeBase64", UnchangedShape, EncodeBase64Kernel);
  AddStringOp(registry, "DecodeBase64", UnchangedShape, DecodeBase64Kernel);
}

}  // namespace tensorloom
