// Writing checkpoints, and restoring them in place.
#include <emscripten/bind.h>

#include "formats/bundle_writer.h"
#include "framework/variable.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

std::shared_ptr<BundleWriter> NewWriter() { return std::make_shared<BundleWriter>(); }

// Request: a name, a value, an opaque entry. Reply: the address and size of its bytes, which last
// as long as the writer.
Address Add(BundleWriter& writer) {
  Request request;
  writer.Add({std::string(request.ReadBytes()), request.ReadValue().tensor(),
              std::string(request.ReadBytes())});
  const Tensor& bytes = writer.data().back();
  const auto start = reinterpret_cast<Address>(bytes.data());
  return Reply().WriteNumber(start).WriteNumber(bytes.size()).address();
}

Address Index(BundleWriter& writer, int num_shards) {
  return Reply().WriteBytes(writer.Index(num_shards)).address();
}

// Request: a variable's handle. Gives the variable a buffer that nothing else sees, and returns the
// address of its elements, for JavaScript to overwrite in the same task. 0 if the host has none.
Address OwnElements() {
  const Value handle = Request().ReadValue();
  auto& variable = handle.tensor().object<Variable>("a variable");
  const DType dtype = variable.dtype();
  if (!variable.is_initialized() || !IsFixedWidth(dtype) || variable.Read(dtype).is_on_device()) {
    return 0;
  }
  return reinterpret_cast<Address>(variable.Mutate(dtype).mutable_data());
}

}  // namespace

EMSCRIPTEN_BINDINGS(saving) {
  emscripten::class_<BundleWriter>("BundleWriter")
      .smart_ptr<std::shared_ptr<BundleWriter>>("BundleWriterPointer")
      .class_function("create", kGuarded<NewWriter>)
      .function("add", kGuarded<Add>)
      .function("index", kGuarded<Index>);

  emscripten::function("ownElements", kGuarded<OwnElements>);
}

}  // namespace tensorloom::bindings
