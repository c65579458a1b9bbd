// The plain back end: one thread, one lane, and each kernel as its definition reads. The tuned back ends are tested
// against it, in double it serves gradient checks, and with Bf16 elements it rounds where a GPU does.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "pomona/cpu/host_device.hpp"
#include "pomona/cpu/selection.hpp"
#include "pomona/math/norm.hpp"
#include "pomona/math/pyramid.hpp"

namespace pomona {

template <class RealType, class ElementType = RealType>
struct Reference : cpu::HostDevice {
  using Real = RealType;
  using Element = ElementType;
  static constexpr bool heeds_conv_extras = true;

  static std::string name() { return "plain CPU loops"; }

  static Index packed_filter_size(const math::ConvGather& gather) {
    return Index{gather.geometry.output.channels} * gather.geometry.patch_size();
  }
  static int filter_gradient_splits(const math::ConvGeometry& /*geometry*/) { return 1; }

  static void launch(const math::PackFilter<Element, Real>& kernel) {
    const int patch = kernel.gather.geometry.patch_size();
    for (Index i = 0; i < packed_filter_size(kernel.gather); ++i) {
      kernel.packed[i] = static_cast<Element>(kernel.weights[i] * (kernel.scale ? kernel.scale[i / patch] : 1));
    }
  }

  template <class Out>
  static void launch(const math::Convolve<Element, Real, Out>& kernel) {
    const Shape& shape = kernel.gather.destination();
    const bool forward = kernel.gather.forward();
    std::vector<Real> sums(shape.elements());
    for_each_product(kernel.gather.geometry, [&](Index input, Index weight, Index output) {
      sums[forward ? output : input] += kernel.source[forward ? input : output] * kernel.packed_filter[weight];
    });
    const math::ConvExtras<Element, Real>& extras = kernel.extras;
    if (const math::Shortcut<Element>& other = extras.shortcut; other.source) {
      for_each_product(other.geometry, [&](Index input, Index weight, Index output) {
        sums[output] += other.source[input] * other.packed_filter[weight];
      });
    }
    for (Index i = 0; i < shape.elements(); ++i) {
      const auto channel = static_cast<int>(i % shape.channels);
      if (kernel.bias) sums[i] += kernel.bias[channel];
      if (kernel.residual) sums[i] += kernel.residual[i];
      if (extras.coarse) {
        const math::NearestRatio ratio{extras.coarse_extent, shape.extents[0]};
        const Index pixel = shape.with_extent(ratio.source).pixel(ratio.nearest(shape.position(i / shape.channels)));
        sums[i] += extras.coarse[pixel * shape.channels + channel];
      }
      const bool masked = extras.relu_output && !(extras.relu_output[i] > 0);
      kernel.destination[i] = static_cast<Out>(masked ? 0 : math::activate(kernel.activation, sums[i]));
    }
    for (int chunk = 0; extras.moments && chunk < math::ConvChunk::count(shape); ++chunk) {
      sum_chunk<math::ConvChunk>(math::SumMoments<Out, Real>{shape, kernel.destination, extras.moments}, chunk);
    }
  }

  static void launch(const math::FilterGradient<Element, Real>& kernel) {
    std::fill_n(kernel.partials, Index{kernel.geometry.output.channels} * kernel.geometry.patch_size(), Real(0));
    for_each_product(kernel.geometry, [&](Index input, Index weight, Index output) {
      kernel.partials[weight] += kernel.input[input] * kernel.output_gradient[output];
    });
  }

  template <class Score>
  static void launch(const math::TopK<Score>& kernel) {
    cpu::top_k(kernel);
  }
  static void launch(const math::Nms& kernel) { cpu::nms(kernel); }

  template <class Kernel>
  static void launch(const Kernel& kernel) {
    using enum math::Traversal;
    if constexpr (Kernel::traversal == items) {
      for (Index i = 0; i < kernel.count; ++i) kernel(i);
    } else if constexpr (Kernel::traversal == pixels) {
      for (Index pixel = 0; pixel < kernel.shape.pixels(); ++pixel) {
        for (int channel = 0; channel < kernel.shape.channels; ++channel) kernel(at(kernel.shape, pixel, channel));
      }
    } else if constexpr (Kernel::traversal == sum_over_pixels) {
      for (int chunk = 0; chunk < math::Chunk::count(kernel.shape); ++chunk) sum_chunk<math::Chunk>(kernel, chunk);
    } else if constexpr (Kernel::traversal == sum_over_channels) {
      for (Index pixel = 0; pixel < kernel.shape.pixels(); ++pixel) {
        Real sums[Kernel::terms] = {};
        for (int channel = 0; channel < kernel.shape.channels; ++channel) {
          kernel(at(kernel.shape, pixel, channel), sums);
        }
        kernel.finish(pixel, sums);
      }
    } else {
      for (int group = 0; group < kernel.groups; ++group) {
        Real sums[Kernel::terms] = {};
        for (int i = 0; i < kernel.length(group); ++i) kernel(group, i, sums);
        kernel.finish(group, sums);
      }
    }
  }

 private:
  static math::At<math::OneLane<Real>> at(const Shape& shape, Index pixel, int channel) {
    return {shape.position(pixel), pixel, channel, shape.channels};
  }

  template <class Chunk, class Kernel>
  static void sum_chunk(const Kernel& kernel, int index) {
    const auto chunk = Chunk::at(kernel.shape, index);
    for (int channel = 0; channel < kernel.shape.channels; ++channel) {
      Real sums[Kernel::terms] = {};
      for (int i = 0; i < chunk.pixels; ++i) kernel(at(kernel.shape, chunk.first_pixel + i, channel), sums);
      for (int term = 0; term < Kernel::terms; ++term) {
        kernel.partials[(Index{index} * Kernel::terms + term) * kernel.shape.channels + channel] = sums[term];
      }
    }
  }

  /// Visits the elements of each product in output += input * weight. All three passes are sums over these.
  template <class Visit>
  static void for_each_product(const math::ConvGeometry& geometry, Visit visit) {
    const int inputs = geometry.input.channels;
    const int outputs = geometry.output.channels;
    const int taps = geometry.kernel * geometry.kernel;
    for (Index pixel = 0; pixel < geometry.output.pixels(); ++pixel) {
      for (int tap = 0; tap < taps; ++tap) {
        Position from = geometry.output.position(pixel);
        from.y = from.y * geometry.stride - geometry.padding() + tap / geometry.kernel;
        from.x = from.x * geometry.stride - geometry.padding() + tap % geometry.kernel;
        if (!geometry.input.extents[from.level].contains(from.y, from.x)) continue;
        const Index first_input = geometry.input.pixel(from) * inputs;
        for (Index k = 0; k < outputs; ++k) {
          for (int c = 0; c < inputs; ++c) visit(first_input + c, (k * taps + tap) * inputs + c, pixel * outputs + k);
        }
      }
    }
  }
};

}  // namespace pomona
