#include "pomona/data/corrupt.hpp"

#include <doctest/doctest.h>

#include <fstream>

#include "pomona/data/resize.hpp"
#include "support/distance.hpp"

namespace pomona {
namespace {

/// Written by tests/oracle/corruptions.py.
Path corruption_fixture(const std::string& name) { return Path(POMONA_FIXTURES) / "corruptions" / name; }
Image clean_scene() { return read_image(corruption_fixture("scene.png")); }

/// Of the change: its mean and its size, and how it differs to the right, downwards and in the next channel.
std::array<double, 5> change_statistics(const Image& photo, const Image& result) {
  std::vector<double> change(result.rgb.begin(), result.rgb.end());
  for (std::size_t i = 0; i < change.size(); ++i) change[i] -= photo.rgb[i];
  std::array<double, 5> sums{}, counts{};
  const auto add = [&](int statistic, double value) { sums[statistic] += value, ++counts[statistic]; };
  const int row = 3 * photo.width;
  for (int i = 0; i < std::ssize(change); ++i) {
    add(0, change[i]);
    add(1, std::abs(change[i]));
    if (i % row >= 3) add(2, std::abs(change[i] - change[i - 3]));
    if (i >= row) add(3, std::abs(change[i] - change[i - row]));
    if (i % 3 > 0) add(4, std::abs(change[i] - change[i - 1]));
  }
  std::ranges::transform(sums, counts, sums.begin(), std::divides());
  return sums;
}

TEST_CASE("deterministic corruptions equal the imagecorruptions package's") {
  const Image photo = clean_scene();
  for (const std::string name : {"defocus_blur", "brightness", "pixelate", "jpeg_compression"}) {
    const Image stack = read_image(corruption_fixture(name + ".png"));
    for (int severity = 1; severity <= 5; ++severity) {
      INFO(name, ' ', severity);
      const Image expected = crop(stack, {0, (severity - 1) * photo.height, photo.width, severity * photo.height});
      const Image result = Corruption(name, {.severity = severity})(photo);
      if (name == "jpeg_compression") {
        const double root_mean_square = test::distance(result.rgb, expected.rgb) / std::sqrt(photo.rgb.size());
        CHECK(20 * std::log10(255 / root_mean_square) >= 35);
      } else {
        CHECK(test::largest_difference(result.rgb, expected.rgb) <= 1);
      }
    }
  }
}

TEST_CASE("random corruptions are distributed like the imagecorruptions package's") {
  constexpr int seeds = 16;
  const Image photo = clean_scene();
  std::ifstream file(corruption_fixture("statistics.txt"));
  int cases = 0;
  for (std::string name; file >> name; ++cases) {
    int severity = 0, their_seeds = 0;
    file >> severity >> their_seeds;
    std::array<double, 5> means{};
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      const Image result = Corruption(name, {severity, seed, {corruption_fixture("texture.png")}})(photo);
      const auto sample = change_statistics(photo, result);
      for (std::size_t i = 0; i < means.size(); ++i) means[i] += sample[i] / seeds;
    }
    for (std::size_t i = 0; i < means.size(); ++i) {
      double mean = 0, deviation = 0;
      file >> mean >> deviation;
      INFO(name, ' ', severity, ", statistic ", i, ": ", means[i], " against ", mean);
      // Four standard errors, and a tenth of a level: where a result is a whole level, the package's rounding errors
      // truncate about half of the values to the level below.
      CHECK(std::abs(means[i] - mean) <= 4 * deviation * std::sqrt(1.0 / seeds + 1.0 / their_seeds) + 0.1);
    }
  }
  CHECK(cases == 9 * 5);
}

TEST_CASE("a corruption depends on the seed and the photo, and not on the number of threads") {
  const Image photo = resize(clean_scene(), {150, 131});
  const int threads = omp_get_max_threads();
  int random_ones = 0;
  for (const std::string& name : corruption_names()) {
    INFO(name);
    const Corruption corruption(name, {.severity = 3, .seed = 7});
    omp_set_num_threads(1);
    const Image alone = corruption(photo);
    omp_set_num_threads(3);
    CHECK(corruption(photo) == alone);
    CHECK(alone.size() == photo.size());
    CHECK(alone != photo);
    random_ones += Corruption(name, {.severity = 3, .seed = 8})(photo) != alone ? 1 : 0;
  }
  omp_set_num_threads(threads);
  CHECK(random_ones == 9);

  Image other = photo;
  ++other.rgb[0];
  CHECK(test::distance(Corruption("gaussian")(other).rgb, Corruption("gaussian")(photo).rgb) > 1000);
}

TEST_CASE("the smallest, the longest and black photos are corrupted") {
  for (const Extent size : {Extent{32, 32}, {35, 1100}, {1100, 33}}) {
    for (const std::string& name : corruption_names()) {
      CHECK(Corruption(name, {.severity = 5})(Image::black(size)).size() == size);
    }
  }
  CHECK(Corruption("brightness", {.severity = 2})(Image::black({32, 32})).rgb[0] == 51);
}

TEST_CASE("a large photo's elastic shifts, drawn on a coarser grid, are as strong as the definition says") {
  constexpr Extent size{700, 1100};
  const corruptions::Plane shifts = corruptions::smooth_noise(size, 1, Random(1));
  // Uniform noise has a variance of 1/3, and a Gaussian filter divides it by 4 pi times the product of its deviations.
  const double expected = std::sqrt(1 / (3 * 4 * std::numbers::pi * 7 * 11));
  CHECK(std::abs(test::length(shifts.values) / std::sqrt(size.area()) / expected - 1) < 0.1);
}

TEST_CASE("frost says which texture it used") {
  CHECK(Corruption("frost").description() == "frost at severity 1 (texture: drawn)");
  const Path texture = corruption_fixture("texture.png");
  CHECK(Corruption("frost", {.frost_textures = {texture}}).texture_source() == texture.string());
  CHECK(Corruption("fog", {.frost_textures = {texture}}).texture_source().empty());
}

TEST_CASE("a corruption's name, severity and photo are checked") {
  CHECK(Corruption("JPEG").name() == "jpeg_compression");
  CHECK(Corruption("motion-blur").name() == "motion_blur");
  CHECK_THROWS_WITH_AS(Corruption("rain"), doctest::Contains("choose from gaussian_noise, "), Error);
  CHECK_THROWS_WITH_AS(Corruption("fog", {.severity = 0}), doctest::Contains("from 1 to 5"), Error);
  CHECK_THROWS_WITH_AS(Corruption("fog", {.severity = 6}), doctest::Contains("from 1 to 5"), Error);
  CHECK_THROWS_WITH_AS(Corruption("fog")(Image::black({31, 90})), doctest::Contains("too small"), Error);
}

}  // namespace
}  // namespace pomona
