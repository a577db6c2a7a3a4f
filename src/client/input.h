// What an op accepts as an input: another op's output, or a value that becomes a constant.
#pragma once

#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <vector>

#include "client/status.h"
#include "graph/operation.h"

namespace tensorloom {

// A C++ value that can be an element of a tensor.
template <class T>
concept Literal = kDTypeOf<T> != DType::kInvalid || std::is_convertible_v<T, std::string_view> ||
                  (std::is_integral_v<T> && sizeof(T) == sizeof(int64_t));

using OutputList = std::vector<Output>;

class Input {
 public:
  // A tensor written in place: `2.0f`, `"text"`, `{{1, 2}, {3, 4}}`. Its dtype is that of the C++
  // values. A mistake is kept, and reported by the scope or the session that uses it.
  class Initializer {
   public:
    template <Literal T>
    Initializer(const T& value) : tensor_(ScalarOf(value)) {}
    Initializer(const Tensor& tensor);
    // Stacks items of one shape and dtype. No items make an empty int32 vector.
    Initializer(std::initializer_list<Initializer> items);
    // The values in another shape. A scalar fills it.
    Initializer(const Initializer& values, const Shape& shape);

    const Status& status() const { return status_; }
    // Throws the mistake, if there was one.
    const Tensor& tensor() const;

   private:
    static Tensor StringScalar(std::string_view text);

    template <class T>
    static Tensor ScalarOf(const T& value) {
      if constexpr (std::is_convertible_v<const T&, std::string_view>) {
        return StringScalar(value);
      } else if constexpr (kDTypeOf<T> == DType::kInvalid) {
        // Only one of `long` and `long long` is int64_t.
        return Tensor::Scalar<std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>(value);
      } else {
        return Tensor::Scalar(value);
      }
    }

    Tensor tensor_;
    Status status_;
  };

  Input(Output output) : output_(output) {}
  template <Literal T>
  Input(const T& value) : value_(std::in_place, value) {}
  Input(const Tensor& tensor);
  Input(const Initializer& value);
  Input(std::initializer_list<Initializer> items);

  // Null if this is a value.
  Output output() const { return output_; }
  const std::optional<Initializer>& value() const { return value_; }

 private:
  Output output_;
  std::optional<Initializer> value_;
};

// The argument of an op that takes any number of tensors, such as ConcatV2.
class InputList {
 public:
  InputList(std::initializer_list<Input> inputs);
  InputList(std::vector<Input> inputs);
  InputList(const OutputList& outputs);

  const std::vector<Input>& inputs() const { return inputs_; }

 private:
  std::vector<Input> inputs_;
};

}  // namespace tensorloom
