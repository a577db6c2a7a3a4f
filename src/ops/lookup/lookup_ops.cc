// Lookup tables, by resource or, in the first generation, by reference.
#include "ops/io/asset.h"
#include "ops/lookup/dense_table.h"
#include "ops/lookup/text_file.h"
#include "ops/state/shared_resource.h"
#include "ops/string/strings.h"

namespace tensorloom {
namespace {

LookupTable& TableInput(const KernelContext& c) {
  return c.input(0).object<LookupTable>("a table");
}

Shape ValueShapeOf(const Attrs& attrs) {
  return attrs.Has("value_shape") ? attrs.GetShape("value_shape") : Shape();
}

void TableShape(ShapeContext& c) {
  c.SetOutput(0, c.output_type(0) == DType::kResource ? Shape() : Shape({2}));
  c.SetOutputHandle(0, {c.attrs().GetType("value_dtype"), ValueShapeOf(c.attrs())});
}

void OpenTable(KernelContext& c, bool is_mutable) {
  const DType key_type = c.attrs().GetType("key_dtype");
  const DType value_type = c.attrs().GetType("value_dtype");
  const auto make = [&]() -> Ref<Object> {
    if (c.num_inputs() > 0) {
      return MakeRef<DenseTable>(c.input(0), c.inputs().back(), value_type,
                                 ValueShapeOf(c.attrs()));
    }
    return MakeRef<LookupTable>(key_type, value_type, ValueShapeOf(c.attrs()), is_mutable);
  };
  const Tensor handle = c.attrs().Has("shared_name") ? SharedResourceHandle(c, make)
                                                     : Tensor::Handle(DType::kResource, make());
  handle.object<LookupTable>("a table").RequireTypes(key_type, value_type);
  c.SetOutput(0, handle);
}

void FixedTableKernel(KernelContext& c) { OpenTable(c, false); }

void MutableTableKernel(KernelContext& c) { OpenTable(c, true); }

void FindShape(ShapeContext& c) {
  const HandleInfo table = c.input_handle(0);
  if (table.dtype != DType::kInvalid) {
    c.SetOutput(0, c.input(1).Concat(table.shape));
  } else if (c.input(2).is_scalar()) {
    c.SetOutput(0, c.input(1));
  }
}

void FindKernel(KernelContext& c) { c.SetOutput(0, TableInput(c).Find(c.input(1), c.input(2))); }

void InsertKernel(KernelContext& c) { TableInput(c).Insert(c.input(1), c.input(2)); }

void RemoveKernel(KernelContext& c) { TableInput(c).Remove(c.input(1)); }

void ImportKernel(KernelContext& c) { TableInput(c).Import(c.input(1), c.input(2)); }

void SizeKernel(KernelContext& c) {
  c.SetOutput(0, Tensor::Scalar(static_cast<int64_t>(TableInput(c).size())));
}

void ExportKernel(KernelContext& c) {
  const LookupTable& table = TableInput(c);
  table.RequireTypes(c.output_type(0), c.output_type(1));
  const auto [keys, values] = table.Export();
  c.SetOutput(0, keys);
  c.SetOutput(1, values);
}

void TextFileKernel(KernelContext& c) {
  LookupTable& table = TableInput(c);
  // Tables that read the same file share a name, and each has an initializer.
  if (table.is_initialized()) return;
  const auto name = c.input(1).scalar<std::string_view>("filename");
  const auto [keys, values] = ReadTableEntries(ReadAsset(c.environment(), name), Quoted(name),
                                               c.attrs(), table.key_type(), table.value_type());
  table.Import(keys, values);
}

}  // namespace

void RegisterLookupOps(OpRegistry& registry) {
  using enum Access;
  const auto add = [&](std::string_view name, Access access, ShapeFunction shape,
                       KernelFunction kernel) {
    registry.Add(name).SetStaticShape(shape).SetKernel(kernel).SetNotDifferentiable().SetEffects(
        {StateKind::kTable, access});
  };
  const auto add_both = [&](const char* name, Access access, ShapeFunction shape,
                            KernelFunction kernel) {
    add(name, access, shape, kernel);
    add(StrCat(name, "V2"), access, shape, kernel);
  };
  const auto add_table = [&](const char* name, KernelFunction kernel) {
    add_both(name, kOpens, TableShape, kernel);
    add(StrCat("Anonymous", name), kOpens, TableShape, kernel);
  };
  add_table("HashTable", FixedTableKernel);
  add_table("MutableHashTable", MutableTableKernel);
  add_table("MutableHashTableOfTensors", MutableTableKernel);
  add_table("MutableDenseHashTable", MutableTableKernel);
  add_both("InitializeTable", kReplaces, UnknownShape, ImportKernel);
  add_both("InitializeTableFromTextFile", kReplaces, UnknownShape, TextFileKernel);
  add_both("LookupTableFind", kReads, FindShape, FindKernel);
  add_both("LookupTableInsert", kUpdates, UnknownShape, InsertKernel);
  add_both("LookupTableImport", kReplaces, UnknownShape, ImportKernel);
  add_both("LookupTableExport", kReads, UnknownShape, ExportKernel);
  add_both("LookupTableSize", kReads, ScalarShape, SizeKernel);
  add("LookupTableRemoveV2", kUpdates, UnknownShape, RemoveKernel);
}

}  // namespace tensorloom
