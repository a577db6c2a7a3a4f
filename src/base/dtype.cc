#include "base/dtype.h"

#include <iterator>
#include <string_view>

#include "base/str_cat.h"

namespace tensorloom {
namespace {

struct Traits {
  const char* name;
  size_t size;
};

constexpr Traits kTraits[] = {{"invalid", 0},
                              {"float32", 4},
                              {"float64", 8},
                              {"int32", 4},
                              {"uint8", 1},
                              {"int16", 2},
                              {"int8", 1},
                              {"string", sizeof(std::string_view)},
                              {"complex64", 8},
                              {"int64", 8},
                              {"bool", 1},
                              {"qint8", 1},
                              {"quint8", 1},
                              {"qint32", 0},
                              {"bfloat16", 2},
                              {"qint16", 0},
                              {"quint16", 0},
                              {"uint16", 2},
                              {"complex128", 16},
                              {"float16", 2},
                              {"resource", sizeof(void*)},
                              {"variant", sizeof(void*)},
                              {"uint32", 4},
                              {"uint64", 8}};

}  // namespace

size_t SizeOf(DType dtype) {
  const auto number = static_cast<size_t>(dtype);
  return number < std::size(kTraits) ? kTraits[number].size : 0;
}

void AppendTo(std::string& out, DType dtype) {
  const auto number = static_cast<size_t>(dtype);
  out.append(number < std::size(kTraits) ? kTraits[number].name : StrCat("DataType ", number));
}

}  // namespace tensorloom
