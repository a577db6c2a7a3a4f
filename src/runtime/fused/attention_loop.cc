// Runs attention a block of queries at a time, so that the scores never leave the cache.
#include <algorithm>

#include "base/checked_math.h"
#include "compute/gemm.h"
#include "compute/parallel.h"
#include "compute/softmax.h"
#include "runtime/fused/attention.h"

namespace tensorloom {
namespace {

bool IsRowMajor(const MatrixStack& stack, size_t columns) {
  return stack.column_step == 1 && columns > 1;
}

bool IsMatrix(const MatrixStack& stack, size_t columns) {
  return IsRowMajor(stack, columns) || stack.row_step == 1;
}

MatrixView<float> MatrixAt(const Values& values, const MatrixStack& stack, size_t matrix,
                           size_t rows, size_t columns) {
  const bool is_row_major = IsRowMajor(stack, columns);
  return {values[stack.input].data<float>() + stack.offsets[matrix], rows, columns,
          is_row_major ? stack.row_step : stack.column_step, !is_row_major};
}

// Keys and values are packed again for each block, which takes as long as a few queries do. A few
// matrices are cut finer, so that threads can share them.
size_t QueriesInBlock(const Attention& attention) {
  constexpr size_t kCachedScores = 64 * 1024, kFewest = 64, kFewMatrices = 4;
  const size_t most = attention.result.offsets.size() < kFewMatrices ? kFewest : 2 * kFewest;
  const size_t limit = std::clamp(kCachedScores / attention.num_keys, kFewest, most);
  const size_t even = CeilDiv(attention.num_queries, CeilDiv(attention.num_queries, limit));
  return std::min(CeilDiv(even, kPanelRows) * kPanelRows, attention.num_queries);
}

// By itself, a product with one matrix for the whole stack is a single tall one.
bool IsQuickerApart(const Attention& attention) {
  constexpr size_t kPaysForPacking = 32;
  const auto is_shared = [](const MatrixStack& stack) {
    return stack.offsets.size() > 1 && stack.offsets.back() == 0;
  };
  return attention.num_queries < kPaysForPacking &&
         (is_shared(attention.keys) || is_shared(attention.values));
}

class AttentionLoop final : public Loop {
 public:
  explicit AttentionLoop(Attention attention)
      : at_(std::move(attention)), block_rows_(QueriesInBlock(at_)) {}

  Tensor Run(const Values& values) override {
    Tensor result(DType::kFloat32, at_.result_shape);
    Tensor scratch(DType::kFloat32,
                   {static_cast<int64_t>(ThreadCount()), static_cast<int64_t>(block_rows_),
                    static_cast<int64_t>(at_.num_keys)});
    float* to = result.mutable_data<float>();
    float* scores = scratch.mutable_data<float>();
    const size_t blocks = CeilDiv(at_.num_queries, block_rows_);
    const size_t matrices = at_.result.offsets.size();
    const Work work = Work::MultiplyAdds(uint64_t{matrices} * at_.num_queries * at_.num_keys *
                                         (at_.key_size + at_.value_size));
    ParallelFor(matrices * blocks, work, [&](size_t begin, size_t end, size_t thread) {
      for (size_t i = begin; i < end; ++i) {
        RunBlock(values, i / blocks, i % blocks * block_rows_,
                 scores + thread * block_rows_ * at_.num_keys, to);
      }
    });
    return result;
  }

 private:
  [[gnu::noinline]] void RunBlock(const Values& values, size_t matrix, size_t row, float* scores,
                                  float* result) const {
    const size_t rows = std::min(block_rows_, at_.num_queries - row);
    const size_t keys = at_.num_keys;
    Gemm(MatrixAt(values, at_.queries, matrix, at_.num_queries, at_.key_size)
             .Block(row, 0, rows, at_.key_size),
         MatrixAt(values, at_.keys, matrix, at_.key_size, keys), {scores, keys});
    for (const Attention::Term& term : at_.terms) {
      if (term.row == nullptr) {
        Softmax(SoftmaxForm::kProbabilities, scores, scores, rows, keys);
      } else {
        Apply(term, values, matrix, row, rows, scores);
      }
    }
    Gemm(MatrixView<float>::Dense(scores, rows, keys),
         MatrixAt(values, at_.values, matrix, keys, at_.value_size),
         {result + at_.result.offsets[matrix] + row * at_.result.row_step, at_.result.row_step});
  }

  void Apply(const Attention::Term& term, const Values& values, size_t matrix, size_t row,
             size_t rows, float* scores) const {
    size_t length = at_.num_keys;
    const auto goes_on = [&](const MatrixStack& x) { return x.row_step == x.column_step * length; };
    if (std::ranges::all_of(term.operands, goes_on)) length *= std::exchange(rows, 1);
    for (const size_t end = row + rows; row < end; ++row, scores += length) {
      RowInput inputs[kMaxRowInputs];
      std::ranges::transform(term.operands, inputs, [&](const MatrixStack& x) -> RowInput {
        if (x.offsets.empty()) return {scores};
        const Tensor& input = values[x.input];
        return {input.data() + (x.offsets[matrix] + row * x.row_step) * input.element_size(),
                x.column_step == 0};
      });
      term.row(inputs, scores, length);
    }
  }

  Attention at_;
  size_t block_rows_;
};

}  // namespace

std::unique_ptr<Loop> TryAttentionLoop(Attention attention) {
  const bool fits = IsRowMajor(attention.queries, attention.key_size) &&
                    IsMatrix(attention.keys, attention.num_keys) &&
                    IsMatrix(attention.values, attention.value_size) &&
                    IsRowMajor(attention.result, attention.value_size);
  if (!fits || IsQuickerApart(attention)) return nullptr;
  return std::make_unique<AttentionLoop>(std::move(attention));
}

}  // namespace tensorloom
