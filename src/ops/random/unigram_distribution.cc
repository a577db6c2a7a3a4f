#include "ops/random/unigram_distribution.h"

#include <cmath>
#include <cstdlib>
#include <numeric>

#include "base/checked_math.h"

namespace tensorloom {
namespace {

// The last comma-separated field of each line.
std::vector<float> ReadCounts(const Environment& environment, const std::string& path) {
  const auto file = environment.files.find(path);
  if (file == environment.files.end()) Fail(Code::kNotFound, "There is no file '", path, "'");
  std::vector<float> counts;
  for (std::string_view rest = file->second; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty()) continue;
    const std::string field(line.substr(line.rfind(',') + 1));
    char* end = nullptr;
    counts.push_back(std::strtof(field.c_str(), &end));
    TL_REQUIRE(!field.empty() && *end == '\0', "The line '", line, "' of '", path,
               "' does not end in a count");
  }
  return counts;
}

}  // namespace

UnigramDistribution::UnigramDistribution(const KernelContext& c) {
  const Attrs& attrs = c.attrs();
  const std::string& path = attrs.GetString("vocab_file");
  TL_REQUIRE(path.empty() != attrs.GetFloats("unigrams").empty(),
             "Exactly one of vocab_file and unigrams must be given");
  const std::vector<float> counts =
      path.empty() ? attrs.GetFloats("unigrams") : ReadCounts(c.environment(), path);
  const int64_t shards = attrs.GetInt("num_shards");
  const int64_t shard = attrs.GetInt("shard");
  const int64_t reserved = attrs.GetInt("num_reserved_ids");
  const int64_t range = attrs.GetInt("range_max");
  TL_REQUIRE(shard < shards, "shard = ", shard, " is not in [0, ", shards, ")");
  TL_REQUIRE(reserved >= 0, "num_reserved_ids must not be negative, but is ", reserved);
  const int64_t own_reserved = CeilDiv(std::max<int64_t>(reserved - shard, 0), shards);
  weights_.resize(CheckedTensorSize(DType::kFloat64, {own_reserved}));

  const float distortion = attrs.GetFloat("distortion");
  // As in TensorFlow, the numbering goes on from this shard's reserved ids only.
  int64_t id = own_reserved;
  for (const float count : counts) {
    if (id++ % shards != shard) continue;
    weights_.push_back(std::pow(count, distortion));
    TL_REQUIRE(weights_.back() >= 0, "A unigram count must not be negative, but one is ", count);
    total_weight_ += weights_.back();
  }
  TL_REQUIRE(static_cast<int64_t>(weights_.size()) == range, "range_max is ", range,
             ", but there are weights for ", weights_.size(), " classes");
  TL_REQUIRE(total_weight_ > 0 && std::isfinite(total_weight_),
             "The weights must have a positive, finite sum, but have ", total_weight_);
  for (const float weight : weights_) num_likely_ += weight / total_weight_ > 1e-15F ? 1 : 0;
  FillBuckets();
}

void UnigramDistribution::FillBuckets() {
  const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  // Each class's weight that is yet to be placed, in buckets.
  std::vector<double> shares(weights_.size());
  std::vector<uint32_t> light;
  std::vector<uint32_t> heavy;
  for (uint32_t id = 0; id < weights_.size(); ++id) {
    shares[id] = weights_[id] * static_cast<float>(weights_.size()) / total;
    (shares[id] < 1 ? light : heavy).push_back(id);
    buckets_.push_back({1, id});
  }
  while (!light.empty() && !heavy.empty()) {
    const uint32_t id = light.back();
    const uint32_t donor = heavy.back();
    light.pop_back();
    buckets_[id] = {static_cast<float>(shares[id]), donor};
    shares[donor] -= 1 - shares[id];
    if (shares[donor] >= 1) continue;
    heavy.pop_back();
    light.push_back(donor);
  }
}

int64_t UnigramDistribution::Draw(RandomStream& stream) const {
  const float point = stream.NextFloat();
  const uint32_t id = stream.NextBelow(static_cast<uint32_t>(buckets_.size()));
  return point < buckets_[id].own_share ? id : buckets_[id].alias;
}

}  // namespace tensorloom
