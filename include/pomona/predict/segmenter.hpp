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

/// Of a photo at its working size. Up to twice a tile's area goes in one piece, which covers a turned or slightly
/// larger photo.
inline Tiling segmenter_tiling(Extent photo, const SegmenterSettings& settings) {
  const Extent tile = photo.area() <= 2 * settings.tile().area() ? photo : settings.tile();
  const int overlap = std::min(tile.height, tile.width) / 4;
  return {tile, tile, tile_spans(photo.height, tile.height, overlap), tile_spans(photo.width, tile.width, overlap)};
}

/// Use one Segmenter from one thread at a time.
template <class Net, class Backend>
class Segmenter {
 public:
  Segmenter(Net net, Backend backend, PredictOptions options = {})
      : plans_(std::move(net), std::move(backend), options) {}

  const SegmenterSettings& settings() const { return plans_.settings(); }

  /// A class for each of the photo's pixels.
  Mask operator()(const Image& photo) { return segment(Frame::of(photo)); }

  /// The same for a camera's buffer. Only the first frame of a size allocates, since the next call reuses the mask.
  const Mask& operator()(const Frame& frame) {
    require_usable(frame);
    return segment(frame);
  }

 private:
  struct Record {
    auto operator()(const Net& net, const auto& photos) const { return net.classes(photos); }
  };

  const Mask& segment(const Frame& photo) {
    const Extent size = working_size(photo.size(), settings());
    if (size == photo.size()) return in_tiles(photo);
    scaled_.blacken(size);
    resize_(photo, size, true, scaled_);
    resize_into(rescaled_mask_, in_tiles(Frame::of(scaled_)), photo.size());
    return rescaled_mask_;
  }

  const Mask& in_tiles(const Frame& image) {
    const Tiling tiling = segmenter_tiling(image.size(), settings());
    const Extent tile = tiling.tile;
    mask_.width = image.width;
    mask_.height = image.height;
    mask_.labels.resize(image.size().area());
    for (const TileSpan& rows : tiling.rows) {
      for (const TileSpan& columns : tiling.columns) {
        const Frame part =
            image.part({columns.start, rows.start, columns.start + tile.width, rows.start + tile.height});
        batch_.reset(1, part.size());
        resize_(part, part.size(), false, batch_.planes);
        auto& [photos, classes, plan] = plans_.run(batch_);
        plan.read_into(labels_, classes);
        for (int y = rows.own_begin; y < rows.own_end; ++y) {
          const Index first = classes.shape.pixel({0, 0, y - rows.start, columns.own_begin - columns.start});
          std::copy_n(&labels_[first], columns.own_end - columns.own_begin, mask_.pixel(y, columns.own_begin));
        }
      }
    }
    return mask_;
  }

  PlanCache<Net, Backend, Record> plans_;
  // Memory that is kept from one photo to the next.
  Resizer resize_;
  Image scaled_;
  PaddedPhotos batch_;
  std::vector<std::uint8_t> labels_;
  Mask mask_, rescaled_mask_;
};

}  // namespace pomona
