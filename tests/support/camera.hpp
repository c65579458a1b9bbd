// Drawn pictures as a camera would deliver them, and small predictors to run on them.
#pragma once

#include <vector>

#include "pomona/cpu/backend.hpp"
#include "pomona/data/drawn_orchard.hpp"
#include "pomona/models/atss.hpp"
#include "pomona/models/tree_part.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/predict/segmenter.hpp"
#include "pomona/store/model_file.hpp"

namespace pomona::test {

/// Noise fills the padding and the fourth bytes, and the last row has no padding.
class CameraBuffer {
 public:
  CameraBuffer(const Image& image, PixelFormat format, int padding) {
    const bool blue_first = format == PixelFormat::bgr || format == PixelFormat::bgra;
    const Index step = format == PixelFormat::rgba || format == PixelFormat::bgra ? 4 : 3;
    const Index stride = step * image.width + padding;
    bytes_.resize(stride * image.height - padding);
    Random noise(1);
    for (std::uint8_t& byte : bytes_) byte = static_cast<std::uint8_t>(noise.bits());
    for (int y = 0; y < image.height; ++y) {
      for (int x = 0; x < image.width; ++x) {
        for (int c = 0; c < 3; ++c) bytes_[y * stride + x * step + (blue_first ? 2 - c : c)] = image.pixel(y, x)[c];
      }
    }
    layout_ = {nullptr, image.width, image.height, padding == 0 ? 0 : stride, format};
  }

  Frame frame() const { return {bytes_.data(), layout_.width, layout_.height, layout_.stride, layout_.format}; }

 private:
  std::vector<std::uint8_t> bytes_;
  Frame layout_;
};

inline Image drawn_apples(Extent size, int seed = 1) { return orchard::Painter(size, Random(seed)).image(); }

struct Route {
  const char* name;
  Extent frame;
  InputSize input;
};

/// Each way in which a frame can reach a detector's network.
inline const Route detector_routes[] = {
    {"as it is", {160, 200}, {160, 256}},
    {"enlarged", {130, 151}, {160, 256}},
    {"halved, then shrunk", {340, 421}, {160, 256, true}},
    {"in tiles", {230, 301}, {128, 128, true, 110}},
    {"with a search for its scale",
     {230, 301},
     {.short_side = 128, .long_side = 200, .least_scale = 1, .object_side = 47}},
};

inline AtssMobile apple_net(const InputSize& input) {
  static const auto bundled = load<AtssMobile>(POMONA_FIXTURES "/../../data/apples.safetensors");
  AtssMobile net = bundled;
  net.settings.input = input;
  net.settings.count_threshold = 0.05F;
  return net;
}

/// Its weights are random. It works in tiles of 64x96.
inline TreePart<ResNet> parts_net(int short_side) {
  auto net = load<TreePart<ResNet>>(POMONA_FIXTURES "/format_1/segmenter.safetensors");
  net.settings.short_side = short_side;
  net.settings.tile_height = 64;
  net.settings.tile_width = 96;
  return net;
}

}  // namespace pomona::test
