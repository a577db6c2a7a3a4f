// Records ops, so that they can be differentiated afterwards.
#pragma once

#include <unordered_set>

#include "autodiff/backprop.h"

namespace tensorloom {

class Tape {
 public:
  // Unless it is persistent, a tape gives gradients once and then lets go of what it recorded.
  // Given a graph, it records the nodes added to that, in place of eager ops.
  explicit Tape(bool is_persistent, std::shared_ptr<Graph> graph = nullptr)
      : is_persistent_(is_persistent), graph_(std::move(graph)) {}
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape();

  // Any number of tapes can record at once, which is how gradients of gradients are taken.
  void Start();
  void Stop();
  void Watch(const Value& value);

  // An eager tape uses the current emitter.
  Gradients Differentiate(const GradientRequest& request);

  // Offers an eager op that has just run to every tape that is recording.
  static void RecordOnAll(const Ref<BoundOp>& bound, std::span<const Value> inputs,
                          const Values& outputs);
  // Whether some recording eager tape follows one of these values.
  static bool AnyWatches(std::span<const Value> values);

 private:
  bool Watches(std::span<const Value> values) const;
  void Record(const Ref<BoundOp>& bound, std::span<const Value> inputs, const Values& outputs);
  void FollowOutputs(const OpRecord& record);
  void RecordNewNodes();

  bool is_persistent_;
  bool is_recording_ = false;
  bool is_spent_ = false;
  std::shared_ptr<Graph> graph_;
  int next_node_ = 0;
  std::vector<OpRecord> records_;
  // The records of nodes that call functions, to which a gradient may add outputs.
  std::vector<size_t> calls_;
  // With the records, these keep alive every value whose identity is in `followed_`.
  Values watched_;
  std::unordered_set<const void*> followed_;
};

}  // namespace tensorloom
