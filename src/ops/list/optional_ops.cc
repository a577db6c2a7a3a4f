// Optionals: values that hold some tensors or nothing. Conditionals pass their branches'
// intermediate results to the gradient in them.
#include "autodiff/gradient.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/list/elements_gpu.h"
#include "ops/list/variant.h"

namespace tensorloom {
namespace {

class Optional : public Variant {
 public:
  explicit Optional(std::span<const Tensor> components)
      : components_(components.begin(), components.end()) {
    for (const Tensor& component : components_) CheckNesting(component);
  }

  // Empty if there is no value.
  const std::vector<Tensor>& components() const { return components_; }

  Ref<Variant> Copy() const override { return MakeRef<Optional>(components_); }

  void SetToZeros() override {
    for (Tensor& component : components_) component = ZerosLikeTensor(component);
  }

  void Add(const Variant& other) override {
    const auto* optional = dynamic_cast<const Optional*>(&other);
    TL_REQUIRE(optional != nullptr && optional->components_.size() == components_.size(),
               "An optional can only be added to another with as many components");
    for (size_t i = 0; i < components_.size(); ++i) {
      AddInto(components_[i], optional->components_[i]);
      CheckNesting(components_[i]);
    }
  }

 private:
  std::vector<Tensor> components_;
};

const std::vector<Tensor>& ComponentsOf(const KernelContext& c) {
  return c.input(0).object<Optional>("an optional").components();
}

void MakeKernel(KernelContext& c) {
  c.SetOutput(0, Tensor::Handle(DType::kVariant, MakeRef<Optional>(c.inputs())));
}

void HasValueKernel(KernelContext& c) { c.SetOutput(0, Tensor::Scalar(!ComponentsOf(c).empty())); }

void GetValueShape(ShapeContext& c) {
  const std::vector<Shape>& shapes = c.attrs().GetShapes("output_shapes");
  TL_REQUIRE(std::ssize(shapes) == c.num_outputs(), "There are ", c.num_outputs(),
             " output_types, but ", shapes.size(), " output_shapes");
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shapes[i]);
}

void GetValueKernel(KernelContext& c) {
  const std::vector<Tensor>& components = ComponentsOf(c);
  TL_REQUIRE(!components.empty(), "The optional has no value");
  TL_REQUIRE(std::ssize(components) == c.num_outputs(), "The optional has ", components.size(),
             " components, but ", c.num_outputs(), " are expected");
  for (int i = 0; i < c.num_outputs(); ++i) {
    TL_REQUIRE(c.output_shape(i).IsCompatibleWith(components[i].shape()), "Component ", i,
               " has shape ", components[i].shape(), ", but ", c.output_shape(i), " is expected");
    c.SetOutput(i, components[i]);
  }
}

void FromValueGradient(GradientContext& c) {
  std::vector<Shape> shapes;
  for (const Value& input : c.inputs()) shapes.push_back(input.shape());
  const Values gradients = EmitAll("OptionalGetValue", {c.upstream()},
                                   {{"output_types", c.attrs().GetTypes("Toutput_types")},
                                    {"output_shapes", std::move(shapes)}});
  for (int i = 0; i < c.num_inputs(); ++i) c.Set(i, gradients[i]);
}

void GetValueGradient(GradientContext& c) {
  Values gradients;
  for (int i = 0; i < c.num_outputs(); ++i) gradients.push_back(c.upstream(i));
  c.Set(0, Emit("OptionalFromValue", gradients));
}

}  // namespace

void RegisterOptionalOps(OpRegistry& registry) {
  registry.Add("OptionalNone")
      .SetStaticShape(ScalarShape)
      .SetKernel(MakeKernel)
      .SetNotDifferentiable();
  registry.Add("OptionalFromValue")
      .SetStaticShape(ScalarShape)
      .SetKernel(MakeKernel)
      .SetGradient(FromValueGradient)
      .SetGpu(GpuHolds());
  registry.Add("OptionalHasValue")
      .SetStaticShape(ScalarShape)
      .SetKernel(HasValueKernel)
      .SetNotDifferentiable();
  registry.Add("OptionalGetValue")
      .SetShape(GetValueShape)
      .SetKernel(GetValueKernel)
      .SetGradient(GetValueGradient)
      .SetGpu(GpuHolds());
}

}  // namespace tensorloom
