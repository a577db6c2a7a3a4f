// Connects the ops that decode pictures to the module of codec/, which JavaScript runs.
#include <emscripten.h>

#include "host_call.h"
#include "ops/image/decoder.h"

// clang-format off
EM_JS(int, tl_host_decode_image, (const void* request, const char* file, size_t size, int32_t* dims), {
  return Module["host"].decodeImage(request >>> 0, file >>> 0, size >>> 0, dims >>> 0);
})
EM_JS(void, tl_host_take_pixels, (void* destination), {
  Module["host"].takePixels(destination >>> 0);
})
// clang-format on

namespace tensorloom::bindings {
namespace {

void Decode(const ImageRequest& request, std::string_view file, int32_t* dims) {
  ThrowIfFailed(tl_host_decode_image(&request, file.data(), file.size(), dims));
}

[[gnu::constructor]] void LendDecoder() {
  lent_image_decoder = {Decode, [](void* destination) { tl_host_take_pixels(destination); }};
}

}  // namespace
}  // namespace tensorloom::bindings
