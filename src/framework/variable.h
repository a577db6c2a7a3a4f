// The storage behind resource variables and reference variables.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace tensorloom {

// Holds something that a change to a variable makes stale.
class VariableWatcher {
 public:
  virtual ~VariableWatcher() = default;
  // Called before the change.
  virtual void OnChange() = 0;
};

// `Clear` changes both, and any other write the value.
enum class Watched : uint8_t { kExistence, kValue };

// Reads share the buffer, and a write copies it first if any reader still holds it. So a tensor
// read earlier never changes, and a variable that nobody else holds is updated in place.
class Variable : public Object {
 public:
  // `shape` is the declared one, and may be partly unknown.
  Variable(std::string name, DType dtype, Shape shape)
      : name_(std::move(name)), dtype_(dtype), shape_(std::move(shape)) {}

  const std::string& name() const { return name_; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return is_initialized() ? value_.shape() : shape_; }
  bool is_initialized() const { return static_cast<bool>(value_); }

  // Throws FAILED_PRECONDITION before the first assignment, and INVALID_ARGUMENT if the variable
  // is not of the dtype that the caller is about to treat it as.
  const Tensor& Read(DType dtype) const;
  // The same, for writing in place. After writing strings, `Seal` it.
  Tensor& Mutate(DType dtype);
  void Assign(Tensor value);
  // Back to uninitialised, which frees the value.
  void Clear();

  // The watcher hears of the next change only.
  void Watch(std::weak_ptr<VariableWatcher> watcher, Watched what);
  // Counts the changes to all variables.
  static uint64_t num_changes();

 private:
  struct Subscription {
    std::weak_ptr<VariableWatcher> watcher;
    Watched what;
  };

  void Announce(Watched change);

  std::string name_;
  DType dtype_;
  Shape shape_;
  Tensor value_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace tensorloom
