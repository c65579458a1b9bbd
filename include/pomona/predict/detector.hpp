// Runs a trained detector on photos.
#pragma once

#include <map>
#include <memory>

#include "pomona/predict/network_input.hpp"

namespace pomona {

/// Use one Detector from one thread at a time.
template <class Net, class Backend>
class Detector {
 public:
  Detector(Net net, Backend backend)
      : net_(std::make_unique<Net>(std::move(net))),
        runtime_(std::make_unique<Runtime<Backend>>(net_->parameters, std::move(backend), Mode::inference)) {
    net_->settings.validate(net_->class_count());
    for (Parameter& parameter : net_->parameters) parameter.values = std::vector<float>();
  }

  const DetectorSettings& settings() const { return net_->settings; }

  /// The objects that count, best first, in the photo's own pixels.
  std::vector<Detection> operator()(const Image& photo) {
    std::vector<Detection> found = candidates(photo);
    std::erase_if(found, [&](const Detection& detection) { return detection.score < settings().count_threshold; });
    return found;
  }

  /// The doubtful detections too, which average precision needs.
  std::vector<Detection> candidates(const Image& photo) {
    const Image image = fit_photo(photo, settings().input);
    Prepared& prepared = prepared_for(image.size().padded());
    write_photos(prepared.plan, prepared.photos, {&image, 1});
    prepared.plan.run();
    const int count = prepared.plan.read(prepared.detections.counts)[0];
    std::vector<Detection> found = prepared.plan.read(prepared.detections.boxes, 0, count);
    for (Detection& detection : found) detection.box = rescale(detection.box, image.size(), photo.size());
    return found;
  }

 private:
  using G = InferenceGraph<Backend>;

  struct Prepared {
    Photos<G> photos;
    Detections<G> detections;
    Plan<G> plan;

    Prepared(G graph, const Net& net, Extent padded, Runtime<Backend>& runtime)
        : photos(graph, 1, padded), detections(net.detections(photos)), plan(std::move(graph), runtime) {}
  };

  Prepared& prepared_for(Extent padded) {
    const std::pair key(padded.height, padded.width);
    return plans_.try_emplace(key, G(net_->parameters), *net_, padded, *runtime_).first->second;
  }

  // On the heap because plans point at them, and a Detector may be moved.
  std::unique_ptr<Net> net_;
  std::unique_ptr<Runtime<Backend>> runtime_;
  std::map<std::pair<int, int>, Prepared> plans_;
};

}  // namespace pomona
