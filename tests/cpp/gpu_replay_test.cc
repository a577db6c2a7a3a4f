// Which steps of a warm run are replayed, on a device that only counts.
#include <gtest/gtest.h>

#include "gpu/recording.h"
#include "graph/graph.h"
#include "runtime/profiler.h"
#include "runtime/session.h"

namespace tensorloom {
namespace {

struct Counts {
  int dispatches = 0;
  int replays = 0;
  bool operator==(const Counts&) const = default;
};

class CountingDevice final : public Device, public gpu::Recorder {
 public:
  CountingDevice() {
    Device::installed = this;
    Recorder::installed = this;
  }
  ~CountingDevice() override {
    EXPECT_EQ(num_recordings_, 0);
    Device::installed = nullptr;
    Recorder::installed = nullptr;
  }

  DeviceMemory Allocate(size_t, const std::byte*) override { return ++last_number_; }
  void Release(DeviceMemory) noexcept override {}
  bool HasShader(const std::string&) override { return true; }
  void Dispatch(const DeviceCommand&) override { ++counts.dispatches; }

  uint32_t Create() override {
    ++num_recordings_;
    return ++last_number_;
  }
  void Record(uint32_t) noexcept override {}
  bool Finish(uint32_t, std::span<const DeviceMemory>, size_t) override { return true; }
  void Replay(uint32_t, std::span<const DeviceMemory>, size_t) override { ++counts.replays; }
  void Delete(uint32_t) noexcept override { --num_recordings_; }

  Counts counts;

 private:
  uint32_t last_number_ = 0;
  int num_recordings_ = 0;
};

class GpuReplayTest : public testing::Test {
 protected:
  Output Add(std::string_view op, const std::vector<Output>& inputs, Attrs attrs = {}) {
    return graph_->AddOperation(OpRegistry::Global().Get(op), inputs, std::move(attrs))->output(0);
  }
  Output Input(DType dtype = DType::kFloat32) { return Add("Placeholder", {}, {{"dtype", dtype}}); }
  Output Layers(Output x) { return Add("Softmax", {Add("MatMul", {x, x})}); }

  Counts CountRun(const RunSpec& spec, std::vector<Tensor> feeds) {
    device_.counts = {};
    session_.Prepare(spec)->Run(std::move(feeds));
    return device_.counts;
  }

  static Tensor Square(int64_t side) { return Tensor::Zeros(DType::kFloat32, {side, side}); }

  CountingDevice device_;
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  Session session_{graph_, {.device = DevicePolicy::kGpu}};
};

TEST_F(GpuReplayTest, EachShapeIsRecordedOnce) {
  const Output x = Input();
  const RunSpec spec{{x}, {Layers(Layers(x))}, {}};
  for (const int side : {2, 3}) EXPECT_EQ(CountRun(spec, {Square(side)}), (Counts{4, 0}));
  for (const int side : {2, 3, 2}) EXPECT_EQ(CountRun(spec, {Square(side)}), (Counts{0, 1}));
  ++device_.generation;
  EXPECT_EQ(CountRun(spec, {Square(2)}), (Counts{4, 0}));
  const Profiler profiler;
  EXPECT_EQ(CountRun(spec, {Square(2)}), (Counts{4, 0}));
}

TEST_F(GpuReplayTest, ACheckOfIndicesLiesBetweenTwoSegments) {
  const Output x = Input();
  const Output ids = Input(DType::kInt32);
  const RunSpec spec{{x, ids}, {Layers(Add("Gather", {Layers(x), ids}))}, {}};
  const std::vector feeds = {Square(2), Tensor::Zeros(DType::kInt32, {2})};
  EXPECT_EQ(CountRun(spec, feeds), (Counts{5, 0}));
  CountRun(spec, feeds);
  EXPECT_EQ(CountRun(spec, feeds), (Counts{1, 2}));
}

TEST_F(GpuReplayTest, AScalarFromTheHostIsPartOfTheRecording) {
  const Output x = Input();
  const Output scale = Input();
  const RunSpec spec{{x, scale}, {Layers(Add("Mul", {x, scale}))}, {}};
  for (const float value : {1.0F, 2.0F}) {
    EXPECT_EQ(CountRun(spec, {Square(2), Tensor::Scalar(value)}), (Counts{3, 0}));
    EXPECT_EQ(CountRun(spec, {Square(2), Tensor::Scalar(value)}), (Counts{0, 1}));
  }
}

}  // namespace
}  // namespace tensorloom
