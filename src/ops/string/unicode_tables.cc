#include "ops/string/unicode_tables.h"

#include "base/error.h"

namespace tensorloom {
namespace {

UnicodeTables lent_tables;

}  // namespace

void SetUnicodeTables(UnicodeTables tables) { lent_tables = tables; }

const UnicodeTables& GetUnicodeTables() {
  if (lent_tables.change_case == nullptr || lent_tables.script_of == nullptr) {
    Fail(Code::kUnimplemented, "This needs Unicode's tables: call SetUnicodeTables first");
  }
  return lent_tables;
}

}  // namespace tensorloom
