// The one store of prepared weights: folded, packed, widened, or whatever else is computed from
// tensors that seldom change. An entry is found by its transform and by the identity of every
// input, so all plans share it. It does not keep its inputs alive, and is emptied for good when one
// of them is written or freed.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace tensorloom {

class PreparedWeight;

// An entry's input, and a link in the list that the input's buffer keeps.
struct PreparedUse {
  bool Is(const Tensor& tensor) const;

  PreparedWeight* entry;
  const Buffer* buffer;
  size_t byte_offset;
  DType dtype;
  Shape shape;
  PreparedUse* next = nullptr;
  PreparedUse** link = nullptr;
};

class PreparedWeight final : public RefCounted {
 public:
  // Null if there is no such entry.
  static Ref<PreparedWeight> Find(std::string_view transform, std::span<const Tensor> inputs);

  // An entry that Find did not find, with no form yet. It lasts as long as someone holds it.
  PreparedWeight(std::string transform, std::span<const Tensor> inputs);
  ~PreparedWeight() override;

  // For an entry that no plan holds: it lasts as long as its inputs do, unless several newer ones
  // of the same first input displace it.
  void LeaveWithInputs();
  // Makes such an entry, for a transform of one input that Find did not find.
  static Ref<PreparedWeight> LeftWith(std::string_view transform, const Tensor& input);

  // Whether these are its inputs, and unchanged.
  bool IsFor(std::span<const Tensor> inputs) const;

  // Null until it is kept, and after it has given way. Any allocation can make it give way.
  const Ref<Object>& form() const { return form_; }
  // `form` holds tensors of so many bytes, of which none shares a buffer with an input. Nothing is
  // kept if an input has changed since the entry was made.
  void Keep(Ref<Object> form, size_t bytes);

  // For a buffer that is about to be written or freed.
  static void ForgetAllOf(const Buffer& buffer) noexcept;
  // Drops the form that was kept last, and returns whether there was one.
  static bool GiveWay() noexcept;
  // Whether so many more bytes would leave the rest of the program room to work.
  static bool HasRoomFor(uint64_t bytes);
  // Of all forms.
  static size_t total_bytes();

 private:
  // Lists never allocate, so they are safe to change from inside a failing allocation.
  static void GrowIndex();
  void AddToIndex() noexcept;
  void DropForm() noexcept;
  void Forget() noexcept;
  void Unlink() noexcept;

  std::string transform_;
  size_t hash_;
  std::vector<PreparedUse> uses_;
  bool is_stale_ = false;
  bool is_held_by_inputs_ = false;
  Ref<Object> form_;
  size_t bytes_ = 0;
  // In its bucket of the index or, once it is stale, among those that wait to be emptied.
  PreparedWeight* next_listed_ = nullptr;
  // The entries that have a form, latest first.
  PreparedWeight* next_ = nullptr;
  PreparedWeight** link_ = nullptr;
};

}  // namespace tensorloom
