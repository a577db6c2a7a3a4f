// Decodes JPEG and PNG files. Each op takes either format, as in TensorFlow.
#include <cstring>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/image/decoder.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

constexpr int kRank = 3;

ImageRequest RequestOf(const Attrs& attrs) {
  const int64_t channels = attrs.GetIntOr("channels", 0);
  const int64_t ratio = attrs.GetIntOr("ratio", 1);
  const std::string_view method = attrs.GetStringOr("dct_method", "");
  const bool is_accurate = method == "INTEGER_ACCURATE";
  TL_REQUIRE(channels >= 0 && channels <= 4 && channels != 2,
             "channels must be 0, 1, 3 or 4, but is ", channels);
  TL_REQUIRE(ratio == 1 || ratio == 2 || ratio == 4 || ratio == 8,
             "ratio must be 1, 2, 4 or 8, but is ", ratio);
  TL_REQUIRE(is_accurate || method.empty() || method == "INTEGER_FAST",
             "dct_method must be INTEGER_FAST or INTEGER_ACCURATE, but is ", method);
  const std::string_view fraction = "acceptable_fraction";
  return {.task = ImageTask::kDecode,
          .channels = static_cast<int32_t>(channels),
          .sample_bytes = 1,
          .accurate_dct = is_accurate,
          .ratio = static_cast<int32_t>(ratio),
          .fancy_upscaling = attrs.GetBoolOr("fancy_upscaling", true),
          .try_recover_truncated = attrs.GetBoolOr("try_recover_truncated", false),
          .acceptable_fraction = attrs.Has(fraction) ? attrs.GetFloat(fraction) : 1,
          .window = {}};
}

void DecodeShape(ShapeContext& c) {
  c.RequireScalar(0);
  const int64_t channels = RequestOf(c.attrs()).channels;
  if (c.num_inputs() > 1) MergeDims(c.InputWithRank(1, 1).dim(0), 4, "The size of crop_window");
  // TensorFlow allows for the frames of a GIF.
  if (c.attrs().GetBoolOr("expand_animations", false)) return;
  c.SetOutput(0, {kUnknownDim, kUnknownDim, channels == 0 ? kUnknownDim : channels});
}

void JpegShapeShape(ShapeContext& c) {
  c.RequireScalar(0);
  c.SetOutput(0, {kRank});
}

void Decode(const KernelContext& c, const ImageRequest& request, int32_t* dims) {
  if (lent_image_decoder.decode == nullptr) {
    Fail(Code::kUnimplemented, "Only the JavaScript package decodes pictures");
  }
  lent_image_decoder.decode(request, *c.input(0).data<std::string_view>(), dims);
}

void DecodeKernel(KernelContext& c) {
  ImageRequest request = RequestOf(c.attrs());
  request.sample_bytes = static_cast<int32_t>(SizeOf(c.output_type(0)));
  if (c.num_inputs() > 1) {
    request.task = ImageTask::kDecodeAndCropJpeg;
    std::memcpy(request.window, c.input(1).data<int32_t>(), sizeof(request.window));
  }
  int32_t dims[kRank];
  Decode(c, request, dims);
  lent_image_decoder.take_pixels(
      c.Allocate(0, {dims[0], dims[1], dims[2]}).mutable_data<std::byte>());
}

void JpegShapeKernel(KernelContext& c) {
  ImageRequest request = RequestOf(c.attrs());
  request.task = ImageTask::kExtractJpegShape;
  Tensor dims(DType::kInt32, {kRank});
  Decode(c, request, dims.mutable_data<int32_t>());
  c.SetOutput(0, Cast(dims, c.output_type(0)));
}

}  // namespace

void RegisterDecodeImageOps(OpRegistry& registry) {
  for (const char* name : {"DecodeAndCropJpeg", "DecodeImage", "DecodeJpeg", "DecodePng"}) {
    registry.Add(name).SetShape(DecodeShape).SetKernel(DecodeKernel);
  }
  registry.Add("ExtractJpegShape").SetShape(JpegShapeShape).SetKernel(JpegShapeKernel);
}

}  // namespace tensorloom
