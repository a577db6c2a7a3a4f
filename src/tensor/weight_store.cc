#include "tensor/weight_store.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace tensorloom {
namespace {

// Of WebAssembly's 4 GB.
constexpr uint64_t kRoom = uint64_t{3} << 30;
// A few, since a weight is used both ways round in training, and may be used a part at a time.
constexpr int kMaxHeldByInput = 4;

PreparedWeight* latest = nullptr;
size_t kept_bytes = 0;

// A hash table of the entries that are not stale. It has a power of two of buckets.
std::span<PreparedWeight*> buckets;
size_t num_indexed = 0;

PreparedWeight*& BucketOf(size_t hash) { return buckets[hash & (buckets.size() - 1)]; }

size_t HashOf(std::string_view transform, std::span<const Tensor> inputs) {
  size_t hash = std::hash<std::string_view>()(transform);
  for (const Tensor& input : inputs) {
    hash = (hash + reinterpret_cast<size_t>(&input.buffer()) + input.byte_offset()) * 0x9e3779b1U;
    hash ^= hash >> 15;
  }
  return hash;
}

}  // namespace

bool PreparedUse::Is(const Tensor& tensor) const {
  return buffer == &tensor.buffer() && byte_offset == tensor.byte_offset() &&
         dtype == tensor.dtype() && shape == tensor.shape();
}

Ref<PreparedWeight> PreparedWeight::Find(std::string_view transform,
                                         std::span<const Tensor> inputs) {
  if (buckets.empty()) return {};
  PreparedWeight* entry = BucketOf(HashOf(transform, inputs));
  while (entry != nullptr && !(entry->IsFor(inputs) && entry->transform_ == transform)) {
    entry = entry->next_listed_;
  }
  return Ref(entry);
}

PreparedWeight::PreparedWeight(std::string transform, std::span<const Tensor> inputs)
    : transform_(std::move(transform)), hash_(HashOf(transform_, inputs)) {
  if (num_indexed >= buckets.size()) GrowIndex();
  uses_.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    uses_.push_back({this, &input.buffer(), input.byte_offset(), input.dtype(), input.shape()});
  }
  for (PreparedUse& use : uses_) {
    use.link = &use.buffer->first_use_;
    use.next = std::exchange(*use.link, &use);
    if (use.next != nullptr) use.next->link = &use.next;
  }
  AddToIndex();
  ++num_indexed;
}

PreparedWeight::~PreparedWeight() {
  Unlink();
  DropForm();
}

void PreparedWeight::LeaveWithInputs() {
  Retain();
  is_held_by_inputs_ = true;
  int count = 0;
  for (const PreparedUse* use = &uses_[0]; use != nullptr; use = use->next) {
    if (use->entry->is_held_by_inputs_ && ++count > kMaxHeldByInput) return use->entry->Forget();
  }
}

Ref<PreparedWeight> PreparedWeight::LeftWith(std::string_view transform, const Tensor& input) {
  auto entry = MakeRef<PreparedWeight>(std::string(transform), std::span(&input, 1));
  entry->LeaveWithInputs();
  return entry;
}

bool PreparedWeight::IsFor(std::span<const Tensor> inputs) const {
  return !is_stale_ && std::ranges::equal(uses_, inputs, &PreparedUse::Is);
}

void PreparedWeight::Keep(Ref<Object> form, size_t bytes) {
  DropForm();
  if (is_stale_) return;
  form_ = std::move(form);
  bytes_ = bytes;
  kept_bytes += bytes;
  link_ = &latest;
  next_ = std::exchange(latest, this);
  if (next_ != nullptr) next_->link_ = &next_;
}

void PreparedWeight::ForgetAllOf(const Buffer& buffer) noexcept {
  while (buffer.first_use_ != nullptr) buffer.first_use_->entry->Forget();
}

bool PreparedWeight::GiveWay() noexcept {
  if (latest == nullptr) return false;
  latest->DropForm();
  return true;
}

bool PreparedWeight::HasRoomFor(uint64_t bytes) {
  return BufferMemoryUsage().bytes + bytes <= kRoom;
}

size_t PreparedWeight::total_bytes() { return kept_bytes; }

void PreparedWeight::GrowIndex() {
  const size_t size = std::max<size_t>(2 * buckets.size(), 256);
  const std::span old = std::exchange(buckets, std::span(new PreparedWeight*[size](), size));
  for (PreparedWeight* entry : old) {
    while (entry != nullptr) std::exchange(entry, entry->next_listed_)->AddToIndex();
  }
  delete[] old.data();
}

void PreparedWeight::AddToIndex() noexcept { next_listed_ = std::exchange(BucketOf(hash_), this); }

void PreparedWeight::DropForm() noexcept {
  if (!form_) return;
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
  kept_bytes -= bytes_;
  form_ = {};
}

// Dropping a form forgets what was prepared from it, and so on down a chain of any length. Only the
// outermost call drops any, so that this takes no stack.
void PreparedWeight::Forget() noexcept {
  static PreparedWeight* waiting = nullptr;
  static bool is_emptying = false;
  Unlink();
  if (!std::exchange(is_held_by_inputs_, false)) Retain();
  next_listed_ = std::exchange(waiting, this);
  if (std::exchange(is_emptying, true)) return;
  while (waiting != nullptr) {
    PreparedWeight* entry = std::exchange(waiting, waiting->next_listed_);
    entry->DropForm();
    entry->Release();
  }
  is_emptying = false;
}

void PreparedWeight::Unlink() noexcept {
  if (std::exchange(is_stale_, true)) return;
  PreparedWeight** listed = &BucketOf(hash_);
  while (*listed != this) listed = &(*listed)->next_listed_;
  *listed = next_listed_;
  --num_indexed;
  for (const PreparedUse& use : uses_) {
    *use.link = use.next;
    if (use.next != nullptr) use.next->link = use.link;
  }
}

}  // namespace tensorloom
