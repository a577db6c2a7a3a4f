#include "wire.h"

#include <emscripten.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "framework/attr_proto.h"
#include "handles.h"

// clang-format off
EM_JS(void, tl_host_forget_request, (), { Module["host"].forgetRequest(); })
// clang-format on

namespace tensorloom::bindings {
namespace {

// A reply buffer that has grown beyond this is not kept for the next reply.
constexpr size_t kMaxIdleReplyWords = 1 << 16;

double* request_words = nullptr;
std::vector<double> reply_words;

size_t WordsFor(size_t bytes) { return bytes / sizeof(double) + 1; }

}  // namespace

// Resizes the request buffer, keeping its contents, and returns it.
extern "C" EMSCRIPTEN_KEEPALIVE double* tl_resize_request(double words) {
  return Guard([&] {
    const double bytes = words * sizeof(double);
    if (bytes > SIZE_MAX) throw std::bad_alloc();
    void* resized = nullptr;
    do {
      resized = std::realloc(request_words, static_cast<size_t>(bytes));
    } while (resized == nullptr && MakeRoom());
    if (resized == nullptr) throw std::bad_alloc();
    return request_words = static_cast<double*>(resized);
  });
}

Request::Request() : next_(request_words) {}

std::unique_ptr<double, void (*)(void*)> Request::TakeBuffer() {
  tl_host_forget_request();
  return {std::exchange(request_words, nullptr), std::free};
}

std::string_view Request::ReadBytes() {
  const auto size = static_cast<size_t>(ReadInt());
  const std::string_view bytes(reinterpret_cast<const char*>(next_), size);
  next_ += WordsFor(size);
  return bytes;
}

Shape Request::ReadShape() {
  const int64_t rank = ReadInt();
  if (rank < 0) return Shape::Unknown();
  Dims dims(rank);
  for (int64_t& size : dims) size = ReadInt();
  return Shape(std::move(dims));
}

Value Request::ReadValue() {
  if (auto* graph = reinterpret_cast<Graph*>(static_cast<Address>(ReadInt()))) {
    Operation* operation = graph->operation(static_cast<int>(ReadInt()));
    return operation->output(static_cast<int>(ReadInt()));
  }
  const auto handle = static_cast<Handle>(ReadInt());
  return handle != 0 ? ValueOf(handle) : Value();
}

Values Request::ReadValues() {
  Values values(ReadInt());
  for (Value& value : values) value = ReadValue();
  return values;
}

std::vector<Tensor> Request::ReadTensors() {
  std::vector<Tensor> tensors(ReadInt());
  for (Tensor& tensor : tensors) {
    const Value value = ReadValue();
    TL_REQUIRE(!value.is_symbolic(), "Expected a tensor with a value, but got the symbolic '",
               value.output().name(), "'");
    tensor = value.tensor();
  }
  return tensors;
}

std::vector<Output> Request::ReadOutputs() {
  std::vector<Output> outputs(ReadInt());
  for (Output& output : outputs) output = ReadValue().output();
  return outputs;
}

std::vector<Operation*> Request::ReadOperations(Graph& graph) {
  std::vector<Operation*> operations(ReadInt());
  for (Operation*& operation : operations) operation = graph.operation(static_cast<int>(ReadInt()));
  return operations;
}

Reply::Reply() {
  if (reply_words.capacity() > kMaxIdleReplyWords) reply_words = std::vector<double>();
  reply_words.clear();
}

Reply& Reply::WriteNumber(double number) {
  reply_words.push_back(number);
  return *this;
}

Reply& Reply::WriteBytes(std::string_view bytes) {
  WriteNumber(bytes.size());
  const size_t start = reply_words.size();
  reply_words.resize(start + WordsFor(bytes.size()));
  if (!bytes.empty()) std::memcpy(&reply_words[start], bytes.data(), bytes.size());
  return *this;
}

Reply& Reply::WriteShape(const Shape& shape) {
  WriteNumber(shape.rank());
  for (const int64_t size : shape.dims()) WriteNumber(static_cast<double>(size));
  return *this;
}

Reply& Reply::WriteValue(const Value& value) {
  if (!value) return WriteNumber(0).WriteNumber(0);
  if (value.is_symbolic()) {
    const Output output = value.output();
    WriteNumber(reinterpret_cast<Address>(&output.op->graph()));
    return WriteNumber(output.op->id()).WriteNumber(output.index);
  }
  const Tensor& tensor = value.tensor();
  WriteNumber(0).WriteNumber(AddHandle(value));
  return WriteDType(tensor.dtype()).WriteShape(tensor.shape());
}

Reply& Reply::WriteValues(std::span<const Value> values) {
  WriteNumber(values.size());
  for (const Value& value : values) WriteValue(value);
  return *this;
}

Reply& Reply::WriteTensors(std::span<const Tensor> tensors) {
  WriteNumber(tensors.size());
  for (const Tensor& tensor : tensors) WriteValue(tensor);
  return *this;
}

Reply& Reply::WriteOperations(std::span<Operation* const> operations) {
  WriteNumber(operations.size());
  for (const Operation* operation : operations) WriteNumber(operation->id());
  return *this;
}

Reply& Reply::WriteAttr(const AttrValue& value) {
  if (value.kind() == AttrKind::kTensor && !value.is_list()) {
    return WriteNumber(1).WriteValue(value.items().tensors[0].Expand());
  }
  return WriteNumber(0).WriteBytes(EncodeAttrValue(value));
}

Address Reply::address() const { return reinterpret_cast<Address>(reply_words.data()); }

}  // namespace tensorloom::bindings
