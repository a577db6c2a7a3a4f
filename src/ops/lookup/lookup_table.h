// The one hash table behind all of TensorFlow's kinds of lookup table.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "tensor/tensor.h"

namespace tensorloom {

class LookupTable : public Object {
 public:
  // A table that is not mutable is filled once, and cannot be read before that.
  LookupTable(DType key_type, DType value_type, Shape value_shape, bool is_mutable);

  DType key_type() const { return key_type_; }
  DType value_type() const { return value_type_; }
  const Shape& value_shape() const { return value_shape_; }
  bool is_initialized() const { return is_initialized_; }
  size_t size() const { return keys_.size(); }

  // `fallback` is one value, or one for each key.
  Tensor Find(const Tensor& keys, const Tensor& fallback) const;
  void Insert(const Tensor& keys, const Tensor& values);
  void Remove(const Tensor& keys);
  // Replaces the contents. A table that is not mutable accepts only those that it already has.
  virtual void Import(const Tensor& keys, const Tensor& values);
  // The keys and their values.
  virtual std::pair<Tensor, Tensor> Export() const;

  void RequireTypes(DType key_type, DType value_type) const;

 protected:
  // Throws if the table cannot hold one of these keys.
  virtual void CheckKeys(const Tensor& keys) const;
  void Clear();

 private:
  struct Hash {
    using is_transparent = void;
    size_t operator()(std::string_view key) const { return std::hash<std::string_view>()(key); }
  };
  using Rows = std::unordered_map<std::string, size_t, Hash, std::equal_to<>>;

  void CheckEntries(const Tensor& keys, const Tensor& values) const;
  void RequireMutable() const;
  void RequireInitialized() const;
  void Set(std::string_view key, const Tensor& values, size_t index);
  void Get(size_t row, Tensor& values, size_t index) const;
  bool Holds(size_t row, const Tensor& values, size_t index) const;
  void Resize(size_t num_rows);

  DType key_type_;
  DType value_type_;
  Shape value_shape_;
  // Elements in one value.
  size_t width_;
  bool is_mutable_;
  bool is_initialized_;
  // By the key's bytes.
  Rows rows_;
  std::vector<Rows::value_type*> keys_;
  // The values, row by row, are in one of these.
  std::string numbers_;
  std::vector<std::string> strings_;
};

// A string's text, or a number's bytes.
std::string_view ElementBytes(const Tensor& tensor, size_t index);

}  // namespace tensorloom
