// A convolution as a matrix product, which every rung above the first computes:
//     output (pixels x channels) = patches (pixels x depth) * filter (channels x depth)'
// A row of `patches` is all that lies under one window. That matrix is never stored: its elements are fetched from the
// input as they are needed, which makes the product implicit. A block takes a square tile of the output, and goes along
// the depth in steps of 32.
#pragma once

#include "ladders/convolution/operands.hpp"
#include "ladders/launch.hpp"

namespace ladders::convolution {

using cuda::step_depth;

/// What a tile needs for one step, in shared memory.
template <int side>
struct Stage {
  /// With 16 spare bytes on each line, any eight successive lines start in different banks.
  static constexpr int pitch = step_depth + cuda::piece_size;

  alignas(16) Bf16 patches[side][pitch];
  alignas(16) Bf16 filter[side][pitch];
};

struct Product : Convolution {
  cuda::Patch patch{geometry.kernel, geometry.kernel, geometry.input.channels};

  POMONA_HD int steps() const { return line_length() / step_depth; }
  POMONA_HD int tiles_across(int side) const { return divide_up(geometry.output.channels, side); }
  Index tiles(int side) const { return divide_up<Index>(geometry.output.pixels(), side) * tiles_across(side); }
};

/// This block's tile. Each thread helps to load one line of both matrices, in pieces of 16 bytes.
template <int side, int threads>
class Tile {
 public:
  POMONA_DEVICE explicit Tile(const Product& product)
      : product_(product),
        first_pixel_(block_index() / product.tiles_across(side) * side),
        first_channel_(block_index() % product.tiles_across(side) * side),
        pixels_(static_cast<int>(product.geometry.output.pixels())) {
    // Lines past the end repeat the last one, and their results are not stored.
    const math::ConvGeometry& geometry = product.geometry;
    const Index channel = math::at_most(first_channel_ + line(), geometry.output.channels - 1);
    const int pixel = math::at_most(first_pixel_ + line(), pixels_ - 1);
    const Position corner = window_corner(geometry, geometry.output.position(pixel));
    weights_ = product.filter + channel * product.line_length();
    extent_ = geometry.input.extents[corner.level];
    corner_ = cuda::Corner{static_cast<int>(geometry.input.pixel(corner)), corner.y, corner.x};
  }

  /// Calls copy(to, from, exists) for this thread's pieces of one step. The padding does not exist, and reads as zero.
  template <class Copy>
  POMONA_DEVICE void for_each_piece(Stage<side>& stage, int step, Copy copy) const {
    for (int i = thread_index() % per_line * cuda::piece_size; i < step_depth; i += per_line * cuda::piece_size) {
      const int depth = step * step_depth + i;
      const cuda::Location pixel = product_.patch.locate(product_.input, extent_, corner_, depth);
      copy(&stage.patches[line()][i], pixel.address, pixel.exists);
      copy(&stage.filter[line()][i], weights_ + depth, true);
    }
  }

  /// Through registers, so the thread waits for its loads.
  POMONA_DEVICE void load(Stage<side>& stage, int step) const {
    for_each_piece(stage, step, [](Bf16* to, const Bf16* from, bool exists) {
      cuda::store_aligned(to, exists ? cuda::load_aligned<cuda::Piece>(from) : cuda::Piece{});
    });
  }

  POMONA_DEVICE void store(int row, int column, float sum) const {
    const int channels = product_.geometry.output.channels;
    const Index pixel = first_pixel_ + row;
    const int channel = first_channel_ + column;
    if (pixel < pixels_ && channel < channels) product_.output[pixel * channels + channel] = Bf16(sum);
  }

 private:
  static constexpr int per_line = threads / side;

  POMONA_DEVICE static int line() { return thread_index() / per_line; }

  const Product& product_;
  int first_pixel_, first_channel_, pixels_;
  const Bf16* weights_;
  Extent extent_;
  cuda::Corner corner_;
};

}  // namespace ladders::convolution
