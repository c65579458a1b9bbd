// The tuned CPU back end: xsimd vectors of the instruction set chosen at compile time, and OpenMP threads.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "pomona/core/error.hpp"
#include "pomona/cpu/conv/kernels.hpp"
#include "pomona/cpu/fused/joined_attention.hpp"
#include "pomona/cpu/host_device.hpp"
#include "pomona/cpu/pixels.hpp"
#include "pomona/cpu/selection.hpp"
#include "pomona/cpu/traversals.hpp"

namespace pomona {

template <class RealType, class ElementType = RealType>
struct BasicCpu : cpu::HostDevice {
  using Real = RealType;
  using Element = ElementType;
  static constexpr bool heeds_conv_extras = true;
  static constexpr bool fuses_blocks = std::is_same_v<Real, float>;
  static constexpr bool calibrates = std::is_same_v<Element, Bf16>;

  /// If set, it is shown the input of each dense layer of a back end that calibrates.
  std::function<void(int layer, std::span<const Element> input)> observer;

  static std::string name() { return text("CPU, ", omp_get_max_threads(), " threads"); }

  static Index packed_filter_size(const math::ConvGather& gather) {
    return cpu::packed_filter_size<Element, Real>(gather);
  }
  static Index packed_layer_size(const math::SlabLayer<Element, Real>& layer) { return cpu::packed_layer_size(layer); }
  /// Filters that are packed for different layouts cannot be shared.
  static int filter_layout(const math::ConvGather& gather) { return cpu::winograd::suits(gather) ? 1 : 0; }
  static int filter_gradient_splits(const math::ConvGeometry& geometry) {
    return cpu::filter_gradient_splits<Element, Real>(geometry);
  }

  template <class Out>
  void launch(const math::Convolve<Element, Real, Out>& kernel) const {
    const math::Shortcut<Element>& shortcut = kernel.extras.shortcut;
    observe(kernel.packed_filter, kernel.gather.source(), kernel.source);
    observe(shortcut.packed_filter, shortcut.geometry.input, shortcut.source);
    cpu::run(kernel);
  }

  static void launch(const math::Nms& kernel) { cpu::nms(kernel); }

  template <class Score>
  static void launch(const math::TopK<Score>& kernel) {
    cpu::top_k(kernel);
  }

  /// A kernel with loops of its own has an overload of cpu::run(). Any other is a functor.
  template <class Kernel>
  static void launch(const Kernel& kernel) {
    if constexpr (requires { cpu::run(kernel); }) {
      cpu::run(kernel);
    } else {
      cpu::traverse<Real>(kernel);
    }
  }

 private:
  void observe(const Element* filter, const Shape& shape, const Element* input) const {
    if (!observer || !input) return;
    if (const int layer = cpu::FilterHeader::of(filter).layer; layer >= 0)
      observer(layer, {input, input + shape.elements()});
  }
};

using Cpu = BasicCpu<float>;
/// Activations in bf16, with fp32 sums and master weights. It also runs the calibrated layers of an int8 model in 8
/// bits.
using CpuBf16 = BasicCpu<float, Bf16>;

}  // namespace pomona
