// Imports a GraphDef, runs its results with and without the planner's passes, and exports it.
#include "graph/graph_def.h"
#include "support/budget.h"
#include "support/graph_run.h"
#include "support/wire_mutator.h"

namespace tensorloom::fuzz {
namespace {

constexpr size_t kMaxRuns = 4;

// One for each node that nothing uses, with every placeholder fed.
std::vector<RunSpec> RunsOf(Graph& graph) {
  std::vector<bool> is_used(graph.num_operations());
  std::vector<Output> feeds;
  for (int id = 0; id < graph.num_operations(); ++id) {
    Operation& node = *graph.operation(id);
    for (const Output input : node.inputs()) is_used[input.op->id()] = true;
    for (const Operation* control : node.control_inputs()) is_used[control->id()] = true;
    if (node.type() == "Placeholder") feeds.push_back(node.output(0));
  }
  std::vector<RunSpec> runs;
  for (int id = graph.num_operations() - 1; id >= 0 && runs.size() < kMaxRuns; --id) {
    if (is_used[id]) continue;
    Operation* node = graph.operation(id);
    RunSpec& run = runs.emplace_back(RunSpec{feeds, {}, {node}});
    for (int i = 0; i < node->num_outputs(); ++i) run.fetches.push_back(node->output(i));
  }
  return runs;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  OpRegistry::Global();
  const Budget budget;
  Attempt([&] {
    const std::shared_ptr<Graph> graph = ImportGraph(TextOf(data, size));
    for (const bool optimize : {true, false}) {
      Session session(graph, {.optimize = optimize});
      for (const RunSpec& run : RunsOf(*graph)) RunBriefly(session, run);
    }
    EncodeGraphDef(*graph);
  });
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  return Deliver(WireMutator(seed).MutateMessage(TextOf(data, size)), {data, capacity}, size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* donor,
                                            size_t donor_size, uint8_t* out, size_t capacity,
                                            unsigned seed) {
  return Deliver(WireMutator(seed).MutateMessage(TextOf(data, size), TextOf(donor, donor_size)),
                 {out, capacity}, 0);
}

}  // namespace tensorloom::fuzz
