// How a detector's training cuts its photos.
#include "pomona/train/views.hpp"

#include <doctest/doctest.h>

#include <atomic>

#include "pomona/train/choose_input.hpp"

namespace pomona {
namespace {

InputSize chosen(Extent photo, double object, const Recipe& recipe = {}) {
  return training::choose_input({{.size = photo, .objects = {{{0, 0, object, object}}}}}, recipe);
}

TEST_CASE("photos are tiled when asked, or when their objects would shrink too far") {
  constexpr Extent camera{3456, 5184};
  const auto sides = [](const InputSize& input) { return std::pair(input.tile, input.short_side); };
  CHECK(sides(chosen({512, 512}, 20)) == std::pair(0, 512));
  CHECK(sides(chosen({1024, 1024}, 40)) == std::pair(0, 800));
  CHECK(sides(chosen(camera, 400)) == std::pair(0, 800));
  CHECK(sides(chosen(camera, 120)) == std::pair(960, 512));
  CHECK(sides(chosen(camera, 30)) == std::pair(512, 512));
  CHECK(sides(chosen(camera, 120, {.size = 1000})) == std::pair(0, 1000));
  CHECK(sides(chosen(camera, 120, {.tile = 1024})) == std::pair(1024, 800));
  CHECK(sides(chosen(camera, 120, Recipe::apple_paper({}))) == std::pair(1024, 800));
  CHECK(chosen(camera, 120, {.tile = 1024}).overlap == doctest::Approx(180.0 / 1024));
  CHECK(chosen({1024, 1024}, 120).is_outsize(camera));
  CHECK(!chosen({1024, 1024}, 120).is_outsize({1024, 1280}));
  CHECK(!chosen({1024, 1024}, 120).with(800, {}).is_outsize(camera));
}

TEST_CASE("a large photo is decoded once, and its tiles' boxes lie on their objects") {
  std::atomic<int> decoded = 0;
  Image image = Image::black({600, 900});
  Photo photo{.size = image.size()};
  for (int y = 20; y < 560; y += 90) {
    for (int x = 20; x < 860; x += 90) {
      fill(image, {x, y, x + 40, y + 40}, {255, 255, 255});
      photo.objects.push_back({BasicBox<int>{x, y, x + 40, y + 40}.as<double>()});
    }
  }
  photo.reader = [&] {
    ++decoded;
    return image;
  };
  const std::vector photos{photo};
  const Recipe recipe{.size = 128, .tile = 256, .crop = 96, .augmentation = {.flip = 0.5, .zoom = 1.3, .mosaic = 0.5}};
  training::Views views(photos, training::choose_input(photos, recipe), recipe);
  CHECK(views.sizes() == std::vector(9, Extent{96, 96}));

  Prefetch<LabelledImage> samples(30, 4, [&](Index i) { return views.load(static_cast<int>(i % 9), Random(i)); });
  const std::vector<LabelledImage> all = samples.next(30);
  int boxes = 0, astray = 0;
  for (const auto& [tile, targets] : all) {
    for (const Target& target : targets) {
      ++boxes;
      astray += *tile.pixel(static_cast<int>(target.box.centre_y()), static_cast<int>(target.box.centre_x())) < 200;
    }
  }
  CHECK(boxes > 40);
  CHECK(astray == 0);
  CHECK(decoded == 1);
  CHECK(views.load(3, Random(3)).image == all[3].image);
}

TEST_CASE("a point's square is scaled with its photo, but not by a zoom") {
  const Box square{108, 108, 148, 148};
  const std::vector<Photo> photos{
      {.size = {256, 256}, .objects = {{.box = square.as<double>(), .square = square}}, .reader = [] {
         return Image::black({256, 256});
       }}};
  const Recipe recipe{.size = 128, .augmentation = {.zoom = 1.4}};
  training::Views views(photos, training::choose_input(photos, recipe), recipe);
  for (int seed = 0; seed < 20; ++seed)
    CHECK(views.load(0, Random(seed)).targets.at(0).box.area() == doctest::Approx(20 * 20));
}

TEST_CASE("a stored photo gives back any part of itself") {
  Image ramps = Image::black({300, 520});
  for (int y = 0; y < 300; ++y) {
    for (int x = 0; x < 520; ++x)
      fill(ramps, {x, y, x + 1, y + 1}, {std::uint8_t(x * 255 / 520), std::uint8_t(y * 255 / 300), 90});
  }
  PhotoStore store(1);
  CHECK_THROWS_AS(store.read(0, {0, 0, 1, 1}, []() -> Image { fail("damaged"); }), Error);
  for (const Rectangle part :
       {Rectangle{0, 0, 520, 300}, Rectangle{250, 255, 513, 257}, Rectangle{519, 299, 520, 300}}) {
    const Image read = store.read(0, part, [&] { return ramps; });
    CHECK(std::ranges::equal(read.rgb, crop(ramps, part).rgb, [](int a, int b) { return std::abs(a - b) <= 3; }));
  }
}

}  // namespace
}  // namespace pomona
