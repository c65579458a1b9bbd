// Runs a trained segmenter on photos of any size.
#pragma once

#include <functional>
#include <memory>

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

/// Any model on any back end. Use one Segmenter from one thread at a time. Copies may be used from different threads,
/// but take turns on one network.
class Segmenter {
 public:
  template <class Net, class Backend>
  Segmenter(Net net, Backend backend, PredictOptions options = {}) : settings_(net.settings) {
    network_ = [plans = std::make_shared<PlanCache<Net, Backend, Record>>(std::move(net), std::move(backend), options)](
                   const PaddedPhotos& batch, std::vector<std::uint8_t>& labels) {
      plans->run(batch, [&](auto& plan, const auto& classes) { plan.read_into(labels, classes); });
    };
  }

  const SegmenterSettings& settings() const { return settings_; }

  /// A class for each of the photo's pixels.
  Mask operator()(const Image& photo) const { return segment(Frame::of(photo)); }

  /// The same for a camera's buffer. Only the first frame of a size allocates, since the next call reuses the mask.
  const Mask& operator()(const Frame& frame) const {
    require_usable(frame);
    return segment(frame);
  }

 private:
  struct Record {
    auto operator()(const auto& net, const auto& photos) const { return net.classes(photos); }
  };

  /// Memory that is kept from one photo to the next. No result depends on what it held.
  struct Workspace {
    Resizer resize;
    Image scaled;
    PaddedPhotos batch;
    std::vector<std::uint8_t> labels;
    Mask mask, rescaled_mask;
  };

  const Mask& segment(const Frame& photo) const {
    const Extent size = working_size(photo.size(), settings_);
    if (size == photo.size()) return in_tiles(photo);
    work_.scaled.blacken(size);
    work_.resize(photo, size, true, work_.scaled);
    resize_into(work_.rescaled_mask, in_tiles(Frame::of(work_.scaled)), photo.size());
    return work_.rescaled_mask;
  }

  const Mask& in_tiles(const Frame& image) const {
    const Tiling tiling = segmenter_tiling(image.size(), settings_);
    const Extent tile = tiling.tile;
    Mask& mask = work_.mask;
    mask.width = image.width;
    mask.height = image.height;
    mask.labels.resize(image.size().area());
    for (const TileSpan& rows : tiling.rows) {
      for (const TileSpan& columns : tiling.columns) {
        const Frame part =
            image.part({columns.start, rows.start, columns.start + tile.width, rows.start + tile.height});
        work_.batch.reset(1, part.size());
        work_.resize(part, part.size(), false, work_.batch.planes);
        network_(work_.batch, work_.labels);
        for (int y = rows.own_begin; y < rows.own_end; ++y) {
          const Index first = Index{y - rows.start} * work_.batch.padded.width + columns.own_begin - columns.start;
          std::copy_n(&work_.labels[first], columns.own_end - columns.own_begin, mask.pixel(y, columns.own_begin));
        }
      }
    }
    return mask;
  }

  SegmenterSettings settings_;
  /// Gives a class for each pixel of the padded batch.
  std::function<void(const PaddedPhotos&, std::vector<std::uint8_t>&)> network_;
  mutable Workspace work_;
};

}  // namespace pomona
