// Ops that hash strings into buckets, and rows into fingerprints.
#include "ops/string/hashes.h"
#include "ops/string/strings.h"

namespace tensorloom {
namespace {

template <class Hash>
void HashToBuckets(KernelContext& c, Hash hash) {
  const auto num_buckets = static_cast<uint64_t>(c.attrs().GetInt("num_buckets"));
  auto* bucket = c.Allocate(0).mutable_data<uint64_t>();
  for (const std::string_view text : StringsOf(c.input(0))) *bucket++ = hash(text) % num_buckets;
}

void LegacyKernel(KernelContext& c) { HashToBuckets(c, LegacyHash); }

void FastKernel(KernelContext& c) { HashToBuckets(c, Fingerprint64); }

void StrongShape(ShapeContext& c) {
  const Dims& key = c.attrs().GetInts("key");
  TL_REQUIRE(key.size() == 2, "key must have 2 elements, but is ", key);
  UnchangedShape(c);
}

void StrongKernel(KernelContext& c) {
  const Dims& key = c.attrs().GetInts("key");
  HashToBuckets(c, [&](std::string_view text) { return KeyedHash(key[0], key[1], text); });
}

void FingerprintShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(1, "data");
  c.RequireScalar(1);
  TL_REQUIRE(!IsHandle(c.input_type(0)), "Data of dtype ", c.input_type(0), " has no fingerprint");
  if (const Tensor* method = c.value(1)) {
    const std::string_view name = StringsOf(*method)[0];
    TL_REQUIRE(name == "farmhash64", "method must be \"farmhash64\", but is ", Quoted(name));
  }
  c.SetOutput(0, {c.input(0).dim(0), sizeof(uint64_t)});
}

void FingerprintKernel(KernelContext& c) {
  Tensor data = c.input(0);
  Tensor& output = c.Allocate(0);
  const size_t num_rows = output.size() / sizeof(uint64_t);
  if (data.dtype() == DType::kString) {
    data = Tensor(DType::kUInt64, data.shape());
    auto* hash = data.mutable_data<uint64_t>();
    for (const std::string_view text : StringsOf(c.input(0))) *hash++ = Fingerprint64(text);
    // A row of one string is not hashed a second time.
    if (data.size() == num_rows) {
      return c.SetOutput(0, data.Reinterpreted(DType::kUInt8, c.output_shape(0)));
    }
  }
  for (size_t row = 0; row < num_rows; ++row) {
    const size_t size = data.size_in_bytes() / num_rows;
    output.mutable_data<uint64_t>()[row] = Fingerprint64({data.data<char>() + row * size, size});
  }
}

}  // namespace

void RegisterHashOps(OpRegistry& registry) {
  AddStringOp(registry, "StringToHashBucket", UnchangedShape, LegacyKernel);
  AddStringOp(registry, "StringToHashBucketFast", UnchangedShape, FastKernel);
  AddStringOp(registry, "StringToHashBucketStrong", StrongShape, StrongKernel);
  AddStringOp(registry, "Fingerprint", FingerprintShape, FingerprintKernel);
}

}  // namespace tensorloom
