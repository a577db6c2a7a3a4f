// Connects the string ops to the JavaScript engine's Unicode tables.
#include <emscripten.h>
#include <emscripten/bind.h>

#include "base/error.h"
#include "ops/string/unicode_tables.h"

// clang-format off
EM_JS(size_t, tl_host_change_case, (const char* text, size_t length, bool upper, char* result, size_t room), {
  return Module["host"].changeCase(text >>> 0, length, upper, result >>> 0, room);
})
EM_JS(int32_t, tl_host_script_of, (int32_t code_point), {
  return Module["host"].scriptOf(code_point);
})
// clang-format on

namespace tensorloom::bindings {
namespace {

std::string ChangeCase(std::string_view text, bool upper) {
  // No character's other case takes more than three times its bytes.
  constexpr size_t kMaxGrowth = 3;
  // Keeps the result within the longest string that JavaScript engines allow.
  constexpr size_t kMaxLength = size_t{1} << 27;
  if (text.size() > kMaxLength) {
    Fail(Code::kResourceExhausted, "Cannot change the case of a string of ", text.size(), " bytes");
  }
  std::string result(text.size() * kMaxGrowth, '\0');
  result.resize(tl_host_change_case(text.data(), text.size(), upper, result.data(), result.size()));
  return result;
}

}  // namespace

EMSCRIPTEN_BINDINGS(unicode) {
  SetUnicodeTables({ChangeCase, [](int32_t code_point) { return tl_host_script_of(code_point); }});
}

}  // namespace tensorloom::bindings
