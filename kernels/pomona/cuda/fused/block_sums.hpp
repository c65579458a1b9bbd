// The small sums that gates are made of, each shared out over one block in a fixed order.
#pragma once

#include <algorithm>

#include "pomona/cuda/conv/divisor.hpp"
#include "pomona/cuda/fused/warp_product.hpp"

namespace pomona::cuda::fused {

/// The sum of term(i) for i = first, first + step and so on, below `end`. The compiler would wait for each term's loads
/// before it began the next, so they are taken in batches, of which the last repeats a term and drops it.
template <int batch, class Term>
POMONA_DEVICE auto strided_sum(int first, int step, int end, Term term) {
  decltype(term(0)) sum(0);
#pragma unroll 1
  for (; first < end; first += batch * step) {
    decltype(sum) terms[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) terms[i] = term(first + i * step < end ? first + i * step : first);
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i * step < end) sum += terms[i];
    }
  }
  return sum;
}

/// Totals the columns of a matrix with up to 4 * `threads` of them. Teams of threads take turns at its rows.
template <int threads>
class ColumnTotals {
 public:
  struct alignas(16) Shared {
    float sums[4 * threads];
  };

  explicit ColumnTotals(int columns)
      : columns_(columns), teams_(std::min(4 * threads / columns, most_teams)), by_team_(columns / 4) {}

  /// read(row, column) gives a Quad, and one thread calls finish(column, total). It ends with a barrier.
  template <class Read, class Finish>
  POMONA_DEVICE void operator()(Shared& shared, int rows, Read read, Finish finish) const {
    const int teams = math::at_most(teams_, rows);
    const Divisor::Result place = by_team_.divide(thread_index());
    if (place.quotient < teams) {
      Lanes<4>::store(shared.sums + 4 * thread_index(), strided_sum<8>(place.quotient, teams, rows, [&](int row) {
                        return read(row, 4 * place.remainder);
                      }));
    }
    sync_block();
#pragma unroll 1
    for (int column = thread_index(); column < columns_; column += threads) {
      finish(column, strided_sum<4>(0, 1, teams, [&](int team) { return shared.sums[team * columns_ + column]; }));
    }
    sync_block();
  }

  /// For one of many matrices that lie one after another.
  template <class Finish>
  POMONA_DEVICE void operator()(Shared& shared, int rows, const float* matrices, int index, Finish finish) const {
    const float* matrix = matrices + Index{index} * rows * columns_;
    const auto read = [&](unsigned row, int column) {
      return Lanes<4>::load(matrix + column + std::size_t{row} * static_cast<unsigned>(columns_));
    };
    (*this)(shared, rows, read, finish);
  }

 private:
  static constexpr int most_teams = 32;  ///< Their sums are added one after another.

  int columns_, teams_;
  Divisor by_team_;
};

/// What four inputs, from `input` on, add to two outputs, from `output` on.
POMONA_DEVICE Vector<2> weigh(const Layer& layer, int output, int input, const float* inputs) {
  const Vector<8> weights = Pairs<8>::load(layer.weights + SlabOrder::offset(layer, output, input)).widened();
  const Quad values = Lanes<4>::load(inputs);
  Vector<2> sums(0);
#pragma unroll
  for (int i = 0; i < 8; ++i)
    sums.lanes[i / 4] += weights.lanes[SlabOrder::element(i / 4, i % 4)] * values.lanes[i % 4];
  return sums;
}

/// A layer with a ReLU on one vector, by a block whose warps each take two of a slab of outputs.
struct VectorProduct {
  static constexpr int threads = slab_width / 2 * warp_size;

  /// One thread calls finish(output, result) for each of the slab. Those past the layer's are zero.
  template <class Finish>
  POMONA_DEVICE static void rectified(const Layer& layer, int first_output, const float* inputs, Finish finish) {
    const int output = first_output + 2 * warp_index();
    const int lane = thread_index() % warp_size;
    const float bias = lane < 2 && output + lane < layer.outputs ? layer.bias[output + lane] : 0;
    const auto term = [&](int input) { return weigh(layer, output, input, inputs + input); };
    const Vector<2> sums = total_over_lanes(strided_sum<4>(4 * lane, 4 * warp_size, layer.inputs, term), 1, warp_size);
    if (lane < 2) finish(output + lane, math::at_least((lane == 0 ? sums.lanes[0] : sums.lanes[1]) + bias, 0.0F));
  }
};

}  // namespace pomona::cuda::fused
