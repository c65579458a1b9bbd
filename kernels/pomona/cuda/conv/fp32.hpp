// Convolution in fp32 with one thread for each result. It is for checking the bf16 path, and is not tuned.
// The packed filter is [row][column][source channel][destination channel], so neighbouring threads read neighbours.
#pragma once

#include "pomona/cuda/conv/pack_filter.hpp"
#include "pomona/cuda/conv/tiles.hpp"
#include "pomona/cuda/traversals.hpp"

namespace pomona::cuda {

template <class Real>
struct PackWeight {
  static constexpr auto traversal = math::Traversal::items;

  math::PackFilter<float, Real> kernel;
  Index count;
  Patch patch;

  POMONA_DEVICE void operator()(Index i) const {
    const int columns = kernel.gather.destination().channels;
    kernel.packed[i] = scaled_weight(kernel, patch.tap(static_cast<int>(i / columns)), static_cast<int>(i % columns));
  }
};

template <class Real>
struct ConvolveElement {
  static constexpr auto traversal = math::Traversal::items;

  math::Convolve<float, Real> kernel;
  Index count;

  POMONA_DEVICE void operator()(Index i) const {
    const math::ConvGather& gather = kernel.gather;
    const Shape& source = gather.source();
    const int columns = gather.destination().channels;
    const Position to = gather.destination().position(i / columns);
    const math::PhaseAxis y = gather.axis(to.y % gather.phases_per_axis());
    const math::PhaseAxis x = gather.axis(to.x % gather.phases_per_axis());
    Real sum = 0;
    for (int down = 0; down < y.taps; ++down) {
      for (int across = 0; across < x.taps; ++across) {
        const Position from{to.level, to.image, to.y / y.step * y.stride + y.offset + down,
                            to.x / x.step * x.stride + x.offset + across};
        if (!source.extents[to.level].contains(from.y, from.x)) continue;
        const int tap = (y.first_tap + down * y.tap_step) * gather.geometry.kernel + x.first_tap + across * x.tap_step;
        const float* values = kernel.source + source.pixel(from) * source.channels;
        const float* weights = kernel.packed_filter + Index{tap} * source.channels * columns + i % columns;
        for (Index c = 0; c < source.channels; ++c) sum += values[c] * weights[c * columns];
      }
    }
    if (kernel.bias) sum += kernel.bias[i % columns];
    if (kernel.residual) sum += kernel.residual[i];
    kernel.destination[i] = math::activate(kernel.activation, sum);
  }
};

template <class Real>
struct FilterGradientElement {
  static constexpr auto traversal = math::Traversal::items;

  math::FilterGradient<float, Real> kernel;
  Index count;
  Patch patch;
  int splits;

  POMONA_DEVICE void operator()(Index i) const {
    const math::ConvGeometry& geometry = kernel.geometry;
    const Tap tap = patch.tap(static_cast<int>(i % patch.size()));
    const Index channel = i / patch.size() % geometry.output.channels;
    const Index split = i / filter_size(geometry);
    const Index pixels = geometry.output.pixels();
    const Index end = (split + 1) * pixels / splits;
    Real sum = 0;
    for (Index pixel = split * pixels / splits; pixel < end; ++pixel) {
      Position from = geometry.output.position(pixel);
      from.y = from.y * geometry.stride - geometry.padding() + tap.y;
      from.x = from.x * geometry.stride - geometry.padding() + tap.x;
      if (!geometry.input.extents[from.level].contains(from.y, from.x)) continue;
      sum += kernel.input[geometry.input.pixel(from) * geometry.input.channels + tap.channel] *
             kernel.output_gradient[pixel * geometry.output.channels + channel];
    }
    kernel.partials[i] = sum;
  }
};

template <class Real>
void enqueue(const Stream& stream, const math::PackFilter<float, Real>& kernel) {
  const math::ConvGeometry& geometry = kernel.gather.geometry;
  const Patch patch(geometry.kernel, geometry.kernel, kernel.gather.source().channels);
  enqueue(stream, PackWeight<Real>{kernel, filter_size(geometry), patch});
}

template <class Real>
void enqueue(const Stream& stream, const math::Convolve<float, Real, float>& kernel) {
  enqueue(stream, ConvolveElement<Real>{kernel, kernel.gather.destination().elements()});
}

template <class Real>
void enqueue(const Stream& stream, const math::FilterGradient<float, Real>& kernel) {
  const math::ConvGeometry& geometry = kernel.geometry;
  const Patch patch(geometry.kernel, geometry.kernel, geometry.input.channels);
  const int splits = plan_filter_gradient(geometry).splits;
  enqueue(stream, FilterGradientElement<Real>{kernel, splits * filter_size(geometry), patch, splits});
}

}  // namespace pomona::cuda
