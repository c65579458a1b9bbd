// The forward pass of a 3x3 layer with a few outputs, such as a detector's last, which memory limits.
//
// Gathering patches would read the input nine times. Instead a block multiplies each of 8x16 input pixels by all nine
// taps of every filter, which are the tile's columns. An output is then the sum of nine of those products.
#pragma once

#include "pomona/cuda/conv/epilogue.hpp"
#include "pomona/cuda/conv/tile_product.hpp"

namespace pomona::cuda {

template <Tile tile, class Out>
class NarrowBlock {
  using Product = TileProduct<tile, Lines::along_sum>;
  using Left = typename Product::Left;
  using Right = typename Product::Right;

  static constexpr int taps = 9;
  static constexpr int output_height = narrow_outputs.height;
  static constexpr int output_width = narrow_outputs.width;
  static constexpr int input_width = output_width + 2;
  static_assert((output_height + 2) * input_width == tile.rows);

 public:
  static constexpr int threads = team_threads;
  static constexpr int resident_blocks = resident_tiles<tile>;

  union Shared {
    typename Product::Stage ring[Product::stages];
    float products[tile.rows][tile.columns + 8];
  };

  explicit NarrowBlock(const ConvWork<Out>& work) : kernel_(work.kernel), term_(work.terms[0]), targets_(work.targets) {
    const Shape& shape = kernel_.gather.source();
    for (int level = 0, start = 0; level < shape.levels; ++level) {
      const Extent count = narrow_tiles_over(shape.extents[level]);
      starts_[level] = start;
      by_height_[level] = Divisor(count.height);
      by_width_[level] = Divisor(count.width);
      start += shape.batch * count.height * count.width;
    }
  }

  POMONA_DEVICE void operator()(Shared& shared) const {
    const auto [level, number] = starts_.find(block_index());
    const auto [line, across] = by_width_[level].divide(number);
    const auto [image, down] = by_height_[level].divide(line);
    const Position first{level, image, down * output_height, across * output_width};

    const Product product = multiply(shared, first);
    sync_block();
    product.for_each_sum([&](int row, int column, float sum) { shared.products[row][column] = sum; });
    sync_block();
    finish(shared, first);
  }

 private:
  POMONA_DEVICE Product multiply(Shared& shared, Position first) const {
    const int channels = term_.patch.channels();
    Location pixels[Left::turns];
    Location weights[Right::turns];
#pragma unroll
    for (int turn = 0; turn < Left::turns; ++turn) {
      const int row = Left::own_line(turn);
      const Position at{first.level, first.image, first.y - 1 + row / input_width, first.x - 1 + row % input_width};
      const bool exists = term_.levels.extent(at.level).contains(at.y, at.x);
      pixels[turn] = Location{in_row(term_.source, exists ? term_.levels.pixel(at) : 0, channels), exists};
    }
#pragma unroll
    for (int turn = 0; turn < Right::turns; ++turn) {
      const bool exists = Right::own_line(turn) < taps * kernel_.gather.destination().channels;
      const int column = exists ? Right::own_line(turn) : 0;
      weights[turn] =
          Location{in_row(in_row(term_.filter, column / taps, term_.filter_pitch), column % taps, channels), exists};
    }

    Product product;
    product.accumulate(shared.ring, divide_up(channels, step_depth), [&](typename Product::Stage& stage, int step) {
      const int channel = step * step_depth + Left::own_element();
      const auto copy = [&](Piece* to, Location line) {
        copy_async(to, line.address + (channel < channels ? channel : 0), line.exists && channel < channels);
      };
#pragma unroll
      for (int turn = 0; turn < Left::turns; ++turn) copy(stage.left.own_piece(turn), pixels[turn]);
#pragma unroll
      for (int turn = 0; turn < Right::turns; ++turn) copy(stage.right.own_piece(turn), weights[turn]);
    });
    return product;
  }

  /// A thread takes one channel of one column of outputs.
  POMONA_DEVICE void finish(const Shared& shared, Position first) const {
    using Epilogue = ConvEpilogue<Out, 1, team_threads / input_width>;
    Epilogue epilogue(kernel_, 0, thread_index());
    const int x = epilogue.row(0);
    if (x >= output_width || epilogue.column() >= kernel_.gather.destination().channels) return;
    typename Epilogue::Fetched fetched[output_height];
#pragma unroll
    for (int y = 0; y < output_height; ++y) {
      fetched[y].target = targets_.at(Position{first.level, first.image, first.y + y, first.x + x});
    }
    epilogue.fetch(fetched);
    epilogue.finish(fetched, [&](int y) {
      float sum = 0;
#pragma unroll
      for (int tap = 0; tap < taps; ++tap) {
        sum += shared.products[(y + tap / 3) * input_width + x + tap % 3][epilogue.column() * taps + tap];
      }
      return Vector<1>(sum);
    });
  }

  math::Convolve<Bf16, float, Out> kernel_;
  Term term_;
  Targets targets_;
  LevelStarts starts_;
  Divisor by_height_[Shape::max_levels];
  Divisor by_width_[Shape::max_levels];
};

}  // namespace pomona::cuda
