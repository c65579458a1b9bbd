#include "pomona/data/mask.hpp"

#include <doctest/doctest.h>

#include <numbers>

#include "pomona/core/random.hpp"
#include "pomona/data/mask_dataset.hpp"
#include "pomona/data/natural_order.hpp"
#include "pomona/data/rasterise.hpp"

namespace pomona {
namespace {

constexpr Extent sheet{23, 31};

Point anywhere(Random& random) { return {random.uniform(-10, 41), random.uniform(-10, 33)}; }

template <class Inside>
Mask where(const Inside& is_inside) {
  Mask mask = Mask::filled(sheet);
  for (int y = 0; y < sheet.height; ++y) {
    for (int x = 0; x < sheet.width; ++x) *mask.pixel(y, x) = is_inside(Point{x + 0.5, y + 0.5});
  }
  return mask;
}

TEST_CASE("a resized mask takes the label under each pixel's centre") {
  CHECK(resize(Mask{6, 1, {0, 1, 2, 3, 4, 5}}, {1, 2}) == Mask{2, 1, {1, 4}});
  CHECK(resize(Mask{2, 2, {1, 2, 3, 255}}, {3, 4}) == Mask{4, 3, {1, 1, 2, 2, 3, 3, 255, 255, 3, 3, 255, 255}});
  CHECK_THROWS_AS(resize(Mask{}, {2, 2}), Error);
}

TEST_CASE("a polygon covers the pixels that it winds about an odd number of times") {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<Point> corners(3 + random.below(6));
    for (Point& corner : corners) corner = anywhere(random);
    Mask mask = Mask::filled(sheet);
    MaskPen(mask, 1).polygon(corners);
    CHECK(mask == where([&](Point p) {
            constexpr double turn = 2 * std::numbers::pi;
            const auto bearing = [&](Point to) { return std::atan2(to.y - p.y, to.x - p.x); };
            double swept = 0;
            for (std::size_t i = 0; i < corners.size(); ++i) {
              swept += std::remainder(bearing(corners[(i + 1) % corners.size()]) - bearing(corners[i]), turn);
            }
            return std::lround(swept / turn) % 2 != 0;
          }));
  }
}

TEST_CASE("a line covers the pixels within half its width") {
  Random random(2);
  for (int trial = 0; trial < 50; ++trial) {
    const Point a = anywhere(random), b = anywhere(random);
    const double width = random.uniform(1, 12);
    Mask mask = Mask::filled(sheet);
    MaskPen(mask, 1).line(std::vector{a, a, b}, width);
    CHECK(mask == where([&](Point p) {
            const double dx = b.x - a.x, dy = b.y - a.y;
            const double along = std::clamp(((p.x - a.x) * dx + (p.y - a.y) * dy) / (dx * dx + dy * dy), 0.0, 1.0);
            return p.distance_to({a.x + along * dx, a.y + along * dy}) < width / 2;
          }));
  }
}

TEST_CASE("a patch is cut to the mask, and its zeros paint nothing") {
  Mask mask = Mask::filled({2, 2}, 7);
  MaskPen pen(mask, 1);
  pen.patch({1, 1, {1}}, {-1e9, 0});
  CHECK_FALSE(pen.has_painted());
  pen.patch({3, 2, {1, 1, 1, 1, 0, 255}}, {-0.5, -1});
  CHECK(pen.has_painted());
  CHECK(mask == Mask{2, 2, {7, 1, 7, 7}});
}

TEST_CASE("numbers in names sort by value") {
  const std::vector<std::string> names{"9.jpg",         "10.jpg",       "row2/f2.jpg",
                                       "row2/f003.jpg", "row2/f10.jpg", "row10/f1.jpg"};
  CHECK(std::ranges::is_sorted(names, {}, natural_key));
  CHECK(natural_key("a1") != natural_key("b1"));
}

TEST_CASE("the paper's split tests on the first 30%") {
  const auto frames = [](int count) {
    MaskDataset dataset{{"background", "fruit"}};
    for (int i = 0; i < count; ++i) dataset.photos.push_back({.name = text(i), .pixel_counts = {2, 1}});
    return dataset;
  };
  const MaskSplit split = split_as_paper(frames(891));
  CHECK(split.test.pixel_counts() == std::vector<std::int64_t>{534, 267});
  CHECK(split.train.photos.size() == 624);
  CHECK(split.test.photos.front().name == "0");
  CHECK(split.train.photos.front().name == "267");
  CHECK(split_as_paper(frames(2)).test.photos.size() == 1);
  CHECK_THROWS_AS(split_as_paper(frames(1)), Error);
}

}  // namespace
}  // namespace pomona
