// Making, reading and freeing eager tensors. These are plain exports, which cost less than Embind.
#include <emscripten.h>
#include <malloc.h>

#include "handles.h"
#include "tensor/cast.h"
#include "tensor/weight_store.h"
#include "wire.h"

namespace tensorloom::bindings {

// Request: dtype, shape. Reply: the address at which to write the elements, the tensor.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_allocate() {
  return Guard([] {
    Request request;
    const DType dtype = request.ReadDType();
    TL_REQUIRE(IsFixedWidth(dtype), "A ", dtype, " tensor cannot be made from data");
    Tensor tensor(dtype, request.ReadShape());
    const auto elements = reinterpret_cast<Address>(tensor.mutable_data());
    return Reply().WriteNumber(elements).WriteValue(std::move(tensor)).address();
  });
}

// Request: shape, the bytes of each element. Reply: the tensor.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_from_strings() {
  return Guard([] {
    Request request;
    Tensor tensor(DType::kString, request.ReadShape());
    for (auto& text : tensor.mutable_values<std::string_view>()) text = request.ReadBytes();
    tensor.Seal();
    return Reply().WriteValue(std::move(tensor)).address();
  });
}

// Request: shape. Reply: a tensor of that shape, every element of which is the scalar.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_fill(Handle scalar) {
  return Guard([&] {
    Tensor filled = TensorAttr::Filled(ValueOf(scalar).tensor(), Request().ReadShape()).Expand();
    return Reply().WriteValue(std::move(filled)).address();
  });
}

// Reply: the tensor as another dtype. JavaScript reads and writes half types through float32.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_cast(Handle handle, DType dtype) {
  return Guard([&] { return Reply().WriteValue(Cast(ValueOf(handle).tensor(), dtype)).address(); });
}

extern "C" EMSCRIPTEN_KEEPALIVE const std::byte* tl_elements(Handle handle) {
  return Guard([&] { return ValueOf(handle).tensor().data(); });
}

// Reply: the bytes of each element of a string tensor.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_strings(Handle handle) {
  return Guard([&] {
    const Tensor& tensor = ValueOf(handle).tensor();
    Reply reply;
    reply.WriteNumber(tensor.size());
    for (const auto text : tensor.values<std::string_view>()) reply.WriteBytes(text);
    return reply.address();
  });
}

extern "C" EMSCRIPTEN_KEEPALIVE void tl_release(Handle handle) { ReleaseHandle(handle); }

// Reply: the numbers of handles, buffers, bytes and peak bytes.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_memory() {
  return Guard([] {
    const MemoryUsage& usage = BufferMemoryUsage();
    Reply reply;
    for (const size_t count : {NumHandles(), usage.buffers, usage.bytes, usage.peak_bytes,
                               PreparedWeight::total_bytes()}) {
      reply.WriteNumber(count);
    }
    return reply.address();
  });
}

// Walks the whole heap.
extern "C" EMSCRIPTEN_KEEPALIVE double tl_heap_bytes() { return mallinfo().uordblks; }

}  // namespace tensorloom::bindings
