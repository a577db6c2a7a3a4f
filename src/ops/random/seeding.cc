#include "ops/random/seeding.h"

#include <random>

namespace tensorloom {
namespace {

constexpr int32_t kAutoSelectedAlgorithm = 3;

bool IsStateless(const OpContext& c) { return !c.effects().is_random; }

Philox FromSeedAttrs(const Attrs& attrs) {
  const auto seed = static_cast<uint64_t>(attrs.GetInt("seed"));
  const auto seed2 = static_cast<uint64_t>(attrs.GetInt("seed2"));
  if (seed != 0 || seed2 != 0) return {seed, 0, seed2};
  std::random_device entropy;
  return {JoinWords(entropy(), entropy()), 0, JoinWords(entropy(), entropy())};
}

// Users pick seeds such as [1, 2], so they are scrambled once under a fixed key.
Philox FromSeedInput(const Tensor& seed) {
  constexpr uint64_t kScramblingKey = 0x02461E293EC8F720;
  const Dims parts = seed.ToInts();
  const Philox::Block mixed = Philox(kScramblingKey, parts[0], parts[1]).Next();
  return {JoinWords(mixed[0], mixed[1]), 0, JoinWords(mixed[2], mixed[3])};
}

}  // namespace

SeededGenerator::SeededGenerator(const Attrs& attrs) : generator_(FromSeedAttrs(attrs)) {}

Philox SeededGenerator::Reserve(uint64_t blocks) {
  const Philox start = generator_;
  generator_.Skip(blocks);
  return start;
}

void CheckSeedInputs(const ShapeContext& c, int first) {
  if (!IsStateless(c)) return;
  if (c.input_name(first) == "seed") {
    TL_REQUIRE(c.input(first).IsCompatibleWith({2}), "seed must have shape [2], but has shape ",
               c.input(first));
    return;
  }
  TL_REQUIRE(c.input(first).IsCompatibleWith({1}), "key must have shape [1], but has shape ",
             c.input(first));
  const int64_t counter_size = c.InputWithRank(first + 1, 1).dim(0);
  TL_REQUIRE(counter_size == kUnknownDim || counter_size >= 2,
             "counter must have at least 2 elements, but has ", counter_size);
  c.RequireScalar(first + 2);
  const int64_t algorithm = c.IntValue(first + 2).value_or(kPhiloxAlgorithm);
  TL_REQUIRE(algorithm == kPhiloxAlgorithm || algorithm == kAutoSelectedAlgorithm,
             "alg must be 1 (Philox) or 3 (automatic), but is ", algorithm);
}

Philox GeneratorFor(const KernelContext& c, int first, uint64_t reserved_blocks) {
  if (!IsStateless(c)) return c.State<SeededGenerator>().Reserve(reserved_blocks);
  if (c.input_name(first) == "seed") return FromSeedInput(c.input(first));
  const auto* counter = c.input(first + 1).data<uint64_t>();
  return {*c.input(first).data<uint64_t>(), counter[0], counter[1]};
}

}  // namespace tensorloom
