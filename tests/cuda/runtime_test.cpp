#include <doctest/doctest.h>

#include <cstdint>
#include <functional>

#include "cuda/device.hpp"
#include "support/kernel_checks.hpp"

namespace pomona::test {
namespace {

TEST_CASE("a CUDA handle can be made anywhere, and says why if it cannot be used") {
  const Cuda device;
  if (Cuda::available()) {
    CHECK_FALSE(device.name().empty());
  } else {
    CHECK_THROWS_AS(device.allocate(1), Error);
  }
}

TEST_CASE("CUDA memory is aligned, and too much of it is an error" * needs_device()) {
  Cuda::use_device(0);
  const Cuda device;
  CHECK(device.free_memory() > 0);
  CHECK(reinterpret_cast<std::uintptr_t>(device.allocate(3).get()) % 256 == 0);
  CHECK_THROWS_WITH_AS(device.allocate(std::size_t{1} << 50), doctest::Contains("out of memory"), Error);
  check_items(device, 5);
}

TEST_CASE("a CUDA graph runs only when replayed, and copies of a handle share it" * needs_device()) {
  std::function<void()> replay;
  const Cuda device;
  const auto values = put<float>(device, Floats{1, 1, 1, 1});
  {
    const Cuda copy = device;
    replay = copy.capture([&] {
      copy.zero(values.data(), 2 * sizeof(float));
      device.launch(AddIndex{4, values.data()});
    });
  }
  CHECK(values.read() == Floats{1, 1, 1, 1});
  replay();
  replay();
  CHECK(values.read() == Floats{0, 1, 5, 7});
}

TEST_CASE("what a CUDA graph cannot hold is refused, and the stream recovers" * needs_device()) {
  const Cuda device;
  const auto values = put<float>(device, Floats{1, 1});
  CHECK_THROWS_AS(device.capture([&] { device.allocate(16); }), Error);
  CHECK_THROWS_AS(device.capture([&] { device.synchronize(); }), Error);
  CHECK_THROWS_AS(device.capture([&] { values.read(); }), Error);
  CHECK_THROWS_AS(device.capture([&] { device.capture([] {}); }), Error);
  CHECK_THROWS_WITH(device.capture([] { fail("the work failed"); }), "the work failed");
  device.capture([&] { device.launch(AddIndex{2, values.data()}); })();
  CHECK(values.read() == Floats{1, 2});
}

TEST_CASE("CUDA sums of fractions repeat to the last bit" * needs_device()) {
  const Cuda device;
  Random random(1);
  Floats fractions(5000);
  for (float& fraction : fractions) fraction = static_cast<float>(random.normal());
  const auto values = put<float>(device, fractions);
  const auto starts = put<int>(device, std::vector{0, 5000});
  const Shape shape = Shape::matrix(5, 1000);
  const auto sums = [&] {
    const auto results = put<float>(device, Floats(2000 + 10 + 2));
    device.launch(SumMoments<float, 2>{shape, values.data(), results.data()});
    device.launch(SumRows<float>{shape, values.data(), results.data() + 2000});
    device.launch(SumRuns{1, starts.data(), values.data(), results.data() + 2010});
    return results.read();
  };
  const Floats first = sums();
  in_each_thread_order([&] { check_equal(sums(), first); });
}

}  // namespace
}  // namespace pomona::test
