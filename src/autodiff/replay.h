// Applies the nodes of a graph one by one in the current mode, as if a program had called their
// ops. That is how a traced function or a loaded model is differentiated, and joins another graph.
//
// Eagerly, tapes see every op, and conditionals and loops simply run. In a graph, calls are
// inlined, and conditionals and loops are built again around what is now known of their inputs.
#pragma once

#include <chrono>
#include <optional>

#include "autodiff/value.h"
#include "framework/environment.h"
#include "framework/kernel_context.h"
#include "graph/function_library.h"

namespace tensorloom {

struct ReplayFrame;

struct ReplayOptions {
  // Where the graph's variables and tables are, besides those that it captured.
  Environment* environment = nullptr;
  // Whether control inputs and control results run too, or only what the results are made from.
  bool has_effects = true;
  // Runs a node in eager mode, on whichever device suits it.
  void (*run)(const Invocation&) = RunKernel;
  // Whether only the results' shapes are wanted. Loops inside then make no trials of their own.
  bool is_trial = false;
  // Whether the new nodes are to run in place of the old, and so have their names and their state.
  bool replaces_nodes = false;
  // Looked at before each call and each node.
  std::optional<std::chrono::steady_clock::time_point> deadline = std::nullopt;
  // Of calls.
  int depth = 0;
  const ReplayFrame* caller = nullptr;
};

// The function's results for `arguments`. Its `arguments` may be any of the body's tensors.
Values Replay(const Function& function, const Values& arguments, const ReplayOptions& options = {});

// `Replay`, for any mode. A graph that does not keep program order gets one call node instead,
// since nothing else would hold the function's effects in order.
Values Inline(const Function& function, const Values& arguments, const ReplayOptions& options);

}  // namespace tensorloom
