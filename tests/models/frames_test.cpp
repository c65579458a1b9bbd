// Predicting on a camera's buffers: formats, strides, bad frames and threads.
#include <doctest/doctest.h>

#include <climits>
#include <future>
#include <set>

#include "support/camera.hpp"

namespace pomona::test {
namespace {

constexpr std::array pixel_formats{PixelFormat::rgb, PixelFormat::bgr, PixelFormat::rgba, PixelFormat::bgra};

bool same_detections(const std::vector<Detection>& some, const std::vector<Detection>& others) {
  return std::ranges::equal(some, others, [](const Detection& a, const Detection& b) {
    return a.box == b.box && a.score == b.score && a.label == b.label;
  });
}

TEST_CASE("a frame of any format and stride gives its image's detections, whatever came before") {
  Random random(2);
  for (const Route& route : detector_routes) {
    INFO(std::string(route.name));
    const Image photo = drawn_apples(route.frame);
    const Detector detector(apple_net(route.input), Cpu{});
    const std::vector<Detection> expected = detector(photo);
    REQUIRE(!expected.empty());
    CHECK(same_detections(detector.candidates(detector.prepare(photo)), detector.candidates(photo)));
    detector(drawn_apples({171, 140}, 5));
    for (const PixelFormat format : pixel_formats) {
      const CameraBuffer buffer(photo, format, random.below(3) * random.below(40));
      CHECK(same_detections(detector(buffer.frame()), expected));
    }
  }
}

TEST_CASE("a frame of any format and stride gives its image's mask") {
  const Image photo = drawn_apples({150, 201});
  for (const int short_side : {0, 64, 180}) {
    const Segmenter segmenter(parts_net(short_side), Cpu{});
    const Mask expected = segmenter(photo);
    REQUIRE(expected != Mask::filled(photo.size(), expected.labels[0]));
    segmenter(drawn_apples({171, 140}, 5));
    for (const PixelFormat format : pixel_formats) CHECK(segmenter(CameraBuffer(photo, format, 7).frame()) == expected);
  }
}

TEST_CASE("a bad frame is refused by its fault") {
  const std::array<std::uint8_t, 64> bytes{};
  const Detector detector(apple_net({}), Cpu{});
  const Segmenter segmenter(parts_net(0), Cpu{});
  const auto refused = [&](const Frame& frame, const char* cause) {
    CHECK_THROWS_WITH_AS(detector(frame), doctest::Contains(cause), Error);
    CHECK_THROWS_WITH_AS(segmenter(frame), doctest::Contains(cause), Error);
  };
  refused({nullptr, 4, 4}, "null");
  refused({bytes.data(), 0, 4}, "0x4 has no pixels");
  refused({bytes.data(), 4, -4}, "4x-4 has no pixels");
  refused({bytes.data(), INT_MAX, INT_MAX}, "over the limit");
  refused({bytes.data(), 20'000, 20'000}, "250 megapixels");
  refused({bytes.data(), 4, 4, 11}, "stride of 11 bytes is less than a row");
  refused({bytes.data(), 4, 4, 12, PixelFormat::bgra}, "which takes 16");
  refused({bytes.data(), 4, 4, -12}, "stride of -12 bytes");
  refused({bytes.data(), 4, 4, Index{1} << 62}, "over the limit of 1 GiB");
  refused({bytes.data(), 4, 4, 0, PixelFormat{9}}, "format");
  CHECK_THROWS_WITH_AS(Detector(apple_net({}), Cpu{}, {.threads = -1}), doctest::Contains("not -1"), Error);
}

TEST_CASE("a predictor uses the threads that it was given, and leaves the caller's count alone") {
  // A thread of its own starts with no OpenMP threads, so all that appear are the predictor's.
  const auto threads_added = [](int threads) {
    const auto running = [] { return std::set<Path>(std::filesystem::directory_iterator("/proc/self/task"), {}); };
    const int usual = omp_get_max_threads();
    const std::set<Path> before = running();
    Segmenter(parts_net(0), Cpu{}, {.threads = threads})(drawn_apples({64, 96}));
    CHECK(omp_get_max_threads() == usual);
    return std::ranges::count_if(running(), [&](const Path& task) { return !before.contains(task); });
  };
  CHECK(std::async(std::launch::async, threads_added, 1).get() == 0);
  CHECK(std::async(std::launch::async, threads_added, 5).get() == 4);
}

TEST_CASE("predictors on separate threads give what each gives alone") {
  const Route& tiled = detector_routes[3];
  const Detector shared(apple_net(tiled.input), Cpu{}, {.threads = 1});
  const Segmenter alone(parts_net(64), Cpu{}, {.threads = 1});
  std::vector<std::future<bool>> agreements;
  for (int seed = 1; seed <= 4; ++seed) {
    const Image photo = drawn_apples(tiled.frame, seed);
    const auto agrees = [=, copy = shared, twin = alone, boxes = shared(photo), mask = alone(photo)] {
      const Detector own(apple_net(tiled.input), Cpu{}, {.threads = 1 + seed % 2});
      const Segmenter segmenter(parts_net(64), Cpu{}, {.threads = 1 + seed % 2});
      const Frame frame = Frame::of(photo);
      bool same = true;
      for (int repeat = 0; repeat < 3; ++repeat) {
        same &= same_detections(own(frame), boxes) && same_detections(copy(frame), boxes);
        same &= segmenter(frame) == mask && twin(frame) == mask;
      }
      return same;
    };
    agreements.push_back(std::async(std::launch::async, agrees));
  }
  for (std::future<bool>& agreement : agreements) CHECK(agreement.get());
}

}  // namespace
}  // namespace pomona::test
