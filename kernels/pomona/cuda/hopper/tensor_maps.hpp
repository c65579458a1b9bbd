// Describes bf16 maps to the copy engine. Every box is 64 elements wide, under the 128-byte swizzle.
// The encoders are the driver's, and are looked up at run time, so nothing links against it.
#pragma once

#include "pomona/core/bf16.hpp"
#include "pomona/core/shape.hpp"
#include "pomona/cuda/hopper/intrinsics.hpp"
#include "pomona/cuda/stream.hpp"

namespace pomona::cuda::hopper {

inline constexpr int slab_side = 64;

/// `layout` is the arguments from the sizes to the steps, which differ between the two encoders.
template <class Encoder, class... Layout>
CUtensorMap encode_map(const char* name, cuuint32_t rank, const Bf16* data, Layout... layout) {
  constexpr unsigned first_version = 12'000;
  void* encoder = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &encoder, first_version, cudaEnableDefault, nullptr),
        "find a tensor map encoder");
  require(encoder != nullptr, "the CUDA driver has no ", name);
  CUtensorMap map;
  const CUresult status = reinterpret_cast<Encoder*>(encoder)(
      &map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, rank, const_cast<Bf16*>(data), layout..., CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  require(status == CUDA_SUCCESS, name, " failed with error ", static_cast<int>(status));
  return map;
}

inline CUtensorMap tiled_map(const Bf16* data, Index rows, int columns, cuuint32_t box_rows = slab_side) {
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(columns), static_cast<cuuint64_t>(rows)};
  const cuuint64_t strides[] = {sizeof(Bf16) * sizes[0]};
  const cuuint32_t box[] = {slab_side, box_rows};
  const cuuint32_t steps[] = {1, 1};
  return encode_map<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled", 2, data, sizes, strides, box, steps);
}

struct Window {
  int padding;
  int stride;
};

/// The patches of one level of a tensor. A load takes `box_pixels` of them.
inline CUtensorMap im2col_map(const Bf16* data, const Shape& shape, int level, Window window, cuuint32_t box_pixels) {
  const auto size = [](int count) { return static_cast<cuuint64_t>(count); };
  const Extent extent = shape.extents[level];
  const cuuint64_t sizes[] = {size(shape.channels), size(extent.width), size(extent.height), size(shape.batch)};
  const cuuint64_t pixel_bytes = sizeof(Bf16) * sizes[0];
  const cuuint64_t strides[] = {pixel_bytes, pixel_bytes * sizes[1], pixel_bytes * sizes[1] * sizes[2]};
  // How far the first and the last top left of a patch lie from the map's own first and last pixel.
  const int corner[] = {-window.padding, -window.padding};
  const auto stride = static_cast<cuuint32_t>(window.stride);
  const cuuint32_t steps[] = {1, stride, stride, 1};
  return encode_map<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col", 4,
                                                       data + shape.first_pixel(level) * shape.channels, sizes, strides,
                                                       corner, corner, cuuint32_t{slab_side}, box_pixels, steps);
}

}  // namespace pomona::cuda::hopper
