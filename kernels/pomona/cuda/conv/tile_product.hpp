// One block's tile of a bf16 matrix product on tensor cores, shared by all three passes of a convolution.
//
// Operands pass through a ring of stages in shared memory, which asynchronous copies fill three steps ahead. Each warp
// reads its next fragments from there while it multiplies the ones it holds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "pomona/core/error.hpp"
#include "pomona/cuda/conv/patch.hpp"
#include "pomona/cuda/conv/tiles.hpp"

namespace pomona::cuda {

inline constexpr int tile_threads = 4 * warp_size;

/// A Tile as a type.
template <std::size_t index>
struct TileType {
  static constexpr int rows = tiles[index].rows;
  static constexpr int columns = tiles[index].columns;
  static constexpr bool any_channels = tiles[index].any_channels;
  /// As many as fit without spilling registers.
  static constexpr int resident_blocks = any_channels || rows * columns > 128 * 64 ? 2
                                         : rows* columns > 64 * 64                 ? 3
                                                                                   : 4;
  static_assert(columns <= most_tile_columns);
};

/// Calls visit(TileType) for a tile that is known only at run time.
template <std::size_t index = 0, class Visit>
void with_tile_type(Tile tile, Visit visit) {
  if (tile == tiles[index]) {
    visit(TileType<index>{});
  } else if constexpr (index + 1 < tiles.size()) {
    with_tile_type<index + 1>(tile, visit);
  } else {
    fail("there is no convolution tile of ", tile.rows, 'x', tile.columns);
  }
}

/// A bf16 matrix in shared memory. The pieces of each line are permuted, so that the same piece of eight successive
/// lines, which is what ldmatrix reads at once, covers all 32 banks.
template <int lines, int length>
struct SwizzledMatrix {
  static constexpr int pieces_across = length / piece_size;
  static constexpr int period = std::min(pieces_across, 8);
  /// In each turn, every thread fills one piece.
  static constexpr int lines_per_turn = tile_threads / pieces_across;
  static constexpr int turns = lines / lines_per_turn;
  static_assert(lines_per_turn % 8 == 0 && lines % lines_per_turn == 0);

  Piece pieces[lines * pieces_across];

  /// The permutation repeats every eight lines. So a multiple of eight, given apart as `lines_on`, becomes an
  /// instruction's constant offset and takes no register.
  POMONA_DEVICE Piece* at(unsigned line, unsigned element, int lines_on) {
    return pieces + (line * pieces_across + ((element / piece_size) ^ (line / (8 / period) % period))) +
           lines_on * pieces_across;
  }

  POMONA_DEVICE static int own_line(int turn) { return turn * lines_per_turn + thread_index() / pieces_across; }
  POMONA_DEVICE static int own_element() { return thread_index() % pieces_across * piece_size; }
  POMONA_DEVICE Piece* own_piece(int turn) { return at(own_line(0), own_element(), turn * lines_per_turn); }
};

/// Whether an operand's contiguous lines run along the sum, as channels do in a forward pass, or across it, as they do
/// in the filter gradient's sum over pixels.
enum class Lines { along_sum, across_sum };

template <class Tile, Lines direction>
class TileProduct {
  static constexpr bool transposed = direction == Lines::across_sum;

  template <int side>
  using Operand = std::conditional_t<transposed, SwizzledMatrix<step_depth, side>, SwizzledMatrix<side, step_depth>>;

 public:
  static constexpr int stages = 4;

  using Left = Operand<Tile::rows>;
  using Right = Operand<Tile::columns>;

  struct Stage {
    Left left;
    Right right;
  };

  /// Adds `steps` steps to the sums. fill(stage, step) starts loading this thread's pieces of one step.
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

  /// Calls visit(row, column, sum) for this thread's share of the tile.
  template <class Visit>
  POMONA_DEVICE void for_each_sum(Visit visit) const {
#pragma unroll
    for (int down = 0; down < fragments_down; ++down) {
#pragma unroll
      for (int across = 0; across < 2 * fragments_across; ++across) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          visit(first_row() + down * side + i / 2 * 8 + lane() / 4,
                first_column() + across * 8 + lane() % 4 * 2 + i % 2, sums_[down][across][i]);
        }
      }
    }
  }

 private:
  static constexpr int side = 16;  ///< Of a fragment, which is square.
  static constexpr int warp_columns = warps_across(Tile::columns);
  static constexpr int fragments_across = Tile::columns / warp_columns / side;
  static constexpr int fragments_down = Tile::rows / (tile_threads / warp_size / warp_columns) / side;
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
        multiply_add(sums_[down][2 * across], fragments.left[down], right[0], right[1]);
        multiply_add(sums_[down][2 * across + 1], fragments.left[down], right[2], right[3]);
      }
    }
  }

  float sums_[fragments_down][2 * fragments_across][4] = {};
};

}  // namespace pomona::cuda
