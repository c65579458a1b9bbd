// The boxes and labels that every contender is given.
#pragma once

#include "kernels/problem.hpp"
#include "pomona/core/random.hpp"
#include "pomona/math/anchors.hpp"

namespace bench {

/// On whole pixels, so that areas are exact and every back end decides alike.
inline Box box_in(Extent photo, Random& random) {
  const int width = 1 + photo.width / 25 + random.below(photo.width / 8);
  const int height = 1 + photo.height / 25 + random.below(photo.height / 8);
  const int x = random.below(photo.width - width);
  const int y = random.below(photo.height - height);
  return BasicBox<int>{x, y, x + width, y + height}.as<float>();
}

/// For `focal`. One anchor in a hundred is positive.
inline std::vector<math::AnchorTarget> drawn_targets(const Problem& problem) {
  Random random = Random(0).fork("targets");
  std::vector<math::AnchorTarget> targets(problem.input().pixels());
  for (math::AnchorTarget& target : targets) {
    if (random.chance(0.01)) target.label = random.below(problem.channels);
  }
  return targets;
}

/// For `assign`.
struct Scene {
  static constexpr int stride = 8;

  math::AnchorGrid grid;
  Extent photo;
  std::vector<Target> objects;
  std::vector<math::BatchObjects::Counts> counts;

  explicit Scene(const Problem& problem)
      : grid(math::AnchorGrid::of(problem.input(), stride, {8})),
        photo{stride * problem.size.height, stride * problem.size.width},
        objects(Index{problem.batch} * problem.channels),
        counts(problem.batch, {problem.channels, problem.channels}) {
    Random random = Random(0).fork("objects");
    for (Target& object : objects) object.box = box_in(photo, random);
  }
};

/// The result of `assign`: each anchor's object.
inline std::vector<float> owners(const std::vector<math::AnchorTarget>& targets) {
  std::vector<float> objects;
  for (const math::AnchorTarget& target : targets) objects.push_back(static_cast<float>(target.object));
  return objects;
}

}  // namespace bench
