// What JavaScript needs to move buffers into its own memory and back. js/values/spill/storage.ts is
// the other end, and says why these use neither the request nor the reply.
#include <emscripten.h>

#include <array>
#include <cstddef>

#include "base/limits.h"
#include "guard.h"
#include "handles.h"

// clang-format off
EM_JS(bool, tl_host_make_room, (), { return Module["host"].makeRoom?.() ?? false; })
// clang-format on

namespace tensorloom::bindings {
namespace {

std::array<Address, 5> facts;
std::array<double, kMaxRank> view_dims;

Address AddressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }

[[gnu::constructor]] void InstallRoomMaker() { SetRoomMaker(tl_host_make_room); }

}  // namespace

// The bytes in buffers, and two words later the bytes of their strings.
extern "C" EMSCRIPTEN_KEEPALIVE const size_t* tl_buffer_usage() {
  static_assert(offsetof(MemoryUsage, text_bytes) == offsetof(MemoryUsage, bytes) + 8);
  return &BufferMemoryUsage().bytes;
}

// The words of a `Storage`, for a live handle.
extern "C" EMSCRIPTEN_KEEPALIVE const Address* tl_describe_storage(Handle handle) {
  const Value& value = ValueOf(handle);
  const Tensor& tensor = value.tensor();
  const bool is_movable =
      !IsHandle(tensor.dtype()) && !tensor.is_on_device() && tensor.buffer().derived() == nullptr;
  facts = {is_movable, value.is_only_copy() ? 0 : AddressOf(&tensor), AddressOf(&tensor.buffer()),
           tensor.byte_offset(), tensor.is_exclusive()};
  return facts.data();
}

// The address and size of a movable tensor's whole buffer, and then of the text that it points to.
extern "C" EMSCRIPTEN_KEEPALIVE const Address* tl_locate_buffer(Handle handle) {
  const Buffer& buffer = ValueOf(handle).tensor().buffer();
  const std::string_view text = buffer.sealed_text();
  facts = {AddressOf(buffer.data()), buffer.size_in_bytes(), AddressOf(text.data()), text.size()};
  return facts.data();
}

// A vector of at least so many bytes, to be written through `tl_elements`.
extern "C" EMSCRIPTEN_KEEPALIVE Handle tl_new_buffer(DType dtype, size_t size) {
  return Guard([&] {
    const auto length = static_cast<int64_t>((size + SizeOf(dtype) - 1) / SizeOf(dtype));
    return AddHandle(Tensor(dtype, Shape{length}));
  });
}

// The elements of `strings` point into text that was at `old_address`, and is now in `text`.
extern "C" EMSCRIPTEN_KEEPALIVE void tl_adopt_text(Handle strings, Handle text,
                                                   Address old_address) {
  Guard([&] {
    Tensor tensor = ValueOf(strings).tensor();
    const char* start = ValueOf(text).tensor().data<char>();
    for (std::string_view& view : tensor.mutable_values<std::string_view>()) {
      view = {start + (AddressOf(view.data()) - old_address), view.size()};
    }
    tensor.Seal();
  });
}

// Where to write the dimensions for `tl_new_view`.
extern "C" EMSCRIPTEN_KEEPALIVE double* tl_view_dims() { return view_dims.data(); }

extern "C" EMSCRIPTEN_KEEPALIVE Handle tl_new_view(Handle handle, DType dtype, int rank,
                                                   size_t byte_offset) {
  return Guard([&] {
    Dims dims(rank);
    for (int axis = 0; axis < rank; ++axis) dims[axis] = static_cast<int64_t>(view_dims[axis]);
    return AddHandle(
        ValueOf(handle).tensor().ViewOfBuffer(dtype, byte_offset, Shape(std::move(dims))));
  });
}

// Another handle to the same value.
extern "C" EMSCRIPTEN_KEEPALIVE Handle tl_copy_handle(Handle handle) {
  return Guard([&] { return AddHandle(ValueOf(handle)); });
}

}  // namespace tensorloom::bindings
