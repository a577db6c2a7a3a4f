// Unicode's tables are too large to carry, so the program that embeds the core lends its own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tensorloom {

struct UnicodeTables {
  // The full case mapping of UTF-8 text, in no particular language.
  std::string (*change_case)(std::string_view text, bool upper) = nullptr;
  // ICU's number for the script of a code point in [0, 0x10FFFF].
  int32_t (*script_of)(int32_t code_point) = nullptr;
};

void SetUnicodeTables(UnicodeTables tables);
// Throws UNIMPLEMENTED if none were set.
const UnicodeTables& GetUnicodeTables();

}  // namespace tensorloom
