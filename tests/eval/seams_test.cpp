#include "pomona/predict/seams.hpp"

#include <doctest/doctest.h>

#include "pomona/core/random.hpp"

namespace pomona {
namespace {

using PerTile = std::vector<std::vector<Detection>>;

std::vector<Detection> merge_tiles(const Tiling& tiling, const PerTile& per_tile) {
  std::vector<Sighting> sightings;
  for (Index tile = 0; tile < tiling.count(); ++tile) {
    for (const Detection& detection : per_tile.at(tile)) sightings.push_back({tile, detection});
  }
  // One for all cases, so that anything left over from the last photo would show.
  static seams::Merger merge;
  std::vector<Detection> merged;
  merge(tiling, sightings, merged);
  return merged;
}

/// What an honest detector reports: each object, cut to each tile that shows some of it. The anchor names the object.
PerTile seen_in(const Tiling& tiling, const std::vector<Box>& objects, float jitter = 0) {
  Random random(7);
  const auto off = [&] { return jitter * static_cast<float>(random.uniform(-1, 1)); };
  PerTile per_tile(tiling.count());
  for (Index tile = 0; tile < tiling.count(); ++tile) {
    const auto [left, top, right, bottom] = tiling[tile];
    const Box area = BasicBox<int>{left, top, right, bottom}.as<float>();
    for (int i = 0; i < std::ssize(objects); ++i) {
      const Box& box = objects[i];
      if (!math::touch(box, area)) continue;
      const Box part = seams::intersection(Box{box.x1 + off(), box.y1 + off(), box.x2 + off(), box.y2 + off()}, area);
      if (part.width() > 0 && part.height() > 0)
        per_tile[tile].push_back({part, static_cast<float>(random.uniform(0.3, 1)), 0, i});
    }
  }
  return per_tile;
}

// Two tiles, [0, 100) and [80, 180), that meet at 90.
const Tiling two_tiles = Tiling::at_scale({100, 180}, 1, 100, 0.2);

TEST_CASE("tiles cover the photo, overlap as asked, and share it out") {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Extent photo{1 + random.below(900), 1 + random.below(900)};
    const Tiling tiling = Tiling::at_scale(photo, 0.5, 50, 0.25);
    CHECK(tiling.tile == Extent{std::min(photo.height, 100), std::min(photo.width, 100)});
    CHECK(tiling[tiling.count() - 1].right == photo.width);
    CHECK(tiling[tiling.count() - 1].bottom == photo.height);
    for (Index i = 1; i < std::ssize(tiling.columns); ++i) {
      CHECK(tiling.columns[i].start <= tiling.columns[i - 1].start + 75);
      CHECK(tiling.columns[i].own_begin == tiling.columns[i - 1].own_end);
    }
  }
}

TEST_CASE("a fruit counts once wherever a seam cuts it, even one wider than the overlap") {
  for (const float side : {16.0F, 50.0F}) {
    for (int left = 30; left < 110; ++left) {
      const Box fruit{static_cast<float>(left), 20, static_cast<float>(left) + side, 20 + side};
      const std::vector<Detection> merged = merge_tiles(two_tiles, seen_in(two_tiles, {fruit}));
      REQUIRE(merged.size() == 1);
      CHECK(merged[0].box == fruit);
    }
  }
}

TEST_CASE("two fruit that overlap on a seam count twice") {
  for (int left = 60; left < 110; ++left) {
    const auto x = static_cast<float>(left);
    CHECK(merge_tiles(two_tiles, seen_in(two_tiles, {{x, 20, x + 16, 36}, {x + 5, 20, x + 21, 36}})).size() == 2);
  }
}

TEST_CASE("the tile that is nearer gives the score, and classes stay apart") {
  const Box box{81, 0, 91, 10};
  const std::vector<Detection> merged = merge_tiles(two_tiles, {{{box, 0.25F}}, {{box, 0.75F}}});
  REQUIRE(merged.size() == 1);
  CHECK(merged[0].score == 0.25F);
  CHECK(merge_tiles(two_tiles, {{{{82, 0, 96, 10}, 0.5F, 0}}, {{{84, 0, 98, 10}, 0.5F, 1}}}).size() == 2);
}

TEST_CASE("a fruit that each tile puts just across the seam is kept") {
  CHECK(merge_tiles(two_tiles, {{{{84, 0, 98, 14}, 0.5F}}, {{{82, 0, 96, 14}, 0.5F}}}).size() == 1);
}

TEST_CASE("every one of thousands of touching fruit is found once, through noisy boxes") {
  Random random(3);
  std::vector<Box> objects;
  for (int y = 0; y < 60; ++y) {
    for (int x = 0; x < 80; ++x) {
      const auto left = static_cast<float>(19 * x + random.below(5)),
                 top = static_cast<float>(19 * y + random.below(5));
      objects.push_back({left, top, left + 20, top + 20});
    }
  }
  const Tiling tiling = Tiling::at_scale({1150, 1530}, 1, 128, 0.25);
  const std::vector<Detection> merged = merge_tiles(tiling, seen_in(tiling, objects, 1.5F));
  std::vector<int> finds(objects.size());
  for (const Detection& found : merged)
    finds[found.anchor] += math::iou(found.box, objects[found.anchor]) > 0.7F ? 1 : 0;
  CHECK(merged.size() == objects.size());
  CHECK(std::ranges::count(finds, 1) == std::ssize(objects));
  CHECK(std::ranges::is_sorted(merged, std::greater(), &Detection::score));
}

}  // namespace
}  // namespace pomona
