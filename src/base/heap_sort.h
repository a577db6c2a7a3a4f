// Sorting for code whose size counts for more than its speed: a sixth of std::sort's for each type.
#pragma once

#include <algorithm>

namespace tensorloom {

template <class Range>
void HeapSort(Range& items) {
  std::make_heap(items.begin(), items.end());
  std::sort_heap(items.begin(), items.end());
}

}  // namespace tensorloom
