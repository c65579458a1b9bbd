// Batch norm and group norm: y = activate(gamma * (x - mean) / sqrt(variance + epsilon) + beta + residual).
//
// They differ only in which elements share a mean, so one set of kernels serves both. Each direction is a pass that
// sums, a small step that turns the sums into per-channel tables, and a pass that applies the tables.
#pragma once

#include "pomona/math/conv.hpp"

namespace pomona::math {

/// A group is `channels_per_group` adjacent channels over one set of pixels: one plane, or else the whole batch.
struct NormGroups {
  Shape shape;
  bool per_plane = false;
  int channels_per_group = 1;
  /// Whether the partial sums are a convolution's, by ConvChunk.
  bool from_convolution = false;

  POMONA_HD int sets() const { return per_plane ? shape.planes() : 1; }
  POMONA_HD int groups_per_set() const { return shape.channels / channels_per_group; }
  POMONA_HD int count() const { return sets() * groups_per_set(); }
  POMONA_HD int set_at(Position at) const { return per_plane ? shape.plane(at) : 0; }
  POMONA_HD int chunks_before(int plane) const {
    return from_convolution ? ConvChunk::before(shape, plane) : Chunk::before(shape, plane);
  }
  POMONA_HD int first_chunk(int set) const { return per_plane ? chunks_before(set) : 0; }
  POMONA_HD int chunks(int set) const { return chunks_before(per_plane ? set + 1 : shape.planes()) - first_chunk(set); }

  POMONA_HD int set_of(int group) const { return group / groups_per_set(); }
  POMONA_HD int first_channel(int group) const { return group % groups_per_set() * channels_per_group; }
  POMONA_HD Index elements(int group) const {
    return (per_plane ? shape.extents[set_of(group) / shape.batch].area() : shape.pixels()) * channels_per_group;
  }

  /// A group's partial sums are numbered by chunk, then channel.
  POMONA_HD int partial_count(int group) const { return chunks(set_of(group)) * channels_per_group; }
  POMONA_HD int partial_channel(int group, int i) const { return first_channel(group) + i % channels_per_group; }
  POMONA_HD int partial_chunk(int group, int i) const { return first_chunk(set_of(group)) + i / channels_per_group; }
};

/// Four [set][channel] tables in one buffer. The norm is x * scale + shift.
template <class Real>
struct NormTables {
  static constexpr int count = 4;
  Real* scale = nullptr;
  Real* shift = nullptr;
  Real* mean = nullptr;
  Real* inverse_deviation = nullptr;

  static NormTables in(Real* buffer, Index entries) {
    return {buffer, buffer + entries, buffer + 2 * entries, buffer + 3 * entries};
  }

  POMONA_HD void set(Index entry, Real gamma, Real beta, Real centre, Real padded_variance) const {
    mean[entry] = centre;
    inverse_deviation[entry] = 1 / sqrt(padded_variance);
    scale[entry] = gamma * inverse_deviation[entry];
    shift[entry] = beta - centre * scale[entry];
  }
};

template <class Real>
struct NormWeights {
  const Real* gamma;
  const Real* beta;
  Real epsilon;
  Real* running_mean = nullptr;
  Real* running_variance = nullptr;
};

template <class Real>
struct TablesFromStoredStatistics {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  NormWeights<Real> norm;
  NormTables<Real> tables;

  POMONA_HD void operator()(Index c) const {
    tables.set(c, norm.gamma[c], norm.beta[c], norm.running_mean[c], norm.running_variance[c] + norm.epsilon);
  }
};

template <class T, class Real>
struct SumMoments {
  static constexpr Traversal traversal = Traversal::sum_over_pixels;
  static constexpr int terms = 2;
  Shape shape;
  const T* x;
  Real* partials;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    const auto value = at.read(x);
    sums[0] += value;
    sums[1] += value * value;
  }
};

/// Also moves the running statistics, if there are any, as PyTorch does: a tenth of the way, with unbiased variance.
template <class Real>
struct TablesFromMoments {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 2;
  int groups;
  NormGroups layout;
  PixelSums<Real, 2> moments;
  NormWeights<Real> norm;
  NormTables<Real> tables;

  POMONA_HD int length(int group) const { return layout.partial_count(group); }

  POMONA_HD void operator()(int group, int i, Real* sums) const {
    const int chunk = layout.partial_chunk(group, i);
    const int channel = layout.partial_channel(group, i);
    sums[0] += moments.at(chunk, 0, channel);
    sums[1] += moments.at(chunk, 1, channel);
  }

  POMONA_HD void finish(int group, const Real* totals) const {
    const auto n = static_cast<Real>(layout.elements(group));
    const Real mean = totals[0] / n;
    const Real variance = at_least(totals[1] / n - mean * mean, Real(0));
    for (int i = 0; i < layout.channels_per_group; ++i) {
      const int c = layout.first_channel(group) + i;
      tables.set(group * layout.channels_per_group + i, norm.gamma[c], norm.beta[c], mean, variance + norm.epsilon);
    }
    if (!norm.running_mean) return;
    const Real momentum = Real(0.1);
    norm.running_mean[group] += momentum * (mean - norm.running_mean[group]);
    norm.running_variance[group] += momentum * (variance * n / (n - 1) - norm.running_variance[group]);
  }
};

/// The forward formula. The backward kernels evaluate it again, which is cheaper than storing its middle.
template <class T, class Real>
struct NormFormula {
  NormGroups layout;
  NormTables<Real> tables;
  const T* x;
  const T* residual;
  Activation activation;

  template <class At>
  POMONA_HD auto before_activation(At at) const {
    const int set = layout.set_at(at);
    const auto normed = at.read(x) * at.read(tables.scale, set) + at.read(tables.shift, set);
    return residual ? normed + at.read(residual) : normed;
  }

  template <class At>
  POMONA_HD auto standardized(At at) const {
    const int set = layout.set_at(at);
    return (at.read(x) - at.read(tables.mean, set)) * at.read(tables.inverse_deviation, set);
  }

  template <class At>
  POMONA_HD auto gradient_before_activation(At at, const T* dy) const {
    return activation_gradient(activation, before_activation(at), at.read(dy));
  }
};

template <class T, class Real>
struct Normalize {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  NormFormula<T, Real> formula;
  T* y;

  template <class At>
  POMONA_HD void operator()(At at) const {
    at.write(y, activate(formula.activation, formula.before_activation(at)));
  }
};

/// With g the gradient before the activation and u the standardised input, sums g and g * u.
template <class T, class Real>
struct SumNormGradients {
  static constexpr Traversal traversal = Traversal::sum_over_pixels;
  static constexpr int terms = 2;
  Shape shape;
  NormFormula<T, Real> formula;
  const T* dy;
  Real* partials;

  template <class At>
  POMONA_HD void operator()(At at, typename At::Value* sums) const {
    const auto g = formula.gradient_before_activation(at, dy);
    sums[0] += g;
    sums[1] += g * formula.standardized(at);
  }
};

/// What flows back through the statistics, as [set][channel] tables: dx = g * scale - (through_mean + u *
/// through_variance).
template <class Real>
struct StatisticsGradients {
  static constexpr Traversal traversal = Traversal::sum_over_groups;
  static constexpr int terms = 2;
  int groups;
  NormGroups layout;
  PixelSums<Real, 2> gradient_sums;
  const Real* gamma;
  const Real* inverse_deviation;
  Real* through_mean;
  Real* through_variance;

  POMONA_HD int length(int group) const { return layout.partial_count(group); }

  POMONA_HD void operator()(int group, int i, Real* sums) const {
    const int chunk = layout.partial_chunk(group, i);
    const int channel = layout.partial_channel(group, i);
    sums[0] += gamma[channel] * gradient_sums.at(chunk, 0, channel);
    sums[1] += gamma[channel] * gradient_sums.at(chunk, 1, channel);
  }

  POMONA_HD void finish(int group, const Real* totals) const {
    const int first = group * layout.channels_per_group;
    const Real factor = inverse_deviation[first] / static_cast<Real>(layout.elements(group));
    for (int entry = first; entry < first + layout.channels_per_group; ++entry) {
      through_mean[entry] = totals[0] * factor;
      through_variance[entry] = totals[1] * factor;
    }
  }
};

template <class T, class Real>
struct NormInputGradient {
  static constexpr Traversal traversal = Traversal::pixels;
  Shape shape;
  NormFormula<T, Real> formula;
  const T* dy;
  const Real* through_mean;  ///< Null for stored statistics, which are constants.
  const Real* through_variance;
  Sink<T> dx;
  Sink<T> d_residual;

  template <class At>
  POMONA_HD void operator()(At at) const {
    const int set = formula.layout.set_at(at);
    const auto g = formula.gradient_before_activation(at, dy);
    auto total = g * at.read(formula.tables.scale, set);
    if (through_mean) total -= at.read(through_mean, set) + formula.standardized(at) * at.read(through_variance, set);
    if (dx.data) at.add(dx, total);
    if (d_residual.data) at.add(d_residual, g);
  }
};

}  // namespace pomona::math
