// What ops tell their neighbours about a tensor, so that one kernel can take over a pass from the next.
#pragma once

#include <optional>

#include "pomona/graph/value.hpp"

namespace pomona {

/// Sums over pixels, as `chunks` rows of `terms` times the channels. The first term is the plain sum.
template <class Real>
struct ChunkSums {
  Buffer<Real> partials;
  int chunks;
  int terms;
};

/// The first things that an op does to its output's gradient.
struct GradientEnding {
  bool relu = false;
  bool sums = false;
};

template <class Real>
struct TensorNotes {
  /// A norm will measure the tensor. Its writer may then leave `moments`, by math::ConvChunk.
  bool moments_wanted = false;
  std::optional<Buffer<Real>> moments;
  /// Left by the writer for the first reader, which is the last to add to the gradient.
  GradientEnding ending;
};

/// These hold until the gradient is next added to.
template <class Real>
struct GradientNotes {
  bool relu_applied = false;
  std::optional<ChunkSums<Real>> sums;
};

}  // namespace pomona
