// Choosing which positives and negatives of an image carry a loss. Each gets a random priority, and a top-k takes the
// highest, which is sampling without replacement. Priorities are hashes of the step's seed and the anchor's number, so
// the choice depends on no order of work.
#pragma once

#include "pomona/core/hash.hpp"
#include "pomona/math/anchors.hpp"
#include "pomona/math/traversal.hpp"

namespace pomona::math {

struct SamplingRules {
  int samples;
  int most_positives;
  /// Tells the samplers of one model apart.
  int stream = 0;
  /// 0 for no limit.
  int negatives_per_positive = 0;
  /// Libra R-CNN's: positives evenly over objects, and negatives evenly over three ranges of IoU.
  bool balanced = false;

  POMONA_HD int positives_taken(int found) const { return at_most(found, most_positives); }

  POMONA_HD int negatives_taken(int found, int positives) const {
    const int room = at_most(found, samples - positives);
    return negatives_per_positive > 0 ? at_most(room, negatives_per_positive * at_least(positives, 1)) : room;
  }
};

struct DrawPriorities {
  static constexpr Traversal traversal = Traversal::items;
  /// A tier counts for more than any draw, and both together fit a float exactly.
  static constexpr int draw_bits = 22;
  static constexpr float absent = -1;
  Index count;
  Shape shape;
  SamplingRules rules;
  const std::uint64_t* seed;  ///< And after it, the number of this batch's first image.
  const AnchorTarget* targets;
  float* priorities;  ///< [image][positives, negatives][index in image]

  POMONA_HD void operator()(Index element) const {
    const Position at = shape.position(element / shape.channels);
    const AnchorTarget& own = targets[element];
    const Index length = count / shape.batch;
    const bool negative = own.label == AnchorTarget::background;
    // Only proposals are balanced, and an image's proposals lie together.
    const int tier = !rules.balanced ? 0
                     : negative      ? negative_tier(own, at.image, targets + at.image * length)
                                     : positive_tier(own, at.image, targets + at.image * length);
    const auto priority = static_cast<float>((tier << draw_bits) + draw(1, at.image, own));
    float* row =
        priorities + 2 * length * at.image + index_in_image(shape, at, static_cast<int>(element % shape.channels));
    row[0] = own.positive() ? priority : float{absent};
    row[length] = negative ? priority : float{absent};
  }

  POMONA_HD int draw(int round, int image, const AnchorTarget& target) const {
    const std::uint64_t key =
        mix(mix(seed[0] + static_cast<std::uint64_t>(2 * rules.stream + round)) + seed[1] + image);
    return static_cast<int>(mix(key + static_cast<std::uint32_t>(target.anchor)) >> (64 - draw_bits));
  }

  /// 1 for the first few of each object, in a draw of their own.
  POMONA_HD int positive_tier(const AnchorTarget& own, int image, const AnchorTarget* all) const {
    if (!own.positive()) return 0;
    int objects = 0;
    int ahead = 0;
    for (int i = 0; i < shape.channels; ++i) {
      objects += all[i].anchor < 0 ? 1 : 0;
      ahead += all[i].object == own.object && draw(0, image, all[i]) > draw(0, image, own) ? 1 : 0;
    }
    const double even_share = std::rint(static_cast<double>(rules.most_positives) / objects);
    return ahead < even_share + 1 ? 1 : 0;
  }

  /// 2 for the first few of each third of the IoU range, 1 for the others that touch an object, and 0 for the rest.
  POMONA_HD int negative_tier(const AnchorTarget& own, int image, const AnchorTarget* all) const {
    if (own.iou == 0) return 0;
    const auto third = [](const AnchorTarget& target) { return static_cast<int>(3.0 * target.iou); };
    const int own_draw = draw(0, image, own);
    int positives = 0;
    int ahead = 0;
    for (int i = 0; i < shape.channels; ++i) {
      positives += all[i].positive() ? 1 : 0;
      const bool rival = all[i].label == AnchorTarget::background && all[i].iou > 0 && third(all[i]) == third(own);
      ahead += rival && draw(0, image, all[i]) > own_draw ? 1 : 0;
    }
    return ahead < (rules.samples - rules.positives_taken(positives)) / 3 ? 2 : 1;
  }
};

/// An image's samples, positives first, from the top-k of its two rows of priorities.
struct Samples {
  Shape shape;
  SamplingRules rules;
  const int* best;  ///< [image][positives, negatives][samples]
  const int* found;

  POMONA_HD int positives(Index image) const { return rules.positives_taken(found[2 * image]); }
  POMONA_HD int count(Index image) const {
    return positives(image) + rules.negatives_taken(found[2 * image + 1], positives(image));
  }

  /// Which of the targets is sample `i`.
  POMONA_HD Index element(Index image, int i) const {
    const int* own = best + 2 * image * rules.samples;
    return element_of(shape, static_cast<int>(image),
                      i < positives(image) ? own[i] : own[rules.samples + i - positives(image)]);
  }
};

struct IgnoreAll {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  AnchorTarget* targets;

  POMONA_HD void operator()(Index i) const { targets[i] = {.label = AnchorTarget::ignored}; }
};

/// Puts each sample back in its own place.
struct ScatterSamples {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  Samples samples;
  const AnchorTarget* targets;
  AnchorTarget* sampled;

  POMONA_HD void operator()(Index item) const {
    const Index image = item / samples.rules.samples;
    const auto i = static_cast<int>(item % samples.rules.samples);
    if (i < samples.count(image)) sampled[samples.element(image, i)] = targets[samples.element(image, i)];
  }
};

/// Lists the samples, as targets and as regions to pool.
struct GatherSamples {
  static constexpr Traversal traversal = Traversal::items;
  Index count;
  Samples samples;
  const AnchorTarget* targets;
  AnchorTarget* sampled;
  Detection* regions;
  int* region_counts;

  POMONA_HD void operator()(Index item) const {
    const Index image = item / samples.rules.samples;
    const auto i = static_cast<int>(item % samples.rules.samples);
    sampled[item] =
        i < samples.count(image) ? targets[samples.element(image, i)] : AnchorTarget{.label = AnchorTarget::ignored};
    regions[item] = {.box = sampled[item].prior, .anchor = sampled[item].anchor};
    if (i == 0) region_counts[image] = samples.count(image);
  }
};

}  // namespace pomona::math
