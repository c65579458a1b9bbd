// How a filter's gradient is shared among threads: by panels of its columns and, since narrow filters have too few, by
// splits of the places that it sums over. Both depend on the shape alone.
#pragma once

#include "pomona/cpu/threads.hpp"
#include "pomona/cpu/tile_product.hpp"
#include "pomona/math/conv.hpp"

namespace pomona::cpu {

/// Output gradients are copied into bands of this many channels, so that a tile's rows lie close together. It is a
/// multiple of every tile height and every vector.
inline constexpr int output_band = 48;

template <class Real>
struct GradientTasks {
  Panels<Real> panels;
  Index places;
  int splits;

  GradientTasks(int columns, Index place_count, int wanted_tasks, int least_places)
      : panels{columns},
        places(place_count),
        splits(static_cast<int>(
            std::min<Index>(divide_up(wanted_tasks, panels.count()), divide_up(places, Index{least_places})))) {}

  Index first_place(Index split) const { return places * split / splits; }
};

/// Calls `Blocks(kernel).run_split(split, first panel, end panel)` for every part of Blocks::tasks().
template <class Blocks, class T, class Real>
void run_gradient_tasks(const math::FilterGradient<T, Real>& kernel) {
  const GradientTasks<Real> tasks = Blocks::tasks(kernel.geometry);
  const Index panels = tasks.panels.count();
  const Index cost = kernel.geometry.output.elements() * kernel.geometry.patch_size();
  parallel_ranges(tasks.splits * panels, cost, [&](Index begin, Index end) {
    for (Index split = begin / panels; begin < end && split * panels < end; ++split) {
      Blocks(kernel).run_split(split, static_cast<int>(std::max<Index>(begin - split * panels, 0)),
                               static_cast<int>(std::min(end - split * panels, panels)));
    }
  });
}

}  // namespace pomona::cpu
