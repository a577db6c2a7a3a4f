// Runs the graph of a Scope.
#pragma once

#include <vector>

#include "client/input.h"
#include "client/scope.h"
#include "runtime/session.h"

namespace tensorloom {

// It keeps the graph alive, and sees nodes that are added after it is made.
class ClientSession {
 public:
  struct Feed {
    Output tensor;
    Input::Initializer value;
  };
  using FeedType = std::vector<Feed>;

  explicit ClientSession(const Scope& scope, SessionOptions options = {});

  // Replaces `outputs`, which may be null, with the values of `fetches`. After an error, which may
  // be the scope's, `outputs` is as it was.
  Status Run(const OutputList& fetches, std::vector<Tensor>* outputs);
  Status Run(const FeedType& feeds, const OutputList& fetches, std::vector<Tensor>* outputs);
  // `targets` are run for their effects.
  Status Run(const FeedType& feeds, const OutputList& fetches,
             const std::vector<Operation*>& targets, std::vector<Tensor>* outputs);

 private:
  void RequireOwned(const Operation* operation, std::string_view role) const;

  Scope scope_;
  Session session_;
};

}  // namespace tensorloom
