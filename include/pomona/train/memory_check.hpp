// Refuses a run that would not fit in memory, before it takes any. Linux would let it start, and kill it later.
#pragma once

#include <set>

#include "pomona/cpu/free_memory.hpp"
#include "pomona/cpu/host_device.hpp"
#include "pomona/train/photo_order.hpp"
#include "pomona/train/recipe.hpp"
#include "pomona/train/run_options.hpp"
#include "pomona/train/trainer.hpp"

namespace pomona::training {

/// Which of these sizes may end up tallest or widest, whether they are scaled to fit, cropped or left alone.
inline std::set<int> extreme_sizes(const std::vector<Extent>& sizes, bool portrait) {
  std::vector<int> group;
  for (int i = 0; i < std::ssize(sizes); ++i) {
    if (is_portrait(sizes[i]) == portrait) group.push_back(i);
  }
  if (group.empty()) return {};
  const auto aspect = [&](int i) { return static_cast<double>(sizes[i].width) / sizes[i].height; };
  return {std::ranges::min(group, {}, aspect), std::ranges::max(group, {}, aspect),
          std::ranges::max(group, {}, [&](int i) { return sizes[i].height; }),
          std::ranges::max(group, {}, [&](int i) { return sizes[i].width; })};
}

/// The largest shape that a batch of one image, and one of several, may have. Batches do not mix orientations.
template <class Batch, class Load>
std::pair<BatchShape, BatchShape> largest_batches(const std::vector<Extent>& sizes, const Load& load) {
  BatchShape alone, together;
  const auto keep_larger = [](BatchShape& largest, const BatchShape& shape) {
    if (shape.padded.area() > largest.padded.area()) largest = shape;
  };
  for (const bool portrait : {false, true}) {
    BatchShape group;
    for (const int index : extreme_sizes(sizes, portrait)) {
      auto [image, labels] = load(index, Random(0));
      const BatchShape shape = shape_of(Batch{{std::move(image)}, {std::move(labels)}});
      keep_larger(alone, shape);
      group.include(shape);
    }
    keep_larger(together, group);
  }
  return {alone, together};
}

/// `needed(batch)` grows with the batch.
inline void require_room(int batch, std::size_t available, const std::string& memory,
                         const std::function<std::size_t(int)>& needed) {
  if (needed(batch) <= available) return;
  int fits = 0;
  for (int too_many = batch; too_many - fits > 1;) {
    const int middle = (fits + too_many) / 2;
    // With a little to spare, so that the advice still holds a minute later.
    (needed(middle) <= available - available / 32 ? fits : too_many) = middle;
  }
  const std::string need = needed(batch) == SIZE_MAX ? "too much" : text(needed(batch) >> 20, " MiB of");
  fail("a batch of ", batch, " needs ", need, ' ', memory, ", and ", available >> 20, " MiB is free; ",
       fits > 0 ? text("a batch of ", fits, " would fit") : "no batch would fit, so choose a smaller size or model");
}

template <class Net, class Backend, class Load>
void require_memory(const Net& net, const Backend& backend, const Recipe& recipe, const std::vector<Extent>& sizes,
                    const Load& load, const RunOptions& options) {
  constexpr bool on_host = std::derived_from<Backend, cpu::HostDevice>;
  // On a GPU, for kernels' code and captured graphs. On the host, for plans and photos that are being decoded.
  std::size_t fixed = std::size_t{on_host ? 128 : 512} << 20;
  if (on_host && !options.checkpoint.empty()) {
    // Reading a checkpoint takes up to four copies of it. Writing takes two, which leaves room for validation's model.
    const ParameterLayout layout(net.parameters, Mode::training);
    fixed += 4 * sizeof(float) * layout.total;
    for (const auto& state : optimizer_states(recipe.optimizer, recipe.averaging > 0, layout))
      fixed += 4 * sizeof(float) * state.count;
  }
  const auto largest = largest_batches<BatchFor<Net>>(sizes, load);
  const auto needed = [&](int batch) -> std::size_t {
    BatchShape shape = batch * options.processes.count == 1 ? largest.first : largest.second;
    shape.images = batch;
    const auto pixels = static_cast<std::size_t>(batch * shape.padded.area());
    try {
      TrainingGraph<Backend> graph(net.parameters);
      const RecordedLosses<TrainingGraph<Backend>, BatchFor<Net>> recorded(graph, net, shape);
      optimize(graph, recipe.optimizer, recipe.averaging > 0);
      // The host has a batch's photos and masks twice: as they were loaded, and padded.
      return footprint(std::move(graph)).bytes + fixed + (on_host ? 8 * pixels : 0);
    } catch (const Error&) {
      // No tensor can be that large, or this model cannot take a batch as small as was tried.
      if (pixels > INT_MAX || batch != recipe.batch) return SIZE_MAX;
      throw;
    }
  };
  if constexpr (on_host) {
    require_room(recipe.batch, cpu::free_memory(options.processes.count_on_machine), "memory", needed);
  } else {
    require_room(recipe.batch, backend.free_memory(), "GPU memory", needed);
  }
}

}  // namespace pomona::training
