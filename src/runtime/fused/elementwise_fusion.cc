// Element-wise steps that pass over memory once: all of them run on a block before the next.
#include <algorithm>
#include <optional>

#include "base/checked_math.h"
#include "compute/parallel.h"
#include "framework/shape_context.h"
#include "ops/math/elementwise.h"
#include "runtime/fused/fusion.h"

namespace tensorloom {
namespace {

constexpr size_t kBlockSize = 1024;
// Calls would dominate in shorter blocks.
constexpr size_t kShortRun = 48;
constexpr size_t kMaxInputs = kMaxElementwiseMembers * (kMaxRowInputs - 1) + 1;

// How an input is broadcast to the result: each run of `period` elements is repeated to cover
// `span` positions, and the whole input as often as it takes.
struct Spread {
  size_t size = 1;
  size_t period = 1;
  size_t span = 1;

  bool is_scalar() const { return period == 1; }
  // How far a row can go on.
  size_t run() const { return is_scalar() ? span : period; }
  size_t OffsetOf(size_t position) const {
    return (position / span * period + position % period) % size;
  }
};

// Absent if the axes alternate more often than that. The result is not empty.
std::optional<Spread> SpreadOf(const Shape& input, const Shape& result) {
  // From the innermost axis: present, broadcast, present, broadcast.
  size_t extents[4] = {1, 1, 1, 1};
  size_t part = 0;
  for (int axis = -1; axis >= -result.rank(); --axis) {
    const auto size = static_cast<size_t>(result.dim(axis));
    if (size == 1) continue;
    const bool is_broadcast = axis < -input.rank() || input.dim(axis) == 1;
    if (is_broadcast != (part % 2 == 1) && ++part == std::size(extents)) return std::nullopt;
    extents[part] *= size;
  }
  return Spread{extents[0] * extents[2], extents[0], extents[0] * extents[1]};
}

class ElementwiseFusion final : public Fusion {
 private:
  struct Source {
    Spread spread;
    bool is_whole = false;
    // A short row that all positions repeat is read from a block's worth of copies.
    std::vector<float> tiled;
  };
  struct Instruction {
    RowFunction row = nullptr;
    // The block of scratch memory that receives its output.
    size_t scratch = 0;
    // All its inputs are scalars within a block, so it computes one element.
    bool is_scalar = false;
  };

  void Prepare(std::span<const Slot> /*inputs*/) override {
    sources_.resize(num_inputs_);
    infos_.resize(num_inputs_ + members_.size());
    std::vector<size_t> unused;
    size_t num_scratch = 0;
    for (size_t i = 0; i < members_.size(); ++i) {
      const std::string_view op = members_[i].bound->op().name();
      if (unused.empty()) unused.push_back(num_scratch++);
      program_.push_back({GetRow(op == "BiasAdd" ? "AddV2" : op, DType::kFloat32), unused.back()});
      unused.pop_back();
      for (size_t earlier = 0; earlier < i; ++earlier) {
        if (last_users_[num_inputs_ + earlier] == i) unused.push_back(program_[earlier].scratch);
      }
    }
  }

  size_t RunLeading(std::span<Tensor> inputs, Environment& /*environment*/,
                    Tensor& value) override {
    bool is_planned = has_run_;
    for (size_t i = 0; i < num_inputs_; ++i) is_planned &= inputs[i].shape() == infos_[i].shape;
    if (!is_planned) {
      for (size_t i = 0; i < num_inputs_; ++i) infos_[i].shape = inputs[i].shape();
      has_run_ = true;
      fits_ = false;
      fits_ = InferShapes() && PlanBlocks();
    }
    if (!fits_) return 0;

    const float* from[kMaxInputs];
    for (size_t i = 0; i < num_inputs_; ++i) {
      std::vector<float>& tiled = sources_[i].tiled;
      from[i] = inputs[i].data<float>();
      for (size_t at = 0; at < tiled.size(); at += inputs[i].size()) {
        std::copy_n(from[i], inputs[i].size(), &tiled[at]);
      }
      if (!tiled.empty()) from[i] = tiled.data();
      if (!value && sources_[i].is_whole && inputs[i].is_exclusive()) {
        value = inputs[i].View(0, infos_.back().shape);
      }
    }
    if (!value) value = Tensor(DType::kFloat32, infos_.back().shape);
    float* to = value.mutable_data<float>();
    const Work work = Work::Bytes(uint64_t{size_} * members_.size() * 2 * sizeof(float));
    ParallelFor(CeilDiv(size_, kBlockSize), work, [&](size_t begin, size_t end) {
      Compute(from, to, begin * kBlockSize, std::min(end * kBlockSize, size_));
    });
    return members_.size();
  }

  // Returns whether the members accept the inputs' shapes.
  bool InferShapes() {
    try {
      for (size_t i = 0; i < members_.size(); ++i) {
        const Member& member = members_[i];
        SmallVector<const TensorInfo*, kMaxRowInputs> operands;
        for (const size_t number : member.inputs) operands.push_back(&infos_[number]);
        ShapeContext context(*member.bound, operands, {&infos_[num_inputs_ + i], 1});
        member.bound->op().shape(context);
      }
      size_ = CheckedTensorSize(DType::kFloat32, infos_.back().shape);
    } catch (const Error&) {
      return false;
    }
    return size_ > 0;
  }

  // Returns whether blocks are long enough, and compute nothing many times over.
  bool PlanBlocks() {
    for (size_t i = 0; i < num_inputs_; ++i) {
      const std::optional<Spread> spread = SpreadOf(infos_[i].shape, infos_.back().shape);
      if (!spread) return false;
      Source& source = sources_[i] = {*spread, spread->size == size_, {}};
      if (spread->run() >= std::min(kShortRun, size_)) continue;
      if (spread->span != size_) return false;
      source.tiled.resize((std::min(kBlockSize, size_) / spread->period + 2) * spread->period);
    }
    for (size_t i = 0; i < members_.size(); ++i) {
      program_[i].is_scalar = std::ranges::all_of(members_[i].inputs, [&](size_t number) {
        return number < num_inputs_ ? sources_[number].spread.is_scalar()
                                    : program_[number - num_inputs_].is_scalar;
      });
      const auto size = static_cast<size_t>(infos_[num_inputs_ + i].shape.num_elements());
      if (!program_[i].is_scalar && size != size_ && size_ > kBlockSize) return false;
    }
    return true;
  }

  void Compute(const float* const* from, float* to, size_t begin, size_t end) const {
    alignas(16) float scratch[kMaxElementwiseMembers][kBlockSize];
    RowInput values[kMaxInputs + kMaxElementwiseMembers];
    for (size_t position = begin, count = 0; position < end; position += count) {
      count = std::min(kBlockSize, end - position);
      for (size_t i = 0; i < num_inputs_; ++i) {
        const auto& [spread, is_whole, tiled] = sources_[i];
        size_t offset = is_whole ? position : 0;
        if (!is_whole && spread.size > 1) {
          offset = spread.OffsetOf(position);
          if (tiled.empty()) count = std::min(count, spread.run() - position % spread.run());
        }
        values[i] = {from[i] + offset, spread.is_scalar()};
      }
      for (size_t i = 0; i < program_.size(); ++i) {
        const Instruction& instruction = program_[i];
        RowInput operands[kMaxRowInputs];
        std::ranges::transform(members_[i].inputs, operands, [&](size_t n) { return values[n]; });
        float* output = i + 1 == program_.size() ? to + position : scratch[instruction.scratch];
        instruction.row(operands, output, instruction.is_scalar ? 1 : count);
        values[num_inputs_ + i] = {output, instruction.is_scalar};
      }
    }
  }

  std::vector<Instruction> program_;
  // The rest follows from the shapes of the latest run.
  bool has_run_ = false;
  bool fits_ = false;
  std::vector<TensorInfo> infos_;
  std::vector<Source> sources_;
  size_t size_ = 0;
};

}  // namespace

std::unique_ptr<Fusion> NewElementwiseFusion() { return std::make_unique<ElementwiseFusion>(); }

}  // namespace tensorloom
