#include "runtime/preparation.h"

#include <algorithm>
#include <set>

#include "framework/attr_proto.h"
#include "ops/string/hashes.h"

namespace tensorloom {
namespace {

// A result that is a view of an argument is kept as its place there. The store must not hold the
// argument, or a write to its variable would have to copy it.
struct KeptResult {
  Tensor value;
  size_t argument = 0;
  size_t first = 0;
  Shape shape;
};

struct KeptResults final : Object {
  std::vector<KeptResult> items;
  // If any is on the GPU, which may since have lost it.
  std::optional<uint32_t> device_generation;
};

// 128 bits of all that decides the results, the constants included.
std::string Fingerprint(const Plan& plan) {
  std::string text = StrCat(StrJoin(plan.arguments, ","), ";", StrJoin(plan.results, ","));
  const auto add = [&](std::string_view bytes) { text += StrCat(";", bytes.size(), ":", bytes); };
  for (const Tensor& constant : plan.constants) add(EncodeAttrValue(TensorAttr::Of(constant)));
  for (const Step& step : plan.steps) {
    if (step.kind != StepKind::kKernel) continue;
    add(StrCat(step.bound->op().name(), " ", static_cast<int>(step.site), " ",
               StrJoin(step.inputs, ","), " ", StrJoin(step.outputs, ",")));
    for (const auto& [name, value] : step.bound->attrs()) {
      add(name);
      add(EncodeAttrValue(value));
    }
  }
  return StrCat(Fingerprint64(text), " ", KeyedHash(0, 0, text));
}

// Absent if it shares an argument's buffer without being a plain view of it.
std::optional<KeptResult> Detach(const Tensor& result, std::span<const Tensor> arguments) {
  bool is_shared = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Tensor& argument = arguments[i];
    if (&argument.buffer() != &result.buffer()) continue;
    is_shared = true;
    if (result.dtype() != argument.dtype() || result.byte_offset() < argument.byte_offset())
      continue;
    const size_t first = (result.byte_offset() - argument.byte_offset()) / result.element_size();
    if (first + result.size() <= argument.size()) return KeptResult{{}, i, first, result.shape()};
  }
  return is_shared ? std::nullopt : std::optional(KeptResult{result, 0, 0, {}});
}

uint64_t CountElements(std::span<const Tensor> tensors) {
  uint64_t count = 0;
  for (const Tensor& tensor : tensors) count += tensor.size();
  return count;
}

}  // namespace

Preparation::Preparation(Plan plan, bool has_known_sizes)
    : plan_(std::move(plan)), transform_(Fingerprint(plan_)), has_known_sizes_(has_known_sizes) {}

bool Preparation::Fetch(std::span<const Tensor> arguments, std::span<Tensor> results) const {
  if (!entry_ || !entry_->IsFor(arguments)) [[unlikely]] {
    entry_ = PreparedWeight::Find(transform_, arguments);
    if (!entry_) entry_ = MakeRef<PreparedWeight>(transform_, arguments);
  }
  const Ref<Object> form = entry_->form();
  if (!form) return false;
  const auto& kept = static_cast<const KeptResults&>(*form);
  if (kept.device_generation && kept.device_generation != Device::installed->generation)
    return false;
  for (size_t i = 0; i < results.size(); ++i) {
    const auto& [value, argument, first, shape] = kept.items[i];
    results[i] = value ? value : arguments[argument].View(first, shape);
  }
  return true;
}

void Preparation::Keep(std::span<const Tensor> arguments, std::span<const Tensor> results) const {
  // Another run may have come by with other arguments.
  if (!entry_->IsFor(arguments)) return;
  const uint64_t taken = CountElements(arguments) + CountElements(plan_.constants);
  if (!has_known_sizes_ && CountElements(results) > taken + kMaxPreparedGrowth) return;
  const auto kept = MakeRef<KeptResults>();
  size_t bytes = 0;
  // The parts of a split are views of one.
  std::set<const Buffer*> counted;
  for (const Tensor& result : results) {
    std::optional<KeptResult> item = Detach(result, arguments);
    if (!item) return;
    if (item->value && result.is_on_device()) {
      kept->device_generation = Device::installed->generation;
    } else if (item->value && counted.insert(&result.buffer()).second) {
      bytes += result.buffer().size_in_bytes();
    }
    kept->items.push_back(std::move(*item));
  }
  // The results are in memory already, and small ones free no room worth having.
  constexpr size_t kSmall = size_t{256} << 10;
  if (bytes <= kSmall || PreparedWeight::HasRoomFor(0)) entry_->Keep(kept, bytes);
}

}  // namespace tensorloom
