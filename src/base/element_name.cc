#include "base/element_name.h"

#include "base/str_cat.h"

namespace tensorloom {

std::string ElementName(std::string_view tensor_name, const Shape& shape, size_t position) {
  if (shape.is_scalar()) return std::string(tensor_name);
  Dims coordinates = shape.dims();
  auto rest = static_cast<int64_t>(position);
  for (int i = shape.rank() - 1; i >= 0; --i) {
    coordinates[i] = rest % shape.dim(i);
    rest /= shape.dim(i);
  }
  return StrCat(tensor_name, coordinates);
}

}  // namespace tensorloom
