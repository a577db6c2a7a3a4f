// Ops that write numbers and tensors as text, and read numbers back.
#include <google/protobuf/stubs/strutil.h>

#include <cstdio>

#include "ops/string/strings.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

void ToNumberKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  size_t index = 0;
  for (const std::string_view text : StringsOf(c.input(0))) {
    TL_REQUIRE(ParseElement(text, output, index++), "Cannot read ", Quoted(text), " as ",
               output.dtype());
  }
}

// The widest dtype of the same kind, which holds every value exactly.
DType WidestOfKind(DType dtype) {
  if (IsComplex(dtype)) return DType::kComplex128;
  if (IsFloat(dtype)) return DType::kFloat64;
  return IsInteger(dtype) && dtype != DType::kUInt64 ? DType::kInt64 : dtype;
}

void AsStringShape(ShapeContext& c) {
  constexpr int64_t kMaxWidth = 1 << 20;
  const Attrs& attrs = c.attrs();
  const DType dtype = c.input_type(0);
  if (dtype == DType::kVariant) Fail(Code::kUnimplemented, "A variant cannot be written as text");
  const bool is_scientific = attrs.GetBool("scientific");
  const bool is_shortest = attrs.GetBool("shortest");
  TL_REQUIRE(IsFloat(dtype) || IsComplex(dtype) ||
                 (!is_scientific && !is_shortest && attrs.GetInt("precision") < 0),
             "scientific, shortest and precision do not apply to ", dtype);
  TL_REQUIRE(!is_scientific || !is_shortest, "Cannot choose both scientific and shortest");
  const std::string& fill = attrs.GetString("fill");
  TL_REQUIRE(fill.size() <= 1 && fill.find_first_not_of(" +-0#") == std::string::npos,
             "fill must be empty or one of the characters \" +-0#\", but is ", Quoted(fill));
  TL_REQUIRE(attrs.GetInt("width") <= kMaxWidth && attrs.GetInt("precision") <= kMaxWidth,
             "width and precision must be at most ", kMaxWidth);
  UnchangedShape(c);
}

// The printf format for one number of that dtype, once it is widened.
std::string NumberFormat(const Attrs& attrs, DType dtype) {
  std::string format = "%" + attrs.GetString("fill");
  if (attrs.GetInt("width") >= 0) format += StrCat(attrs.GetInt("width"));
  if (attrs.GetInt("precision") >= 0) format += StrCat(".", attrs.GetInt("precision"));
  if (IsInteger(dtype)) {
    const bool is_signed = IsIndex(dtype) || dtype == DType::kInt8 || dtype == DType::kInt16;
    return format + (is_signed ? "lld" : "llu");
  }
  if (attrs.GetBool("shortest")) return format + 'g';
  return format + (attrs.GetBool("scientific") ? 'e' : 'f');
}

template <class T>
std::string Print(const std::string& format, T number) {
  std::string text(32, '\0');
  const auto size =
      static_cast<size_t>(std::snprintf(text.data(), text.size() + 1, format.c_str(), number));
  const bool was_cut = size > text.size();
  text.resize(size);
  if (was_cut) std::snprintf(text.data(), size + 1, format.c_str(), number);
  return text;
}

std::string PadString(std::string_view text, const Attrs& attrs) {
  const int64_t missing = std::max<int64_t>(0, attrs.GetInt("width") - std::ssize(text));
  const std::string padding(static_cast<size_t>(missing), ' ');
  return attrs.GetString("fill") == "-" ? StrCat(text, padding) : StrCat(padding, text);
}

void AsStringKernel(KernelContext& c) {
  const std::string format = NumberFormat(c.attrs(), c.input(0).dtype());
  const Tensor input = Cast(c.input(0), WidestOfKind(c.input(0).dtype()));
  const auto write = [&](size_t i) -> std::string {
    switch (input.dtype()) {
      case DType::kBool:
        return input.data<bool>()[i] ? "true" : "false";
      case DType::kString:
        return PadString(StringsOf(input)[i], c.attrs());
      case DType::kFloat64:
        return Print(format, input.data<double>()[i]);
      case DType::kComplex128:
        return StrCat("(", Print(format, input.data<double>()[2 * i]), ",",
                      Print(format, input.data<double>()[2 * i + 1]), ")");
      default:
        return Print(format, input.data<int64_t>()[i]);
    }
  };
  Tensor& output = c.Allocate(0);
  for (size_t i = 0; i < output.size(); ++i) output.SetString(i, write(i));
}

std::string SummarizeElement(const Tensor& tensor, size_t index) {
  const Tensor element = tensor.View(index, {});
  const DType dtype = tensor.dtype();
  if (dtype == DType::kString) {
    return StrCat(
        "\"", google::protobuf::strings::Utf8SafeCEscape(std::string(StringsOf(element)[0])), "\"");
  }
  if (IsFloat(dtype)) {
    const double value = element.ToDouble("");
    return dtype == DType::kFloat64 ? google::protobuf::SimpleDtoa(value)
                                    : google::protobuf::SimpleFtoa(static_cast<float>(value));
  }
  if (dtype == DType::kUInt64) return StrCat(*element.data<uint64_t>());
  if (IsHandle(dtype) || IsComplex(dtype)) return "?";
  return StrCat(*Cast(element, DType::kInt64).data<int64_t>());
}

// Nested brackets, with `edge` entries at each end of a long axis. A negative `edge` shows all.
void Summarize(const Tensor& tensor, int axis, size_t offset, int64_t edge, std::string& out) {
  if (axis == tensor.rank()) {
    out += SummarizeElement(tensor, offset);
    return;
  }
  const int inner_axes = tensor.rank() - axis - 1;
  const std::string gap =
      std::string(inner_axes, '\n') + std::string(inner_axes ? axis + 1 : 1, ' ');
  const int64_t size = tensor.dim(axis);
  out += '[';
  for (int64_t i = 0; i < size; ++i) {
    if (i > 0 || (edge == 0 && size > 0)) out += gap;
    if (i == edge && size - edge > edge) {
      out += "...";
      i = size - edge - 1;
    } else {
      Summarize(tensor, axis + 1, static_cast<size_t>(offset * size + i), edge, out);
    }
  }
  out += ']';
}

// The text around the placeholders.
std::vector<std::string_view> TemplateParts(const Attrs& attrs) {
  std::string_view text = attrs.GetString("template");
  const std::string& placeholder = attrs.GetString("placeholder");
  TL_REQUIRE(!placeholder.empty(), "placeholder must not be empty");
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(placeholder)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + placeholder.size());
  }
  parts.push_back(text);
  return parts;
}

void FormatShape(ShapeContext& c) {
  const int64_t count = std::ssize(TemplateParts(c.attrs())) - 1;
  TL_REQUIRE(count == c.num_inputs(), "The template has ", count, " placeholders, but there are ",
             c.num_inputs(), " inputs");
  ScalarShape(c);
}

void FormatKernel(KernelContext& c) {
  const std::vector<std::string_view> parts = TemplateParts(c.attrs());
  std::string text(parts[0]);
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.input(i).empty()) {
      text += "[]";
    } else {
      Summarize(c.input(i), 0, 0, c.attrs().GetInt("summarize"), text);
    }
    text += parts[i + 1];
  }
  c.Allocate(0).SetString(0, text);
}

}  // namespace

void RegisterFormatOps(OpRegistry& registry) {
  AddStringOp(registry, "StringToNumber", UnchangedShape, ToNumberKernel);
  AddStringOp(registry, "AsString", AsStringShape, AsStringKernel);
  AddStringOp(registry, "StringFormat", FormatShape, FormatKernel);
}

}  // namespace tensorloom
