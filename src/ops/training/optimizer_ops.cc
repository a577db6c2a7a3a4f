// The ops that update a variable and its slots in one pass, over all of it or over some rows. All
// inputs are checked before anything is written. A repeated row is updated once for each mention.
#include <cfloat>

#include "compute/codegen.h"
#include "compute/touch_rows.h"
#include "framework/common_effects.h"
#include "ops/array/gather.h"
#include "ops/state/variable_access.h"
#include "ops/training/optimizer_gpu.h"
#include "ops/training/update_rules.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

using simd::F32x4;

constexpr size_t kMaxVariables = 4;
constexpr size_t kMaxScalars = 6;

// Which input is which. The variables come first.
struct Layout {
  explicit Layout(const OpContext& c) {
    for (int i = 0; i < c.num_inputs(); ++i) {
      const std::string_view name = c.input_name(i);
      if (name == "indices") indices = i;
      if (name == "grad" || name == "delta") gradient = i;
    }
  }
  bool is_sparse() const { return indices >= 0; }
  bool is_scalar(int input) const { return input != gradient && input != indices; }

  int gradient = 0;
  int indices = -1;
};

// Row i of the gradient updates row rows[i] of each variable. A dense update is one long row.
struct Update {
  std::array<std::byte*, kMaxVariables> variables{};
  std::array<double, kMaxScalars> scalars{};
  const std::byte* gradient = nullptr;
  std::span<const uint32_t> rows;
  size_t row_size = 0;
  bool flag = false;
};

using UpdateFunction = void (*)(const Update&);

// A slot that only decays would stay subnormal for good, which is many times slower to compute
// with. TensorFlow flushes such values too.
TENSORLOOM_INLINE F32x4 FlushSubnormals(F32x4 v, F32x4 smallest_normal) {
  return simd::AsFloat(simd::AsInt(v) & ~(simd::Abs(v) < smallest_normal));
}

template <class Rule>
void UpdateFloats(const Update& update) {
  static constexpr float kSmallestNormal = FLT_MIN;
  const F32x4 smallest_normal = SplatOnce(&kSmallestNormal);
  std::array<F32x4, Rule::kScalars> scalars;
  for (size_t i = 0; i < scalars.size(); ++i) {
    scalars[i] = simd::Splat(static_cast<float>(update.scalars[i]));
  }
  const auto variables = std::bit_cast<std::array<float*, kMaxVariables>>(update.variables);
  const auto* gradient = reinterpret_cast<const float*>(update.gradient);
  const bool flag = update.flag;
  const size_t row_size = update.row_size;
  const auto step = [&](size_t at, size_t count) __attribute__((always_inline)) {
    const auto load = [&](const float* from) __attribute__((always_inline)) {
      return count == simd::kLanes ? simd::Load(from) : simd::LoadPartial(from, count);
    };
    std::array<F32x4, Rule::kVariables> state;
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < state.size(); ++i) state[i] = load(variables[i] + at);
    Rule::Step(state, scalars, load(gradient), flag);
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < state.size(); ++i) {
      const F32x4 value = i == 0 ? state[i] : FlushSubnormals(state[i], smallest_normal);
      if (count == simd::kLanes) {
        simd::Store(variables[i] + at, value);
      } else {
        simd::StorePartial(variables[i] + at, value, count);
      }
    }
    gradient += count;
  };
  const size_t rest = row_size % simd::kLanes;
  for (const uint32_t row : update.rows) {
    size_t at = row * row_size;
    for (const size_t end = at + row_size - rest; at < end; at += simd::kLanes) {
      step(at, simd::kLanes);
    }
    if (rest > 0) step(at, rest);
  }
}

template <class Rule>
void UpdateDoubles(const Update& update) {
  std::array<double, Rule::kScalars> scalars;
  std::copy_n(update.scalars.begin(), scalars.size(), scalars.begin());
  const auto variables = std::bit_cast<std::array<double*, kMaxVariables>>(update.variables);
  const auto* gradient = reinterpret_cast<const double*>(update.gradient);
  for (const uint32_t row : update.rows) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t at = row * update.row_size; at < (row + 1) * update.row_size; ++at) {
      std::array<double, Rule::kVariables> state;
      for (size_t i = 0; i < state.size(); ++i) state[i] = variables[i][at];
      Rule::Step(state, scalars, *gradient++, update.flag);
      for (size_t i = 0; i < state.size(); ++i) variables[i][at] = state[i];
    }
  }
}

constexpr uint32_t kOnlyRow[] = {0};

// Widens one row at a time, so that the cost does not depend on the others.
void UpdateHalves(const Update& update, std::span<Tensor* const> variables, const Tensor& gradient,
                  UpdateFunction update_floats) {
  const size_t row_bytes = update.row_size * gradient.element_size();
  const auto wide_row = [&](const Tensor& tensor, size_t row) {
    const Shape shape{static_cast<int64_t>(update.row_size)};
    return Cast(tensor.View(row * update.row_size, shape), DType::kFloat32);
  };
  Update one = update;
  one.rows = kOnlyRow;
  std::array<Tensor, kMaxVariables> wide;
  for (size_t position = 0; position < update.rows.size(); ++position) {
    const uint32_t row = update.rows[position];
    const Tensor wide_gradient = wide_row(gradient, position);
    one.gradient = wide_gradient.data();
    for (size_t i = 0; i < variables.size(); ++i) {
      wide[i] = wide_row(*variables[i], row);
      one.variables[i] = wide[i].mutable_data();
    }
    update_floats(one);
    for (size_t i = 0; i < variables.size(); ++i) {
      std::memcpy(update.variables[i] + row * row_bytes, Cast(wide[i], gradient.dtype()).data(),
                  row_bytes);
    }
  }
}

void UpdateFarRows(const Update& update, int num_variables, size_t row_bytes,
                   UpdateFunction function) {
  Update part = update;
  for (size_t done = 0; done < update.rows.size(); done += kRowsTouchedAtOnce) {
    part.rows = update.rows.subspan(done, std::min(kRowsTouchedAtOnce, update.rows.size() - done));
    part.gradient = update.gradient + done * row_bytes;
    for (int i = 0; i < num_variables; ++i) TouchRows(update.variables[i], part.rows, row_bytes);
    function(part);
  }
}

void CheckInputs(ShapeContext& c, int num_variables) {
  const Layout layout(c);
  Shape shape = VariableInputShape(c);
  for (int i = 1; i < num_variables; ++i) {
    const Shape slot = VariableInputShape(c, i);
    TL_REQUIRE(slot.IsCompatibleWith(shape), "var has shape ", shape, ", but ", c.input_name(i),
               " has shape ", slot);
  }
  for (int i = num_variables; i < c.num_inputs(); ++i) {
    if (layout.is_scalar(i)) c.RequireScalar(i);
  }
  if (layout.is_sparse()) {
    shape.RequireRankAtLeast(1, "var");
    shape = shape.WithDim(0, c.InputWithRank(layout.indices, 1).dim(0));
  }
  TL_REQUIRE(c.input(layout.gradient).IsCompatibleWith(shape), c.input_name(layout.gradient),
             " must have shape ", shape, ", but has shape ", c.input(layout.gradient));
  ForwardReferenceShape(c);
}

void Apply(KernelContext& c, int num_variables, UpdateFunction floats, UpdateFunction doubles) {
  const Layout layout(c);
  const Tensor& gradient = c.input(layout.gradient);
  const DType dtype = gradient.dtype();
  if (!IsFloat(dtype)) Fail(Code::kUnimplemented, "There is no kernel for dtype ", dtype);
  const Shape shape = VariableInput(c).Read(dtype).shape();
  const Tensor rows =
      layout.is_sparse() ? CheckIndices(c.input(layout.indices), shape.dim(0)) : Tensor();

  Update update;
  update.flag =
      c.attrs().GetBoolOr("use_nesterov", false) || c.attrs().GetBoolOr("update_slots", false);
  size_t num_scalars = 0;
  for (int i = num_variables; i < c.num_inputs(); ++i) {
    if (layout.is_scalar(i)) update.scalars[num_scalars++] = c.input(i).ToDouble("A setting");
  }
  SmallVector<Tensor*, kMaxVariables> variables;
  for (int i = 0; i < num_variables; ++i) {
    variables.push_back(&VariableInput(c, i).Mutate(dtype));
    update.variables[i] = variables[i]->mutable_data();
  }
  if (!gradient.empty()) {
    update.gradient = gradient.data();
    update.rows = rows ? rows.values<uint32_t>() : kOnlyRow;
    update.row_size = gradient.size() / update.rows.size();
    const UpdateFunction function = dtype == DType::kFloat64 ? doubles : floats;
    const size_t row_bytes = update.row_size * gradient.element_size();
    if (IsHalf(dtype)) {
      UpdateHalves(update, variables, gradient, function);
    } else if (rows && IsWorthTouching(static_cast<size_t>(shape.dim(0)), row_bytes)) {
      UpdateFarRows(update, num_variables, row_bytes, function);
    } else {
      function(update);
    }
  }
  ForwardReference(c);
}

struct Form {
  const char* prefix;
  bool takes_resources;
  bool is_sparse;
};

constexpr Form kReference = {"", false, false};
constexpr Form kSparseReference = {"Sparse", false, true};
constexpr Form kResource = {"Resource", true, false};
constexpr Form kSparseResource = {"ResourceSparse", true, true};
// For a rule to which TensorFlow gives no sparse op.
constexpr Form kInternalSparse = {"_ResourceSparse", true, true};

using Forms = std::initializer_list<Form>;

// What the ops of one rule share.
struct RuleOps {
  const char* name;
  ShapeFunction shape;
  KernelFunction kernel;
  GpuKernel gpu;
  size_t num_variables;
  // A sparse op's indices come next.
  size_t gradient_input;
};

void AddForms(OpRegistry& registry, const RuleOps& rule, Forms forms) {
  for (const Form& form : forms) {
    OpEntry& op = registry.Add(StrCat(form.prefix, "Apply", rule.name));
    op.SetShape(rule.shape)
        .SetKernel(rule.kernel)
        .SetNotDifferentiable()
        .SetEffects(kUpdatesVariable);
    if (!form.takes_resources) continue;
    // The rest are scalars, which the GPU gets as parameters.
    const uint32_t tensors = ((1U << rule.num_variables) - 1) | (form.is_sparse ? 0b11U : 0b1U)
                                                                    << rule.gradient_input;
    op.SetGpu(rule.gpu).gpu.host_inputs = ~tensors & ~GpuKernel::kLastInput;
  }
}

template <class Rule, RuleName kName>
void AddRule(OpRegistry& registry,
             Forms forms = {kReference, kSparseReference, kResource, kSparseResource}) {
  const RuleOps rule{
      .name = kName.text.data(),
      .shape = [](ShapeContext& c) { CheckInputs(c, Rule::kVariables); },
      .kernel =
          [](KernelContext& c) {
            Apply(c, Rule::kVariables, UpdateFloats<Rule>, UpdateDoubles<Rule>);
          },
      .gpu = GpuApplies<kName, OptimizeOnGpu>(),
      .num_variables = Rule::kVariables,
      .gradient_input = Rule::kVariables + Rule::kScalars - Rule::kScalarsAfterGradient};
  AddForms(registry, rule, forms);
}

}  // namespace

void RegisterOptimizerOps(OpRegistry& registry) {
  namespace rules = update_rules;
  AddRule<rules::GradientDescent, "GradientDescent">(registry,
                                                     {kReference, kResource, kInternalSparse});
  AddRule<rules::ProximalGradientDescent, "ProximalGradientDescent">(registry);
  AddRule<rules::Momentum, "Momentum">(registry);
  AddRule<rules::KerasMomentum, "KerasMomentum">(registry, {kResource, kSparseResource});
  AddRule<rules::Adagrad, "Adagrad">(registry);
  AddRule<rules::AdagradV2, "AdagradV2">(registry);
  AddRule<rules::ProximalAdagrad, "ProximalAdagrad">(registry);
  AddRule<rules::Adadelta, "Adadelta">(registry);
  AddRule<rules::RmsProp, "RMSProp">(registry);
  AddRule<rules::CenteredRmsProp, "CenteredRMSProp">(registry);
  AddRule<rules::Adam<3>, "Adam">(registry, {kReference, kResource, kInternalSparse});
  AddRule<rules::Adam<4>, "AdamWithAmsgrad">(registry, {kResource, kInternalSparse});
  AddRule<rules::AdaMax, "AdaMax">(registry, {kReference, kResource});
}

}  // namespace tensorloom
