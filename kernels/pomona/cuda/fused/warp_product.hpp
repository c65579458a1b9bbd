// One warp's product of 32 pixels with a slab of a layer's outputs, on tensor cores and with no shared memory.
//
// The pixels are four rows of eight. Group g of the warp supplies column g, and each of its members some adjacent
// inputs. Member m of group g then holds outputs 4g to 4g + 3 of columns 2m and 2m + 1. The weights are packed in
// whatever order makes that so, and as the left operand, so that every load lands in the registers that mma.sync reads.
#pragma once

#include "pomona/cuda/fused/pairs.hpp"
#include "pomona/cuda/traversals.hpp"
#include "pomona/math/slab_layer.hpp"

namespace pomona::cuda::fused {

using Layer = math::SlabLayer<Bf16, float>;
using math::slab_width;

/// Weights are [output slab][input slab] squares. A square is made of pieces that join two outputs to four inputs.
struct SlabOrder {
  static constexpr int square = slab_width * slab_width;

  /// Within a square. `output` is a multiple of two, and `input` of four.
  POMONA_DEVICE static constexpr unsigned piece(unsigned output, unsigned input) {
    return ((output / 2 % 2 * 2 + input / 4 % 2) * warp_size + output / 4 * 4 + input / 8) * piece_size;
  }

  POMONA_DEVICE static unsigned offset(const Layer& layer, unsigned output, unsigned input) {
    return (output / slab_width * layer.input_slabs() + input / slab_width) * square +
           piece(output % slab_width, input % slab_width);
  }

  /// Within a piece.
  POMONA_DEVICE static constexpr int element(int output, int input) { return input / 2 * 4 + output * 2 + input % 2; }
};

template <class Real>
struct PackSlabWeight {
  static constexpr auto traversal = math::Traversal::items;

  math::PackSlabs<Bf16, Real> kernel;
  Index count;

  POMONA_DEVICE void operator()(Index i) const {
    const Layer& layer = kernel.layer;
    const auto output = static_cast<int>(i / slab_width / layer.input_slabs());
    const auto input = static_cast<int>(i - Index{output} * slab_width * layer.input_slabs());
    Real weight = 0;
    if (output < layer.outputs && input < layer.inputs) {
      weight = kernel.weights[Index{output} * layer.inputs + input];
      if (kernel.output_scale) weight *= kernel.output_scale[output];
      if (kernel.input_scale) weight *= kernel.input_scale[input];
    }
    kernel.packed[SlabOrder::offset(layer, output & ~1, input & ~3) + SlabOrder::element(output % 2, input % 4)] =
        Bf16(weight);
  }
};

template <class Real>
void enqueue(const Stream& stream, const math::PackSlabs<Bf16, Real>& kernel) {
  enqueue(stream, PackSlabWeight<Real>{kernel, kernel.layer.packed_size()});
}

class WarpProduct {
 public:
  static constexpr int rows = 4;
  static constexpr int pixels = rows * 8;

  /// The first of this lane's four outputs.
  POMONA_DEVICE static int own_output() { return 4 * lane_group(); }

  /// Starts the sums at a layer's biases.
  POMONA_DEVICE void start(const Layer& layer, int first_output) {
    const int channel = first_output + own_output();
    const Quad bias = channel < layer.outputs ? Lanes<4>::load(layer.bias + channel) : Quad(0);
#pragma unroll
    for (int i = 0; i < 8 * rows; ++i) sum(i / 8, i / 4 % 2, i % 4) = bias.lanes[i % 4];
  }

  /// Adds term(row, side) to each of this lane's results.
  template <class Term>
  POMONA_DEVICE void add_to_results(Term term) {
#pragma unroll
    for (int i = 0; i < 2 * rows; ++i) {
      const Quad value = term(i / 2, i % 2);
#pragma unroll
      for (int output = 0; output < 4; ++output) sum(i / 2, i % 2, output) += value.lanes[output];
    }
  }

  /// Adds 4 * `count` inputs, of which this lane holds `count`, whose weights start at `own_weights`.
  template <int count>
  POMONA_DEVICE void add(const Pairs<count> (&inputs)[rows], const Bf16* own_weights) {
#pragma unroll
    for (int step = 0; step < count / 4; ++step) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const auto left = Pairs<8>::load(own_weights + SlabOrder::piece(2 * half, 4 * step));
#pragma unroll
        for (int row = 0; row < rows; ++row) {
          multiply_add(sums_[row][half], left.words, inputs[row].words[2 * step], inputs[row].words[2 * step + 1]);
        }
      }
    }
  }

  /// Adds one or more input slabs, loading `at_once` together. read(row, channel) gives eight inputs of this lane's
  /// column. Past the last inputs it is asked for those again, which meet zero weights.
  template <int at_once, class Read>
  POMONA_DEVICE void add_slabs(const Layer& layer, int first_output, int begin, int end, Read read) {
    const Bf16* weights = layer.weights + SlabOrder::offset(layer, first_output, begin * slab_width) +
                          SlabOrder::piece(own_output(), 8 * lane_member());
    int slab = begin;
#pragma unroll at_once
    do {
      const int input = math::at_most(slab * slab_width + 8 * lane_member(), layer.inputs - 8);
      Pairs<8> inputs[rows];
#pragma unroll
      for (int row = 0; row < rows; ++row) inputs[row] = read(row, input);
      add(inputs, weights);
      weights += SlabOrder::square;
    } while (++slab < end);
  }

  /// Calls visit(row, side, outputs) for this lane's pixels, which are in the columns 2 * lane_member() + side.
  template <class Visit>
  POMONA_DEVICE void for_each_result(Visit visit) {
#pragma unroll
    for (int i = 0; i < 2 * rows; ++i) {
      visit(i / 2, i % 2, each_lane<Quad>([&](int output) { return sum(i / 2, i % 2, output); }));
    }
  }

  /// Such a pixel's number among the 32.
  POMONA_DEVICE static int pixel(int row, int side) { return 8 * row + 2 * lane_member() + side; }

 private:
  POMONA_DEVICE float& sum(int row, int side, int output) { return sums_[row][output / 2][output % 2 * 2 + side]; }

  float sums_[rows][2][4] = {};
};

}  // namespace pomona::cuda::fused
