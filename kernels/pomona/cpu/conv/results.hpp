// The end of a convolution on a CPU: its sums, still in the first-level cache, become the destination's pixels.
#pragma once

#include <array>

#include "pomona/cpu/tile_product.hpp"
#include "pomona/math/conv.hpp"
#include "pomona/math/pyramid.hpp"

namespace pomona::cpu {

/// Some channels of a few pixels.
struct ResultBlock {
  const Index* pixels;
  int count;
  int first_channel;
  int channels;
};

/// It is virtual so that the products are compiled once for all types of destination.
template <class Real>
class Results {
 public:
  /// The maps that write() will need for some elements of the destination.
  virtual std::array<Lookahead, 3> lookaheads(Index first, Index count, Index steps) const = 0;
  /// `sums` has a row for each pixel, and may be overwritten.
  virtual void write(ResultBlock block, Real* sums, Index pitch) const = 0;

 protected:
  ~Results() = default;
};

template <class T, class Real, class Out>
class ConvResults final : public Results<Real> {
 public:
  explicit ConvResults(const math::Convolve<T, Real, Out>& kernel) : kernel_(kernel) {}

  std::array<Lookahead, 3> lookaheads(Index first, Index count, Index steps) const override {
    return {Lookahead::over(kernel_.destination, first, count, steps),
            Lookahead::over(kernel_.residual == kernel_.destination ? nullptr : kernel_.residual, first, count, steps),
            Lookahead::over(kernel_.extras.relu_output, first, count, steps)};
  }

  [[gnu::flatten]] void write(ResultBlock block, Real* sums, Index pitch) const override {
    if (kernel_.extras.coarse) add_coarse(block, sums, pitch);
    const Real* bias = kernel_.bias;
    const Out* residual = kernel_.residual;
    const T* relu_output = kernel_.extras.relu_output;
    Out* destination = kernel_.destination;
    const Activation activation = kernel_.activation;
    const Index channels = shape_.channels;
    for_each_lanes<Real>(
        block.channels, [=]<class Lanes>(Lanes /*lanes*/, int column) __attribute__((always_inline)) {
          using Value = typename Lanes::Value;
          const int channel = block.first_channel + column;
          const Value shift = bias ? Lanes::load(bias + channel) : Value(0);
          for (int i = 0; i < block.count; ++i) {
            const Index element = block.pixels[i] * channels + channel;
            Value value = Lanes::load(sums + i * pitch + column) + shift;
            if (residual) value += Lanes::load(residual + element);
            value = math::activate(activation, value);
            if (relu_output)
              value = math::activation_gradient(Activation::relu, Lanes::load(relu_output + element), value);
            Lanes::store(destination + element, value);
          }
        });
  }

 private:
  [[gnu::noinline]] void add_coarse(ResultBlock block, Real* sums, Index pitch) const {
    const math::NearestRatio ratio{kernel_.extras.coarse_extent, shape_.extents[0]};
    const Shape coarse = shape_.with_extent(ratio.source);
    for (int i = 0; i < block.count; ++i, sums += pitch) {
      const Index pixel = coarse.pixel(ratio.nearest(shape_.position(block.pixels[i])));
      const T* from = kernel_.extras.coarse + pixel * shape_.channels + block.first_channel;
      for_each_lanes<Real>(block.channels, [&]<class Lanes>(Lanes /*lanes*/, int column) {
        Lanes::store(sums + column, Lanes::load(sums + column) + Lanes::load(from + column));
      });
    }
  }

  math::Convolve<T, Real, Out> kernel_;
  Shape shape_ = kernel_.gather.destination();
};

}  // namespace pomona::cpu
