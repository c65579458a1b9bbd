// The kernels of math/inverted_residual.hpp on a CPU. A sum over an image is left whole, in the first of its places.
#pragma once

#include "pomona/cpu/fused/filtered_rows.hpp"

namespace pomona::cpu {

/// The rows of an image, cut for threads. Each band expands again the rows that it shares with the next, so a small map
/// is one band.
struct RowBands {
  int height, count;

  explicit RowBands(const math::ConvGeometry& depthwise)
      : height(depthwise.output.extents[0].height),
        count(std::clamp(height / (6 * depthwise.padding()), 1, omp_get_max_threads())) {}

  int first_row(Index band) const { return static_cast<int>(height * band / count); }
};

/// totals = the sum of a matrix's rows.
template <class T, class Real>
[[gnu::flatten]] void total_rows(const T* matrix, Index rows, int columns, Real* totals) {
  for_each_lanes<Real>(columns, [&]<class Lanes>(Lanes /*lanes*/, int column) {
    typename Lanes::Value total(0);
    for (Index row = 0; row < rows; ++row) total += Lanes::load(matrix + row * columns + column);
    Lanes::store(totals + column, total);
  });
}

template <class T, class Real>
void project(const math::Projection<T, Real>& projection, const Multiplicand<T>* pixels, Index first, int count) {
  const Index offset = first * projection.layer.outputs;
  Pointwise(projection.layer)
      .write(pixels, count, Activation::none, projection.residual ? projection.residual + offset : nullptr,
             projection.y + offset);
}

template <class T, class Real>
void run(const math::WholeBlock<T, Real>& kernel) {
  const Shape& shape = kernel.source.depthwise.output;
  const RowBands bands(kernel.source.depthwise);
  const int width = shape.extents[0].width;
  parallel_ranges(Index{shape.batch} * bands.count, shape.elements(), [&](Index begin, Index end) {
    T* row = thread_scratch<T>(pixels_slot, Index{width} * shape.channels);
    for (Index task = begin; task < end; ++task) {
      const auto image = static_cast<int>(task / bands.count);
      const int top = bands.first_row(task % bands.count), bottom = bands.first_row(task % bands.count + 1);
      FilteredRows rows(kernel.source, image, 0, Panels<Real>{shape.channels}.count(), top, bottom);
      for (int y = top; y < bottom; ++y) {
        rows.write(y, row, nullptr);
        project(kernel.projection, as_operands<Real>(row, width * shape.channels), shape.pixel({0, image, y, 0}),
                width);
      }
    }
  });
}

/// A panel at a time, so that its weights stay in the caches.
template <class T, class Real>
void run(const math::FilterAndSqueeze<T, Real>& kernel) {
  const Shape& shape = kernel.source.depthwise.output;
  const RowBands bands(kernel.source.depthwise);
  const int panels = Panels<Real>{shape.channels}.count();
  const Index channels = shape.channels;
  Real* row_sums = thread_scratch<Real>(sums_slot, channels * shape.batch * bands.height);
  parallel_ranges(Index{shape.batch} * bands.count * panels, shape.elements(), [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      const auto panel = static_cast<int>(task % panels), image = static_cast<int>(task / panels / bands.count);
      const Index band = task / panels % bands.count;
      FilteredRows rows(kernel.source, image, panel, panel + 1, bands.first_row(band), bands.first_row(band + 1));
      for (int y = bands.first_row(band); y < bands.first_row(band + 1); ++y) {
        rows.write(y, kernel.filtered + shape.pixel({0, image, y, 0}) * channels,
                   kernel.sums ? row_sums + (image * bands.height + y) * channels : nullptr);
      }
    }
  });
  for (Index image = 0; kernel.sums && image < shape.batch; ++image) {
    total_rows(row_sums + image * bands.height * channels, bands.height, shape.channels,
               kernel.sums + image * math::DepthwiseTiles::per_image(shape.extents[0]) * channels);
  }
}

/// outputs = activate(layer(inputs * scale)) for one pixel. That is bound by reading the weights, so threads share
/// them.
template <class T, class Real>
void apply_to_vector(const math::SlabLayer<T, Real>& layer, const Real* inputs, Real scale, Activation activation,
                     Real* outputs) {
  const Pointwise pointwise(layer);
  const Panels<Real> panels = pointwise.panels();
  parallel_ranges(panels.count(), Index{layer.inputs} * layer.outputs / 8, [&](Index begin, Index end) {
    auto* operands = thread_scratch<Multiplicand<T>>(operands_slot, layer.inputs + 1);
    for (int i = 0; i < layer.inputs; ++i) operands[i] = static_cast<Multiplicand<T>>(inputs[i] * scale);
    operands[layer.inputs] = {};
    for (auto panel = static_cast<int>(begin); panel < end; ++panel) {
      Real results[Panels<Real>::widest];
      pointwise.apply(panel, operands, 1, activation, {results, 0});
      std::copy_n(results, panels.used(panel), outputs + panels.first(panel));
    }
  });
}

template <class T, class Real>
void run(const math::Excite<T, Real>& kernel) {
  const Extent map = kernel.filtered.extents[0];
  const Index channels = kernel.filtered.channels;
  Real* hidden = thread_scratch<Real>(sums_slot, kernel.reduce.outputs);
  for (Index image = 0; image < kernel.filtered.batch; ++image) {
    apply_to_vector(kernel.reduce, kernel.sums + image * math::DepthwiseTiles::per_image(map) * channels,
                    1 / static_cast<Real>(map.area()), Activation::relu, hidden);
    apply_to_vector(kernel.expand, hidden, Real(1), Activation::none,
                    kernel.logits + image * kernel.expand.input_slabs() * channels);
  }
}

template <class T, class Real>
[[gnu::flatten]] const Multiplicand<T>* gated(const T* pixels, int count, int channels, const Real* logits) {
  auto* operands = thread_scratch<Multiplicand<T>>(operands_slot, Index{count} * channels);
  Real* gates = thread_scratch<Real>(pixels_slot, channels);
  for_each_lanes<Real>(channels, [&]<class Lanes>(Lanes /*lanes*/, int c) {
    Lanes::store(gates + c, math::hard_sigmoid(Lanes::load(logits + c)));
  });
  for (Index first = 0; first < Index{count} * channels; first += channels) {
    for_each_lanes<Real>(channels, [&]<class Lanes>(Lanes /*lanes*/, int c) {
      Lanes::store(operands + first + c, Lanes::load(pixels + first + c) * Lanes::load(gates + c));
    });
  }
  return operands;
}

template <class T, class Real>
void run(const math::GatedProjection<T, Real>& kernel) {
  const int channels = kernel.shape.channels;
  const Index area = kernel.shape.extents[0].area();
  parallel_ranges(kernel.shape.pixels(), kernel.shape.elements(), [&](Index pixel, Index end) {
    while (pixel < end) {
      const Index image = pixel / area;
      const auto count =
          static_cast<int>(std::min({end, (image + 1) * area, pixel + Pointwise<T, Real>::block_pixels}) - pixel);
      const T* pixels = kernel.filtered + pixel * channels;
      project(kernel.projection,
              kernel.terms > 0 ? gated(pixels, count, channels, kernel.logits + image * kernel.terms * channels)
                               : as_operands<Real>(pixels, count * channels),
              pixel, count);
      pixel += count;
    }
  });
}

}  // namespace pomona::cpu
