// Ops between encoded strings and code points.
#include "base/checked_math.h"
#include "ops/string/encoding.h"
#include "ops/string/strings.h"
#include "ops/string/unicode_tables.h"

namespace tensorloom {
namespace {

// What the attributes say to do with a bad character.
class ErrorPolicy {
 public:
  explicit ErrorPolicy(const Attrs& attrs)
      : is_strict_(attrs.GetString("errors") == "strict"),
        is_ignored_(attrs.GetString("errors") == "ignore"),
        rejects_controls_(attrs.GetBoolOr("replace_control_characters", false)),
        replacement_(attrs.GetInt("replacement_char")) {
    TL_REQUIRE(InRange(replacement_, kMaxCodePoint + 1), "replacement_char = ", replacement_,
               " is not a code point");
  }

  bool is_strict() const { return is_strict_; }
  bool Accepts(int32_t code_point) const { return code_point >= (rejects_controls_ ? 0x20 : 0); }
  // Absent if the character is to be dropped.
  std::optional<int32_t> replacement() const {
    return is_ignored_ ? std::nullopt : std::optional(static_cast<int32_t>(replacement_));
  }

 private:
  bool is_strict_;
  bool is_ignored_;
  bool rejects_controls_;
  int64_t replacement_;
};

struct Decoder {
  explicit Decoder(const Attrs& attrs)
      : encoding(attrs.GetString("input_encoding")), policy(attrs) {}

  // Calls `visit(code_point, byte_offset)` for each character.
  template <class Visit>
  void Decode(std::string_view text, Visit visit) const {
    std::string_view rest = text;
    const Encoding ordered = encoding.ReadByteOrder(rest);
    for (size_t offset = 0; !rest.empty(); offset = text.size() - rest.size()) {
      std::optional<int32_t> code_point = ordered.Read(rest);
      if (!policy.Accepts(*code_point)) {
        TL_REQUIRE(!policy.is_strict(), "Invalid character at byte ", offset, " of ", Quoted(text));
        code_point = policy.replacement();
      }
      if (code_point) visit(*code_point, offset);
    }
  }

  Encoding encoding;
  ErrorPolicy policy;
};

void DecodeShape(ShapeContext& c) {
  c.SetOutput(0, {AddDims(c.input(0).num_elements(), 1)});
  for (int i = 1; i < c.num_outputs(); ++i) c.SetOutput(i, {kUnknownDim});
}

void DecodeKernel(KernelContext& c) {
  const auto& decoder = c.State<Decoder>();
  Dims splits = {0};
  Dims code_points;
  Dims offsets;
  for (const std::string_view text : StringsOf(c.input(0))) {
    decoder.Decode(text, [&](int32_t code_point, size_t offset) {
      code_points.push_back(code_point);
      offsets.push_back(static_cast<int64_t>(offset));
    });
    splits.push_back(std::ssize(code_points));
  }
  c.SetOutput(0, Tensor::IntVector(c.output_type(0), splits));
  c.SetOutput(1, Tensor::IntVector(DType::kInt32, code_points));
  if (c.num_outputs() > 2) c.SetOutput(2, Tensor::IntVector(DType::kInt64, offsets));
}

void TranscodeKernel(KernelContext& c) {
  const auto& decoder = c.State<Decoder>();
  const Encoding target(c.attrs().GetString("output_encoding"));
  MapStrings(c, [&](std::string_view text) {
    std::string result;
    decoder.Decode(text, [&](int32_t code_point, size_t) { target.Append(code_point, result); });
    return result;
  });
}

void EncodeShape(ShapeContext& c) {
  c.InputWithRank(0, 1);
  const int64_t num_splits = c.InputWithRank(1, 1).dim(0);
  TL_REQUIRE(num_splits != 0, "input_splits must not be empty");
  c.SetOutput(0, {num_splits == kUnknownDim ? kUnknownDim : num_splits - 1});
}

bool IsCharacter(int32_t value) {
  const bool is_noncharacter = (value >= 0xFDD0 && value <= 0xFDEF) || (value & 0xFFFE) == 0xFFFE;
  return InRange(value, kMaxCodePoint + 1) && !IsSurrogate(value) && !is_noncharacter;
}

void EncodeKernel(KernelContext& c) {
  const ErrorPolicy policy(c.attrs());
  const Encoding target(c.attrs().GetString("output_encoding"));
  const auto* values = c.input(0).data<int32_t>();
  const Dims splits = c.input(1).ToInts();
  RequireRowSplits(splits, c.input(0).size());
  Tensor& output = c.Allocate(0);
  for (size_t row = 0; row < output.size(); ++row) {
    std::string text;
    for (const int32_t value : std::span(values + splits[row], values + splits[row + 1])) {
      const bool is_valid = IsCharacter(value);
      TL_REQUIRE(is_valid || !policy.is_strict(), value, " is not a Unicode character");
      const std::optional<int32_t> code_point = is_valid ? value : policy.replacement();
      if (code_point) target.Append(*code_point, text);
    }
    output.SetString(row, text);
  }
}

void ScriptKernel(KernelContext& c) {
  const auto script_of = GetUnicodeTables().script_of;
  auto* script = c.Allocate(0).mutable_data<int32_t>();
  for (const int32_t value : c.input(0).values<int32_t>()) {
    *script++ = InRange(value, kMaxCodePoint + 1) ? script_of(value) : -1;
  }
}

}  // namespace

void RegisterUnicodeOps(OpRegistry& registry) {
  AddStringOp(registry, "UnicodeDecode", DecodeShape, DecodeKernel);
  AddStringOp(registry, "UnicodeDecodeWithOffsets", DecodeShape, DecodeKernel);
  AddStringOp(registry, "UnicodeTranscode", UnchangedShape, TranscodeKernel);
  AddStringOp(registry, "UnicodeEncode", EncodeShape, EncodeKernel);
  AddStringOp(registry, "UnicodeScript", UnchangedShape, ScriptKernel);
}

}  // namespace tensorloom
