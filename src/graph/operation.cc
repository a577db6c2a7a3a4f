#include "graph/operation.h"

#include <charconv>

#include "base/edition.h"

namespace tensorloom {

const TensorInfo& Output::info() const { return op->InfoOf(index); }

std::string Output::name() const { return StrCat(op->name(), ":", index); }

std::vector<Operation*> Output::consumers() const {
  std::vector<Operation*> found;
  for (Operation* consumer : op->consumers_) {
    const std::vector<Output>& inputs = consumer->inputs();
    if (std::find(inputs.begin(), inputs.end(), *this) != inputs.end()) found.push_back(consumer);
  }
  return found;
}

TensorInfo& Operation::InfoOf(int index) {
  const auto at = static_cast<size_t>(index);
  return at < outputs_.size() ? outputs_[at] : *added_outputs_[at - outputs_.size()];
}

Output Operation::output(int index) {
  // Without a signature, only the outputs that other nodes take are known.
  if (index >= num_outputs() && entry().encoded_def().empty()) {
    Fail(Code::kUnimplemented, "Node '", name_, "' needs the op ", entry().name(),
         ", which is not supported", AdviceOnMissingOps());
  }
  if (index < 0 || index >= num_outputs()) {
    Fail(Code::kNotFound, "Node '", name_, "' has ", num_outputs(), " outputs, so no output ",
         index);
  }
  return {this, index};
}

TensorName TensorName::Parse(std::string_view name) {
  const size_t colon = name.rfind(':');
  if (colon == std::string_view::npos) return {name};
  int index = -1;
  const char* const end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + colon + 1, end, index);
  if (parsed.ptr != end || index < 0) return {name};
  return {name.substr(0, colon), index};
}

}  // namespace tensorloom
