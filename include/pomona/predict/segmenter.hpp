// Runs a trained segmenter on photos of any size.
#pragma once

#include "pomona/data/mask.hpp"
#include "pomona/predict/plan_cache.hpp"
#include "pomona/predict/tiles.hpp"
#include "pomona/segmentation/settings.hpp"

namespace pomona {

/// A photo at the scale that a segmenter works at. However narrow it is, its long side stays within bounds.
inline Extent working_size(Extent photo, const SegmenterSettings& settings) {
  return settings.short_side > 0 ? fit_size(photo, settings.short_side, 16 * settings.short_side) : photo;
}

/// Use one Segmenter from one thread at a time.
template <class Net, class Backend>
class Segmenter {
 public:
  Segmenter(Net net, Backend backend) : plans_(std::move(net), std::move(backend)) {}

  const SegmenterSettings& settings() const { return plans_.settings(); }

  /// A class for each of the photo's pixels.
  Mask operator()(const Image& photo) {
    require_rgb(photo);
    const Extent size = working_size(photo.size(), settings());
    if (size == photo.size()) return in_tiles(photo);
    return resize(in_tiles(resize_smoothly(photo, size)), photo.size());
  }

 private:
  struct Record {
    auto operator()(const Net& net, const auto& photos) const { return net.classes(photos); }
  };

  Mask in_tiles(const Image& image) {
    // Up to twice a tile's area goes in one piece, which covers a turned or slightly larger photo.
    const Extent tile = image.size().area() <= 2 * settings().tile().area() ? image.size() : settings().tile();
    const int overlap = std::min(tile.height, tile.width) / 4;
    Mask mask = Mask::filled(image.size());
    for (const TileSpan& rows : tile_spans(image.height, tile.height, overlap)) {
      for (const TileSpan& columns : tile_spans(image.width, tile.width, overlap)) {
        const Rectangle part{columns.start, rows.start, columns.start + tile.width, rows.start + tile.height};
        auto& [photos, classes, plan] = plans_.run(PaddedPhotos(std::array{crop(image, part)}));
        const std::vector<std::uint8_t> labels = plan.read(classes);
        for (int y = rows.own_begin; y < rows.own_end; ++y) {
          const Index first = classes.shape.pixel({0, 0, y - rows.start, columns.own_begin - columns.start});
          std::copy_n(&labels[first], columns.own_end - columns.own_begin, mask.pixel(y, columns.own_begin));
        }
      }
    }
    return mask;
  }

  PlanCache<Net, Backend, Record> plans_;
};

}  // namespace pomona
