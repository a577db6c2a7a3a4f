#include "ops/lookup/text_file.h"

#include <algorithm>
#include <vector>

#include "base/checked_math.h"
#include "ops/string/strings.h"

namespace tensorloom {
namespace {

// What an index may be, besides the number of a column.
constexpr int64_t kWholeLine = -2;
constexpr int64_t kLineNumber = -1;

// Takes the text up to the delimiter, and the delimiter, off `text`.
std::string_view TakeUntil(std::string_view& text, char delimiter) {
  const std::string_view taken = text.substr(0, text.find(delimiter));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

Tensor ReadColumn(std::span<const std::string_view> lines, std::string_view name, int64_t index,
                  DType dtype, const Attrs& attrs) {
  const std::string& delimiter = attrs.GetString("delimiter");
  TL_REQUIRE(delimiter.size() == 1, "delimiter must be one byte, but is ", Quoted(delimiter));
  TL_REQUIRE(index != kLineNumber || dtype == DType::kInt64, "Line numbers are int64, not ", dtype);
  Tensor column(dtype, {std::ssize(lines)});
  for (size_t i = 0; i < lines.size(); ++i) {
    if (index == kLineNumber) {
      column.mutable_data<int64_t>()[i] = static_cast<int64_t>(i);
      continue;
    }
    std::string_view field = lines[i];
    if (index != kWholeLine) {
      TL_REQUIRE(std::count(field.begin(), field.end(), delimiter[0]) >= index, "Line ", i + 1,
                 " of ", name, " has no column ", index, ": ", Quoted(field));
      for (int64_t skipped = 0; skipped < index; ++skipped) TakeUntil(field, delimiter[0]);
      field = TakeUntil(field, delimiter[0]);
    }
    TL_REQUIRE(ParseElement(field, column, i), Quoted(field), " on line ", i + 1, " of ", name,
               " is not a valid ", dtype);
  }
  // TensorFlow shifts line numbers and int32 columns, but not int64 columns.
  const int64_t offset = attrs.GetInt("offset");
  if (offset == 0 || (index != kLineNumber && dtype != DType::kInt32)) return column;
  Dims numbers = column.ToInts();
  for (int64_t& number : numbers) number = CheckedAdd(number, offset);
  return Tensor::IntVector(dtype, numbers);
}

}  // namespace

std::pair<Tensor, Tensor> ReadTableEntries(std::string_view text, std::string_view name,
                                           const Attrs& attrs, DType key_type, DType value_type) {
  std::string without_returns(text);
  std::erase(without_returns, '\r');
  const int64_t wanted = attrs.GetInt("vocab_size");
  std::vector<std::string_view> lines;
  for (text = without_returns; !text.empty() && std::ssize(lines) != wanted;) {
    lines.push_back(TakeUntil(text, '\n'));
    TL_REQUIRE(!lines.back().empty(), "Line ", lines.size(), " of ", name, " is empty");
  }
  TL_REQUIRE(std::ssize(lines) >= wanted, "vocab_size is ", wanted, ", but ", name, " has ",
             lines.size(), " lines");
  return {ReadColumn(lines, name, attrs.GetInt("key_index"), key_type, attrs),
          ReadColumn(lines, name, attrs.GetInt("value_index"), value_type, attrs)};
}

}  // namespace tensorloom
