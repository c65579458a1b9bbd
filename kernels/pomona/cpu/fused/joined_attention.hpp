// The kernels of math/joined_attention.hpp on a CPU. The joined map exists only as a few pixels at a time.
#pragma once

#include "pomona/cpu/fused/inverted_residual.hpp"
#include "pomona/cpu/resize.hpp"
#include "pomona/cpu/traversals.hpp"
#include "pomona/math/attention.hpp"
#include "pomona/math/joined_attention.hpp"
#include "pomona/math/l2_norm.hpp"

namespace pomona::cpu {

template <class T, class Real>
void run(const math::Summarize<T, Real>& kernel) {
  for (const auto& branch : std::span(kernel.branches, kernel.count)) {
    const Shape shape = kernel.shape.with_extent({branch.windows.down.windows, branch.windows.across.windows});
    T* means = thread_scratch<T>(pixels_slot, shape.elements());
    traverse<Real>(math::MeanPool<T, Real>{shape, branch.windows, kernel.x, means});
    const auto count = static_cast<int>(shape.pixels());
    Pointwise(branch.layer)
        .write(as_operands<Real>(means, count * shape.channels), count, Activation::relu, nullptr, branch.summary);
  }
}

template <class T, class Real>
class JoinedRows {
 public:
  explicit JoinedRows(const math::NarrowJoined<T, Real>& kernel) : kernel_(kernel) {
    Index size = 0;
    for (int joined = 0; joined < channels_; joined += kernel.parts[parts_++].channels) {
      row_starts_[parts_] = size;
      size += Index{kernel.parts[parts_].bilinear.across.source_side} * kernel.parts[parts_].channels;
    }
    rows_ = thread_scratch<Real>(rows_slot, size);
  }

  /// Narrows one row, and sums its joined pixels.
  void narrow(Index image, int y, Real* sums) const {
    const auto [height, width] = kernel_.shape.extents[0];
    const Index first = (image * height + y) * width;
    const auto project = [&](const Multiplicand<T>* pixels, int x, int count) {
      Pointwise(kernel_.project)
          .write(pixels, count, Activation::relu, nullptr, kernel_.narrowed + (first + x) * kernel_.project.outputs);
    };
    if (parts_ == 1 && !kernel_.normalizes) {
      const T* row = kernel_.parts[0].map + first * channels_;
      total_rows(row, width, channels_, sums);
      return project(as_operands<Real>(row, width * channels_), 0, width);
    }
    for (int i = 0; i < parts_; ++i) {
      const auto& part = kernel_.parts[i];
      resize_down(part.bilinear, part.map, part.channels, image, y, rows_ + row_starts_[i]);
    }
    std::fill_n(sums, channels_, Real(0));
    for (int x = 0; x < width; x += block_pixels) {
      const int count = std::min(block_pixels, width - x);
      join(x, count);
      normalize_and_sum(count, sums);
      project(operands_, x, count);
    }
  }

 private:
  /// Few enough for the first-level cache, beside the weights.
  static constexpr int block_pixels = Pointwise<T, Real>::block_pixels / 2;

  [[gnu::flatten]] void join(int first, int count) const {
    const Index pitch = channels_;
    Real* slice = joined_;
    for (int i = 0; i < parts_; ++i) {
      const auto part = kernel_.parts[i];
      const Real* row = rows_ + row_starts_[i];
      for (int x = 0; x < count; ++x) {
        resize_across(
            part.bilinear.across, row, part.channels, first + x,
            [=]<class Lanes>(Lanes /*lanes*/, int c, auto value) { Lanes::store(slice + x * pitch + c, value); });
      }
      slice += part.channels;
    }
  }

  [[gnu::flatten]] void normalize_and_sum(int count, Real* sums) const {
    const Real* joined = joined_;
    Multiplicand<T>* operands = operands_;
    const Index pitch = channels_;
    Real factors[block_pixels];
    std::fill_n(factors, block_pixels, Real(1));
    if (kernel_.normalizes)
      sum_channels<Real>(math::InverseLengths<Real, Real>{Shape::matrix(count, channels_), joined, factors}, 0, count);
    for_each_lanes<Real>(channels_, [&]<class Lanes>(Lanes /*lanes*/, int c) {
      auto total = Lanes::load(sums + c);
      for (int x = 0; x < count; ++x) {
        const auto value = Lanes::load(joined + x * pitch + c) * typename Lanes::Value(factors[x]);
        Lanes::store(operands + x * pitch + c, value);
        total += value;
      }
      Lanes::store(sums + c, total);
    });
  }

  const math::NarrowJoined<T, Real>& kernel_;
  int channels_ = kernel_.shape.channels;
  int parts_ = 0;
  Index row_starts_[math::most_joined_maps] = {};
  Real* rows_;
  Real* joined_ = thread_scratch<Real>(pixels_slot, Index{block_pixels} * channels_);
  Multiplicand<T>* operands_ = thread_scratch<Multiplicand<T>>(operands_slot, Index{block_pixels} * channels_);
};

template <class T, class Real>
void run(const math::NarrowJoined<T, Real>& kernel) {
  const Shape& shape = kernel.shape;
  const Index height = shape.extents[0].height;
  Real* row_sums = thread_scratch<Real>(sums_slot, shape.batch * height * shape.channels);
  parallel_ranges(shape.batch * height, shape.elements(), [&](Index begin, Index end) {
    JoinedRows rows(kernel);
    for (Index row = begin; row < end; ++row)
      rows.narrow(row / height, static_cast<int>(row % height), row_sums + row * shape.channels);
  });
  for (Index image = 0; image < shape.batch; ++image) {
    Real* sums = row_sums + image * height * shape.channels;
    total_rows(sums, height, shape.channels, sums);
    apply_to_vector(kernel.channel_gate, sums, Real(1), Activation::none,
                    kernel.logit_sums + image * math::JoinedRuns::of(shape).per_image * kernel.channel_gate.outputs);
  }
}

template <class T, class Real>
void run(const math::GateNarrowed<T, Real>& kernel) {
  const Shape& shape = kernel.shape;
  const Index channels = shape.channels;
  Real* channel_gates = thread_scratch<Real>(sums_slot, shape.batch * channels + shape.pixels());
  Real* spatial_gates = channel_gates + shape.batch * channels;
  for (Index image = 0; image < shape.batch; ++image) {
    const Real* sums = kernel.logit_sums + image * math::JoinedRuns::of(shape).per_image * channels;
    for (Index c = 0; c < channels; ++c)
      channel_gates[image * channels + c] = math::sigmoid(sums[c] / static_cast<Real>(shape.extents[0].area()));
  }
  const math::ChannelGated<T, Real> gated{kernel.narrowed, channel_gates};
  traverse<Real>(math::SpatialGates<T, Real>{shape, gated, kernel.spatial_weight, spatial_gates});
  traverse<Real>(math::ApplyGates<T, Real>{shape, gated, spatial_gates, kernel.narrowed});
}

}  // namespace pomona::cpu
