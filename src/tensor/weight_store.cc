#include "tensor/weight_store.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace tensorloom {
namespace {

// Of WebAssembly's 4 GB.
constexpr uint64_t kRoom = uint64_t{3} << 30;
// A few, since a weight is used both ways round in training, and may be used a part at a time.
constexpr int kMaxHeldByInput = 4;

PreparedWeight* latest = nullptr;
size_t kept_bytes = 0;

// The entries that no buffer lists, by transform.
auto& EntriesWithoutInputs() {
  static auto* const entries = new std::unordered_map<std::string_view, PreparedWeight*>();
  return *entries;
}

}  // namespace

bool PreparedUse::Is(const Tensor& tensor) const {
  return buffer == &tensor.buffer() && byte_offset == tensor.byte_offset() &&
         dtype == tensor.dtype() && shape == tensor.shape();
}

Ref<PreparedWeight> PreparedWeight::Find(std::string_view transform,
                                         std::span<const Tensor> inputs) {
  if (inputs.empty()) {
    const auto found = EntriesWithoutInputs().find(transform);
    return Ref(found != EntriesWithoutInputs().end() ? found->second : nullptr);
  }
  for (PreparedUse* use = inputs[0].buffer().first_use_; use != nullptr; use = use->next) {
    if (use->entry->IsFor(inputs) && use->entry->transform_ == transform) return Ref(use->entry);
  }
  return {};
}

PreparedWeight::PreparedWeight(std::string transform, std::span<const Tensor> inputs)
    : transform_(std::move(transform)) {
  if (inputs.empty()) EntriesWithoutInputs().emplace(transform_, this);
  uses_.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    uses_.push_back({this, &input.buffer(), input.byte_offset(), input.dtype(), input.shape()});
  }
  for (PreparedUse& use : uses_) {
    use.link = &use.buffer->first_use_;
    use.next = std::exchange(*use.link, &use);
    if (use.next != nullptr) use.next->link = &use.next;
  }
}

PreparedWeight::~PreparedWeight() {
  if (uses_.empty()) EntriesWithoutInputs().erase(transform_);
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

void PreparedWeight::DropForm() noexcept {
  if (!form_) return;
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
  kept_bytes -= bytes_;
  form_ = {};
}

void PreparedWeight::Forget() noexcept {
  Unlink();
  DropForm();
  if (std::exchange(is_held_by_inputs_, false)) Release();
}

void PreparedWeight::Unlink() noexcept {
  if (std::exchange(is_stale_, true)) return;
  for (const PreparedUse& use : uses_) {
    *use.link = use.next;
    if (use.next != nullptr) use.next->link = use.link;
  }
}

}  // namespace tensorloom
