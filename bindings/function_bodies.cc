// The bodies of the functions that a node calls, for JavaScript to look into.
#include <emscripten/bind.h>

#include "graph/function_library.h"
#include "guard.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

struct Callee {
  std::string attr;
  FunctionAttr function;
};

std::vector<Callee> CalleesOf(Operation& operation) {
  std::vector<Callee> callees;
  if (!operation.entry().is_implemented() &&
      operation.graph().library()->Contains(operation.type())) {
    callees.push_back(
        {"", {std::string(operation.type()), std::make_shared<Attrs>(operation.attrs())}});
  }
  for (const auto& [name, value] : operation.attrs()) {
    for (const FunctionAttr& function : value.items().functions) {
      if (!function.name.empty()) callees.push_back({std::string(name), function});
    }
  }
  return callees;
}

int NumCallees(Operation& operation) { return static_cast<int>(CalleesOf(operation).size()); }

// A copy, so that nothing done to it can change what the node computes.
struct CalleeCopy {
  std::string attr;
  std::unique_ptr<Function> function;
};

std::shared_ptr<CalleeCopy> CopyCallee(Operation& operation, int index) {
  const Callee callee = CalleesOf(operation).at(index);
  const std::shared_ptr<FunctionLibrary>& library = operation.graph().library();
  std::unique_ptr<Function> function = library->Import(callee.function);
  function->body->set_library(library);
  return std::make_shared<CalleeCopy>(callee.attr, std::move(function));
}

std::shared_ptr<Graph> BodyOf(CalleeCopy& copy) { return copy.function->body; }

// Reply: the attribute, the function's name, its arguments and its results.
Address Describe(CalleeCopy& copy) {
  const Function& function = *copy.function;
  return Reply()
      .WriteBytes(copy.attr)
      .WriteBytes(function.name)
      .WriteValues(Values(function.arguments.begin(), function.arguments.end()))
      .WriteValues(Values(function.results.begin(), function.results.end()))
      .address();
}

}  // namespace

EMSCRIPTEN_BINDINGS(function_bodies) {
  emscripten::class_<CalleeCopy>("Callee")
      .smart_ptr<std::shared_ptr<CalleeCopy>>("CalleePointer")
      .class_function("count", kGuarded<NumCallees>)
      .class_function("copy", kGuarded<CopyCallee>)
      .function("body", BodyOf)
      .function("describe", kGuarded<Describe>);
}

}  // namespace tensorloom::bindings
