// An expression that passes over memory once: all its terms run on a block before the next.
#include <algorithm>
#include <optional>
#include <utility>

#include "base/checked_math.h"
#include "compute/parallel.h"
#include "ops/math/elementwise.h"
#include "runtime/fused/cpu_loops.h"

namespace tensorloom {
namespace {

constexpr size_t kBlockSize = 1024;
// Calls would dominate in shorter blocks.
constexpr size_t kShortRun = 48;
// So many blocks pay for tiling even a longer row.
constexpr size_t kManyBlocks = 8;
constexpr size_t kMaxInputs = kMaxExpressionTerms * (kMaxRowInputs - 1) + 1;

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

class ExpressionLoop final : public Loop {
 public:
  ExpressionLoop(const ShapedProgram& shaped, int stage)
      : shaped_(shaped),
        stage_(stage),
        shape_(shaped.shapes[shaped.ValueOf(stage)]),
        size_(static_cast<size_t>(shape_.num_elements())) {}

  // Returns whether each term has a row function.
  bool FindRows() {
    const fusion::Stage& stage = shaped_.stage(stage_);
    for (const fusion::Term& term : stage.terms) {
      Instruction& instruction = program_.emplace_back();
      if (term.dtype == DType::kFloat32) instruction.row = FindRow(term.op, DType::kFloat32);
      if (instruction.row == nullptr) return false;
      instruction.operands.append(term.operands);
    }
    AssignScratch(stage.operands.size());
    return true;
  }

  // Returns whether blocks are long enough, and compute nothing many times over.
  bool PlanBlocks() {
    std::vector<Shape> shapes;
    for (const uint32_t value : shaped_.stage(stage_).operands) {
      const std::optional<Spread> spread =
          SpreadOf(shapes.emplace_back(shaped_.shapes[value]), shape_);
      if (!spread || shaped_.dtypes[value] != DType::kFloat32) return false;
      Source& source = sources_.emplace_back(Source{value, *spread, spread->size == size_, {}});
      const bool repays_copies = spread->span == size_ && !spread->is_scalar() &&
                                 spread->period < kBlockSize / 2 &&
                                 size_ >= kManyBlocks * kBlockSize;
      if (spread->run() >= std::min(kShortRun, size_) && !repays_copies) continue;
      if (spread->span != size_) return false;
      source.tiled.resize((std::min(kBlockSize, size_) / spread->period + 2) * spread->period);
    }
    for (Instruction& instruction : program_) {
      Shape shape;
      for (const uint32_t number : instruction.operands) {
        shape = BroadcastShapes(shape, shapes[number]);
        instruction.is_scalar &= number < sources_.size()
                                     ? sources_[number].spread.is_scalar()
                                     : program_[number - sources_.size()].is_scalar;
      }
      const auto size = static_cast<size_t>(shape.num_elements());
      if (!instruction.is_scalar && size != size_ && size_ > kBlockSize) return false;
      shapes.push_back(std::move(shape));
    }
    return true;
  }

  Tensor Run(const Values& values) override {
    Tensor result;
    const float* from[kMaxInputs];
    for (size_t i = 0; i < sources_.size(); ++i) {
      auto& [value, spread, is_whole, tiled] = sources_[i];
      const Tensor& input = values[value];
      from[i] = input.data<float>();
      for (size_t at = 0; at < tiled.size(); at += input.size()) {
        std::copy_n(from[i], input.size(), &tiled[at]);
      }
      if (!tiled.empty()) from[i] = tiled.data();
      if (!result && is_whole && input.is_exclusive() && shaped_.IsDoneBy(value, stage_)) {
        result = input.View(0, shape_);
      }
    }
    if (!result) result = Tensor(DType::kFloat32, shape_);
    float* to = result.mutable_data<float>();
    const Work work = Work::Bytes(uint64_t{size_} * program_.size() * 2 * sizeof(float));
    ParallelFor(CeilDiv(size_, kBlockSize), work, [&](size_t begin, size_t end) {
      Compute(from, to, begin * kBlockSize, std::min(end * kBlockSize, size_));
    });
    return result;
  }

 private:
  struct Source {
    uint32_t value;
    Spread spread;
    bool is_whole = false;
    // A short row that all positions repeat is read from a block's worth of copies.
    std::vector<float> tiled;
  };
  struct Instruction {
    RowFunction row = nullptr;
    SmallVector<uint32_t, kMaxRowInputs> operands;
    // The block of scratch memory that receives its output.
    size_t scratch = 0;
    // All its inputs are scalars within a block, so it computes one element.
    bool is_scalar = true;
  };

  void AssignScratch(size_t num_operands) {
    size_t last_users[kMaxInputs + kMaxExpressionTerms] = {};
    for (size_t i = 0; i < program_.size(); ++i) {
      for (const uint32_t number : program_[i].operands) last_users[number] = i;
    }
    SmallVector<size_t, kMaxExpressionTerms> unused;
    size_t num_scratch = 0;
    for (size_t i = 0; i < program_.size(); ++i) {
      if (unused.empty()) unused.push_back(num_scratch++);
      program_[i].scratch = unused.back();
      unused.pop_back();
      for (size_t earlier = 0; earlier < i; ++earlier) {
        if (last_users[num_operands + earlier] == i) unused.push_back(program_[earlier].scratch);
      }
    }
  }

  void Compute(const float* const* from, float* to, size_t begin, size_t end) const {
    alignas(16) float scratch[kMaxExpressionTerms][kBlockSize];
    RowInput values[kMaxInputs + kMaxExpressionTerms];
    const size_t num_sources = sources_.size();
    for (size_t position = begin, count = 0; position < end; position += count) {
      count = std::min(kBlockSize, end - position);
      for (size_t i = 0; i < num_sources; ++i) {
        const auto& [value, spread, is_whole, tiled] = sources_[i];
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
        std::ranges::transform(instruction.operands, operands, [&](size_t n) { return values[n]; });
        float* output = i + 1 == program_.size() ? to + position : scratch[instruction.scratch];
        instruction.row(operands, output, instruction.is_scalar ? 1 : count);
        values[num_sources + i] = {output, instruction.is_scalar};
      }
    }
  }

  const ShapedProgram& shaped_;
  int stage_;
  const Shape& shape_;
  size_t size_;
  std::vector<Instruction> program_;
  std::vector<Source> sources_;
};

}  // namespace

std::unique_ptr<Loop> TryExpressionLoop(const ShapedProgram& shaped, int stage) {
  const fusion::Stage& first = shaped.stage(stage);
  if (first.kind != fusion::Kind::kExpression || first.operands.size() > kMaxInputs ||
      first.terms.size() > kMaxExpressionTerms) {
    return nullptr;
  }
  auto loop = std::make_unique<ExpressionLoop>(shaped, stage);
  return loop->FindRows() && loop->PlanBlocks() ? std::move(loop) : nullptr;
}

}  // namespace tensorloom
