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
    std::vector<Detection> best = candidates_at(photo, settings().input);
    for (InputSize size = settings().input.doubled(); size.worth_trying(photo.size()); size = size.doubled()) {
      std::vector<Detection> found = candidates_at(photo, size);
      if (confidence(found) > confidence(best)) best = std::move(found);
    }
    return best;
  }

 private:
  std::vector<Detection> candidates_at(const Image& photo, const InputSize& size) {
    const Image image = fit_photo(photo, size);
    auto& [photos, detections, plan] = plans_.run(image);
    std::vector<Detection> found = plan.read(detections.boxes, 0, plan.read(detections.counts)[0]);
    for (Detection& detection : found) detection.box = rescale(detection.box, image.size(), photo.size());
    return found;
  }

  /// The mean score of what counts. A total would favour too large a size, where one fruit breaks into many.
  float confidence(const std::vector<Detection>& found) const {
    const std::vector<Detection> counted = settings().counted(found);
    float mean = 0;
    for (const Detection& detection : counted) mean += detection.score / static_cast<float>(counted.size());
    return mean;
  }

  struct Record {
    auto operator()(const Net& net, const auto& photos) const { return net.detections(photos, net.settings.selection); }
  };

  PlanCache<Net, Backend, Record> plans_;
};

}  // namespace pomona
