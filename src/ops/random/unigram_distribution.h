// Classes drawn in proportion to given weights, in constant time by the alias method.
#pragma once

#include <vector>

#include "framework/kernel_context.h"
#include "ops/random/philox.h"

namespace tensorloom {

class UnigramDistribution {
 public:
  // From the attributes of FixedUnigramCandidateSampler.
  explicit UnigramDistribution(const KernelContext& c);

  int64_t Draw(RandomStream& stream) const;
  // The classes that drawing can be expected ever to give.
  size_t num_likely() const { return num_likely_; }
  float Probability(int64_t id) const { return weights_[id] / total_weight_; }

 private:
  // An equally likely bucket, which gives its own class or else `alias`.
  struct Bucket {
    float own_share;
    uint32_t alias;
  };

  void FillBuckets();

  std::vector<float> weights_;
  float total_weight_ = 0;
  size_t num_likely_ = 0;
  std::vector<Bucket> buckets_;
};

}  // namespace tensorloom
