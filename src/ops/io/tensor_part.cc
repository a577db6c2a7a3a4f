#include "ops/io/tensor_part.h"

#include <charconv>
#include <cstring>

#include "base/limits.h"

namespace tensorloom {
namespace {

// Removes and returns the text before `separator`, or all of it.
std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

int64_t ParseSize(std::string_view text) {
  int64_t size = -1;
  const char* end = text.data() + text.size();
  TL_REQUIRE(std::from_chars(text.data(), end, size).ptr == end && size >= 0, "'", text,
             "' in a slice specification is not a size");
  return size;
}

}  // namespace

TensorPart::TensorPart(Shape whole, const Dims& starts, const Dims& lengths)
    : whole_(std::move(whole)), starts_(starts), lengths_(lengths) {
  TL_REQUIRE(starts.size() == whole_.dims().size() && whole_.rank() <= kMaxRank, "A slice of rank ",
             starts.size(), " does not fit the shape ", whole_);
  for (size_t axis = 0; axis < starts.size(); ++axis) {
    const int64_t size = whole_.dims()[axis];
    if (lengths_[axis] == kWhole) lengths_[axis] = size;
    TL_REQUIRE(starts[axis] >= 0 && lengths_[axis] >= 0 && lengths_[axis] <= size - starts[axis],
               "The slice of size ", lengths, " at ", starts, " is outside the shape ", whole_);
  }
}

TensorPart TensorPart::Parse(std::string_view shape_and_slice) {
  std::string_view rest = shape_and_slice;
  Dims dims;
  Dims starts;
  Dims lengths;
  while (rest.find(' ') != std::string_view::npos) dims.push_back(ParseSize(TakeUntil(rest, ' ')));
  while (!rest.empty()) {
    std::string_view extent = TakeUntil(rest, ':');
    const bool is_whole = extent == "-";
    starts.push_back(is_whole ? 0 : ParseSize(TakeUntil(extent, ',')));
    lengths.push_back(is_whole ? kWhole : ParseSize(extent));
  }
  return {Shape(std::move(dims)), starts, lengths};
}

template <class Copy>
void TensorPart::ForEachRun(const Tensor& part, const Tensor& whole, Copy copy) const {
  TL_REQUIRE(
      whole.shape() == whole_ && part.shape().dims() == lengths_ && part.dtype() == whole.dtype(),
      "Expected a part of shape ", lengths_, " of a tensor of shape ", whole_, ", but got ",
      part.dtype(), part.shape(), " and ", whole.dtype(), whole.shape());
  if (part.empty()) return;
  const Dims strides = StridesOf(whole_);
  const size_t run = part.rank() == 0 ? 1 : static_cast<size_t>(part.dim(-1));
  const size_t width = part.element_size();
  for (size_t first = 0; first < part.size(); first += run) {
    int64_t offset = 0;
    auto rest = static_cast<int64_t>(first);
    for (int axis = part.rank() - 1; axis >= 0; --axis) {
      offset += (starts_[axis] + rest % lengths_[axis]) * strides[axis];
      rest /= lengths_[axis];
    }
    copy(first * width, static_cast<size_t>(offset) * width, run * width);
  }
}

Tensor TensorPart::Read(const Tensor& whole) const {
  TL_REQUIRE(whole.shape() == whole_, "Expected the shape ", whole_, ", but got ", whole.shape());
  Tensor part(whole.dtype(), Shape(lengths_));
  ForEachRun(part, whole, [&](size_t in_part, size_t in_whole, size_t size) {
    std::memcpy(part.mutable_data() + in_part, whole.data() + in_whole, size);
  });
  return part;
}

void TensorPart::Write(const Tensor& part, Tensor& whole) const {
  ForEachRun(part, whole, [&](size_t in_part, size_t in_whole, size_t size) {
    std::memcpy(whole.mutable_data() + in_whole, part.data() + in_part, size);
  });
}

}  // namespace tensorloom
