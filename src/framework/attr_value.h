// The value of one attribute. Immutable, and cheap to copy.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace tensorloom {

class Attrs;

enum class AttrKind : uint8_t {
  // Also the kind of an empty list in a file, which does not say what it is a list of.
  kNone,
  kString,
  kInt,
  kFloat,
  kBool,
  kType,
  kShape,
  kTensor,
  kFunction,
  // In a function's body: stands for the function's own attribute of that name.
  kPlaceholder,
};

// A tensor as files store it, which may be far smaller than the tensor itself.
struct TensorAttr {
  // Stored as TensorFlow's Python API would store it.
  static TensorAttr Of(const Tensor& tensor);
  static TensorAttr Filled(const Tensor& scalar, Shape shape);

  // The whole tensor: the last stored element repeats, and none at all means zeros.
  Tensor Expand() const;

  DType dtype = DType::kInvalid;
  Shape shape;
  // A vector of the leading elements. Absent if the dtype has no stored form that we read.
  Tensor stored;
  // Whether it is written as `tensor_content` rather than as a list of values.
  bool is_packed = false;
  // The encoded TensorProto when `stored` is absent, so that it can be written back.
  std::string opaque;
};

struct FunctionAttr {
  std::string name;
  // May be null.
  std::shared_ptr<const Attrs> attrs;
};

class AttrValue {
 public:
  // The elements of a list, or one element. Bools are kept in `ints`, placeholders in `strings`.
  struct Items {
    std::vector<std::string> strings;
    Dims ints;
    std::vector<float> floats;
    DTypes types;
    std::vector<Shape> shapes;
    std::vector<TensorAttr> tensors;
    std::vector<FunctionAttr> functions;
  };

  AttrValue();
  AttrValue(AttrKind kind, bool is_list, Items items);
  AttrValue(bool value);
  AttrValue(int value);
  AttrValue(int64_t value);
  AttrValue(float value);
  AttrValue(DType value);
  AttrValue(const char* value);
  AttrValue(std::string value);
  AttrValue(Shape value);
  AttrValue(TensorAttr value);
  AttrValue(FunctionAttr value);
  AttrValue(Dims values);
  AttrValue(DTypes values);
  AttrValue(std::vector<float> values);
  AttrValue(std::vector<std::string> values);
  AttrValue(std::vector<Shape> values);
  AttrValue(std::vector<FunctionAttr> values);

  AttrValue(const AttrValue& other);
  AttrValue& operator=(const AttrValue& other);
  ~AttrValue();

  AttrKind kind() const { return kind_; }
  bool is_list() const { return is_list_; }
  // The length of a list, or 1.
  size_t size() const;

  // A single int, bool, type or float lives here and not in `items`, so making one is free.
  int64_t integer() const { return integer_; }
  DType type() const { return static_cast<DType>(integer_); }
  float real() const;
  const Items& items() const;

  // Floats and tensors compare bit for bit.
  bool operator==(const AttrValue& other) const;
  size_t Hash() const;

 private:
  template <class Member, class T>
  AttrValue(AttrKind kind, bool is_list, Member member, T&& value);

  AttrKind kind_ = AttrKind::kNone;
  bool is_list_ = false;
  int64_t integer_ = 0;
  std::shared_ptr<const Items> items_;
};

// A type as an OpDef spells it: "int", "list(shape)".
std::string AttrTypeName(AttrKind kind, bool is_list);

// For error messages.
void AppendTo(std::string& out, const AttrValue& value);

inline size_t CombineHashes(size_t a, size_t b) { return a * 31 + b; }

}  // namespace tensorloom
