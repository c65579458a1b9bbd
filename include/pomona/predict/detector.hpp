// Runs a trained detector on photos of any size.
#pragma once

#include <functional>
#include <memory>
#include <numeric>
#include <optional>

#include "pomona/core/prefetch.hpp"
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

/// Any model on any back end. Use one Detector from one thread at a time, except for `prepare`. Copies may be used from
/// different threads, but take turns on one network.
class Detector {
 public:
  template <class Net, class Backend>
  Detector(Net net, Backend backend, PredictOptions options = {})
      : settings_(net.settings), on_host_(std::derived_from<Backend, cpu::HostDevice>) {
    network_ = [network = std::make_shared<Network<Net, Backend>>(std::move(net), std::move(backend), options)](
                   const PaddedPhotos& batch, std::vector<Sighting>& found) { network->run(batch, found); };
  }

  const DetectorSettings& settings() const { return settings_; }

  /// The objects that count, best first, in the photo's own pixels.
  std::vector<Detection> operator()(const Image& photo) const { return settings_.counted(candidates(photo)); }

  /// The same for a camera's buffer. Only the first frame of a size allocates, since the next call reuses the list.
  const std::vector<Detection>& operator()(const Frame& frame) const {
    require_usable(frame);
    return work_.merged = settings_.counted(std::move(in_tiles(frame, tiling_for(frame))));
  }

  /// The doubtful detections too, which average precision needs.
  std::vector<Detection> candidates(const Image& photo) const { return in_tiles(Frame::of(photo), tiling_for(photo)); }

  std::vector<Detection> candidates(const PreparedPhoto& prepared) const {
    if (!prepared.tiling) return candidates(prepared.photo);
    return in_tiles(Frame::of(prepared.photo), *prepared.tiling, prepared.first_batches);
  }

  /// Cuts, scales and batches tiles, up to a limit on memory. Any thread may call this while another detects.
  PreparedPhoto prepare(Image photo) const {
    PreparedPhoto prepared{std::move(photo)};
    const Frame frame = Frame::of(prepared.photo);
    if (settings_.input.is_outsize(frame.size())) return prepared;
    const Tiling& tiling = prepared.tiling.emplace(tiling_for(frame));
    std::vector<Index> tiles;
    Resizer resize;
    for_each_batch(tiling, list_all(tiling, tiles), [&](std::span<const Index> batch) {
      if (prepared.first_batches.size() < most_batches_ahead)
        cut(frame, tiling, batch, resize, prepared.first_batches.emplace_back());
    });
    return prepared;
  }

  /// How many photos other threads should read and prepare. On a CPU more would only take memory and cores.
  int photos_ahead() const { return on_host_ ? std::max(1, decoding_threads() / 4) : decoding_threads(); }

  /// For a photo far larger than those of training, this runs the network on a few tiles.
  Tiling tiling_for(const Image& photo) const { return tiling_for(Frame::of(photo)); }

 private:
  static constexpr std::size_t most_batches_ahead = 3;
  static constexpr Index most_scaled_pixels = Index{1} << 30;

  struct Record {
    auto operator()(const auto& net, const auto& photos) const {
      return net.detections(photos, net.settings.selection);
    }
  };

  template <class Net, class Backend>
  class Network {
   public:
    Network(Net net, Backend backend, PredictOptions options) : plans_(std::move(net), std::move(backend), options) {
      boxes_.reserve(room_for_candidates);
    }

    /// Appends the batch's detections in the network's pixels, each with its photo's place in the batch.
    void run(const PaddedPhotos& batch, std::vector<Sighting>& found) {
      plans_.run(batch, [&](auto& plan, const auto& detections) {
        plan.read_into(counts_, detections.counts);
        for (Index photo = 0; photo < batch.count(); ++photo) {
          plan.read_into(boxes_, detections.boxes, photo * detections.capacity(), counts_[photo]);
          for (const Detection& detection : boxes_) found.push_back({photo, detection});
        }
      });
    }

   private:
    PlanCache<Net, Backend, Record> plans_;
    std::vector<int> counts_;
    std::vector<Detection> boxes_;
  };

  /// Memory that is kept from one photo to the next. No result depends on what it held.
  struct Workspace {
    ScaleSearch find_scale;
    std::vector<Index> tiles;
    Resizer resize;
    PaddedPhotos batch;
    std::vector<Sighting> sightings;
    seams::Merger merge;
    std::vector<Detection> merged;
  };

  Tiling tiling_for(const Frame& photo) const {
    const InputSize& input = settings_.input;
    const bool is_outsize = input.is_outsize(photo.size());
    const auto probe = [this](const Frame& frame, const Tiling& tiling, std::span<const Index> tiles) {
      return find(frame, tiling, tiles, {});
    };
    const double scale = is_outsize ? work_.find_scale(photo, settings_, probe) : input.scale_of(photo.size());
    const Extent scaled = scaled_size(photo.size(), scale);
    if (input.tile == 0 && !is_outsize) return Tiling::whole(photo.size(), scaled);
    require(scaled.area() <= most_scaled_pixels, "at this tile size a photo of ", photo.width, 'x', photo.height,
            " would be enlarged to ", scaled.width, 'x', scaled.height, ": use larger tiles");
    return Tiling::at_scale(photo.size(), scale, input.short_side, input.overlap);
  }

  static std::span<const Index> list_all(const Tiling& tiling, std::vector<Index>& tiles) {
    tiles.resize(tiling.count());
    std::iota(tiles.begin(), tiles.end(), 0);
    return tiles;
  }

  /// As even as can be. A CPU is quickest on batches that stay in its cache, and a GPU on ones that fill it.
  template <class Visit>
  void for_each_batch(const Tiling& tiling, std::span<const Index> tiles, const Visit& visit) const {
    const Index most_pixels = on_host_ ? 2 * 512 * 512 : 16 * 800 * 800;
    const Index most_tiles = std::clamp<Index>(most_pixels / tiling.scaled.padded().area(), 1, 64);
    const auto size = static_cast<std::size_t>(divide_up(std::ssize(tiles), divide_up(std::ssize(tiles), most_tiles)));
    for (std::size_t first = 0; first < tiles.size(); first += size)
      visit(tiles.subspan(first, std::min(size, tiles.size() - first)));
  }

  void cut(const Frame& photo, const Tiling& tiling, std::span<const Index> tiles, Resizer& resize,
           PaddedPhotos& batch) const {
    batch.reset(static_cast<int>(tiles.size()), tiling.scaled);
    for (int i = 0; i < batch.count(); ++i) {
      resize(photo.part(tiling[tiles[i]]), tiling.scaled, settings_.input.antialias, batch.planes,
             i * batch.padded.height);
    }
  }

  /// `ready` holds the first batches, if they were cut ahead.
  std::span<const Sighting> find(const Frame& photo, const Tiling& tiling, std::span<const Index> tiles,
                                 std::span<const PaddedPhotos> ready) const {
    std::vector<Sighting>& found = work_.sightings;
    found.clear();
    found.reserve(room_for_candidates);
    std::size_t number = 0;
    for_each_batch(tiling, tiles, [&](std::span<const Index> batch) {
      const bool is_ready = number < ready.size();
      if (!is_ready) cut(photo, tiling, batch, work_.resize, work_.batch);
      const std::size_t earlier = found.size();
      network_(is_ready ? ready[number++] : work_.batch, found);
      for (auto& [tile, detection] : std::span(found).subspan(earlier)) {
        tile = batch[tile];
        detection.box = moved(rescale(detection.box, tiling.scaled, tiling.tile), tiling[tile]);
      }
    });
    return found;
  }

  std::vector<Detection>& in_tiles(const Frame& photo, const Tiling& tiling,
                                   std::span<const PaddedPhotos> ready = {}) const {
    work_.merge(tiling, find(photo, tiling, list_all(tiling, work_.tiles), ready), work_.merged);
    return work_.merged;
  }

  DetectorSettings settings_;
  bool on_host_;
  std::function<void(const PaddedPhotos&, std::vector<Sighting>&)> network_;
  mutable Workspace work_;
};

}  // namespace pomona
