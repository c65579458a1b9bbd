// Runs a trained detector on photos.
#pragma once

#include "pomona/detection/settings.hpp"
#include "pomona/predict/plan_cache.hpp"

namespace pomona {

inline Image fit_photo(const Image& photo, const InputSize& input) {
  require_rgb(photo);
  const Extent size = fit_size(photo.size(), input.short_side, input.long_side);
  return input.antialias ? resize_smoothly(photo, size) : resize(photo, size);
}

/// A box on an image of size `from`, on the same image at size `to`.
inline Box rescale(const Box& box, Extent from, Extent to) {
  const double across = static_cast<double>(to.width) / from.width;
  const double down = static_cast<double>(to.height) / from.height;
  return BasicBox<double>{box.x1 * across, box.y1 * down, box.x2 * across, box.y2 * down}.as<float>();
}

/// Use one Detector from one thread at a time.
template <class Net, class Backend>
class Detector {
 public:
  Detector(Net net, Backend backend) : plans_(std::move(net), std::move(backend)) {}

  const DetectorSettings& settings() const { return plans_.settings(); }

  /// The objects that count, best first, in the photo's own pixels.
  std::vector<Detection> operator()(const Image& photo) { return settings().counted(candidates(photo)); }

  /// The doubtful detections too, which average precision needs.
  std::vector<Detection> candidates(const Image& photo) {
    const Image image = fit_photo(photo, settings().input);
    auto& [photos, detections, plan] = plans_.run(image);
    std::vector<Detection> found = plan.read(detections.boxes, 0, plan.read(detections.counts)[0]);
    for (Detection& detection : found) detection.box = rescale(detection.box, image.size(), photo.size());
    return found;
  }

 private:
  struct Record {
    auto operator()(const Net& net, const auto& photos) const { return net.detections(photos, net.settings.selection); }
  };

  PlanCache<Net, Backend, Record> plans_;
};

}  // namespace pomona
