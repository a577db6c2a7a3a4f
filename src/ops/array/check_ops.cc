// Ops that stop a run when a shape or value is not what the program expects, or that print it.
#include <unistd.h>

#include <cmath>

#include "autodiff/gradient.h"
#include "base/edition.h"
#include "framework/common_effects.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

void EnsureShapeShape(ShapeContext& c) {
  const Shape& expected = c.attrs().GetShape("shape");
  TL_REQUIRE(c.input(0).IsCompatibleWith(expected), "Shape ", c.input(0),
             " is not compatible with the expected shape ", expected);
  c.SetOutput(0, MergeShapes(c.input(0), expected, "The input and the attribute"));
}

void CheckNumericsKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const Tensor wide = IsHalf(input.dtype()) ? Cast(input, DType::kFloat32) : input;
  bool has_nan = false;
  bool has_infinity = false;
  Dispatch(kFloats, wide.dtype(), [&]<class T>() {
    for (const T value : wide.values<T>()) {
      has_nan |= std::isnan(value);
      has_infinity |= std::isinf(value);
    }
  });
  TL_REQUIRE(!has_nan && !has_infinity, c.attrs().GetString("message"), " : Tensor had ",
             has_infinity ? "Inf" : "", has_infinity && has_nan ? " and " : "",
             has_nan ? "NaN" : "", " values");
  c.SetOutput(0, input);
}

void CheckNumericsGradient(GradientContext& c) {
  const Attrs attrs{{"message", "In the gradient: " + c.attrs().GetString("message")}};
  c.Set(0, c.raw_upstream().Map(
               [&](const Value& values) { return Emit(c.op_name(), {values}, attrs); }));
}

std::string ElementText(const Tensor& element) {
  const DType dtype = element.dtype();
  if (dtype == DType::kString) return std::string(*element.data<std::string_view>());
  if (IsHandle(dtype)) return StrCat("<", dtype, ">");
  if (IsFloat(dtype)) return StrCat(element.ToDouble("element"));
  if (IsComplex(dtype)) {
    const auto value = Cast(element, DType::kComplex128).scalar<Complex128>("element");
    return StrCat("(", value.real(), ",", value.imag(), ")");
  }
  if (dtype == DType::kUInt64) return StrCat(*element.data<uint64_t>());
  return StrCat(Cast(element, DType::kInt64).ToInt("element"));
}

// The first `limit` elements, or all of them if it is negative.
std::string Summarize(const Tensor& tensor, int64_t limit) {
  const auto size = static_cast<int64_t>(tensor.size());
  const auto shown = static_cast<size_t>(limit < 0 ? size : std::min(size, limit));
  std::string text;
  for (size_t i = 0; i < shown; ++i)
    text += StrCat(i > 0 ? " " : "", ElementText(tensor.View(i, {})));
  return shown < tensor.size() ? text + "..." : text;
}

void ScalarInputShape(ShapeContext& c) { c.RequireScalar(0); }

void AssertKernel(KernelContext& c) {
  if (c.input(0).scalar<bool>("condition")) return;
  std::string message = "assertion failed:";
  for (const Tensor& data : c.inputs().subspan(1)) {
    message += StrCat(" [", Summarize(data, c.attrs().GetInt("summarize")), "]");
  }
  FailInvalid(message);
}

void WriteText(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written <= 0) return;
    text.remove_prefix(static_cast<size_t>(written));
  }
}

struct PrintBudget {
  explicit PrintBudget(const Attrs& attrs) : left(attrs.GetInt("first_n")) {}

  // Negative if there is no limit.
  int64_t left;
};

void PrintKernel(KernelContext& c) {
  ForwardKernel(c);
  int64_t& left = c.State<PrintBudget>().left;
  if (left == 0) return;
  if (left > 0) --left;
  std::string message = c.attrs().GetString("message");
  for (const Tensor& data : c.inputs().subspan(1)) {
    message += StrCat("[", Summarize(data, c.attrs().GetInt("summarize")), "]");
  }
  WriteText(STDERR_FILENO, message + "\n");
}

// Every stream but stdout, a log or a file included, stands for stderr.
void PrintV2Kernel(KernelContext& c) {
  WriteText(c.attrs().GetString("output_stream") == "stdout" ? STDOUT_FILENO : STDERR_FILENO,
            StrCat(c.input(0).scalar<std::string_view>("input"), c.attrs().GetString("end")));
}

}  // namespace

void RegisterCheckOps(OpRegistry& registry) {
  registry.Add("EnsureShape")
      .SetShape(EnsureShapeShape)
      .SetKernel(ForwardKernel)
      .SetMovesValues(0)
      .SetGradient(PassGradient)
      .SetGpu(GpuForwards());
  for (const char* name : {"CheckNumerics", "CheckNumericsV2"}) {
    registry.Add(name)
        .SetStaticShape(UnchangedShape)
        .SetKernel(CheckNumericsKernel)
        .SetGradient(CheckNumericsGradient)
        .SetEffects(kObservable);
  }
  registry.Add("Assert")
      .SetShape(ScalarInputShape)
      .SetKernel(AssertKernel)
      .SetNotDifferentiable()
      .SetEffects(kObservable);
  if (kLite) return;
  registry.Add("Print")
      .SetStaticShape(UnchangedShape)
      .SetKernel(PrintKernel)
      .SetGradient(PassGradient)
      .SetEffects(kObservable);
  registry.Add("PrintV2")
      .SetShape(ScalarInputShape)
      .SetKernel(PrintV2Kernel)
      .SetEffects(kObservable);
}

}  // namespace tensorloom
