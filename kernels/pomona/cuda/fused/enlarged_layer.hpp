// The kernels of math/enlarged_layer.hpp. Two warps of a block put a slab of the layer's outputs for 8 x 8 coarse
// pixels in shared memory, and then all of them blend a tile of the fine map from there.
#pragma once

#include <algorithm>

#include "pomona/cuda/conv/divisor.hpp"
#include "pomona/cuda/fused/warp_product.hpp"
#include "pomona/math/activation.hpp"
#include "pomona/math/enlarged_layer.hpp"

namespace pomona::cuda::fused {

/// A tile is up to `most_side` square, and a thread works on one of its pixels in each of three turns.
template <int most_side, int threads_per_pixel>
class EnlargedTiles {
  static constexpr int window = 8;
  static constexpr int rows_at_once = most_side / 3;

 public:
  static constexpr int turns = 3;
  static constexpr int threads = rows_at_once * most_side * threads_per_pixel;

  struct Shared {
    alignas(16) float outputs[window][window][slab_width + 4];  // The padding spreads them over the banks.
  };

  struct Place {
    int image, top, left, first_output;
  };

  explicit EnlargedTiles(const math::EnlargedLayer<Bf16, float>& source)
      : source_(source),
        tile_{side(down()), side(across())},
        tiles_{divide_up(down().resized_side, tile_.height), divide_up(across().resized_side, tile_.width)},
        by_slabs_(source.layer.output_slabs()),
        by_row_(tiles_.width),
        by_image_(tiles_.height) {}

  Index blocks() const { return source_.batch * tiles_.area() * source_.layer.output_slabs(); }
  POMONA_DEVICE int outputs() const { return source_.layer.outputs; }

  POMONA_DEVICE Place place() const {
    const auto [tile, slab] = by_slabs_.divide(block_index());
    const auto [line, column] = by_row_.divide(tile);
    const auto [image, row] = by_image_.divide(line);
    return {image, row * tile_.height, column * tile_.width, slab * slab_width};
  }

  /// This thread's pixel of the fine map in one turn, or -1.
  POMONA_DEVICE int pixel(Place at, int turn) const {
    const int y = at.top + own_row(turn);
    const int x = at.left + own_column();
    const bool exists = own_row(turn) < tile_.height && own_column() < tile_.width && y < down().resized_side &&
                        x < across().resized_side;
    return exists ? (at.image * down().resized_side + y) * across().resized_side + x : -1;
  }

  /// It ends with a barrier.
  POMONA_DEVICE void fill(Shared& shared, Place at, Activation activation) const {
    if (warp_index() < window / WarpProduct::rows) {
      const Layer& layer = source_.layer;
      const int first_row = warp_index() * WarpProduct::rows;
      const int top = down().blend(at.top).first + first_row;
      const int x = math::at_most(across().blend(at.left).first + lane_group(), across().source_side - 1);
      WarpProduct product;
      product.start(layer, at.first_output);
      product.add_slabs<1>(layer, at.first_output, 0, layer.input_slabs(), [&](int row, int channel) {
        const int line = at.image * down().source_side + math::at_most(top + row, down().source_side - 1);
        return Pairs<8>::load(in_row(source_.coarse + channel, line * across().source_side + x, layer.inputs));
      });
      product.for_each_result([&](int row, int side, const Quad& sums) {
        Lanes<4>::store(&shared.outputs[first_row + row][2 * lane_member() + side][WarpProduct::own_output()],
                        math::activate(activation, sums));
      });
    }
    sync_block();
  }

  /// Some of the slab's outputs at this thread's pixel, which must exist.
  template <int count>
  POMONA_DEVICE Vector<count> blend(const Shared& shared, Place at, int turn, int output) const {
    const auto rows = down().blend(at.top + own_row(turn));
    const auto columns = across().blend(at.left + own_column());
    const int left = across().blend(at.left).first;
    const auto along = [&](int y) {
      const auto& row = shared.outputs[y - down().blend(at.top).first];
      return columns(Lanes<count>::load(&row[columns.first - left][output]),
                     Lanes<count>::load(&row[columns.second - left][output]));
    };
    return rows(along(rows.first), along(rows.second));
  }

 private:
  /// Pixels that span less than 6 coarse ones read at most 8.
  static int side(const math::BilinearAxis<float>& axis) {
    return static_cast<int>(std::min(1 + (window - 2.25F) / axis.step, float{most_side}));
  }

  POMONA_HD const math::BilinearAxis<float>& down() const { return source_.bilinear.down; }
  POMONA_HD const math::BilinearAxis<float>& across() const { return source_.bilinear.across; }
  POMONA_DEVICE static int own_column() { return thread_index() / threads_per_pixel % most_side; }
  POMONA_DEVICE static int own_row(int turn) {
    return turn * rows_at_once + thread_index() / (threads_per_pixel * most_side);
  }

  math::EnlargedLayer<Bf16, float> source_;
  Extent tile_, tiles_;
  Divisor by_slabs_, by_row_, by_image_;
};

template <class Real>
struct MergeEnlargedBlock {
  using Tiles = EnlargedTiles<12, 4>;  // The whole window, where the size doubles.
  using Shared = Tiles::Shared;
  static constexpr int threads = Tiles::threads;
  static constexpr int resident_blocks = 3;

  Tiles tiles;
  const Bf16* fine;
  Bf16* y;

  POMONA_DEVICE void operator()(Shared& shared) const {
    const Tiles::Place at = tiles.place();
    const int channel = at.first_output + 8 * lane_member();
    const auto pixel = [&](int turn) { return channel < tiles.outputs() ? tiles.pixel(at, turn) : -1; };
    Pairs<8> addends[Tiles::turns];
#pragma unroll
    for (int turn = 0; turn < Tiles::turns; ++turn) {
      addends[turn] = Pairs<8>::load(pixel(turn) < 0 ? fine : in_row(fine + channel, pixel(turn), tiles.outputs()));
    }
    tiles.fill(shared, at, Activation::relu);
#pragma unroll
    for (int turn = 0; turn < Tiles::turns; ++turn) {
      if (pixel(turn) < 0) continue;
      Pairs<8>::rounded(addends[turn].widened() + tiles.blend<8>(shared, at, turn, 8 * lane_member()))
          .store(in_row(y + channel, pixel(turn), tiles.outputs()));
    }
  }
};

template <class Real>
void enqueue(const Stream& stream, const math::MergeEnlarged<Bf16, Real>& kernel) {
  const MergeEnlargedBlock<Real> block{typename MergeEnlargedBlock<Real>::Tiles(kernel.source), kernel.fine, kernel.y};
  stream.launch(block.tiles.blocks(), block);
}

template <class Real>
struct ClassifyEnlargedBlock {
  using Tiles = EnlargedTiles<24, 1>;  // The whole window, where the size is four times as large.
  using Shared = Tiles::Shared;
  static constexpr int threads = Tiles::threads;
  static constexpr int resident_blocks = 4;

  Tiles tiles;
  std::uint8_t* labels;

  POMONA_DEVICE void operator()(Shared& shared) const {
    const Tiles::Place at = tiles.place();
    tiles.fill(shared, at, Activation::none);
#pragma unroll
    for (int turn = 0; turn < Tiles::turns; ++turn) {
      const int pixel = tiles.pixel(at, turn);
      if (pixel < 0) continue;
      float best = 0;
      int winner = 0;
#pragma unroll 1
      for (int first = 0; first < tiles.outputs(); first += 4) {
        const Quad logits = tiles.blend<4>(shared, at, turn, first);
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const bool wins = first + i == 0 || (first + i < tiles.outputs() && logits.lanes[i] > best);
          best = wins ? logits.lanes[i] : best;
          winner = wins ? first + i : winner;
        }
      }
      labels[pixel] = static_cast<std::uint8_t>(winner);
    }
  }
};

template <class Real>
void enqueue(const Stream& stream, const math::ClassifyEnlarged<Bf16, Real>& kernel) {
  const ClassifyEnlargedBlock<Real> block{typename ClassifyEnlargedBlock<Real>::Tiles(kernel.source), kernel.labels};
  stream.launch(block.tiles.blocks(), block);
}

}  // namespace pomona::cuda::fused
