// Warp-wide instructions and asynchronous copies.
//
// Fragment layouts are written as CUTLASS states them (cute/atom/mma_traits_sm80.hpp and copy_traits_sm75.hpp): strides
// into a flat matrix. The kernels think in rows and columns, so the two are unlikely to share a misreading.
#include <cstdint>
#include <cstring>

#include "pomona/core/error.hpp"
#include "pomona/cuda/hopper/intrinsics.hpp"
#include "scheduler.hpp"

namespace pomona::emulator {
namespace {

using cuda::warp_size;

constexpr std::size_t line_bytes = 16;

void require_shared_line(const void* line) { require_shared(line, line_bytes, line_bytes); }

template <class Instruction>
Instruction execute(Instruction lane) {
  meet_warp(Instruction::on_warp, &lane);
  return lane;
}

template <class T>
struct Shuffle {
  T value;
  int from;
  T result = 0;

  static void on_warp(const WarpOperands& lanes) {
    for (void* lane : lanes) {
      auto& own = *static_cast<Shuffle*>(lane);
      own.result = static_cast<Shuffle*>(lanes.at(own.from))->value;
    }
  }
};

struct Ballot {
  bool vote;
  std::uint32_t result = 0;

  static void on_warp(const WarpOperands& lanes) {
    std::uint32_t votes = 0;
    for (int lane = 0; lane < warp_size; ++lane) votes |= static_cast<Ballot*>(lanes[lane])->vote ? 1U << lane : 0U;
    for (void* lane : lanes) static_cast<Ballot*>(lane)->result = votes;
  }
};

struct StoreMatrices {
  void* row;
  const std::uint32_t* pairs;

  static void on_warp(const WarpOperands& lanes) {
    for (int lane = 0; lane < warp_size; ++lane) {
      for (int matrix = 0; matrix < 4; ++matrix) {
        auto* row = static_cast<std::uint32_t*>(static_cast<StoreMatrices*>(lanes[8 * matrix + lane / 4])->row);
        std::memcpy(row + lane % 4, static_cast<StoreMatrices*>(lanes[lane])->pairs + matrix, sizeof *row);
      }
    }
  }
};

// The next two touch only operands that are already checked, and would take most of the time if instrumented.

template <bool transpose>
struct LoadMatrices {
  const void* row;
  std::uint32_t* result;

  __attribute__((no_sanitize("address", "undefined"))) static void on_warp(const WarpOperands& operands) {
    const auto* lanes = operands.data();
    std::uint16_t elements[warp_size * 8];
    for (std::size_t lane = 0; lane < warp_size; ++lane) {
      __builtin_memcpy(elements + 8 * lane, static_cast<LoadMatrices*>(lanes[lane])->row, line_bytes);
    }
    for (int lane = 0; lane < warp_size; ++lane) {
      for (int matrix = 0; matrix < 4; ++matrix) {
        const int low = 64 * matrix + (transpose ? lane % 4 * 16 + lane / 4 : 2 * lane);
        const std::uint32_t high = elements[low + (transpose ? 8 : 1)];
        static_cast<LoadMatrices*>(lanes[lane])->result[matrix] = elements[low] | high << 16;
      }
    }
  }
};

struct MultiplyAdd {
  float* sums;
  const std::uint32_t* a;
  std::uint32_t b[2];

  __attribute__((no_sanitize("address", "undefined"))) static void on_warp(const WarpOperands& operands) {
    const auto* lanes = operands.data();
    float left[16 * 16];         // m + 16 k
    float right[8 * 16];         // n + 8 k
    float product[16 * 8] = {};  // m + 16 n
    for (int lane = 0; lane < warp_size; ++lane) {
      const auto& own = *static_cast<MultiplyAdd*>(lanes[lane]);
      for (int i = 0; i < 8; ++i) {
        left[lane % 4 * 32 + lane / 4 + i % 2 * 16 + i / 2 % 2 * 8 + i / 4 * 128] = half(own.a[i / 2], i % 2);
      }
      for (int i = 0; i < 4; ++i) right[lane % 4 * 16 + lane / 4 + i % 2 * 8 + i / 2 * 64] = half(own.b[i / 2], i % 2);
    }
    for (int n = 0; n < 8; ++n) {
      for (int k = 0; k < 16; ++k) {
        for (int m = 0; m < 16; ++m) product[m + 16 * n] += left[m + 16 * k] * right[n + 8 * k];
      }
    }
    for (int lane = 0; lane < warp_size; ++lane) {
      float* own = static_cast<MultiplyAdd*>(lanes[lane])->sums;
      for (int i = 0; i < 4; ++i) own[i] += product[lane % 4 * 32 + lane / 4 + i % 2 * 16 + i / 2 * 8];
    }
  }

  __attribute__((no_sanitize("address", "undefined"))) static float half(std::uint32_t pair, int which) {
    return __builtin_bit_cast(float, pair >> 16 * which << 16);
  }
};

}  // namespace

void require_aligned(const void* address, std::size_t alignment) {
  if ((reinterpret_cast<std::uintptr_t>(address) & (alignment - 1)) != 0) {
    fail("misaligned access: ", address, " is not a multiple of ", alignment);
  }
}

void complete_copies(int pending) {
  AsyncCopies& copies = own_copies();
  auto copy = copies.pending.begin();
  for (; copy != copies.pending.end() && copy->group < copies.open_group - pending; ++copy) {
    if (copy->from) {
      std::memcpy(copy->to, copy->from, line_bytes);
    } else {
      std::memset(copy->to, 0, line_bytes);
    }
  }
  copies.pending.erase(copies.pending.begin(), copy);
}

void load_matrices(std::uint32_t (&to)[4], const void* row, bool transpose) {
  require_shared_line(row);
  if (transpose) {
    execute(LoadMatrices<true>{row, to});
  } else {
    execute(LoadMatrices<false>{row, to});
  }
}

void store_matrices(void* row, const std::uint32_t (&from)[4]) {
  require_shared_line(row);
  execute(StoreMatrices{row, from});
}

}  // namespace pomona::emulator

namespace pomona::cuda {

float shuffle_xor(float value, int distance) {
  return emulator::execute(emulator::Shuffle<float>{value, thread_index() % warp_size ^ distance}).result;
}

int shuffle_from(int value, int lane) { return emulator::execute(emulator::Shuffle<int>{value, lane}).result; }

std::uint32_t ballot(bool vote) { return emulator::execute(emulator::Ballot{vote}).result; }

/// The copy may land at any time up to its wait. So the old contents are lost at once, and the new come last.
void copy_async(void* to, const void* from, bool exists) {
  emulator::require_shared_line(to);
  emulator::require_aligned(from, emulator::line_bytes);
  std::memset(to, emulator::nan_byte, emulator::line_bytes);
  emulator::AsyncCopies& copies = emulator::own_copies();
  copies.pending.push_back({to, exists ? from : nullptr, copies.open_group});
}

void commit_copies() { ++emulator::own_copies().open_group; }

void multiply_add(float (&sums)[4], const std::uint32_t (&a)[4], std::uint32_t b0, std::uint32_t b1) {
  emulator::execute(emulator::MultiplyAdd{sums, a, {b0, b1}});
}

}  // namespace pomona::cuda
