// The functions that a graph's nodes can call.
#pragma once

#include <map>
#include <memory>

#include "graph/graph.h"

namespace tensorloom {

class WireMessage;
class WireWriter;

// A function's body, with its attributes filled in.
struct Function {
  std::string name;
  std::shared_ptr<Graph> body;
  // Placeholders.
  std::vector<Output> arguments;
  std::vector<Output> results;
  // Nodes that run for their effects.
  std::vector<Operation*> control_results;
};

// A `tf.custom_gradient` that a SavedModel holds as a function. It takes a gradient for each output
// of an IdentityN, and then the captures.
struct SavedGradient {
  // A tensor of a function of the forward pass, or of `graph` if `function` is empty.
  struct Capture {
    std::string function;
    std::string tensor;
  };

  // The one whose library has the function.
  std::weak_ptr<Graph> graph;
  std::string function;
  std::vector<Capture> captures;
  // How many results make each input's gradient: 0 if it has none, 1 if dense, 2 or 3 if sparse.
  std::vector<int> num_parts;
};

class FunctionLibrary {
 public:
  FunctionLibrary();
  ~FunctionLibrary();

  // From a checked FunctionDefLibrary. A function whose name is already here is passed over.
  void AddLibrary(const WireMessage& library);
  // Adds a function whose body was built here, under a unique name that starts with its own.
  FunctionAttr Add(Function function);
  // A FunctionDefLibrary, which borrows the definitions.
  WireWriter ToProto() const;
  // Those of the FunctionDefLibrary besides its functions, encoded.
  const std::string& other_fields() const { return other_fields_; }
  bool empty() const { return functions_.empty(); }
  bool Contains(std::string_view name) const { return functions_.contains(name); }

  // Bodies are imported on first use, so that functions nobody calls cost nothing. Throws
  // NOT_FOUND.
  const Function& Instantiate(const FunctionAttr& function);
  // A body that is shared with nothing. It does not own the library.
  std::unique_ptr<Function> Import(const FunctionAttr& function);

  // The entry for a node's op: a function's, if old files call it by its name; a registered one; or
  // else one without a signature.
  const OpEntry& ResolveOp(std::string_view name);

  // By the value of a node's `_gradient_op_type`.
  auto& saved_gradients() { return saved_gradients_; }

 private:
  struct Entry {
    // The encoded FunctionDef.
    std::string def;
    std::string encoded_signature;
    std::vector<std::pair<Attrs, std::unique_ptr<Function>>> instances;
  };

  Entry& AddDefinition(std::string_view name, std::string def);
  Entry& EntryOf(const FunctionAttr& function);

  // In the order in which they were added.
  SmallVector<const Entry*, 1> in_order_;
  std::string other_fields_;
  std::map<std::string, std::unique_ptr<OpEntry>, std::less<>> local_ops_;
  std::map<std::string, Entry, std::less<>> functions_;
  std::map<std::string, std::shared_ptr<const SavedGradient>, std::less<>> saved_gradients_;
};

}  // namespace tensorloom
