#include "runtime/schedule.h"

#include <map>
#include <queue>
#include <set>

#include "base/heap_sort.h"
#include "base/limits.h"
#include "graph/function_call.h"

namespace tensorloom {
namespace {

class Pruner {
 public:
  explicit Pruner(const RunSpec& spec) : spec_(spec) {
    for (const Output feed : spec.feeds) fed_.emplace(feed.op, feed.index);
  }

  // What must run before `operation`, along back edges too.
  std::vector<Operation*> Sources(const Operation& operation) const {
    std::vector<Operation*> sources;
    for (const Output input : operation.inputs()) {
      if (!IsFed(input)) sources.push_back(input.op);
    }
    for (Operation* control : operation.control_inputs()) {
      if (!IsReplaced(control)) sources.push_back(control);
    }
    return sources;
  }

  std::vector<Operation*> Needed(Graph& graph) const {
    std::vector<bool> is_needed(graph.num_operations());
    std::vector<Operation*> pending;
    for (Operation* target : spec_.targets) {
      if (!IsReplaced(target)) pending.push_back(target);
    }
    for (const Output fetch : spec_.fetches) {
      if (!IsFed(fetch)) pending.push_back(fetch.op);
    }
    while (!pending.empty()) {
      const Operation* operation = pending.back();
      pending.pop_back();
      if (is_needed[operation->id()]) continue;
      is_needed[operation->id()] = true;
      for (Operation* source : Sources(*operation)) pending.push_back(source);
    }
    return InRunOrder(graph, std::move(is_needed));
  }

 private:
  bool IsFed(Output output) const { return fed_.contains({output.op, output.index}); }
  // Waiting for a placeholder that is fed is waiting for nothing.
  bool IsReplaced(Operation* operation) const {
    return operation->type().starts_with("Placeholder") && IsFed({operation, 0});
  }

  const RunSpec& spec_;
  std::set<std::pair<const Operation*, int>> fed_;
};

// Orders nodes and loops as the vertices of one graph. A loop's start waits for its Enter nodes,
// and whatever uses one of its Exit nodes waits for its end.
class LoopScheduler {
 public:
  LoopScheduler(const Pruner& pruner, int num_operations)
      : pruner_(pruner), vertex_of_(num_operations, -1) {
    loops_.push_back({});
  }

  std::vector<ScheduleItem> Order(const std::vector<Operation*>& nodes) {
    for (Operation* node : nodes) AddNode(*node);
    const std::vector<int> ranks = TopologicalRanks();
    // A loop takes the place of its end, so the key is the path of ends from the outermost loop in.
    std::vector<std::pair<std::vector<int>, int>> keyed;
    for (int v = 0; v < static_cast<int>(vertices_.size()); ++v) {
      std::vector<int> key = {PositionInLoop(vertices_[v], ranks[v])};
      for (int loop = vertices_[v].loop; loop != kNoLoop; loop = loops_[loop].parent) {
        key.push_back(ranks[loops_[loop].end]);
      }
      std::reverse(key.begin(), key.end());
      keyed.emplace_back(std::move(key), v);
    }
    HeapSort(keyed);
    std::vector<ScheduleItem> items;
    items.reserve(keyed.size());
    for (const auto& [key, v] : keyed) items.push_back(vertices_[v].item);
    return items;
  }

 private:
  static constexpr int kNoLoop = 0;

  struct Loop {
    int parent = kNoLoop;
    int depth = 0;
    int start = -1;
    int end = -1;
  };
  struct Vertex {
    ScheduleItem item;
    // Where it runs, and where its outputs are.
    int loop;
    int output_loop;
    std::vector<int> successors;
    int num_waiting = 0;
  };

  static int PositionInLoop(const Vertex& vertex, int rank) {
    if (vertex.item.kind == ScheduleItem::Kind::kLoopEnd) return INT32_MAX;
    const Operation* node = vertex.item.operation;
    return node != nullptr && FlowRoleOf(*node) == FlowRole::kNextIteration ? INT32_MAX - 1 : rank;
  }

  int AddVertex(ScheduleItem item, int loop) {
    vertices_.push_back({item, loop, loop, {}});
    return static_cast<int>(vertices_.size()) - 1;
  }

  void AddEdge(int from, int to) {
    vertices_[from].successors.push_back(to);
    ++vertices_[to].num_waiting;
  }

  void PlaceWithin(int loop, int first, int last) {
    if (loop == kNoLoop) return;
    AddEdge(loops_[loop].start, first);
    AddEdge(last, loops_[loop].end);
  }

  int LoopNamed(int parent, const std::string& name) {
    const auto [at, is_new] =
        loop_ids_.try_emplace({parent, name}, static_cast<int>(loops_.size()));
    if (is_new) {
      TL_REQUIRE(loops_[parent].depth < kMaxLoopNesting, "Loops are nested more than ",
                 kMaxLoopNesting, " deep");
      const int start = AddVertex({ScheduleItem::Kind::kLoopStart, nullptr}, at->second);
      const int end = AddVertex({ScheduleItem::Kind::kLoopEnd, nullptr}, at->second);
      loops_.push_back({parent, loops_[parent].depth + 1, start, end});
      AddEdge(start, end);
      PlaceWithin(parent, start, end);
    }
    return at->second;
  }

  void AddNode(Operation& node) {
    const int v = vertex_of_[node.id()] = AddVertex({ScheduleItem::Kind::kNode, &node}, kNoLoop);
    std::optional<int> loop;
    for (const Operation* source : pruner_.Sources(node)) {
      if (FlowRoleOf(*source) == FlowRole::kNextIteration) {
        TL_REQUIRE(FlowRoleOf(node) == FlowRole::kMerge, "Only a Merge can follow node '",
                   source->name(), "'");
        continue;
      }
      const int from = vertex_of_[source->id()];
      TL_REQUIRE(loop.value_or(vertices_[from].output_loop) == vertices_[from].output_loop,
                 "Node '", node.name(), "' has inputs from different loops");
      loop = vertices_[from].output_loop;
      AddEdge(FlowRoleOf(*source) == FlowRole::kExit ? loops_[vertices_[from].loop].end : from, v);
    }
    const int own = loop.value_or(kNoLoop);
    int output_loop = own;
    const FlowRole role = FlowRoleOf(node);
    if (role == FlowRole::kEnter) {
      output_loop = LoopNamed(own, node.attrs().GetString("frame_name"));
      AddEdge(v, loops_[output_loop].start);
    } else if (role == FlowRole::kExit || role == FlowRole::kNextIteration) {
      TL_REQUIRE(own != kNoLoop, "Node '", node.name(), "' is not inside a loop");
      if (role == FlowRole::kExit) output_loop = loops_[own].parent;
    }
    vertices_[v].loop = own;
    vertices_[v].output_loop = output_loop;
    PlaceWithin(own, v, v);
  }

  std::vector<int> TopologicalRanks() {
    std::vector<int> ranks(vertices_.size());
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int v = 0; v < static_cast<int>(vertices_.size()); ++v) {
      if (vertices_[v].num_waiting == 0) ready.push(v);
    }
    size_t count = 0;
    while (!ready.empty()) {
      const int v = ready.top();
      ready.pop();
      ranks[v] = static_cast<int>(count++);
      for (const int successor : vertices_[v].successors) {
        if (--vertices_[successor].num_waiting == 0) ready.push(successor);
      }
    }
    TL_REQUIRE(count == vertices_.size(), "A loop's input depends on its own result");
    return ranks;
  }

  const Pruner& pruner_;
  std::vector<int> vertex_of_;
  std::vector<Vertex> vertices_;
  std::vector<Loop> loops_;
  std::map<std::pair<int, std::string>, int> loop_ids_;
};

}  // namespace

FlowRole FlowRoleOf(const Operation& operation) {
  std::string_view type = operation.type();
  if (type.starts_with("Ref")) type.remove_prefix(3);
  if (type == "Switch") return FlowRole::kSwitch;
  if (type == "Merge") return FlowRole::kMerge;
  if (type == "Enter") return FlowRole::kEnter;
  if (type == "Exit") return FlowRole::kExit;
  return type == "NextIteration" ? FlowRole::kNextIteration : FlowRole::kNone;
}

std::vector<ScheduleItem> Schedule(Graph& graph, const RunSpec& spec) {
  const Pruner pruner(spec);
  const std::vector<Operation*> nodes = pruner.Needed(graph);
  if (std::any_of(nodes.begin(), nodes.end(),
                  [](const Operation* node) { return FlowRoleOf(*node) != FlowRole::kNone; })) {
    return LoopScheduler(pruner, graph.num_operations()).Order(nodes);
  }
  std::vector<ScheduleItem> items;
  items.reserve(nodes.size());
  for (Operation* node : nodes) items.push_back({ScheduleItem::Kind::kNode, node});
  return items;
}

}  // namespace tensorloom
