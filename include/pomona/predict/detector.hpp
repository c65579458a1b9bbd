// Runs a trained detector on photos of any size.
#pragma once

#include <functional>
#include <numeric>
#include <optional>

#include "pomona/core/prefetch.hpp"
#include "pomona/cpu/host_device.hpp"
#include "pomona/predict/find_scale.hpp"
#include "pomona/predict/plan_cache.hpp"

namespace pomona {

/// A photo with the work that needs no device already done.
struct PreparedPhoto {
  Image photo;
  /// Absent if the network must first find the photo's scale.
  std::optional<Tiling> tiling;
  std::vector<PaddedPhotos> first_batches;
};

/// Any model on any back end. Use one Detector, with its copies, from one thread at a time, except for `prepare`.
class Detector {
 public:
  template <class Net, class Backend>
  Detector(Net net, Backend backend) : settings_(net.settings), on_host_(std::derived_from<Backend, cpu::HostDevice>) {
    network_ = [plans = std::make_shared<PlanCache<Net, Backend, Record>>(std::move(net), std::move(backend))](
                   const PaddedPhotos& batch) {
      auto& [photos, detections, plan] = plans->run(batch);
      PerTile found;
      for (const int count : plan.read(detections.counts))
        found.push_back(plan.read(detections.boxes, std::ssize(found) * detections.capacity(), count));
      return found;
    };
  }

  const DetectorSettings& settings() const { return settings_; }

  /// The objects that count, best first, in the photo's own pixels.
  std::vector<Detection> operator()(const Image& photo) const { return settings_.counted(candidates(photo)); }

  /// The doubtful detections too, which average precision needs.
  std::vector<Detection> candidates(const Image& photo) const { return in_tiles(photo, tiling_for(photo), {}); }

  std::vector<Detection> candidates(const PreparedPhoto& prepared) const {
    if (!prepared.tiling) return candidates(prepared.photo);
    return in_tiles(prepared.photo, *prepared.tiling, prepared.first_batches);
  }

  /// Cuts, scales and batches tiles, up to a limit on memory. Any thread may call this while another detects.
  PreparedPhoto prepare(Image photo) const {
    require_rgb(photo);
    PreparedPhoto prepared{std::move(photo)};
    if (settings_.input.is_outsize(prepared.photo.size())) return prepared;
    const Tiling& tiling = prepared.tiling.emplace(tiling_for(prepared.photo));
    const std::vector<Index> tiles = all_tiles(tiling);
    for (const std::span<const Index> batch : batches(tiling, tiles)) {
      if (prepared.first_batches.size() == most_batches_ahead) break;
      prepared.first_batches.push_back(cut(prepared.photo, tiling, batch));
    }
    return prepared;
  }

  /// How many photos other threads should read and prepare. On a CPU more would only take memory and cores.
  int photos_ahead() const { return on_host_ ? std::max(1, decoding_threads() / 4) : decoding_threads(); }

  /// For a photo far larger than those of training, this runs the network on a few tiles.
  Tiling tiling_for(const Image& photo) const {
    require_rgb(photo);
    const InputSize& input = settings_.input;
    const bool is_outsize = input.is_outsize(photo.size());
    const auto probe = [this](const Image& image, const Tiling& tiling, std::span<const Index> tiles) {
      return find(image, tiling, tiles);
    };
    const double scale = is_outsize ? find_scale(photo, settings_, probe) : input.scale_of(photo.size());
    const Extent scaled = scaled_size(photo.size(), scale);
    if (input.tile == 0 && !is_outsize) return Tiling::whole(photo.size(), scaled);
    require(scaled.area() <= most_scaled_pixels, "at this tile size a photo of ", photo.width, 'x', photo.height,
            " would be enlarged to ", scaled.width, 'x', scaled.height, ": use larger tiles");
    return Tiling::at_scale(photo.size(), scale, input.short_side, input.overlap);
  }

 private:
  static constexpr std::size_t most_batches_ahead = 3;
  static constexpr Index most_scaled_pixels = Index{1} << 30;

  struct Record {
    auto operator()(const auto& net, const auto& photos) const {
      return net.detections(photos, net.settings.selection);
    }
  };

  static std::vector<Index> all_tiles(const Tiling& tiling) {
    std::vector<Index> tiles(tiling.count());
    std::iota(tiles.begin(), tiles.end(), 0);
    return tiles;
  }

  /// As even as can be. A CPU is quickest on batches that stay in its cache, and a GPU on ones that fill it.
  std::vector<std::span<const Index>> batches(const Tiling& tiling, std::span<const Index> tiles) const {
    const Index most_pixels = on_host_ ? 2 * 512 * 512 : 16 * 800 * 800;
    const Index most_tiles = std::clamp<Index>(most_pixels / tiling.scaled.padded().area(), 1, 64);
    const auto size = static_cast<std::size_t>(divide_up(std::ssize(tiles), divide_up(std::ssize(tiles), most_tiles)));
    std::vector<std::span<const Index>> all;
    for (std::size_t first = 0; first < tiles.size(); first += size)
      all.push_back(tiles.subspan(first, std::min(size, tiles.size() - first)));
    return all;
  }

  PaddedPhotos cut(const Image& photo, const Tiling& tiling, std::span<const Index> tiles) const {
    const auto scaled = [&](const Image& part) { return resize(part, tiling.scaled, settings_.input.antialias); };
    std::vector<Image> images;
    for (const Index tile : tiles)
      images.push_back(tiling.count() == 1 ? scaled(photo) : scaled(crop(photo, tiling[tile])));
    return PaddedPhotos(images);
  }

  PerTile find(const Image& photo, const Tiling& tiling, std::span<const Index> tiles,
               std::span<const PaddedPhotos> first_batches = {}) const {
    PerTile found;
    std::size_t number = 0;
    for (const std::span<const Index> batch : batches(tiling, tiles)) {
      const bool is_ready = number < first_batches.size();
      for (auto& in_tile : is_ready ? network_(first_batches[number++]) : network_(cut(photo, tiling, batch))) {
        const Rectangle part = tiling[tiles[found.size()]];
        for (Detection& one : in_tile) one.box = moved(rescale(one.box, tiling.scaled, tiling.tile), part);
        found.push_back(std::move(in_tile));
      }
    }
    return found;
  }

  std::vector<Detection> in_tiles(const Image& photo, const Tiling& tiling,
                                  std::span<const PaddedPhotos> first_batches) const {
    return merge_tiles(tiling, find(photo, tiling, all_tiles(tiling), first_batches));
  }

  DetectorSettings settings_;
  bool on_host_;
  std::function<PerTile(const PaddedPhotos&)> network_;
};

}  // namespace pomona
