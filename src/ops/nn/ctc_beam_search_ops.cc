// Finds the likeliest labellings of a sequence, adding up all the alignments of each.
#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

constexpr double kImpossible = -INFINITY;

double LogSum(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return low == kImpossible ? high : high + std::log1p(std::exp(low - high));
}

// Logarithms, for the alignments that end in a blank, in a label, and in either.
struct Probability {
  double blank = kImpossible;
  double label = kImpossible;
  double total = kImpossible;
};

struct Prefix {
  bool is_in_beam() const { return now.total != kImpossible; }
  // What comes before `next`. A repeated label needs a blank in between.
  double Before(int next) const { return next == label ? before.blank : before.total; }

  const Prefix* parent = nullptr;
  int label = -1;
  Probability before{};
  Probability now{};
};

bool IsLikelier(const Prefix* a, const Prefix* b) { return a->now.total > b->now.total; }

class BeamSearch {
 public:
  explicit BeamSearch(int64_t width) : width_(width), beam_({&root_}) {
    root_.now = {0, kImpossible, 0};
  }

  // The last class is the blank.
  void Step(std::span<const double> logits) {
    double norm = kImpossible;
    for (const double logit : logits) norm = LogSum(norm, logit);
    TL_REQUIRE(std::isfinite(norm), "The inputs must be finite");
    const std::vector<Prefix*> previous = Sorted();
    for (Prefix* prefix : previous) prefix->before = prefix->now;
    for (Prefix* prefix : previous) {
      Probability& now = prefix->now;
      if (const Prefix* parent = prefix->parent) {
        if (parent->is_in_beam()) now.label = LogSum(now.label, parent->Before(prefix->label));
        now.label += logits[prefix->label] - norm;
      }
      now.blank = prefix->before.total + logits.back() - norm;
      now.total = LogSum(now.blank, now.label);
    }
    std::make_heap(beam_.begin(), beam_.end(), IsLikelier);
    for (const Prefix* prefix : previous) {
      if (!HasRoomFor(prefix->before.total)) continue;
      for (int label = 0; label + 1 < std::ssize(logits); ++label) {
        Extend(*prefix, label, logits[label] - norm + prefix->Before(label));
      }
    }
  }

  // The likeliest first.
  const std::vector<Prefix*>& Sorted() {
    std::sort_heap(beam_.begin(), beam_.end(), IsLikelier);
    return beam_;
  }

 private:
  bool HasRoomFor(double total) const {
    return total > kImpossible && (std::ssize(beam_) < width_ || total > beam_[0]->now.total);
  }

  void Extend(const Prefix& parent, int label, double total) {
    const auto found = prefixes_.find({&parent, label});
    if (found != prefixes_.end() && found->second.is_in_beam()) return;
    if (!HasRoomFor(total)) {
      if (found != prefixes_.end()) found->second.before = {};
      return;
    }
    if (std::ssize(beam_) == width_) {
      std::pop_heap(beam_.begin(), beam_.end(), IsLikelier);
      beam_.back()->now = {};
      beam_.pop_back();
    }
    Prefix& child = prefixes_.try_emplace({&parent, label}, Prefix{&parent, label}).first->second;
    child.now = {kImpossible, total, total};
    beam_.push_back(&child);
    std::push_heap(beam_.begin(), beam_.end(), IsLikelier);
  }

  int64_t width_;
  Prefix root_;
  std::map<std::pair<const Prefix*, int>, Prefix> prefixes_;
  // Between steps, a heap with the least likely on top.
  std::vector<Prefix*> beam_;
};

// A sparse matrix with a row of labels for each sequence.
struct Labellings {
  void Append(int64_t row, const Prefix* end, bool merges_repeats) {
    std::vector<int> reversed;
    for (; end->parent != nullptr; end = end->parent) {
      if (!merges_repeats || reversed.empty() || reversed.back() != end->label) {
        reversed.push_back(end->label);
      }
    }
    for (int64_t i = 0; i < std::ssize(reversed); ++i) {
      indices.push_back(row);
      indices.push_back(i);
      labels.push_back(reversed.rbegin()[static_cast<ptrdiff_t>(i)]);
    }
    longest = std::max<int64_t>(longest, std::ssize(reversed));
  }

  Dims indices;
  Dims labels;
  int64_t longest = 0;
};

void BeamSearchShape(ShapeContext& c) {
  const Shape inputs = c.InputWithRank(0, 3);
  const int64_t batch = MergeDims(inputs.dim(1), c.InputWithRank(1, 1).dim(0),
                                  "The batch sizes of inputs and sequence_length");
  TL_REQUIRE(inputs.dim(0) != 0 && inputs.dim(2) != 0, "The inputs ", inputs,
             " have no time steps or no classes");
  const int paths = c.num_outputs() / 3;
  for (int i = 0; i < paths; ++i) {
    c.SetOutput(i, {kUnknownDim, 2});
    c.SetOutput(paths + i, {kUnknownDim});
    c.SetOutput(2 * paths + i, {2});
  }
  c.SetOutput(3 * paths, {batch, paths});
}

void BeamSearchKernel(KernelContext& c) {
  const Tensor inputs = Cast(c.input(0), DType::kFloat64);
  const int64_t batch = inputs.dim(1);
  const auto classes = static_cast<size_t>(inputs.dim(2));
  const int paths = c.num_outputs() / 3;
  std::vector<Labellings> found(paths);
  Tensor scores(DType::kFloat64, c.output_shape(3 * paths));
  for (int64_t row = 0; row < batch; ++row) {
    const int64_t steps = c.input(1).data<int32_t>()[row];
    TL_REQUIRE(steps <= inputs.dim(0), "sequence_length[", row, "] = ", steps, " is more than the ",
               inputs.dim(0), " time steps");
    BeamSearch search(c.attrs().GetInt("beam_width"));
    for (int64_t step = 0; step < steps; ++step) {
      search.Step({inputs.data<double>() + (step * batch + row) * classes, classes});
    }
    const std::vector<Prefix*>& best = search.Sorted();
    TL_REQUIRE(paths <= std::ssize(best), "top_paths is ", paths, ", but the beam of sequence ",
               row, " holds ", best.size());
    for (int i = 0; i < paths; ++i) {
      found[i].Append(row, best[i], c.attrs().GetBool("merge_repeated"));
      scores.mutable_data<double>()[row * paths + i] = best[i]->now.total;
    }
  }
  for (int i = 0; i < paths; ++i) {
    const auto& [indices, labels, longest] = found[i];
    c.SetOutput(i, Tensor::FromInts(DType::kInt64, {std::ssize(labels), 2}, indices));
    c.SetOutput(paths + i, Tensor::IntVector(DType::kInt64, labels));
    c.SetOutput(2 * paths + i, Tensor::IntVector(DType::kInt64, Dims{batch, longest}));
  }
  c.SetOutput(3 * paths, Cast(scores, c.output_type(3 * paths)));
}

}  // namespace

void RegisterCtcBeamSearchOps(OpRegistry& registry) {
  registry.Add("CTCBeamSearchDecoder")
      .SetShape(BeamSearchShape)
      .SetKernel(BeamSearchKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
