// What a detector's head offers. Besides what is checked here, it is callable on a pyramid of any graph, and has
//     losses(outputs, photos, objects)  and  detections(outputs, photos, rules)
// for what that call returns.
#pragma once

#include "pomona/layers/concepts.hpp"
#include "pomona/ops/suppress.hpp"

namespace pomona {

/// Where mmdetection's settings differ from one detector to another.
struct Conventions {
  double nms_iou = 0.5;
  /// For SGD.
  double learning_rate = 0.01;
  /// A limit on the length of the whole gradient, or 0.
  double gradient_limit = 0;
};

/// A head names its own scopes, since a two-stage head has two.
template <class Part>
concept Head = requires(Parameters& parameters, PyramidLayout pyramid, typename Part::Config config) {
  Part(parameters, pyramid, config);
  { Part::kind() } -> std::same_as<std::string>;
  { Part::conventions } -> std::convertible_to<Conventions>;
  { config.classes } -> std::convertible_to<int>;
};

template <class G>
using Losses = std::vector<RealTensor<G>>;

}  // namespace pomona
