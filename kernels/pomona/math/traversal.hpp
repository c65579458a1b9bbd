// The contract between formulas and back ends.
//
// A kernel is a plain struct of pointers and sizes, and one kernel is one launch. Most kernels are functors that say
// what happens at one place, and name the Traversal that takes them to every place. A back end supplies only the loops.
#pragma once

#include "pomona/core/shape.hpp"

namespace pomona::math {

enum class Traversal {
  /// `kernel(i)` for each i below `kernel.count`.
  items,
  /// `kernel(at)` for each pixel and channel of `kernel.shape`, several channels at a time.
  pixels,
  /// Like `pixels`, but `kernel(at, sums)` adds to `Kernel::terms` values. They are totalled over the pixels of each
  /// Chunk, into `kernel.partials[chunk][term][channel]`.
  sum_over_pixels,
  /// Like `pixels`, but `kernel(at, sums)` adds to `Kernel::terms` values. They are totalled over each pixel's
  /// channels and given to `kernel.finish(pixel, totals)`.
  sum_over_channels,
  /// For each group below `kernel.groups`: `kernel(group, i, sums)` for each i below `kernel.length(group)`, then
  /// `kernel.finish(group, totals)`.
  sum_over_groups,
};

/// Where a gradient goes: data = value + previous. `previous` is null for the first contribution, and may equal `data`.
template <class T>
struct Sink {
  T* data = nullptr;
  const T* previous = nullptr;

  Sink operator+(Index offset) const { return {data + offset, previous ? previous + offset : nullptr}; }

  template <class Real>
  POMONA_HD void add(Index i, Real value) const {
    data[i] = static_cast<T>(previous ? value + static_cast<Real>(previous[i]) : value);
  }
};

/// Lanes are adjacent channels handled together. A back end's wider Lanes have the same members, and their Value has
/// arithmetic, comparisons, select(), sqrt(), exp(), log() and a constructor that broadcasts.
template <class Real>
struct OneLane {
  using Value = Real;
  static constexpr int count = 1;

  template <class T>
  POMONA_HD static Value load(const T* from) {
    return static_cast<Real>(*from);
  }
  template <class T>
  POMONA_HD static void store(T* to, Value value) {
    *to = static_cast<T>(value);
  }
  POMONA_HD static Real sum(Value value) { return value; }
};

template <class Lanes>
concept FetchingLanes = requires { &Lanes::fetch_after; };

/// A kernel's place: one pixel and Lanes::count channels. It reads and writes any matrix with the same channels.
template <class Lanes>
struct At : Position {
  using Value = typename Lanes::Value;

  Index pixel;
  int channel;
  int channels;

  template <class T>
  POMONA_HD Value read(const T* matrix, Index row) const {
    return Lanes::load(matrix + row * channels + channel);
  }
  template <class T>
  POMONA_HD void write(T* matrix, Index row, Value value) const {
    Lanes::store(matrix + row * channels + channel, value);
  }
  template <class T>
  POMONA_HD void add(Sink<T> sink, Index row, Value value) const {
    write(sink.data, row, sink.previous ? value + read(sink.previous, row) : value);
  }

  /// Says that a map is being passed over in order, so that lanes which gain by it can fetch what follows this row.
  template <class T>
  POMONA_HD void expect([[maybe_unused]] const T* map, [[maybe_unused]] Index row) const {
    if constexpr (FetchingLanes<Lanes>) Lanes::fetch_after(map + row * channels + channel);
  }

  template <class T>
  POMONA_HD Value read(const T* map) const {
    expect(map, pixel);
    return read(map, pixel);
  }
  template <class T>
  POMONA_HD void write(T* map, Value value) const {
    expect(map, pixel);
    write(map, pixel, value);
  }
  template <class T>
  POMONA_HD void add(Sink<T> sink, Value value) const {
    expect(sink.data, pixel);
    add(sink, pixel, value);
  }
};

/// A run of pixels inside one plane. Sums are split into chunks by shape alone, never by the number of threads, which
/// is what makes them repeatable.
template <int most_pixels>
struct ChunkOf {
  Index first_pixel;
  int pixels;

  POMONA_HD static int per_plane(const Shape& shape, int level) {
    return static_cast<int>(divide_up(shape.extents[level].area(), Index{most_pixels}));
  }

  /// The number of chunks before a plane, which is level * batch + image.
  POMONA_HD static int before(const Shape& shape, int plane) {
    int chunks = 0;
    int level = 0;
    for (; plane > shape.batch; plane -= shape.batch) chunks += shape.batch * per_plane(shape, level++);
    return chunks + plane * per_plane(shape, level);
  }

  POMONA_HD static int count(const Shape& shape) { return before(shape, shape.planes()); }

  POMONA_HD static ChunkOf at(const Shape& shape, int index) {
    int level = 0;
    while (index >= shape.batch * per_plane(shape, level)) index -= shape.batch * per_plane(shape, level++);
    const int chunks = per_plane(shape, level);
    const Index start = Index{index % chunks} * most_pixels;
    const Index left = shape.extents[level].area() - start;
    return {shape.pixel({level, index / chunks, 0, 0}) + start,
            left < most_pixels ? static_cast<int>(left) : most_pixels};
  }
};

using Chunk = ChunkOf<256>;

/// Reads the partial sums that a `sum_over_pixels` kernel wrote.
template <class Real, int terms>
struct PixelSums {
  const Real* partials;
  int channels;

  POMONA_HD Real at(int chunk, int term, int channel) const {
    return partials[(Index{chunk} * terms + term) * channels + channel];
  }
};

/// How many partial sums a `sum_over_pixels` kernel writes.
inline Index partial_sum_count(const Shape& shape, int terms) {
  return Index{Chunk::count(shape)} * terms * shape.channels;
}

}  // namespace pomona::math
