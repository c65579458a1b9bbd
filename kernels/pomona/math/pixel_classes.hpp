// From coarse logits to a class or a loss for every pixel of the photo, without storing logits at the photo's size.
//
// Bilinear resizing is separable. The logits are first widened, into [image][coarse row][class][column]. The other
// kernels then treat a row's columns as channels, so a few classes still fill the lanes, and blend two rows as they go.
#pragma once

#include <cstdint>

#include "pomona/math/bilinear.hpp"

namespace pomona::math {

/// The label of a pixel that has no loss.
inline constexpr int ignored_label = 255;

template <class Real>
struct WidenedLogits {
  Bilinear<Real> bilinear;
  int classes;
  Real* values;

  /// One "pixel" for each coarse row and class.
  Shape shape(int batch) const {
    return Shape::map(batch, Extent{bilinear.down.source_side, classes}, bilinear.across.resized_side);
  }

  POMONA_HD Index row(int image, int coarse_y, int label) const {
    return (Index{image} * bilinear.down.source_side + coarse_y) * classes + label;
  }

  template <class At>
  POMONA_HD auto at_full_size(At at, int y, int label) const {
    const auto blend = bilinear.down.blend(y);
    return blend(at.read(values, row(at.image, blend.first, label)),
                 at.read(values, row(at.image, blend.second, label)));
  }
};

/// `shape` has the coarse rows, the photo's columns and one channel.
template <class Real>
struct WidenLogits {
  static constexpr Traversal traversal = Traversal::pixels;
  static constexpr int most_lanes = 1;
  Shape shape;
  const Real* logits;
  WidenedLogits<Real> widened;

  template <class At>
  POMONA_HD void operator()(At at) const {
    const BilinearAxis<Real>& across = widened.bilinear.across;
    const auto blend = across.blend(at.x);
    const Real* coarse = logits + widened.row(at.image, at.y, 0) * across.source_side;
    for (int label = 0; label < widened.classes; ++label) {
      widened.values[widened.row(at.image, at.y, label) * across.resized_side + at.x] =
          blend(coarse[blend.first * widened.classes + label], coarse[blend.second * widened.classes + label]);
    }
  }
};

/// Each "pixel" of `shape` is a row of the photo. The first of equal logits wins.
template <class Real>
struct BestClasses {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  WidenedLogits<Real> logits;
  std::uint8_t* labels;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    Value best = logits.at_full_size(at, at.y, 0);
    Value winner(0);
    for (int label = 1; label < logits.classes; ++label) {
      const Value logit = logits.at_full_size(at, at.y, label);
      winner = select(logit > best, Value(static_cast<Real>(label)), winner);
      best = at_least(best, logit);
    }
    at.write(labels, winner);
  }
};

/// Sums the cross-entropy and counts the labelled pixels of each row, and keeps each pixel's ln(sum of e^logit).
template <class Real>
struct SumCrossEntropy {
  static constexpr Traversal traversal = Traversal::sum_over_channels;
  static constexpr int terms = 2;
  Shape shape;
  WidenedLogits<Real> logits;
  const std::uint8_t* labels;
  Real* log_sums;
  Real* row_totals;  ///< [row][term]

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    using Value = typename At::Value;
    const Value truth = at.read(labels);
    Value largest = logits.at_full_size(at, at.y, 0);
    for (int label = 1; label < logits.classes; ++label)
      largest = at_least(largest, logits.at_full_size(at, at.y, label));
    Value exponentials(0);
    Value true_logit(0);
    for (int label = 0; label < logits.classes; ++label) {
      const Value logit = logits.at_full_size(at, at.y, label);
      exponentials += exp(logit - largest);
      true_logit = select(truth == Value(static_cast<Real>(label)), logit, true_logit);
    }
    const Value log_sum = largest + log(exponentials);
    const Value counted = select(truth == Value(ignored_label), Value(0), Value(1));
    at.write(log_sums, log_sum);
    sums[0] += counted * (log_sum - true_logit);
    sums[1] += counted;
  }

  POMONA_HD void finish(Index row, const Real* totals) const {
    for (int term = 0; term < terms; ++term) row_totals[row * terms + term] = totals[term];
  }
};

/// loss = weight * the mean over labelled pixels, or 0 if there are none.
template <class Real>
struct TotalCrossEntropy {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 2;
  int groups;
  int rows;
  const Real* row_totals;
  Real weight;
  Real* weight_per_pixel;
  Real* loss;

  POMONA_HD int length(int /*group*/) const { return rows; }
  POMONA_HD void operator()(int /*group*/, Index row, Real* sums) const {
    for (int term = 0; term < terms; ++term) sums[term] += row_totals[row * terms + term];
  }
  POMONA_HD void finish(int /*group*/, const Real* totals) const {
    *weight_per_pixel = weight / at_least(totals[1], Real(1));
    *loss = totals[0] * *weight_per_pixel;
  }
};

/// Gathers softmax - truth into the widened logits' layout.
template <class Real>
struct CrossEntropyGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  WidenedLogits<Real> logits;
  const std::uint8_t* labels;
  const Real* log_sums;
  Real* d_widened;

  template <class At>
  POMONA_HD void operator()(At at) const {
    using Value = typename At::Value;
    const int label = at.x;
    Value total(0);
    logits.bilinear.down.for_each_reader(at.y, [&](int y, Real weight) {
      const Index row = Index{at.image} * logits.bilinear.down.resized_side + y;
      const Value truth = at.read(labels, row);
      const Value probability = exp(logits.at_full_size(at, y, label) - at.read(log_sums, row));
      const Value error = probability - select(truth == Value(static_cast<Real>(label)), Value(1), Value(0));
      total += select(truth == Value(ignored_label), Value(0), error) * Value(weight);
    });
    at.write(d_widened, total);
  }
};

/// WidenLogits backwards, times the loss's scale. `shape` is the coarse logits', with one channel.
template <class Real>
struct NarrowLogitGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  static constexpr int most_lanes = 1;
  Shape shape;
  WidenedLogits<Real> d_widened;
  const Real* weight_per_pixel;
  const Real* d_loss;
  Sink<Real> d_logits;

  template <class At>
  POMONA_HD void operator()(At at) const {
    const BilinearAxis<Real>& across = d_widened.bilinear.across;
    for (int label = 0; label < d_widened.classes; ++label) {
      const Real* row = d_widened.values + d_widened.row(at.image, at.y, label) * across.resized_side;
      Real total = 0;
      across.for_each_reader(at.x, [&](int x, Real weight) { total += row[x] * weight; });
      d_logits.add(at.pixel * d_widened.classes + label, total * *weight_per_pixel * *d_loss);
    }
  }
};

}  // namespace pomona::math
