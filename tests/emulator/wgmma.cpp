// wgmma, which reads shared memory and writes its sums only at the wait that covers it. Each warp does its own 16 rows.
// This file checks its own addresses, and is built with no sanitizer, since it would otherwise take most of the time.
#include <array>
#include <bit>
#include <cstring>
#include <deque>

#include "hopper.hpp"
#include "pomona/core/error.hpp"

namespace pomona::emulator {
namespace {

using cuda::warp_size;

constexpr int depth = 16;
constexpr int warp_rows = 16;
constexpr int most_columns = 256;

/// An operand as its descriptor lays it out: in pieces of 8 elements, along the sum unless `transposed`.
class Operand {
 public:
  Operand(std::uint64_t descriptor, bool transposed)
      : start_(field(descriptor, 0)),
        leading_(field(descriptor, 16)),
        stride_(field(descriptor, 32)),
        transposed_(transposed) {
    require(descriptor >> 46 == 1 << 16, "only descriptors with the 128-byte swizzle and no base offset are emulated");
  }

  /// to[k][i] is element k of row or column `first + i`.
  template <int room>
  void read(float (&to)[depth][room], int first, int count) const {
    const auto memory = block_shared_memory();
    const std::uint32_t base = cuda::shared_address(memory.data());
    for (int i = 0; i < count; i += transposed_ ? 8 : 1) {
      for (int k = 0; k < depth; k += transposed_ ? 1 : 8) {
        const std::size_t offset = swizzled(address(first + i, k)) - base;
        std::uint16_t piece[8];
        if (offset + sizeof piece > memory.size()) fail("a wgmma operand is not in shared memory");
        std::memcpy(piece, memory.data() + offset, sizeof piece);
        for (int j = 0; j < 8; ++j) {
          (transposed_ ? to[k][i + j] : to[k + j][i]) = std::bit_cast<float>(std::uint32_t{piece[j]} << 16);
        }
      }
    }
  }

 private:
  static std::uint32_t field(std::uint64_t descriptor, int bit) { return (descriptor >> bit & 0x3fff) * 16; }

  std::uint32_t address(int outer, int k) const {
    if (transposed_) return start_ + outer / 64 * leading_ + k / 8 * stride_ + k % 8 * 128 + outer % 64 * 2;
    return start_ + outer / 8 * stride_ + outer % 8 * 128 + k * 2;
  }

  std::uint32_t start_, leading_, stride_;
  bool transposed_;
};

struct Started {
  Wgmma operands;
  std::array<float*, warp_size> sums;
  int group;

  void complete(int warp) const {
    const int columns = 8 * operands.quads;
    float a[depth][warp_rows];
    float b[depth][most_columns];
    Operand(operands.a, operands.transpose_a).read(a, warp % 4 * warp_rows, warp_rows);
    Operand(operands.b, operands.transpose_b).read(b, 0, columns);
    for (int row = 0; row < warp_rows; ++row) {
      float product[most_columns];
      for (int column = 0; column < columns; ++column) {
        float sum = 0;
        for (int k = 0; k < depth; ++k) sum += a[k][row] * b[k][column];
        product[column] = sum;
      }
      for (int column = 0; column < columns; column += 2) {
        float* pair = sums[row % 8 * 4 + column % 8 / 2] + (column / 8 * 4 + row / 8 * 2);
        for (int i = 0; i < 2; ++i) pair[i] = product[column + i] + (operands.accumulate ? pair[i] : 0);
      }
    }
  }
};

struct WarpQueue {
  std::deque<Started> started;
  int open_group = 0;
  /// Since the sums were last the thread's own to touch.
  bool fenced = false;
};

int own_warp() { return cuda::thread_index() / warp_size; }
WarpQueue& own_queue() { return block_state<std::array<WarpQueue, 32>>()[own_warp()]; }

void start_on_warp(const WarpOperands& lanes) {
  WarpQueue& queue = own_queue();
  require(queue.fenced, "a wgmma has no fence before it");
  Started started{*static_cast<Wgmma*>(lanes[0]), {}, queue.open_group};
  for (int lane = 0; lane < warp_size; ++lane) {
    const Wgmma& own = *static_cast<Wgmma*>(lanes[lane]);
    require(own.a == started.operands.a && own.b == started.operands.b, "lanes give wgmma different descriptors");
    started.sums[lane] = own.sums;
  }
  queue.started.push_back(started);
  ++unfinished_operations();
}

void complete_on_warp(const WarpOperands& lanes) {
  WarpQueue& queue = own_queue();
  const int end_group = queue.open_group - *static_cast<int*>(lanes[0]);
  for (; !queue.started.empty() && queue.started.front().group < end_group; queue.started.pop_front()) {
    queue.started.front().complete(own_warp());
    --unfinished_operations();
  }
  queue.fenced = queue.fenced && !queue.started.empty();
}

}  // namespace

void start_wgmma(Wgmma operands) { meet_warp(start_on_warp, &operands); }
void complete_wgmmas(int pending) { meet_warp(complete_on_warp, &pending); }

}  // namespace pomona::emulator

namespace pomona::cuda::hopper {

void wgmma_fence() {
  emulator::meet_warp([](const emulator::WarpOperands& /*lanes*/) { emulator::own_queue().fenced = true; }, nullptr);
}

void wgmma_commit() {
  emulator::meet_warp([](const emulator::WarpOperands& /*lanes*/) { ++emulator::own_queue().open_group; }, nullptr);
}

}  // namespace pomona::cuda::hopper
