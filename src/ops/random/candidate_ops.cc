// Candidate sampling: the negative classes of a sampled loss, and how often each is to be expected.
#include <cfloat>
#include <cmath>
#include <unordered_map>

#include "base/checked_math.h"
#include "base/element_name.h"
#include "framework/common_effects.h"
#include "ops/random/seeding.h"
#include "ops/random/unigram_distribution.h"

namespace tensorloom {
namespace {

constexpr uint64_t kBlocksReservedPerSample = 512;

// Uniform or log-uniform (Zipfian) over [0, range_max), or by unigram counts.
class Sampler {
 public:
  explicit Sampler(const Attrs& attrs)
      : generator_(attrs),
        range_(attrs.GetInt("range_max")),
        log_range_(std::log1p(static_cast<double>(range_))) {}

  // Returns the stream for a run that draws `count` classes.
  RandomStream Start(const KernelContext& c, size_t count) {
    is_log_uniform_ = c.op_name().starts_with("Log");
    if (!unigrams_ && c.attrs().Has("unigrams")) unigrams_.emplace(c);
    TL_REQUIRE(!unigrams_ || !c.attrs().GetBool("unique") || count <= unigrams_->num_likely(),
               "Cannot draw ", count, " unique classes: only ", unigrams_->num_likely(),
               " are at all likely");
    return RandomStream(generator_.Reserve(count * kBlocksReservedPerSample));
  }

  int64_t Draw(RandomStream& stream) const {
    if (unigrams_) return unigrams_->Draw(stream);
    const auto range = static_cast<uint64_t>(range_);
    if (!is_log_uniform_) return static_cast<int64_t>(stream.NextBelow(range));
    const auto rank = static_cast<uint64_t>(std::exp(stream.NextDouble() * log_range_));
    // Rounding can reach the end of the range.
    return static_cast<int64_t>((rank - 1) % range);
  }

  float Probability(int64_t id) const {
    if (unigrams_) return unigrams_->Probability(id);
    if (!is_log_uniform_) return static_cast<float>(1 / static_cast<double>(range_));
    const auto position = static_cast<double>(id);
    return static_cast<float>(std::log((position + 2) / (position + 1)) / log_range_);
  }

 private:
  SeededGenerator generator_;
  int64_t range_;
  double log_range_;
  bool is_log_uniform_ = false;
  std::optional<UnigramDistribution> unigrams_;
};

// A class's position in a list.
using Positions = std::unordered_map<int64_t, size_t>;

Shape TrueClassesShape(const ShapeContext& c) {
  return MergeShapes(c.InputWithRank(0, 2), {kUnknownDim, c.attrs().GetInt("num_true")},
                     "true_classes and [batch, num_true]");
}

void SamplerShape(ShapeContext& c) {
  const int64_t count = c.attrs().GetInt("num_sampled");
  const int64_t range = c.attrs().GetInt("range_max");
  TL_REQUIRE(!c.attrs().GetBool("unique") || count <= range, "Cannot draw ", count,
             " unique classes from ", range);
  c.SetOutput(0, {count});
  c.SetOutput(1, TrueClassesShape(c));
  c.SetOutput(2, {count});
}

// Returns the number of draws that it took.
uint64_t DrawUnique(const Sampler& sampler, RandomStream& stream, std::span<int64_t> classes) {
  const uint64_t max_draws = (uint64_t{1} << 24) + uint64_t{1000} * classes.size();
  Positions drawn;
  uint64_t draws = 0;
  while (drawn.size() < classes.size()) {
    TL_REQUIRE(++draws <= max_draws, "Cannot draw ", classes.size(), " unique classes: only ",
               drawn.size(), " are at all likely");
    const size_t position = drawn.size();
    classes[position] = sampler.Draw(stream);
    drawn.emplace(classes[position], position);
  }
  return draws;
}

void SamplerKernel(KernelContext& c) {
  const std::span true_classes = c.input(0).values<int64_t>();
  const int64_t range = c.attrs().GetInt("range_max");
  for (size_t i = 0; i < true_classes.size(); ++i) {
    TL_REQUIRE(InRange(true_classes[i], range), ElementName("true_classes", c.input(0).shape(), i),
               " = ", true_classes[i], " is not in [0, ", range, ")");
  }
  const std::span sampled = c.Allocate(0).mutable_values<int64_t>();
  auto& sampler = c.State<Sampler>();
  RandomStream stream = sampler.Start(c, sampled.size());
  uint64_t draws = sampled.size();
  if (c.attrs().GetBool("unique")) {
    draws = DrawUnique(sampler, stream, sampled);
  } else {
    for (int64_t& id : sampled) id = sampler.Draw(stream);
  }
  const auto write_expected_counts = [&](std::span<const int64_t> classes, int output) {
    auto* expected = c.Allocate(output).mutable_data<float>();
    const auto tries = static_cast<float>(draws);
    for (const int64_t id : classes) {
      const float p = sampler.Probability(id);
      // Once repeats are dropped, it is the chance of being drawn at least once.
      *expected++ = draws == sampled.size() ? p * tries : -std::expm1(tries * std::log1p(-p));
    }
  };
  write_expected_counts(true_classes, 1);
  write_expected_counts(sampled, 2);
}

void AccidentalHitsShape(ShapeContext& c) {
  TL_REQUIRE(c.attrs().GetInt("num_true") >= 0, "num_true must not be negative");
  TrueClassesShape(c);
  c.InputWithRank(1, 1);
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, {kUnknownDim});
}

void AccidentalHitsKernel(KernelContext& c) {
  const std::span true_classes = c.input(0).values<int64_t>();
  const std::span sampled = c.input(1).values<int64_t>();
  Positions positions;
  for (size_t i = sampled.size(); i-- > 0;) positions.emplace(sampled[i], i);
  Dims rows;
  Dims columns;
  for (size_t i = 0; i < true_classes.size(); ++i) {
    const auto hit = positions.find(true_classes[i]);
    if (hit == positions.end()) continue;
    rows.push_back(static_cast<int64_t>(i) / c.input(0).dim(1));
    columns.push_back(static_cast<int64_t>(hit->second));
  }
  c.SetOutput(0, Tensor::IntVector(DType::kInt32, rows));
  c.SetOutput(1, Tensor::IntVector(DType::kInt64, columns));
  Tensor& weights = c.Allocate(2, {static_cast<int64_t>(rows.size())});
  for (float& weight : weights.mutable_values<float>()) weight = -FLT_MAX;
}

}  // namespace

void RegisterCandidateOps(OpRegistry& registry) {
  for (const char* kind : {"Uniform", "LogUniform", "FixedUnigram"}) {
    registry.Add(StrCat(kind, "CandidateSampler"))
        .SetShape(SamplerShape)
        .SetKernel(SamplerKernel)
        .SetNotDifferentiable()
        .SetEffects(kRandom);
  }
  registry.Add("ComputeAccidentalHits")
      .SetShape(AccidentalHitsShape)
      .SetKernel(AccidentalHitsKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
