#include "client/client_session.h"

namespace tensorloom {

ClientSession::ClientSession(const Scope& scope, SessionOptions options)
    : scope_(scope), session_(scope.graph(), options) {}

Status ClientSession::Run(const OutputList& fetches, std::vector<Tensor>* outputs) {
  return Run({}, fetches, {}, outputs);
}

Status ClientSession::Run(const FeedType& feeds, const OutputList& fetches,
                          std::vector<Tensor>* outputs) {
  return Run(feeds, fetches, {}, outputs);
}

Status ClientSession::Run(const FeedType& feeds, const OutputList& fetches,
                          const std::vector<Operation*>& targets, std::vector<Tensor>* outputs) {
  return Status::Of([&] {
    scope_.status().ThrowIfError();
    RunSpec spec{.feeds = {}, .fetches = fetches, .targets = targets};
    std::vector<Tensor> values;
    for (const Feed& feed : feeds) {
      RequireOwned(feed.tensor.op, "feed");
      spec.feeds.push_back(feed.tensor);
      values.push_back(feed.value.tensor());
    }
    for (const Output& fetch : fetches) RequireOwned(fetch.op, "fetch");
    for (const Operation* target : targets) RequireOwned(target, "target");
    std::vector<Tensor> results = session_.Prepare(spec)->Run(std::move(values));
    if (outputs != nullptr) *outputs = std::move(results);
  });
}

void ClientSession::RequireOwned(const Operation* operation, std::string_view role) const {
  TL_REQUIRE(operation != nullptr, "A ", role, " is null");
  scope_.graph()->RequireOwned(operation);
}

}  // namespace tensorloom
