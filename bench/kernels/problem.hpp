// One pass of one layer at one shape, and the least work that it takes.
#pragma once

#include <string>
#include <vector>

#include "pass.hpp"
#include "pomona/core/box.hpp"
#include "pomona/math/conv.hpp"

namespace bench {

using namespace pomona;

enum class Family { conv, depthwise, stem, gates, merge, batch_norm, group_norm, focal, assign, nms };

inline const std::vector<std::string> family_names = {"conv",       "depthwise",  "stem",  "gates",  "merge",
                                                      "batch_norm", "group_norm", "focal", "assign", "nms"};

struct Layer {
  Family family;
  std::string name;
  /// Of the finest level. Each further level is half as wide and high.
  Extent size;
  /// Or classes for `focal`, objects in each photo for `assign`, and candidates in each for `nms`.
  int channels;
  int outputs = 0;
  int kernel = 1;
  int stride = 1;
  int levels = 1;

  bool convolves() const { return family == Family::conv || family == Family::depthwise; }
  /// Whether it finds whole numbers, which must be equal on every back end.
  bool selects() const { return family == Family::assign || family == Family::nms; }

  std::vector<Pass> passes() const {
    if (convolves()) return {Pass::forward, Pass::input_gradient, Pass::filter_gradient};
    if (selects() || family == Family::stem) return {Pass::forward};
    return {Pass::forward, Pass::input_gradient};
  }
};

struct Work {
  double operations;
  double bytes;
};

struct Problem : Layer {
  int batch;
  Pass pass;

  std::string title() const {
    const char* backward = !convolves() ? "backward" : pass == Pass::input_gradient ? "dgrad" : "wgrad";
    return family_names[static_cast<int>(family)] + '/' + name + "/b" + std::to_string(batch) + '/' +
           (pass == Pass::forward ? "forward" : backward);
  }

  Shape input() const {
    Shape shape{batch, channels, levels, {size}};
    for (int level = 1; level < levels; ++level) shape.extents[level] = shape.strided(2).extents[level - 1];
    return shape;
  }

  math::ConvGeometry geometry() const {
    return {input(), input().strided(stride).with_channels(family == Family::depthwise ? channels : outputs), kernel,
            stride};
  }

  /// Each operand is read once and each result written once. Only a convolution's arithmetic is counted.
  Work work(int activation_bytes) const {
    const auto elements = [](const Shape& shape) { return static_cast<double>(shape.elements()); };
    const double x = elements(input());
    const Shape output = geometry().output;
    const double filter = 1.0 * output.channels * kernel * kernel * (family == Family::depthwise ? 1 : channels);
    const double operations = 2 * filter * static_cast<double>(output.pixels());
    const double backward = pass == Pass::forward ? 0 : 1;
    switch (family) {
      case Family::conv:
      case Family::depthwise: return {operations, activation_bytes * (x + elements(output) + filter)};
      case Family::stem: return {operations, x + activation_bytes * elements(output.strided(pools() ? 2 : 1))};
      case Family::merge: return {0, activation_bytes * ((2 - backward) * x + elements(input().strided(2)))};
      case Family::focal: return {0, sizeof(float) * (1 + backward) * x + sizeof(int) * x / channels};
      case Family::assign: return {0, sizeof(pomona::Target) * x / channels};
      case Family::nms: return {0, 1.0 * sizeof(Detection) * batch * channels};
      default: return {0, activation_bytes * (2 + backward) * x};
    }
  }

  /// A stem with ResNet's window has its pool too.
  bool pools() const { return kernel == 7; }
};

}  // namespace bench
