// The registry: every op's signature, and the functions that implement those we support.
//
// A file src/ops/<family>/<name>_ops.cc defines `Register<Name>Ops(OpRegistry&)`, and the build
// calls it. Signatures come from proto/op_signatures.txtpb.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "framework/effects.h"
#include "framework/gpu_kernel.h"
#include "framework/op_signature.h"

namespace tensorloom {

class ControlContext;
class GradientContext;
class KernelContext;
class ShapeContext;

using ShapeFunction = void (*)(ShapeContext&);
using KernelFunction = void (*)(KernelContext&);
using ControlFunction = void (*)(ControlContext&);
using GradientFunction = void (*)(GradientContext&);

// Which types a kernel never sees: inputs are cast before it runs, and outputs cast back after.
enum class Widen : uint8_t {
  kNone,
  // float16 and bfloat16 become float32.
  kHalves,
  // Also 8- and 16-bit integers become int32.
  kAll,
};

class OpEntry {
 public:
  OpEntry(std::string_view name, std::string_view encoded_def);
  OpEntry(const OpEntry&) = delete;
  OpEntry& operator=(const OpEntry&) = delete;
  ~OpEntry();

  // Checks inputs and gives the outputs' shapes. It runs when a node is built, on what is known
  // then, and again before every run of the kernel, on the real inputs. So a kernel repeats none
  // of its checks.
  OpEntry& SetShape(ShapeFunction function);
  // A shape function that runs only when a node is built.
  OpEntry& SetStaticShape(ShapeFunction function);
  OpEntry& SetKernel(KernelFunction function, Widen widened = Widen::kNone);
  // Instead of a kernel, for an op that calls library functions.
  OpEntry& SetControl(ControlFunction function);
  OpEntry& SetGradient(GradientFunction function);
  // Gradients stop here without an error, as they do at Shape or Floor.
  OpEntry& SetNotDifferentiable();
  // The op only rearranges the elements of its inputs, as its last `num_parameters` inputs direct.
  // Shape inference then follows a partly known shape vector through it.
  OpEntry& SetMovesValues(int num_parameters);
  OpEntry& SetEffects(const Effects& declared);
  OpEntry& SetGpu(const GpuKernel& declared);

  std::string_view name() const { return name_; }
  // The encoded OpDef.
  std::string_view encoded_def() const { return encoded_def_; }
  const OpSignature& signature() const;
  bool is_implemented() const { return kernel != nullptr || control != nullptr; }

  ShapeFunction shape = nullptr;
  bool shape_runs_before_kernel = false;
  KernelFunction kernel = nullptr;
  Widen widen = Widen::kNone;
  ControlFunction control = nullptr;
  GradientFunction gradient = nullptr;
  bool is_differentiable = true;
  // -1 unless the op only moves values.
  int num_move_parameters = -1;
  // Defined by the embedder at run time, so unknown to TensorFlow.
  bool is_custom = false;
  Effects effects;
  GpuKernel gpu;

 private:
  std::string_view name_;
  std::string_view encoded_def_;
  mutable std::unique_ptr<OpSignature> signature_;
};

class OpRegistry {
 public:
  static OpRegistry& Global();

  // Makes the signatures of an encoded OpList built in. It must outlive the registry.
  void AddSignatures(std::string_view op_list);
  // The entry on which to set the functions of an op whose signature is built in.
  OpEntry& Add(std::string_view name);
  // Adds a custom op from an encoded OpDef, or implements a built-in signature that has no kernel.
  // Throws if the definition is invalid or the op is already implemented.
  OpEntry& AddCustom(std::string encoded_def);

  // Null if not even the signature is known.
  const OpEntry* Find(std::string_view name);
  // Throws NOT_FOUND.
  const OpEntry& Get(std::string_view name);
  // Sorted by name.
  std::vector<const OpEntry*> ListImplemented() const;

 private:
  OpRegistry();
  OpEntry* FindOrLoad(std::string_view name);

  std::unordered_map<std::string_view, std::string_view> encoded_defs_;
  std::unordered_map<std::string_view, OpEntry> entries_;
  std::vector<std::unique_ptr<std::string>> custom_text_;
};

}  // namespace tensorloom
