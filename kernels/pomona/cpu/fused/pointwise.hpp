// A 1x1 convolution inside a fused kernel: a run of pixels in, and its results left in the caches.
#pragma once

#include <limits>

#include "pomona/cpu/conv/direct_filter.hpp"
#include "pomona/math/slab_layer.hpp"

namespace pomona::cpu {

/// The scratch buffers that fused kernels use.
enum FusedSlot { rows_slot, operands_slot, pixels_slot, results_slot, sums_slot };

/// In elements of T. The weights are packed as a direct convolution's.
template <class T, class Real>
Index packed_layer_size(const math::SlabLayer<T, Real>& layer) {
  return layer.packed_size() * Index{sizeof(Multiplicand<T>)} / Index{sizeof(T)};
}

template <class T, class Real>
void run(const math::PackSlabs<T, Real>& kernel) {
  const math::ConvGeometry geometry{Shape::matrix(1, kernel.layer.inputs), Shape::matrix(1, kernel.layer.outputs)};
  const FilterPanels<Real> filter{{geometry, math::ConvPass::forward}, kernel.weights, kernel.output_scale};
  pack_direct_filter(filter, reinterpret_cast<Multiplicand<T>*>(kernel.packed),
                     [&](int panel, Real* values, Index rows) {
                       const int width = filter.panels.width(panel);
                       for (Index i = 0; kernel.input_scale && i < rows * width; ++i)
                         values[i] *= kernel.input_scale[i / width];
                     });
}

/// `count` elements as the processor multiplies them. Unless that is as they are, they are in the thread's scratch.
template <class Real, class T>
const Multiplicand<T>* as_operands(const T* elements, int count) {
  if constexpr (std::is_same_v<Multiplicand<T>, T>) {
    return elements;
  } else {
    auto* converted = thread_scratch<Multiplicand<T>>(operands_slot, count);
    convert<Real>(elements, count, converted);
    return converted;
  }
}

/// Where whole vectors of results go. After every `width` pixels comes a `gap`.
template <class Real>
struct ResultLayout {
  Real* first;
  Index pixel_pitch;
  Index vector_pitch = vector_lanes<Real>;
  int width = std::numeric_limits<int>::max();
  Index gap = 0;
};

template <class T, class Real>
class Pointwise {
 public:
  using Operand = Multiplicand<T>;
  /// Callers work on this many pixels at a time. It is a multiple of every tile height.
  static constexpr int block_pixels = 48;

  explicit Pointwise(const math::SlabLayer<T, Real>& layer) : layer_(layer) {}

  Panels<Real> panels() const { return {layer_.outputs}; }

  /// One panel of the outputs.
  [[gnu::noinline]] void apply(int panel, const Operand* pixels, int count, Activation activation,
                               const ResultLayout<Real>& to) const {
    panels().with_vectors(panel, [&](auto vectors) { multiply<vectors()>(panel, pixels, count, activation, to); });
  }

  /// All outputs, as [count][padded columns] in the thread's scratch.
  const Real* apply(const Operand* pixels, int count, Activation activation) const {
    const Index pitch = panels().padded_columns();
    Real* results = thread_scratch<Real>(results_slot, count * pitch);
    for (int panel = 0; panel < panels().count(); ++panel)
      apply(panel, pixels, count, activation, {results + panels().first(panel), pitch});
    return results;
  }

  /// y = activate(the outputs) + residual, which may be null.
  [[gnu::noinline, gnu::flatten]] void write(const Operand* pixels, int count, Activation activation, const T* residual,
                                             T* y) const {
    const Real* results = apply(pixels, count, activation);
    const Index pitch = panels().padded_columns();
    const Index channels = layer_.outputs;
    for_each_lanes<Real>(layer_.outputs, [=]<class Lanes>(Lanes /*lanes*/, int channel) {
      for (Index i = 0; i < count; ++i) {
        auto value = Lanes::load(results + i * pitch + channel);
        if (residual) value += Lanes::load(residual + i * channels + channel);
        Lanes::store(y + i * channels + channel, value);
      }
    });
  }

 private:
  template <int vectors>
  [[gnu::flatten]] void multiply(int panel, const Operand* pixels, int count, Activation activation,
                                 ResultLayout<Real> to) const {
    using Sums = Tile<Operand, vectors>;
    constexpr int group = DotProduct<Operand>::group;
    const Index inputs = layer_.inputs, steps = divide_up<Index>(inputs, group);
    const Operand* weights = reinterpret_cast<const Operand*>(layer_.weights) + panels().first(panel) * steps * group;
    alignas(cache_line) Real bias[Sums::width] = {};
    if (layer_.bias) convert<Real>(layer_.bias + panels().first(panel), panels().used(panel), bias);
    int left_in_row = to.width;
    for (int first = 0; first < count; first += Sums::rows) {
      const int rows = std::min(Sums::rows, count - first);
      const Operand* starts[Sums::rows];
      POMONA_UNROLL
      for (int r = 0; r < Sums::rows; ++r) starts[r] = pixels + (first + std::min(r, rows - 1)) * inputs;
      Sums tile(nullptr);
      tile.for_each_sum(
          [&](auto& sum, Index /*row*/, Index column) { sum = Sums::Vector::load_aligned(bias + column); });
      tile.accumulate(starts, 0, group, weights, steps);
      const auto store = [&](Activation function) __attribute__((always_inline)) {
        POMONA_UNROLL
        for (int r = 0; r < Sums::rows; ++r) {
          if (r == rows) break;
          POMONA_UNROLL
          for (int v = 0; v < vectors; ++v)
            math::activate(function, tile.sums[r][v]).store_unaligned(to.first + v * to.vector_pitch);
          to.first += to.pixel_pitch;
          if (--left_in_row > 0) continue;
          left_in_row = to.width;
          to.first += to.gap;
        }
      };
      using enum Activation;
      activation == relu ? store(relu) : activation == hard_swish ? store(hard_swish) : store(none);
    }
  }

  math::SlabLayer<T, Real> layer_;
};

}  // namespace pomona::cpu
