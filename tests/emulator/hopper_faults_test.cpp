// Each kernel here has a fault that can be switched off, to show that the emulator finds the fault and nothing else.
#include <doctest/doctest.h>

#include <cmath>

#include "cuda/device.hpp"
#include "pomona/cuda/hopper/pipeline.hpp"
#include "support/kernel_checks.hpp"

namespace pomona::test {
namespace {

namespace hopper = cuda::hopper;
using doctest::Contains;

struct TwoSlabs {
  hopper::Slab slabs[2];
  hopper::Barrier full, empty;
};

template <class Body, int thread_count, class Memory = TwoSlabs>
struct HopperTestBlock {
  static constexpr int threads = thread_count;
  using Shared = Memory;

  Body body;

  void operator()(Shared& shared) const { body(shared); }
};

template <int threads, class Memory = TwoSlabs, class Body>
void run_on_hopper(Body body) {
  const EmulatedHopper device;
  cuda::Stream().launch(1, HopperTestBlock<Body, threads, Memory>{body});
}

/// Warpgroup 0 loads ones twice into the same place. Warpgroup 1 multiplies them, so each sum should be 32.
struct Handover {
  int expected_bytes = 2 * sizeof(hopper::Slab);
  bool waits_for_load = true;
  bool fences = true;
  bool releases_early = false;
  bool reads_early = false;

  float first_sum() const {
    const auto ones = put<Bf16>(Cuda{}, Floats(Index{128} * 64, 1));
    const CUtensorMap map = hopper::tiled_map(ones.data(), 128, 64, 128);
    float total = 0;
    run_on_hopper<256>([&](TwoSlabs& shared) {
      if (cuda::thread_index() == 0) {
        initialize(shared.full, 1);
        initialize(shared.empty, 128);
      }
      cuda::sync_block();
      if (cuda::thread_index() == 0) load(shared, map);
      if (cuda::thread_index() >= 128) total += multiply(shared) / 128;
    });
    return total;
  }

  void load(TwoSlabs& shared, const CUtensorMap& map) const {
    for (const unsigned parity : {1, 0}) {
      wait_for_phase(shared.empty, parity);
      arrive_expecting(shared.full, expected_bytes);
      load_tile(shared.slabs, map, shared.full, 0, 0);
    }
  }

  float multiply(TwoSlabs& shared) const {
    const std::uint64_t descriptor = shared.slabs[0].descriptor<cuda::Lines::along_sum>(0);
    float sums[16][4] = {};
    float sum = 0;
    for (const unsigned parity : {0, 1}) {
      if (waits_for_load) wait_for_phase(shared.full, parity);
      if (fences) hopper::wgmma_fence();
      hopper::wgmma<false, false>(sums, descriptor, descriptor, true);
      hopper::wgmma_commit();
      if (releases_early) arrive(shared.empty);
      if (reads_early) sum = sums[0][0];
      hopper::wgmma_wait<0>();
      if (!reads_early) sum = sums[0][0];
      if (!waits_for_load) wait_for_phase(shared.full, parity);
      if (!releases_early) arrive(shared.empty);
    }
    return sum;
  }
};

TEST_CASE("the emulator delays bulk loads and wgmma until their waits") {
  in_each_thread_order([] {
    CHECK(Handover{}.first_sum() == 32);
    CHECK(std::isnan(Handover{.waits_for_load = false}.first_sum()));
    CHECK(std::isnan(Handover{.releases_early = true}.first_sum()));
    CHECK(Handover{.reads_early = true}.first_sum() == 16);
  });
  CHECK_THROWS_WITH_AS(Handover{.fences = false}.first_sum(), Contains("no fence"), Error);
  CHECK_THROWS_WITH_AS(Handover{.expected_bytes = 8192}.first_sum(), Contains("deadlock"), Error);
}

TEST_CASE("the emulator refuses misused mbarriers and bulk loads") {
  const auto ones = put<Bf16>(Cuda{}, Floats(Index{64} * 64, 1));
  const CUtensorMap map = hopper::tiled_map(ones.data(), 64, 64);
  const auto load = [&](int line, int column, bool waits) {
    run_on_hopper<1>([&](TwoSlabs& shared) {
      initialize(shared.full, 1);
      arrive_expecting(shared.full, sizeof(hopper::Slab));
      load_tile(shared.slabs[1].pieces[line], map, shared.full, column, 0);
      if (waits) wait_for_phase(shared.full, 0);
    });
  };
  CHECK_NOTHROW(load(0, 8, true));
  CHECK_THROWS_WITH_AS(load(1, 0, true), Contains("misaligned"), Error);
  CHECK_THROWS_WITH_AS(load(16, 0, true), Contains("not in shared memory"), Error);
  CHECK_THROWS_WITH_AS(load(0, 4, true), Contains("cannot start at element 4"), Error);
  CHECK_THROWS_WITH_AS(load(0, 0, false), Contains("in flight"), Error);
  CHECK_THROWS_WITH_AS(run_on_hopper<1>([](TwoSlabs& shared) { arrive(shared.full); }), Contains("before it is"),
                       Error);
}

TEST_CASE("the emulator enforces the limits of tensor maps") {
  const auto memory = put<Bf16>(Cuda{}, Floats(64));
  const Bf16* data = memory.data();
  const Shape shape = Shape::map(1, {2, 2}, 16);
  CHECK_NOTHROW(hopper::tiled_map(data, 8, 8, 256));
  CHECK_THROWS_AS(hopper::tiled_map(data, 8, 8, 257), Error);
  CHECK_THROWS_AS(hopper::tiled_map(data + 4, 4, 8), Error);
  CHECK_THROWS_AS(hopper::tiled_map(data, 4, 12), Error);
  CHECK_THROWS_AS(hopper::tiled_map(data, 0, 8), Error);
  CHECK_NOTHROW(hopper::im2col_map(data, shape, 0, {128, 8}, 1024));
  CHECK_THROWS_AS(hopper::im2col_map(data, shape, 0, {129, 1}, 64), Error);
  CHECK_THROWS_AS(hopper::im2col_map(data, shape, 0, {1, 9}, 64), Error);
  CHECK_THROWS_AS(hopper::im2col_map(data, shape, 0, {1, 1}, 1025), Error);
}

TEST_CASE("the emulator keeps count of a Hopper block's registers and shared memory") {
  const auto trade = []<int grown>() {
    run_on_hopper<384>([](TwoSlabs& /*shared*/) {
      cuda::thread_index() < 128 ? hopper::shrink_registers<40>() : hopper::grow_registers<grown>();
    });
  };
  in_each_thread_order([&] { CHECK_NOTHROW(trade.operator()<232>()); });
  CHECK_THROWS_WITH_AS(trade.operator()<240>(), Contains("deadlock"), Error);
  CHECK_THROWS_WITH_AS(trade.operator()<160>(), Contains("cannot grow"), Error);

  const auto idle = [](auto& /*shared*/) {};
  CHECK_NOTHROW((run_on_hopper<32, char[227 << 10]>(idle)));
  CHECK_THROWS_WITH_AS((run_on_hopper<32, char[(227 << 10) + 1]>(idle)), Contains("shared memory"), Error);
}

}  // namespace
}  // namespace pomona::test
