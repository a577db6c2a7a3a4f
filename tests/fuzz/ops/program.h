// A fuzzer's input: a few calls of ops. It is stored as a GraphDef, so any tool can print it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "framework/bound_op.h"

namespace tensorloom::fuzz {

// How a literal reaches the op. In eager mode, all but the variables are plain tensors.
enum class Form : uint8_t {
  kConstant,
  kFedWithShape,
  kFedWithRank,
  kFedWithNothing,
  kResourceVariable,
  kReferenceVariable,
};

struct Source {
  size_t node = 0;
  size_t output = 0;
};

// A literal, or a call that reads earlier nodes.
struct Node {
  bool is_literal() const { return op == nullptr; }

  const OpEntry* op = nullptr;
  Attrs attrs;
  std::vector<Source> inputs;
  TensorAttr literal;
  Form form = Form::kConstant;
};

using Program = std::vector<Node>;

// Empty if the bytes are no program.
Program DecodeProgram(std::span<const uint8_t> bytes);
std::string EncodeProgram(const Program& program);

// One line for each node.
std::string Describe(const Program& program);

}  // namespace tensorloom::fuzz
