// Boxes in continuous pixel coordinates, origin top left. Width is x2 - x1, never plus one.
#pragma once

#include "pomona/core/portable.hpp"

namespace pomona {

template <class Real>
struct BasicBox {
  Real x1 = 0;
  Real y1 = 0;
  Real x2 = 0;
  Real y2 = 0;

  POMONA_HD Real width() const { return x2 - x1; }
  POMONA_HD Real height() const { return y2 - y1; }
  POMONA_HD Real area() const { return width() * height(); }
  POMONA_HD Real centre_x() const { return (x1 + x2) / 2; }
  POMONA_HD Real centre_y() const { return (y1 + y2) / 2; }

  template <class Other>
  POMONA_HD BasicBox<Other> as() const {
    return {static_cast<Other>(x1), static_cast<Other>(y1), static_cast<Other>(x2), static_cast<Other>(y2)};
  }

  friend bool operator==(const BasicBox&, const BasicBox&) = default;
};

using Box = BasicBox<float>;

/// A labelled object, as the losses see it. Labels count from 0.
struct Target {
  /// The label of an area that holds many objects, none of which is to be found.
  static constexpr int crowd = -1;

  Box box;
  int label = 0;
};

struct Detection {
  Box box;
  float score = 0;
  int label = 0;
  /// The anchor that it grew from, counting an image's anchors from the finest level on.
  int anchor = 0;
};

}  // namespace pomona
