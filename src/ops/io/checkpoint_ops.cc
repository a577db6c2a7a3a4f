// The ops of a saver. They work on the open checkpoint, whatever file name they are given.
#include "base/edition.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/io/open_checkpoint.h"
#include "ops/io/tensor_part.h"

namespace tensorloom {
namespace {

constexpr int kNames = 1;
constexpr int kSlices = 2;
constexpr int kFirstTensor = 3;

std::string_view TextAt(const KernelContext& c, int input, int index) {
  return c.input(input).data<std::string_view>()[index];
}

void SaverShape(ShapeContext& c) {
  const auto count = static_cast<int64_t>(c.attrs().GetTypes("dtypes").size());
  for (const int input : {kNames, kSlices}) {
    TL_REQUIRE(c.input(input).IsCompatibleWith({count}), c.input_name(input), " must have shape [",
               count, "], but has ", c.input(input));
  }
}

void RestoreKernel(KernelContext& c) {
  OpenCheckpoint& checkpoint = OpenCheckpoint::In(c.environment());
  for (int i = 0; i < c.num_outputs(); ++i) {
    const std::string_view name = TextAt(c, kNames, i);
    const auto found = checkpoint.tensors.find(name);
    if (found == checkpoint.tensors.end()) {
      Fail(Code::kNotFound, "The checkpoint has no tensor named '", name, "'");
    }
    const Tensor& stored = found->second;
    TL_REQUIRE(stored.dtype() == c.output_type(i), "Tensor '", name, "' is ", stored.dtype(),
               " in the checkpoint, but is restored as ", c.output_type(i));
    const std::string_view slice = TextAt(c, kSlices, i);
    c.SetOutput(i, slice.empty() ? stored : TensorPart::Parse(slice).Read(stored));
    checkpoint.used.emplace(name);
  }
}

// The parts of a partitioned variable are saved as one tensor, from which TensorFlow can read any.
void SaveKernel(KernelContext& c) {
  OpenCheckpoint& checkpoint = OpenCheckpoint::In(c.environment());
  for (int i = 0; i < c.num_inputs() - kFirstTensor; ++i) {
    const std::string name(TextAt(c, kNames, i));
    const Tensor& value = c.input(kFirstTensor + i);
    const std::string_view slice = TextAt(c, kSlices, i);
    if (slice.empty()) {
      checkpoint.tensors[name] = value;
    } else {
      const TensorPart part = TensorPart::Parse(slice);
      Tensor& whole = checkpoint.tensors[name];
      if (!whole) whole = Tensor::Zeros(value.dtype(), part.whole_shape());
      if (!whole.is_exclusive()) whole = whole.Clone();
      part.Write(value, whole);
      whole.Seal();
    }
    checkpoint.used.insert(name);
  }
}

// Every shard was saved into the one open checkpoint.
void MergeKernel(KernelContext& c) { OpenCheckpoint::In(c.environment()); }

std::string FiveDigits(int32_t number) {
  std::string text = StrCat(number);
  if (text.size() < 5) text.insert(number < 0 ? 1 : 0, 5 - text.size(), '0');
  return text;
}

void ShardedFilenameShape(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.RequireScalar(i);
  c.SetOutput(0, {});
}

void ShardedFilenameKernel(KernelContext& c) {
  c.Allocate(0).SetString(0, StrCat(TextAt(c, 0, 0), "-", FiveDigits(*c.input(1).data<int32_t>()),
                                    "-of-", FiveDigits(*c.input(2).data<int32_t>())));
}

}  // namespace

void RegisterCheckpointOps(OpRegistry& registry) {
  registry.Add("RestoreV2")
      .SetShape(SaverShape)
      .SetKernel(RestoreKernel)
      .SetNotDifferentiable()
      .SetEffects({StateKind::kOther, Access::kReads});
  if (kLite) return;
  registry.Add("SaveV2")
      .SetShape(SaverShape)
      .SetKernel(SaveKernel)
      .SetNotDifferentiable()
      .SetEffects({StateKind::kOther, Access::kUpdates});
  registry.Add("MergeV2Checkpoints")
      .SetStaticShape(UnknownShape)
      .SetKernel(MergeKernel)
      .SetEffects({StateKind::kOther, Access::kUpdates});
  registry.Add("ShardedFilename")
      .SetShape(ShardedFilenameShape)
      .SetKernel(ShardedFilenameKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
