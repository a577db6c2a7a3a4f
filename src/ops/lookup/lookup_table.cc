#include "ops/lookup/lookup_table.h"

#include <algorithm>
#include <cstring>

#include "ops/string/strings.h"

namespace tensorloom {
namespace {

std::string DescribeKey(const Tensor& keys, size_t index) {
  return keys.dtype() == DType::kString ? Quoted(StringsOf(keys)[index])
                                        : StrCat(keys.View(index, {}).ToInt("key"));
}

}  // namespace

std::string_view ElementBytes(const Tensor& tensor, size_t index) {
  if (tensor.dtype() == DType::kString) return StringsOf(tensor)[index];
  return {tensor.data<char>() + index * tensor.element_size(), tensor.element_size()};
}

LookupTable::LookupTable(DType key_type, DType value_type, Shape value_shape, bool is_mutable)
    : key_type_(key_type),
      value_type_(value_type),
      value_shape_(std::move(value_shape)),
      width_(CheckedTensorSize(value_type, value_shape_)),
      is_mutable_(is_mutable),
      is_initialized_(is_mutable) {
  if ((key_type != DType::kString && !IsIndex(key_type)) || IsHandle(value_type)) {
    Fail(Code::kUnimplemented, "There is no table from ", key_type, " to ", value_type);
  }
}

void LookupTable::RequireTypes(DType key_type, DType value_type) const {
  TL_REQUIRE(key_type == key_type_ && value_type == value_type_, "The table maps ", key_type_,
             " to ", value_type_, ", not ", key_type, " to ", value_type);
}

void LookupTable::CheckKeys(const Tensor& keys) const { RequireTypes(keys.dtype(), value_type_); }

void LookupTable::CheckEntries(const Tensor& keys, const Tensor& values) const {
  RequireTypes(keys.dtype(), values.dtype());
  CheckKeys(keys);
  const Shape expected = keys.shape().Concat(value_shape_);
  TL_REQUIRE(values.shape() == expected, "The values must have shape ", expected, ", but have ",
             values.shape());
}

void LookupTable::RequireMutable() const {
  if (!is_mutable_) Fail(Code::kFailedPrecondition, "The table is not mutable");
}

void LookupTable::RequireInitialized() const {
  if (!is_initialized_) Fail(Code::kFailedPrecondition, "The table has not been initialized");
}

Tensor LookupTable::Find(const Tensor& keys, const Tensor& fallback) const {
  RequireTypes(keys.dtype(), fallback.dtype());
  CheckKeys(keys);
  RequireInitialized();
  Tensor values(value_type_, keys.shape().Concat(value_shape_));
  const bool is_shared = fallback.shape() == value_shape_;
  TL_REQUIRE(is_shared || fallback.shape() == values.shape(), "default_value must have shape ",
             value_shape_, " or ", values.shape(), ", but has ", fallback.shape());
  const size_t bytes = width_ * values.element_size();
  for (size_t i = 0; i < keys.size() && bytes > 0; ++i) {
    if (const auto found = rows_.find(ElementBytes(keys, i)); found != rows_.end()) {
      Get(found->second, values, i);
    } else {
      std::memcpy(values.mutable_data() + i * bytes, fallback.data() + (is_shared ? 0 : i * bytes),
                  bytes);
    }
  }
  return values;
}

void LookupTable::Insert(const Tensor& keys, const Tensor& values) {
  RequireMutable();
  CheckEntries(keys, values);
  for (size_t i = 0; i < keys.size(); ++i) Set(ElementBytes(keys, i), values, i);
}

void LookupTable::Remove(const Tensor& keys) {
  RequireMutable();
  CheckKeys(keys);
  const auto move_last = [&](auto& elements, size_t count, size_t row) {
    std::swap_ranges(elements.end() - count, elements.end(), elements.begin() + row * count);
  };
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto found = rows_.find(ElementBytes(keys, i));
    if (found == rows_.end()) continue;
    if (const size_t row = found->second; row + 1 < size()) {
      if (value_type_ == DType::kString) {
        move_last(strings_, width_, row);
      } else {
        move_last(numbers_, width_ * SizeOf(value_type_), row);
      }
      keys_[row] = keys_.back();
      keys_[row]->second = row;
    }
    rows_.erase(found);
    Resize(size() - 1);
  }
}

void LookupTable::Import(const Tensor& keys, const Tensor& values) {
  CheckEntries(keys, values);
  const bool is_fixed = is_initialized_ && !is_mutable_;
  if (!is_fixed) {
    Clear();
    rows_.reserve(keys.size());
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    const std::string_view key = ElementBytes(keys, i);
    const auto found = is_mutable_ ? rows_.end() : rows_.find(key);
    if (found == rows_.end() && !is_fixed) {
      Set(key, values, i);
    } else if (found == rows_.end() || !Holds(found->second, values, i)) {
      if (is_fixed) Fail(Code::kFailedPrecondition, "The table was initialized with other data");
      Clear();
      Fail(Code::kFailedPrecondition, "The key ", DescribeKey(keys, i), " has two values");
    }
  }
  is_initialized_ = true;
}

std::pair<Tensor, Tensor> LookupTable::Export() const {
  RequireInitialized();
  Tensor keys(key_type_, {static_cast<int64_t>(size())});
  Tensor values(value_type_, keys.shape().Concat(value_shape_));
  for (size_t row = 0; row < size(); ++row) {
    const std::string& key = keys_[row]->first;
    if (key_type_ == DType::kString) {
      keys.mutable_data<std::string_view>()[row] = key;
    } else {
      key.copy(keys.mutable_data<char>() + row * key.size(), key.size());
    }
    Get(row, values, row);
  }
  return {keys, values};
}

void LookupTable::Clear() {
  rows_.clear();
  Resize(0);
}

void LookupTable::Resize(size_t num_rows) {
  const size_t count = CheckedTensorSize(
      value_type_, {static_cast<int64_t>(num_rows), static_cast<int64_t>(width_)});
  if (value_type_ == DType::kString) {
    strings_.resize(count);
  } else {
    numbers_.resize(count * SizeOf(value_type_));
  }
  keys_.resize(num_rows);
}

void LookupTable::Set(std::string_view key, const Tensor& values, size_t index) {
  auto found = rows_.find(key);
  if (found == rows_.end()) {
    const size_t row = size();
    try {
      Resize(row + 1);
      found = rows_.emplace(key, row).first;
    } catch (...) {
      Resize(row);
      throw;
    }
    keys_[row] = &*found;
  }
  if (value_type_ == DType::kString) {
    std::copy_n(values.data<std::string_view>() + index * width_, width_,
                strings_.data() + found->second * width_);
  } else {
    const size_t bytes = width_ * values.element_size();
    std::copy_n(values.data<char>() + index * bytes, bytes,
                numbers_.data() + found->second * bytes);
  }
}

void LookupTable::Get(size_t row, Tensor& values, size_t index) const {
  if (value_type_ == DType::kString) {
    std::copy_n(strings_.data() + row * width_, width_,
                values.mutable_data<std::string_view>() + index * width_);
  } else {
    const size_t bytes = width_ * values.element_size();
    std::copy_n(numbers_.data() + row * bytes, bytes, values.mutable_data<char>() + index * bytes);
  }
}

// Only tables of scalars ask.
bool LookupTable::Holds(size_t row, const Tensor& values, size_t index) const {
  const std::string_view value = ElementBytes(values, index);
  return value == (value_type_ == DType::kString
                       ? strings_[row]
                       : std::string_view(numbers_).substr(row * value.size(), value.size()));
}

}  // namespace tensorloom
