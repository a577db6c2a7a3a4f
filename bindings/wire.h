// How compound arguments and results cross to JavaScript: as a run of doubles in one of two shared
// buffers, read in the order written. js/wasm/wire.ts is the other end.
//
// A function reads all of its request before it runs anything that may call back into JavaScript,
// and writes its reply after, so calls can nest.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "autodiff/value.h"
#include "guard.h"

namespace tensorloom::bindings {

// What JavaScript wrote just before this call.
class Request {
 public:
  Request();

  int64_t ReadInt() { return static_cast<int64_t>(*next_++); }
  DType ReadDType() { return static_cast<DType>(ReadInt()); }
  // Valid until JavaScript next runs.
  std::string_view ReadBytes();
  Shape ReadShape();
  // An eager tensor, a graph's output, or no value.
  Value ReadValue();
  Values ReadValues();
  std::vector<Tensor> ReadTensors();
  std::vector<Output> ReadOutputs();
  std::vector<Operation*> ReadOperations(Graph& graph);

  // Takes the buffer from JavaScript, so that the bytes read stay valid while the result is held.
  static std::unique_ptr<double, void (*)(void*)> TakeBuffer();

 private:
  const double* next_;
};

// What JavaScript reads just after this call, from `address()`.
class Reply {
 public:
  Reply();

  Reply& WriteNumber(double number);
  Reply& WriteDType(DType dtype) { return WriteNumber(static_cast<int>(dtype)); }
  Reply& WriteBytes(std::string_view bytes);
  Reply& WriteShape(const Shape& shape);
  // An eager value gets a new handle, which JavaScript then owns.
  Reply& WriteValue(const Value& value);
  Reply& WriteValues(std::span<const Value> values);
  Reply& WriteTensors(std::span<const Tensor> tensors);
  Reply& WriteOperations(std::span<Operation* const> operations);
  // A tensor as a value, and anything else as an encoded AttrValue.
  Reply& WriteAttr(const AttrValue& value);

  Address address() const;
};

}  // namespace tensorloom::bindings
