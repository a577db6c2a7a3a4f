// Non-maximum suppression: picks boxes by score, and drops those that overlap one already picked.
#include <algorithm>
#include <cmath>
#include <vector>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"

namespace tensorloom {
namespace {

// A box is two opposite corners, (y, x) each, in either order.
float IntersectionOverUnion(const float* a, const float* b) {
  float area_a = 1, area_b = 1, shared = 1;
  for (const int axis : {0, 1}) {
    const auto [low_a, high_a] = std::minmax(a[axis], a[axis + 2]);
    const auto [low_b, high_b] = std::minmax(b[axis], b[axis + 2]);
    area_a *= high_a - low_a;
    area_b *= high_b - low_b;
    shared *= std::max(std::min(high_a, high_b) - std::max(low_a, low_b), 0.0F);
  }
  return area_a <= 0 || area_b <= 0 ? 0 : shared / (area_a + area_b - shared);
}

struct Candidate {
  float score;
  // The number of the score, in its tensor.
  size_t index;
  const float* box;
  // How many of the picked boxes have already lowered the score.
  size_t compared = 0;

  // The greatest is picked first.
  bool operator<(const Candidate& other) const {
    return score != other.score ? score < other.score : index > other.index;
  }
};

using Candidates = std::vector<Candidate>;

struct Rule {
  size_t limit;
  float iou_threshold;
  float score_threshold = -INFINITY;
  // If positive, an overlap lowers a score and does not drop the box.
  float soft_sigma = 0;
};

Candidate PopBest(Candidates& heap) {
  std::pop_heap(heap.begin(), heap.end());
  const Candidate best = heap.back();
  heap.pop_back();
  return best;
}

void Push(Candidates& heap, const Candidate& candidate) {
  heap.push_back(candidate);
  std::push_heap(heap.begin(), heap.end());
}

void Offer(const Rule& rule, const Candidate& candidate, Candidates& heap) {
  if (candidate.score > rule.score_threshold) Push(heap, candidate);
}

Candidates Suppress(const Rule& rule, Candidates heap) {
  Candidates picked;
  while (picked.size() < rule.limit && !heap.empty()) {
    Candidate next = PopBest(heap);
    const float score = next.score;
    // Overlapping boxes tend to have similar scores, so the latest are tried first.
    for (size_t i = picked.size(); i > next.compared && next.score > rule.score_threshold; --i) {
      const float overlap = IntersectionOverUnion(next.box, picked[i - 1].box);
      if (rule.soft_sigma > 0) {
        next.score *= std::exp(-0.5F / rule.soft_sigma * overlap * overlap);
      } else if (overlap > rule.iou_threshold) {
        next.score = -INFINITY;
      }
    }
    next.compared = picked.size();
    if (next.score == score) {
      picked.push_back(next);
    } else {
      Offer(rule, next, heap);
    }
  }
  return picked;
}

// Requires scalars from input 2 on, and returns the one at `index` if it is known.
int64_t LimitOf(ShapeContext& c, int index) {
  for (int i = 2; i < c.num_inputs(); ++i) c.RequireScalar(i);
  const std::optional<int64_t> limit = c.IntValue(index);
  TL_REQUIRE(!limit || *limit >= 0, c.input_name(index), " must not be negative, but is ", *limit);
  return limit.value_or(kUnknownDim);
}

void CheckIouThreshold(ShapeContext& c, int index) {
  if (index >= c.num_inputs() || c.value(index) == nullptr) return;
  const double threshold = c.value(index)->ToDouble("iou_threshold");
  TL_REQUIRE(threshold >= 0 && threshold <= 1, "iou_threshold must be in [0, 1], but is ",
             threshold);
}

void SuppressionShape(ShapeContext& c) {
  const Shape boxes = c.InputWithRank(0, 2);
  MergeDims(boxes.dim(1), 4, "The coordinates of a box and 4");
  MergeDims(boxes.dim(0), c.InputWithRank(1, 1).dim(0), "The numbers of boxes and of scores");
  const int64_t limit = LimitOf(c, 2);
  CheckIouThreshold(c, 3);
  if (const Tensor* sigma = c.num_inputs() > 5 ? c.value(5) : nullptr) {
    const double value = sigma->ToDouble("soft_nms_sigma");
    TL_REQUIRE(value >= 0, "soft_nms_sigma must not be negative, but is ", value);
  }
  const Shape list = {c.attrs().GetBoolOr("pad_to_max_output_size", false) ? limit : kUnknownDim};
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.SetOutput(i, i > 0 && i == c.num_outputs() - 1 ? Shape() : list);
  }
}

// Each version of the op adds an input or an output to those of the one before.
void SuppressionKernel(KernelContext& c) {
  const auto input_or = [&](int index, float fallback) {
    return index < c.num_inputs() ? *c.input(index).data<float>() : fallback;
  };
  const float iou_attr = c.attrs().Has("iou_threshold") ? c.attrs().GetFloat("iou_threshold") : 0;
  const Rule rule = {static_cast<size_t>(c.input(2).ToInt("max_output_size")),
                     input_or(3, iou_attr), input_or(4, -INFINITY), input_or(5, 0)};
  Candidates heap;
  for (size_t i = 0; i < c.input(1).size(); ++i) {
    Offer(rule, {c.input(1).data<float>()[i], i, c.input(0).data<float>() + 4 * i}, heap);
  }
  const Candidates picked = Suppress(rule, std::move(heap));
  const auto count = static_cast<int32_t>(picked.size());
  const Shape list = c.output_shape(0).is_known() ? c.output_shape(0) : Shape{count};
  Tensor indices = Tensor::Zeros(DType::kInt32, list);
  Tensor scores = Tensor::Zeros(DType::kFloat32, list);
  for (size_t i = 0; i < picked.size(); ++i) {
    indices.mutable_data<int32_t>()[i] = static_cast<int32_t>(picked[i].index);
    scores.mutable_data<float>()[i] = picked[i].score;
  }
  c.SetOutput(0, indices);
  if (c.num_outputs() > 2) c.SetOutput(1, scores);
  if (c.num_outputs() > 1) c.SetOutput(c.num_outputs() - 1, Tensor::Scalar(count));
}

// Boxes are [batch, boxes, 1 or classes, 4], and scores [batch, boxes, classes].
void CombinedShape(ShapeContext& c) {
  const Shape boxes = c.InputWithRank(0, 4);
  const Shape scores = c.InputWithRank(1, 3);
  const int64_t batch = MergeDims(boxes.dim(0), scores.dim(0), "The batches of boxes and scores");
  MergeDims(boxes.dim(1), scores.dim(1), "The numbers of boxes and of scores");
  if (boxes.dim(2) != 1 && boxes.dim(2) != kUnknownDim) {
    MergeDims(boxes.dim(2), scores.dim(2), "The classes of boxes and scores");
  }
  MergeDims(boxes.dim(3), 4, "The coordinates of a box and 4");
  const int64_t per_class = LimitOf(c, 2);
  int64_t total = LimitOf(c, 3);
  TL_REQUIRE(per_class != 0 && total != 0, "The numbers of boxes to keep must be positive");
  CheckIouThreshold(c, 4);
  if (c.attrs().GetBool("pad_per_class")) {
    total = std::min(total, MultiplyDims(per_class, scores.dim(2)));
  }
  c.SetOutput(0, {batch, total, 4});
  c.SetOutput(1, {batch, total});
  c.SetOutput(2, {batch, total});
  c.SetOutput(3, {batch});
}

void CombinedKernel(KernelContext& c) {
  const Tensor& scores = c.input(1);
  float* out_boxes = c.AllocateZeros(0).mutable_data<float>();
  float* out_scores = c.AllocateZeros(1).mutable_data<float>();
  float* out_classes = c.AllocateZeros(2).mutable_data<float>();
  int32_t* counts = c.AllocateZeros(3).mutable_data<int32_t>();
  if (scores.empty()) return;
  const Rule rule = {static_cast<size_t>(*c.input(2).data<int32_t>()), *c.input(4).data<float>(),
                     *c.input(5).data<float>()};
  const auto classes = static_cast<size_t>(scores.dim(2));
  const size_t per_image = static_cast<size_t>(scores.dim(1)) * classes;
  const size_t scores_per_box = c.input(0).dim(2) == 1 ? classes : 1;
  const auto total = static_cast<size_t>(c.output_shape(1).dim(1));
  const bool clips = c.attrs().GetBool("clip_boxes");
  for (size_t image = 0; image * per_image < scores.size(); ++image) {
    Candidates best;
    for (size_t label = 0; label < classes; ++label) {
      Candidates heap;
      for (size_t i = image * per_image + label; i < (image + 1) * per_image; i += classes) {
        Offer(rule, {scores.data<float>()[i], i, c.input(0).data<float>() + i / scores_per_box * 4},
              heap);
      }
      for (const Candidate& picked : Suppress(rule, std::move(heap))) Push(best, picked);
    }
    const size_t count = std::min(total, best.size());
    counts[image] = static_cast<int32_t>(count);
    for (size_t i = image * total; i < image * total + count; ++i) {
      const Candidate next = PopBest(best);
      out_scores[i] = next.score;
      out_classes[i] = static_cast<float>(next.index % classes);
      for (size_t j = 0; j < 4; ++j) {
        out_boxes[4 * i + j] = clips ? std::clamp(next.box[j], 0.0F, 1.0F) : next.box[j];
      }
    }
  }
}

}  // namespace

void RegisterSuppressionOps(OpRegistry& registry) {
  for (const char* name : {"NonMaxSuppression", "NonMaxSuppressionV2", "NonMaxSuppressionV3",
                           "NonMaxSuppressionV4", "NonMaxSuppressionV5"}) {
    registry.Add(name)
        .SetShape(SuppressionShape)
        .SetKernel(SuppressionKernel, Widen::kHalves)
        .SetNotDifferentiable();
  }
  registry.Add("CombinedNonMaxSuppression")
      .SetShape(CombinedShape)
      .SetKernel(CombinedKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
