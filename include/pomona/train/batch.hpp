// Photos with their labels, at the network's scale, and how each kind of label enters a graph.
#pragma once

#include <bit>

#include "pomona/data/mask.hpp"
#include "pomona/ops/objects.hpp"
#include "pomona/ops/pixel_classes.hpp"
#include "pomona/predict/network_input.hpp"

namespace pomona {

/// All that a graph needs to know of a batch.
struct BatchShape {
  int images = 0;
  Extent padded;
  int capacity = 0;

  /// Grows to hold what `other` holds, in as many images as before.
  void include(const BatchShape& other) {
    padded = {std::max(padded.height, other.padded.height), std::max(padded.width, other.padded.width)};
    capacity = std::max(capacity, other.capacity);
  }
};

template <class Batch>
BatchShape shape_of(const Batch& batch) {
  return {static_cast<int>(batch.images.size()), padded_size(batch.images), batch.capacity()};
}

struct ObjectBatch {
  std::vector<Image> images;
  std::vector<std::vector<Target>> labels;
  /// Decides what samplers choose.
  std::uint64_t seed = 0;
  /// Where these images start among those of all processes.
  std::uint64_t first_image = 0;

  /// Room for the fullest image, rounded up so that few batches need a plan of their own.
  int capacity() const {
    std::size_t most = 64;
    for (const auto& objects : labels) most = std::max(most, objects.size());
    return static_cast<int>(std::bit_ceil(most));
  }

  template <class G>
  static Objects<G> label_input(G& graph, const BatchShape& shape) {
    return {graph, shape.images, shape.capacity};
  }

  template <class G>
  void write_labels(auto& plan, const Objects<G>& input, int classes) const {
    const Index room = input.targets.shape.channels;
    require(labels.size() == images.size() && capacity() <= room,
            "a batch needs one list of objects for each image, within the graph's capacity");
    std::vector<Target> targets(labels.size() * room);
    std::vector<math::BatchObjects::Counts> counts;
    for (const std::vector<Target>& in_image : labels) {
      for (const auto& [box, label] : in_image) {
        require(label >= Target::crowd && label < classes, "the label ", label, " is not one of the model's ", classes);
        require(box.width() > 0 && box.height() > 0 && std::isfinite(box.area()), "an object's box has no area");
      }
      const std::span row(&targets[counts.size() * room], in_image.size());
      std::ranges::copy(in_image, row.begin());
      const auto crowds = std::ranges::stable_partition(row, [](const Target& t) { return t.label != Target::crowd; });
      counts.push_back({static_cast<int>(row.size() - crowds.size()), static_cast<int>(row.size())});
    }
    plan.write(input.targets, targets);
    plan.write(input.counts, counts);
    plan.write(input.seed, std::vector{seed, first_image});
  }
};

struct MaskBatch {
  static_assert(Mask::ignored == math::ignored_label);

  std::vector<Image> images;
  std::vector<Mask> labels;

  /// Masks need no more room than their images.
  static int capacity() { return 0; }

  template <class G>
  static Labels<G> label_input(G& graph, const BatchShape& shape) {
    return graph.template input<std::uint8_t>("masks", Shape::map(shape.images, shape.padded, 1));
  }

  template <class G>
  void write_labels(auto& plan, const Labels<G>& input, int classes) const {
    require(labels.size() == images.size(), "a batch needs one mask for each image");
    for (std::size_t i = 0; i < labels.size(); ++i) require_size(labels[i], images[i].size());
    const std::vector<std::uint8_t> padded = pad_together<Mask>(labels, input.shape, Mask::ignored);
    // Adding one wraps `ignored` round to zero.
    std::uint8_t needed = 0;
    for (const std::uint8_t label : padded) needed = std::max<std::uint8_t>(needed, label + 1);
    require(needed <= classes, "the label ", needed - 1, " is not one of the model's ", classes);
    plan.write(input, padded);
  }
};

template <class Net>
concept SegmentationModel = requires(const Net net) { net.settings.tile(); };

template <class Net>
using BatchFor = std::conditional_t<SegmentationModel<Net>, MaskBatch, ObjectBatch>;

}  // namespace pomona
