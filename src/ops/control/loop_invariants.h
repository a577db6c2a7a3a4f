// Finds the values of a loop's body that are the same in every iteration.
#pragma once

#include <set>
#include <unordered_set>

#include "autodiff/control_builder.h"

namespace tensorloom {

class LoopInvariants {
 public:
  // The variables that never change are those whose `next` is their `in_body`.
  explicit LoopInvariants(LoopBuilder& loop);

  // The body may have gained the value since.
  bool Contains(Output value);

 private:
  void NoteWrites(Graph& function);
  bool IsInvariant(Operation& node) const;
  // Empty if the handle may be any variable's.
  std::string KeyOf(Output handle) const;
  bool MayBeWritten(Output handle) const;

  Graph& body_;
  int num_judged_ = 0;
  std::unordered_set<const Operation*> invariants_;
  // By argument.
  std::unordered_map<const Operation*, std::string> keys_;
  std::set<std::string> written_;
};

}  // namespace tensorloom
