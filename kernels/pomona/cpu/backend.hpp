// The tuned CPU back end: xsimd vectors of the instruction set chosen at compile time, and OpenMP threads.
#pragma once

#include <string>

#include "pomona/core/error.hpp"
#include "pomona/cpu/convolve.hpp"
#include "pomona/cpu/filter_gradient.hpp"
#include "pomona/cpu/host_device.hpp"
#include "pomona/cpu/selection.hpp"
#include "pomona/cpu/traversals.hpp"

namespace pomona {

template <class RealType>
struct BasicCpu : cpu::HostDevice {
  using Real = RealType;
  using Element = Real;

  static std::string name() { return text("CPU, ", omp_get_max_threads(), " threads"); }

  static Index packed_filter_size(const math::ConvGather& gather) { return cpu::packed_filter_size<Real>(gather); }
  static int filter_gradient_splits(const math::ConvGeometry& geometry) {
    return cpu::filter_gradient_splits<Real>(geometry);
  }

  static void launch(const math::PackFilter<Real, Real>& kernel) { cpu::pack_filter(kernel); }
  static void launch(const math::Convolve<Real, Real>& kernel) { cpu::convolve(kernel); }
  static void launch(const math::FilterGradient<Real, Real>& kernel) { cpu::filter_gradient(kernel); }
  static void launch(const math::Nms& kernel) { cpu::nms(kernel); }

  template <class Score>
  static void launch(const math::TopK<Score>& kernel) {
    cpu::top_k(kernel);
  }

  template <class Kernel>
  static void launch(const Kernel& kernel) {
    cpu::traverse<Real>(kernel);
  }
};

using Cpu = BasicCpu<float>;

}  // namespace pomona
