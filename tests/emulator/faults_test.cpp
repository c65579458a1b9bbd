// Each kernel here has a fault that can be switched off, to show that the emulator finds the fault and nothing else.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "cuda/device.hpp"
#include "pomona/cuda/lanes.hpp"
#include "pomona/cuda/stream.hpp"
#include "support/kernel_checks.hpp"

namespace pomona::test {
namespace {

using namespace cuda;
using doctest::Contains;

constexpr int slots = 256;

template <class Body, int thread_count, int shared_floats>
struct TestBlock {
  static constexpr int threads = thread_count;
  using Shared = float[shared_floats];

  Body body;
  float* global;

  void operator()(Shared& shared) const { body(shared, global); }
};

/// Runs body(shared, global) on each thread. `global` starts as ones, and is returned.
template <int threads = 64, int shared_floats = slots, class Body>
Floats run(Body body, Index blocks = 1) {
  const auto global = put<float>(Cuda{}, Floats(slots, 1));
  Stream().launch(blocks, TestBlock<Body, threads, shared_floats>{body, global.data()});
  return global.read();
}

bool has_nan(const Floats& values) {
  return std::any_of(values.begin(), values.end(), [](float value) { return std::isnan(value); });
}

TEST_CASE("the emulator exposes a missing barrier, whichever way the data flows") {
  const auto pass_on = [](int writer, bool barrier) {
    return run([=](float* shared, float* global) {
      if (thread_index() == writer) shared[0] = 1;
      if (barrier) sync_block();
      global[thread_index()] = shared[0];
    });
  };
  in_each_thread_order([&] { CHECK_FALSE(has_nan(pass_on(20, true))); });
  for (const auto& [name, writer] : {std::pair{"forward", 63}, {"reverse", 0}, {"shuffled", 20}}) {
    const ThreadOrder order(name);
    CHECK(has_nan(pass_on(writer, false)));
  }
}

TEST_CASE("the emulator's thread orders differ, and an unknown one is refused") {
  const auto arrivals = [](const char* name) {
    const ThreadOrder order(name);
    return run([](float* /*shared*/, float* global) { global[1 + block_index() * 64 + thread_index()] = global[0]++; },
               3);
  };
  CHECK(arrivals("forward")[1] == 1);
  CHECK(arrivals("reverse")[1] == 192);
  CHECK(arrivals("shuffled") != arrivals("forward"));
  CHECK(arrivals("shuffled") != arrivals("reverse"));
  CHECK_THROWS_WITH_AS(arrivals("sideways"), Contains("POMONA_THREAD_ORDER"), Error);
}

TEST_CASE("the emulator delays an asynchronous copy until the wait that covers it") {
  const auto read_group = [](int group) {
    return run<1>([=](float* shared, float* global) {
      std::fill_n(shared, 8, 1.0F);
      for (const int first : {0, 4}) {
        copy_async(shared + first, global, true);
        commit_copies();
      }
      wait_for_copies<1>();
      global[4] = shared[group == 0 ? 0 : 4];
      wait_for_copies<0>();
    });
  };
  CHECK_FALSE(has_nan(read_group(0)));
  CHECK(has_nan(read_group(1)));
  const auto uncommitted = [](float* shared, float* global) {
    copy_async(shared, global, true);
    wait_for_copies<0>();
  };
  CHECK_THROWS_WITH_AS(run<1>(uncommitted), Contains("copies in flight"), Error);
}

TEST_CASE("the emulator refuses misaligned and misplaced accesses") {
  const auto load_at = [](int i) { run([=](float* /*shared*/, float* global) { Lanes<4>::load(global + i); }); };
  CHECK_NOTHROW(load_at(4));
  CHECK_THROWS_WITH_AS(load_at(2), Contains("misaligned"), Error);

  const auto copy = [](int to, int from) {
    run<1>([=](float* shared, float* global) {
      copy_async(shared + to, global + from, true);
      commit_copies();
      wait_for_copies<0>();
    });
  };
  CHECK_NOTHROW(copy(slots - 4, 4));
  CHECK_THROWS_WITH_AS(copy(1, 0), Contains("misaligned"), Error);
  CHECK_THROWS_WITH_AS(copy(0, 1), Contains("misaligned"), Error);
  CHECK_THROWS_WITH_AS(copy(slots, 0), Contains("not in shared memory"), Error);

  const auto matrices_from_global = [](float* /*shared*/, float* global) {
    std::uint32_t fragment[4];
    load_matrices<false>(fragment, global);
  };
  CHECK_THROWS_WITH_AS(run(matrices_from_global), Contains("not in shared memory"), Error);
}

TEST_CASE("the emulator reports deadlocks and divergence") {
  const auto early_exit = [](float* /*shared*/, float* /*global*/) {
    if (thread_index() != 5) sync_block();
  };
  CHECK_THROWS_WITH_AS(run(early_exit), Contains("63 wait at a barrier"), Error);

  const auto partial_warp = [](float* /*shared*/, float* /*global*/) {
    if (thread_index() < 16) shuffle_xor(0, 1);
  };
  CHECK_THROWS_WITH_AS(run(partial_warp), Contains("16 wait for their warp"), Error);

  const auto two_barriers = [](float* /*shared*/, float* /*global*/) {
    if (thread_index() < 32) sync_block();
    if (thread_index() >= 32) sync_block();
  };
  CHECK_THROWS_WITH_AS(run(two_barriers), Contains("diverge between the barriers"), Error);

  const auto two_instructions = [](float* /*shared*/, float* /*global*/) {
    if (thread_index() % 2 == 0) shuffle_xor(0, 1);
    ballot(true);
  };
  CHECK_THROWS_WITH_AS(run(two_instructions), Contains("lanes diverge"), Error);
}

TEST_CASE("the emulator enforces the limits of a launch") {
  const auto idle = [](float* /*shared*/, float* /*global*/) {};
  CHECK_NOTHROW((run<1024, 99 * 256>(idle)));
  CHECK_THROWS_WITH_AS((run<1025>(idle)), Contains("invalid configuration"), Error);
  CHECK_THROWS_WITH_AS((run<32, 99 * 256 + 1>(idle)), Contains("shared memory"), Error);
  CHECK_THROWS_WITH_AS(run(idle, Index{1} << 31), Contains("more than CUDA allows"), Error);
  const auto bulky = [table = std::array<float, 1024>{}](float* /*shared*/, float* global) { *global = table[0]; };
  CHECK_THROWS_WITH_AS(run(bulky), Contains("invalid argument"), Error);

  // More than 48 KiB of shared memory must be asked for first.
  CUstream_st* stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  const cudaLaunchConfig_t config{.gridDim = {}, .blockDim = {}, .dynamicSmemBytes = 48 * 1024 + 1, .stream = stream};
  CHECK(cudaLaunchKernelEx<int>(
            &config, [](int /*unused*/) {}, 0) == cudaErrorInvalidValue);
  cudaStreamDestroy(stream);
}

TEST_CASE("the emulator's memory starts as NaN, and copies must stay inside it") {
  const Cuda device;
  const auto memory = device.allocate(2 * sizeof(float));
  Floats values(3);
  device.download(values.data(), memory.get(), 2 * sizeof(float));
  CHECK(std::isnan(values[1]));
  CHECK_THROWS_AS(device.download(values.data(), memory.get(), 3 * sizeof(float)), Error);
  CHECK_THROWS_AS(device.zero(values.data(), sizeof(float)), Error);
}

}  // namespace
}  // namespace pomona::test
