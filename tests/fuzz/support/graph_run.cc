#include "support/graph_run.h"

#include "formats/stored_tensor.h"
#include "runtime/execution.h"
#include "support/budget.h"

namespace tensorloom::fuzz {
namespace {

constexpr int64_t kMaxSteps = 1000;
constexpr int64_t kUnknownSize = 3;

Tensor FeedFor(Output input, std::string_view text) {
  Dims dims = input.shape().dims();
  for (int64_t& size : dims) size = size == kUnknownDim ? kUnknownSize : size;
  const DType dtype = WithoutRef(input.dtype());
  TL_REQUIRE(IsStorable(dtype), "It cannot be fed");
  Tensor feed = Tensor::Zeros(dtype, Shape(dims));
  for (size_t i = 0; i < feed.size(); ++i) {
    if (dtype == DType::kString) feed.mutable_data<std::string_view>()[i] = text;
    if (dtype == DType::kInt32) feed.mutable_data<int32_t>()[i] = static_cast<int32_t>((i + 3) % 4);
  }
  feed.Seal();
  return feed;
}

}  // namespace

bool Attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (...) {
    const Error error = CurrentError();
    if (error.code() == Code::kInternal) ReportFinding(error.what());
    return false;
  }
}

void RunBriefly(Session& session, const RunSpec& spec, std::string_view text) {
  Attempt([&] {
    const auto callable = session.Prepare(spec);
    std::vector<Tensor> feeds;
    for (const Output input : spec.feeds) feeds.push_back(FeedFor(input, text));
    const auto execution = callable->Start(std::move(feeds));
    if (!execution->Resume(kMaxSteps)) return;
    // Reads every byte, for the sanitizers to see.
    for (const Tensor& result : execution->TakeResults()) {
      if (IsStorable(result.dtype())) EncodeTensor(result);
    }
  });
}

}  // namespace tensorloom::fuzz
