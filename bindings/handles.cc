#include "handles.h"

#include <utility>
#include <vector>

namespace tensorloom::bindings {
namespace {

// Free slots are chained through themselves, so that releasing never allocates.
struct Slot {
  Value value;
  Handle next_free = 0;
};

std::vector<Slot> slots;
Handle first_free = 0;
size_t num_live = 0;

bool IsLive(Handle handle) { return handle - 1 < slots.size() && slots[handle - 1].value; }

}  // namespace

Handle AddHandle(Value value) {
  if (first_free == 0) {
    slots.emplace_back();
    // Making room for it may have freed others.
    slots.back().next_free = std::exchange(first_free, slots.size());
  }
  const Handle handle = first_free;
  Slot& slot = slots[handle - 1];
  first_free = slot.next_free;
  slot.value = std::move(value);
  ++num_live;
  return handle;
}

const Value& ValueOf(Handle handle) {
  if (!IsLive(handle)) Fail(Code::kFailedPrecondition, "This tensor has been disposed");
  return slots[handle - 1].value;
}

void ReleaseHandle(Handle handle) noexcept {
  if (!IsLive(handle)) return;
  slots[handle - 1] = {.value = {}, .next_free = first_free};
  first_free = handle;
  --num_live;
}

size_t NumHandles() { return num_live; }

}  // namespace tensorloom::bindings
