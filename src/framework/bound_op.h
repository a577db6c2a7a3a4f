// An op with all its attributes, checked against its signature: what a node or an eager call runs.
#pragma once

#include <memory>
#include <span>

#include "framework/op_registry.h"

namespace tensorloom {

// The GraphDef version that TensorFlow 2.19 writes, and that we write.
inline constexpr int kGraphDefVersion = 2129;

struct BindOptions {
  // Ops deprecated at or before this GraphDef version are refused.
  int producer = kGraphDefVersion;
  // Files from a newer TensorFlow may carry attributes that the signature lacks.
  bool allow_unknown_attrs = false;
};

class BoundOp : public RefCounted {
 public:
  // Infers type and length attributes from the inputs, fills in defaults, and checks everything.
  // An input of dtype kInvalid matches any type. The caller gives the lengths of list inputs, in
  // `attrs`, only if the op has several that can differ.
  static Ref<BoundOp> Bind(const OpEntry& op, Attrs attrs, std::span<const DType> input_types,
                           const BindOptions& options = {});

  // Checks nothing.
  BoundOp(const OpEntry& op, Attrs attrs, DTypes input_types, DTypes output_types);

  // The same op with fresh state.
  Ref<BoundOp> Clone() const;

  const OpEntry& op() const { return op_; }
  const Attrs& attrs() const { return attrs_; }
  const DTypes& input_types() const { return input_types_; }
  const DTypes& output_types() const { return output_types_; }
  int num_inputs() const { return static_cast<int>(input_types_.size()); }
  int num_outputs() const { return static_cast<int>(output_types_.size()); }
  bool is_ref_input(int index) const;
  bool is_ref_output(int index) const;

  // A T built from the attributes on first use, and kept. An op uses one T throughout.
  template <class T>
  T& State() const {
    if (!state_) [[unlikely]] {
      state_ = {new T(attrs_), [](void* state) { delete static_cast<T*>(state); }};
    }
    return *static_cast<T*>(state_.get());
  }

 private:
  const OpEntry& op_;
  Attrs attrs_;
  DTypes input_types_;
  DTypes output_types_;
  mutable std::unique_ptr<void, void (*)(void*)> state_{nullptr, nullptr};
};

// What the shape, kernel and gradient contexts have in common.
class OpContext {
 public:
  explicit OpContext(const BoundOp& bound) : bound_(bound) {}

  std::string_view op_name() const { return bound_.op().name(); }
  const Effects& effects() const { return bound_.op().effects; }
  const Attrs& attrs() const { return bound_.attrs(); }
  // Inputs and outputs are numbered with lists flattened.
  int num_inputs() const { return bound_.num_inputs(); }
  int num_outputs() const { return bound_.num_outputs(); }
  // For attributes that are parsed once, and for a stateful kernel's state.
  template <class T>
  T& State() const {
    return bound_.State<T>();
  }
  // The signature's name for an input, for error messages.
  std::string_view input_name(int index) const;

 protected:
  const BoundOp& bound_;
};

}  // namespace tensorloom
