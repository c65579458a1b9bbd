// Bilinear resizing on a CPU, one axis after the other: the two source rows of a resized row are blended once.
#pragma once

#include "pomona/cpu/simd.hpp"
#include "pomona/cpu/threads.hpp"
#include "pomona/math/bilinear.hpp"

namespace pomona::cpu {

/// Row y of the resized map, still at the source's width.
template <class T, class Real>
[[gnu::flatten, gnu::noinline]] void resize_down(const math::Bilinear<Real>& bilinear, const T* map, int channels,
                                                 Index image, int y, Real* row) {
  const auto blend = bilinear.down.blend(y);
  const int length = bilinear.across.source_side * channels;
  const T* first = map + (image * bilinear.down.source_side + blend.first) * length;
  const T* second = map + (image * bilinear.down.source_side + blend.second) * length;
  for_each_lanes<Real>(length, [=]<class Lanes>(Lanes /*lanes*/, int i) {
    Lanes::store(row + i, blend(Lanes::load(first + i), Lanes::load(second + i)));
  });
}

/// Calls `write(lanes, channel, value)` for column x of such a row.
template <class Real, class Write>
[[gnu::always_inline]] inline void resize_across(const math::BilinearAxis<Real>& across, const Real* row, int channels,
                                                 int x, Write&& write) {
  const auto blend = across.blend(x);
  const Real* first = row + Index{blend.first} * channels;
  const Real* second = row + Index{blend.second} * channels;
  for_each_lanes<Real>(channels, [&]<class Lanes>(Lanes lanes, int channel) {
    write(lanes, channel, blend(Lanes::load(first + channel), Lanes::load(second + channel)));
  });
}

template <class T, class Real>
[[gnu::flatten]] void resize_rows(const math::Resize<T, Real> kernel, Index begin, Index end) {
  const int channels = kernel.shape.channels;
  const auto [height, width] = kernel.shape.extents[0];
  Real* blended = thread_scratch<Real>(0, Index{kernel.bilinear.across.source_side} * channels);
  for (Index row = begin; row < end; ++row) {
    resize_down(kernel.bilinear, kernel.x, channels, row / height, static_cast<int>(row % height), blended);
    for (int x = 0; x < width; ++x) {
      const Index pixel = row * width + x;
      resize_across(kernel.bilinear.across, blended, channels, x, [&]<class Lanes>(Lanes /*lanes*/, int c, auto value) {
        kernel.slice(math::At<Lanes>{{}, pixel, c, channels}).add(kernel.y, value);
      });
    }
  }
}

/// The gradient sums a source row's readers down first, so that it passes over `dy` in order.
template <class T, class Real>
[[gnu::flatten]] void resize_rows(const math::ResizeGradient<T, Real> kernel, Index begin, Index end) {
  const int channels = kernel.shape.channels;
  const math::BilinearAxis<Real> down = kernel.bilinear.down, across = kernel.bilinear.across;
  Real* sums = thread_scratch<Real>(0, Index{across.resized_side} * channels);
  for (Index row = begin; row < end; ++row) {
    std::fill_n(sums, Index{across.resized_side} * channels, Real(0));
    down.for_each_reader(static_cast<int>(row % down.source_side), [&](int y, Real weight) {
      const Index first = (row / down.source_side * down.resized_side + y) * across.resized_side;
      for (Index x = 0; x < across.resized_side; ++x) {
        for_each_lanes<Real>(channels, [&]<class Lanes>(Lanes /*lanes*/, int c) {
          const math::At<Lanes> at{{}, x, c, channels};
          at.write(sums, at.read(sums) + kernel.slice(at).read(kernel.dy, first + x) * typename Lanes::Value(weight));
        });
      }
    });
    for (int x = 0; x < across.source_side; ++x) {
      for_each_lanes<Real>(channels, [&]<class Lanes>(Lanes /*lanes*/, int c) {
        const math::At<Lanes> at{{}, row * across.source_side + x, c, channels};
        typename Lanes::Value total(0);
        across.for_each_reader(
            x, [&](int reader, Real weight) { total += at.read(sums, reader) * decltype(total)(weight); });
        at.add(kernel.dx, total);
      });
    }
  }
}

template <class Kernel>
  requires requires(Kernel kernel) { resize_rows(kernel, 0, 0); }
void run(const Kernel& kernel) {
  const Shape& shape = kernel.shape;
  parallel_ranges(Index{shape.batch} * shape.extents[0].height, shape.elements(),
                  [&](Index begin, Index end) { resize_rows(kernel, begin, end); });
}

}  // namespace pomona::cpu
