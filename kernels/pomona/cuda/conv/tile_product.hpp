// One block's tile of a bf16 matrix product on tensor cores, shared by all three passes of a convolution.
//
// Operands pass through a ring of stages in shared memory, which asynchronous copies fill three steps ahead. Each warp
// reads its next fragments from there while it multiplies the ones it holds.
#pragma once

#include <algorithm>
#include <cstdint>

#include "pomona/cuda/conv/patch.hpp"
#include "pomona/cuda/conv/tile_shapes.hpp"

namespace pomona::cuda {

/// As many blocks of a tile as fit in a multiprocessor without spilling registers.
template <Tile tile>
inline constexpr int resident_tiles = tile.by_element() || tile.area() > 128 * 64 ? 2 : (tile.rows > 64 ? 3 : 4);

/// The team of an mma.sync tile.
struct WholeBlock {
  POMONA_DEVICE static int member() { return thread_index(); }
  POMONA_DEVICE static void sync() { sync_block(); }
};

/// A bf16 matrix in shared memory. The pieces of each line are permuted, so that the same piece of eight successive
/// lines, which is what ldmatrix reads at once, covers all 32 banks.
template <int lines, int length>
struct SwizzledMatrix {
  static constexpr int pieces_across = length / piece_size;
  static constexpr int period = std::min(pieces_across, 8);
  /// In each turn, every thread fills one piece.
  static constexpr int lines_per_turn = team_threads / pieces_across;
  static constexpr int turns = lines / lines_per_turn;
  static_assert(lines_per_turn % 8 == 0 && lines % lines_per_turn == 0);

  Piece pieces[lines * pieces_across];

  /// The permutation repeats every eight lines. So a multiple of eight, given apart as `lines_on`, becomes an
  /// instruction's constant offset and takes no register.
  POMONA_DEVICE Piece* at(unsigned line, unsigned element, int lines_on) {
    return pieces + (line * pieces_across + ((element / piece_size) ^ (line / (8 / period) % period))) +
           lines_on * pieces_across;
  }

  POMONA_DEVICE Bf16& element(unsigned line, unsigned index) { return at(line, index, 0)->lanes[index % piece_size]; }

  POMONA_DEVICE static int own_line(int turn) { return turn * lines_per_turn + thread_index() / pieces_across; }
  POMONA_DEVICE static int own_element() { return thread_index() % pieces_across * piece_size; }
  POMONA_DEVICE Piece* own_piece(int turn) { return at(own_line(0), own_element(), turn * lines_per_turn); }
};

template <Tile tile, Lines direction>
class TileProduct {
  static constexpr bool transposed = direction == Lines::across_sum;

  template <int side>
  using Operand = std::conditional_t<transposed, SwizzledMatrix<step_depth, side>, SwizzledMatrix<side, step_depth>>;

 public:
  static constexpr int stages = 4;

  using Left = Operand<tile.rows>;
  using Right = Operand<tile.columns>;

  struct Stage {
    Left left;
    Right right;
  };

  /// Adds `steps` steps to the sums. fill(stage, step) starts loading this thread's pieces of one step. The ring is
  /// free again after a barrier.
  template <class Fill>
  POMONA_DEVICE void accumulate(Stage (&ring)[stages], int steps, Fill fill) {
    constexpr int ahead = stages - 1;
#pragma unroll 1
    for (int step = 0; step < ahead; ++step) {
      if (step < steps) fill(ring[step], step);
      commit_copies();
    }
    wait_for_copies<ahead - 1>();
    sync_block();

    Fragments first_half = read(ring[0], 0);
    const auto advance = [&](unsigned step, auto refill) {
      const Fragments second_half = read(ring[step % stages], side);
      refill();  // Into the stage of the step before, which every warp had read by the last barrier.
      commit_copies();
      multiply(first_half);
      wait_for_copies<ahead - 1>();
      sync_block();
      first_half = read(ring[(step + 1) % stages], 0);
      multiply(second_half);
    };
    // Two loops, so that no branch keeps the compiler from weaving address arithmetic between the multiplications.
    int step = 0;
#pragma unroll 1
    for (; step + ahead < steps; ++step) {
      advance(step, [&] { fill(ring[static_cast<unsigned>(step + ahead) % stages], step + ahead); });
    }
#pragma unroll 1
    for (; step < steps; ++step) advance(step, [] {});
  }

  /// This thread's share of the tile.
  POMONA_DEVICE auto& sums() { return sums_; }

  /// Calls visit(row, column, sum) for each of sums().
  template <class Visit>
  POMONA_DEVICE void for_each_sum(Visit visit) const {
#pragma unroll
    for (int quad = 0; quad < fragments_down * quads_across; ++quad) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        visit(first_row() + lane() / 4 + (quad / quads_across * side + i / 2 * 8),
              first_column() + lane() % 4 * 2 + (quad % quads_across * 8 + i % 2), sums_[quad][i]);
      }
    }
  }

 private:
  static constexpr int side = 16;  ///< Of a fragment, which is square.
  static constexpr int warp_columns = warps_across(tile.columns);
  static constexpr int fragments_across = tile.columns / warp_columns / side;
  static constexpr int fragments_down = tile.rows / (team_threads / warp_size / warp_columns) / side;
  static constexpr int quads_across = 2 * fragments_across;
  static_assert(step_depth == 2 * side);

  struct Fragments {
    std::uint32_t left[fragments_down][4];
    std::uint32_t right[fragments_across][4];
  };

  POMONA_DEVICE static int lane() { return thread_index() % warp_size; }
  POMONA_DEVICE static int first_row() { return thread_index() / warp_size / warp_columns * fragments_down * side; }
  POMONA_DEVICE static int first_column() {
    return thread_index() / warp_size % warp_columns * fragments_across * side;
  }

  /// A place in an operand: `outer` counts the tile's rows or columns, and `depth` runs along the sum.
  struct Offset {
    int outer, depth;
  };

  /// Reads successive fragments at one depth. This lane names a line of the 8x8 quadrant at `quadrant` in the first.
  template <int count, class Matrix>
  POMONA_DEVICE static void read_operand(std::uint32_t (&to)[count][4], Matrix& from, Offset quadrant, int depth) {
    const int line = lane() % 8;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      load_matrices<transposed>(to[i], transposed ? from.at(quadrant.depth + line, quadrant.outer + i * side, depth)
                                                  : from.at(quadrant.outer + line, quadrant.depth + depth, i * side));
    }
  }

  /// Quadrants are read in the order that multiply_add() takes them: down first on the left, deep first on the right.
  POMONA_DEVICE static Fragments read(Stage& stage, int depth) {
    const int fast = lane() / 8 % 2 * 8;
    const int slow = lane() / 16 * 8;
    Fragments fragments;
    read_operand(fragments.left, stage.left, {first_row() + fast, slow}, depth);
    read_operand(fragments.right, stage.right, {first_column() + slow, fast}, depth);
    return fragments;
  }

  POMONA_DEVICE void multiply(const Fragments& fragments) {
#pragma unroll
    for (int down = 0; down < fragments_down; ++down) {
#pragma unroll
      for (int across = 0; across < fragments_across; ++across) {
        const auto& right = fragments.right[across];
        multiply_add(sums_[down * quads_across + 2 * across], fragments.left[down], right[0], right[1]);
        multiply_add(sums_[down * quads_across + 2 * across + 1], fragments.left[down], right[2], right[3]);
      }
    }
  }

  float sums_[fragments_down * quads_across][4] = {};
};

}  // namespace pomona::cuda
