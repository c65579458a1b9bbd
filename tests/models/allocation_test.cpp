// After its first frame, a predictor allocates nothing. This program's malloc counts calls on their way to glibc's, so
// it sees OpenMP's as well as those of operator new.
#include <doctest/doctest.h>

#include <atomic>

#include "support/camera.hpp"

namespace {

std::atomic<long> allocation_count;

void* counted_allocation(void* memory) {
  ++allocation_count;
  return memory;
}

}  // namespace

extern "C" {

void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* memory, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept { return counted_allocation(__libc_malloc(bytes)); }
void* calloc(std::size_t count, std::size_t bytes) noexcept { return counted_allocation(__libc_calloc(count, bytes)); }
void* realloc(void* memory, std::size_t bytes) noexcept { return counted_allocation(__libc_realloc(memory, bytes)); }
void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  return counted_allocation(__libc_memalign(alignment, bytes));
}
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept { return memalign(alignment, bytes); }
}

namespace pomona::test {
namespace {

long allocations_in(const auto& work) {
  const long before = allocation_count;
  work();
  return allocation_count - before;
}

TEST_CASE("a detector allocates nothing after its first frame, though that was empty") {
  for (const Route& route : detector_routes) {
    for (const int threads : {1, 2}) {
      INFO(std::string(route.name), " on ", threads, " threads");
      const Detector detector(apple_net(route.input), Cpu{}, {.threads = threads});
      const CameraBuffer night(Image::black(route.frame), PixelFormat::bgr, 5);
      const CameraBuffer day(drawn_apples(route.frame), PixelFormat::bgr, 5);
      std::size_t at_night = 0, by_day = 0;
      CHECK(allocations_in([&] { at_night = detector(night.frame()).size(); }) > 0);
      CHECK(allocations_in([&] { by_day = detector(day.frame()).size(); }) == 0);
      CHECK(allocations_in([&] { detector(night.frame()); }) == 0);
      CHECK(by_day > at_night);
    }
  }
}

TEST_CASE("a segmenter allocates nothing after its first frame") {
  for (const Extent size : {Extent{64, 90}, Extent{150, 201}}) {
    for (const int short_side : {0, 64, 180}) {
      const Segmenter segmenter(parts_net(short_side), Cpu{}, {.threads = 2});
      const CameraBuffer night(Image::black(size), PixelFormat::rgba, 0), day(drawn_apples(size), PixelFormat::rgba, 0);
      CHECK(allocations_in([&] { segmenter(night.frame()); }) > 0);
      CHECK(allocations_in([&] { segmenter(day.frame()); }) == 0);
    }
  }
}

}  // namespace
}  // namespace pomona::test
