// Reads and writes WAV files of 16-bit PCM samples.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"

namespace tensorloom {
namespace {

constexpr float kFullScale = 32768;
constexpr uint16_t kPcm = 1;

// The body of the "fmt " chunk.
struct Format {
  uint16_t encoding;
  uint16_t channels;
  uint32_t sample_rate;
  uint32_t bytes_per_second;
  uint16_t bytes_per_frame;
  uint16_t bits_per_sample;
};

template <class T>
T Read(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

template <class T>
void Append(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// After its header a file is a row of chunks: a name, a size, and a body padded to an even size.
std::string_view FindChunk(std::string_view file, std::string_view name) {
  TL_REQUIRE(file.size() >= 12 && file.starts_with("RIFF") && file.substr(8, 4) == "WAVE",
             "The contents are not a WAV file: they do not start with RIFF and WAVE");
  for (std::string_view rest = file.substr(12); rest.size() >= 8;) {
    const auto size = Read<uint32_t>(rest, 4);
    TL_REQUIRE(size <= rest.size() - 8, "The WAV file is cut short: a chunk of ", size,
               " bytes has only ", rest.size() - 8);
    if (rest.starts_with(name)) return rest.substr(8, size);
    rest.remove_prefix(std::min<size_t>(rest.size(), 8 + size + size % 2));
  }
  FailInvalid("The WAV file has no '", name, "' chunk");
}

Format ReadFormat(std::string_view file) {
  const std::string_view chunk = FindChunk(file, "fmt ");
  TL_REQUIRE(chunk.size() >= sizeof(Format), "The WAV file's format chunk is too short");
  const auto format = Read<Format>(chunk, 0);
  TL_REQUIRE(format.encoding == kPcm && format.bits_per_sample == 16,
             "Only 16-bit PCM can be read, but the WAV file has ", format.bits_per_sample,
             " bits in format ", format.encoding);
  TL_REQUIRE(format.channels > 0 && format.bytes_per_frame == 2 * format.channels &&
                 format.bytes_per_second == uint64_t{format.sample_rate} * format.bytes_per_frame,
             "The WAV file's header is inconsistent: ", format.channels, " channels at ",
             format.sample_rate, " Hz in ", format.bytes_per_second, " bytes a second");
  return format;
}

void DecodeWavShape(ShapeContext& c) {
  c.RequireScalar(0);
  Dims dims;
  for (const char* name : {"desired_samples", "desired_channels"}) {
    dims.push_back(c.attrs().GetInt(name));
    TL_REQUIRE(dims.back() >= kUnknownDim, name, " must be -1 or more, but is ", dims.back());
  }
  c.SetOutput(0, Shape(std::move(dims)));
  c.SetOutput(1, {});
}

// Missing samples are silent, and missing channels repeat the last.
void DecodeWavKernel(KernelContext& c) {
  const auto file = c.input(0).scalar<std::string_view>("contents");
  const Format format = ReadFormat(file);
  const std::string_view data = FindChunk(file, "data");
  const size_t frames = data.size() / format.bytes_per_frame;
  const auto desired = [&](int axis, int64_t found) {
    return c.output_shape(0).dim(axis) == kUnknownDim ? found : c.output_shape(0).dim(axis);
  };
  Tensor& audio = c.Allocate(0, {desired(0, frames), desired(1, format.channels)});
  const auto channels = static_cast<size_t>(audio.dim(1));
  auto* samples = audio.mutable_data<float>();
  for (size_t i = 0; i < audio.size(); ++i) {
    const size_t frame = i / channels;
    const size_t source =
        frame * format.channels + std::min<size_t>(i % channels, format.channels - 1);
    samples[i] =
        frame < frames ? static_cast<float>(Read<int16_t>(data, 2 * source)) / kFullScale : 0;
  }
  c.SetOutput(1, Tensor::Scalar(static_cast<int32_t>(format.sample_rate)));
}

void EncodeWavShape(ShapeContext& c) {
  const int64_t channels = c.InputWithRank(0, 2).dim(1);
  TL_REQUIRE(channels != 0 && channels <= INT16_MAX, "A WAV file cannot have ", channels,
             " channels");
  c.RequireScalar(1);
  const int64_t sample_rate = c.IntValue(1).value_or(1);
  TL_REQUIRE(sample_rate > 0, "sample_rate must be positive, but is ", sample_rate);
  ScalarShape(c);
}

void EncodeWavKernel(KernelContext& c) {
  const Tensor& audio = c.input(0);
  const auto channels = static_cast<uint16_t>(audio.dim(1));
  const auto frame_size = static_cast<uint16_t>(2 * channels);
  const auto rate = static_cast<uint32_t>(c.input(1).ToInt("sample_rate"));
  const auto data_size = static_cast<uint32_t>(2 * audio.size());
  std::string file = "RIFF";
  Append<uint32_t>(file, 36 + data_size);
  file += "WAVEfmt ";
  Append<uint32_t>(file, sizeof(Format));
  Append(file, Format{kPcm, channels, rate, rate * frame_size, frame_size, 16});
  file += "data";
  Append(file, data_size);
  for (const float sample : audio.values<float>()) {
    const float level =
        std::fmin(std::fmax(std::round(sample * kFullScale), -kFullScale), kFullScale - 1);
    Append(file, static_cast<int16_t>(std::isnan(sample) ? 0 : level));
  }
  c.Allocate(0).SetString(0, file);
}

}  // namespace

void RegisterWavOps(OpRegistry& registry) {
  registry.Add("DecodeWav").SetShape(DecodeWavShape).SetKernel(DecodeWavKernel);
  registry.Add("EncodeWav").SetShape(EncodeWavShape).SetKernel(EncodeWavKernel);
}

}  // namespace tensorloom
