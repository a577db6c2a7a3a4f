#include "ops/string/strings.h"

#include <google/protobuf/stubs/strutil.h>

#include <charconv>
#include <cstdlib>

#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

template <class T>
bool ParseNumber(std::string_view text, T& number) {
  if constexpr (std::is_floating_point_v<T>) {
    const std::string terminated(text);
    char* end = nullptr;
    if constexpr (std::is_same_v<T, float>) {
      number = std::strtof(terminated.c_str(), &end);
    } else {
      number = std::strtod(terminated.c_str(), &end);
    }
    return !text.empty() && end == terminated.c_str() + text.size();
  } else {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
  }
}

}  // namespace

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxLength = 200;
  return StrCat("\"", google::protobuf::CEscape(std::string(text.substr(0, kMaxLength))),
                text.size() > kMaxLength ? "...\"" : "\"");
}

bool ParseElement(std::string_view text, Tensor& tensor, size_t index) {
  bool is_valid = true;
  if (tensor.dtype() == DType::kString) {
    tensor.SetString(index, text);
  } else {
    Dispatch(kWideReals, tensor.dtype(), [&]<class T>() {
      is_valid = ParseNumber(Strip(text), tensor.mutable_data<T>()[index]);
    });
  }
  return is_valid;
}

void RequireRowSplits(const Dims& splits, size_t num_values) {
  TL_REQUIRE(!splits.empty() && splits[0] == 0, "Row splits must start with 0");
  TL_REQUIRE(std::is_sorted(splits.begin(), splits.end()), "Row splits must not decrease");
  TL_REQUIRE(splits.back() == static_cast<int64_t>(num_values), "Row splits end with ",
             splits.back(), ", but there are ", num_values, " values");
}

}  // namespace tensorloom
