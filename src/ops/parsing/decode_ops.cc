// Ops that read numbers from raw bytes, from lines of CSV and from serialized tensors.
#include <algorithm>

#include "framework/attr_proto.h"
#include "ops/string/strings.h"

namespace tensorloom {
namespace {

// Absent if the strings' length is not known.
std::optional<int64_t> RawLength(const ShapeContext& c) {
  if (c.num_inputs() > 1) {
    c.RequireScalar(1);
    const std::optional<int64_t> length = c.IntValue(1);
    TL_REQUIRE(length.value_or(1) > 0, "fixed_length must be positive, but is ", *length);
    return length;
  }
  const Tensor* strings = c.value(0);
  if (strings == nullptr) return std::nullopt;
  const size_t length = strings->empty() ? 0 : StringsOf(*strings)[0].size();
  for (const std::string_view bytes : StringsOf(*strings)) {
    TL_REQUIRE(bytes.size() == length, "All strings must have one length, but they have ", length,
               " and ", bytes.size());
  }
  return length;
}

void RawShape(ShapeContext& c) {
  const std::optional<int64_t> length = RawLength(c);
  const auto width = static_cast<int64_t>(SizeOf(c.output_type(0)));
  TL_REQUIRE(length.value_or(0) % width == 0, *length, " bytes are not a whole number of ",
             c.output_type(0), " elements");
  c.SetOutput(0, c.input(0).Concat({length ? *length / width : kUnknownDim}));
}

void RawKernel(KernelContext& c) {
  Tensor& output = c.AllocateZeros(0);
  if (output.empty()) return;
  const size_t length = output.size_in_bytes() / c.input(0).size();
  char* const begin = output.mutable_data<char>();
  char* end = begin;
  for (const std::string_view bytes : StringsOf(c.input(0))) {
    bytes.copy(end, length);
    end += length;
  }
  if (output.dtype() == DType::kBool) {
    for (char* at = begin; at < end; ++at) *at = *at != 0 ? 1 : 0;
  }
  if (c.attrs().GetBool("little_endian")) return;
  const size_t width = output.element_size() / (IsComplex(output.dtype()) ? 2 : 1);
  for (char* at = begin; at < end; at += width) std::reverse(at, at + width);
}

void CsvShape(ShapeContext& c) {
  const std::string& delimiter = c.attrs().GetString("field_delim");
  TL_REQUIRE(delimiter.size() == 1, "field_delim must be one byte, but is ", Quoted(delimiter));
  const Dims& columns = c.attrs().GetInts("select_cols");
  TL_REQUIRE(columns.empty() || (std::ssize(columns) == c.num_outputs() && columns[0] >= 0 &&
                                 std::adjacent_find(columns.begin(), columns.end(),
                                                    std::greater_equal()) == columns.end()),
             "select_cols must be ", c.num_outputs(), " rising column numbers, but is ", columns);
  for (int i = 0; i < c.num_outputs(); ++i) {
    const Shape& fallback = c.input(i + 1);
    TL_REQUIRE(fallback.rank() <= 1 && fallback.num_elements() <= 1, "record_defaults[", i,
               "] must have at most one element, but has shape ", fallback);
    c.SetOutput(i, c.input(0));
  }
}

// Takes a quoted field off the line, in which two quotes stand for one.
std::string TakeQuoted(std::string_view& line) {
  std::string field;
  while (line.starts_with('"')) {
    const size_t end = line.find('"', 1);
    TL_REQUIRE(end != std::string_view::npos, "A quote is not closed: ", Quoted(line));
    field += line.substr(1, end);
    line.remove_prefix(end + 1);
  }
  field.pop_back();
  return field;
}

// Stops after `limit` fields.
std::vector<std::string> SplitCsv(std::string_view line, char delimiter, bool has_quotes,
                                  int64_t limit) {
  std::vector<std::string> fields;
  for (bool has_more = !line.empty(); has_more && std::ssize(fields) < limit;) {
    line.remove_prefix(std::min(line.find_first_not_of("\r\n"), line.size()));
    if (has_quotes && line.starts_with('"')) {
      fields.push_back(TakeQuoted(line));
      TL_REQUIRE(line.empty() || line[0] == delimiter,
                 "A quote inside a field must be doubled, before ", Quoted(line));
    } else {
      const std::string_view field = line.substr(0, line.find(delimiter));
      TL_REQUIRE(field.find_first_of(has_quotes ? "\r\n\"" : "\r\n") == std::string_view::npos,
                 "A field with quotes or line breaks must be quoted: ", Quoted(field));
      fields.emplace_back(field);
      line.remove_prefix(field.size());
    }
    has_more = !line.empty();
    if (has_more) line.remove_prefix(1);
  }
  return fields;
}

void CsvKernel(KernelContext& c) {
  const Dims& columns = c.attrs().GetInts("select_cols");
  const int64_t last = columns.empty() ? c.num_outputs() - 1 : columns.back();
  const int64_t limit = columns.empty() || last == INT64_MAX ? INT64_MAX : last + 1;
  const std::string& absent = c.attrs().GetString("na_value");
  std::vector<Tensor*> outputs(c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) outputs[i] = &c.Allocate(i);
  for (size_t row = 0; row < c.input(0).size(); ++row) {
    const std::vector<std::string> fields =
        SplitCsv(StringsOf(c.input(0))[row], c.attrs().GetString("field_delim")[0],
                 c.attrs().GetBool("use_quote_delim"), limit);
    TL_REQUIRE(std::ssize(fields) - 1 == last, "Record ", row, " has ", fields.size(),
               " fields, but its last must be number ", last);
    for (int i = 0; i < c.num_outputs(); ++i) {
      const std::string& field = fields[columns.empty() ? i : static_cast<size_t>(columns[i])];
      Tensor& output = *outputs[i];
      if (field.empty() || field == absent) {
        const Tensor& fallback = c.input(i + 1);
        TL_REQUIRE(!fallback.empty(), "Field ", i, " is required, but record ", row, " lacks it");
        std::copy_n(fallback.data(), output.element_size(),
                    output.mutable_data() + row * output.element_size());
      } else {
        TL_REQUIRE(ParseElement(field, output, row), "Field ", i, " of record ", row,
                   " is not a valid ", output.dtype(), ": ", Quoted(field));
      }
    }
  }
}

void ParseTensorShape(ShapeContext& c) { c.RequireScalar(0); }

void ParseTensorKernel(KernelContext& c) {
  const WireMessage proto = ParseMessage(StringsOf(c.input(0))[0], MessageType::kTensor);
  const Tensor tensor = TensorFromProto(proto).Expand();
  TL_REQUIRE(tensor.dtype() == c.output_type(0), "The serialized tensor is ", tensor.dtype(),
             ", but out_type is ", c.output_type(0));
  c.SetOutput(0, tensor);
}

void SerializeTensorKernel(KernelContext& c) {
  TL_REQUIRE(!IsHandle(c.input(0).dtype()), "Cannot serialize a ", c.input(0).dtype());
  const Tensor& tensor = c.input(0);
  const Tensor flat = tensor.Reshaped({static_cast<int64_t>(tensor.size())});
  const TensorAttr stored{tensor.dtype(), tensor.shape(), flat, IsFixedWidth(tensor.dtype()), ""};
  c.Allocate(0).SetString(0, ToProto(stored).Finish());
}

}  // namespace

void RegisterDecodeOps(OpRegistry& registry) {
  AddStringOp(registry, "DecodeRaw", RawShape, RawKernel);
  AddStringOp(registry, "DecodePaddedRaw", RawShape, RawKernel);
  AddStringOp(registry, "DecodeCSV", CsvShape, CsvKernel);
  AddStringOp(registry, "ParseTensor", ParseTensorShape, ParseTensorKernel);
  AddStringOp(registry, "SerializeTensor", ScalarShape, SerializeTensorKernel);
}

}  // namespace tensorloom
