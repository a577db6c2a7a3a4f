#include "picture.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

// Throws in JavaScript.
extern "C" [[noreturn, clang::import_module("host"), clang::import_name("refuse")]] void
host_refuse(int code, const char* message);

// Otherwise an import. JavaScript keeps no view across a call.
extern "C" void emscripten_notify_memory_growth(size_t) {}

namespace tensorloom::codec {

void Refuse(Refusal refusal, const char* format, ...) {
  char message[400];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof(message), format, arguments);
  va_end(arguments);
  host_refuse(static_cast<int>(refusal), message);
}

uint8_t* AllocateZeros(uint64_t size) {
  void* memory = size <= INT32_MAX ? std::calloc(size, 1) : nullptr;
  if (memory == nullptr) {
    Refuse(Refusal::kTooLarge, "The picture decoder has no room for %llu bytes", size);
  }
  return static_cast<uint8_t*>(memory);
}

void Picture::Allocate() { samples = AllocateZeros(uint64_t{height} * width * pixel_bytes()); }

void RequireWithinPixelLimit(uint32_t height, uint32_t width) {
  constexpr uint32_t kMaxPixels = 1 << 27;
  if (uint64_t{height} * width <= kMaxPixels) return;
  Refuse(Refusal::kTooLarge, "The picture is %u by %u pixels, which is over the limit of %u pixels",
         width, height, kMaxPixels);
}

}  // namespace tensorloom::codec
