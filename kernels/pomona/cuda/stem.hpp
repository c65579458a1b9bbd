// The stem on mma.sync. With a 7x7 window the tensor cores limit it, and with a 3x3 one the memory does.
//
// A block normalises a tile of pixels into shared memory, still as RGBRGB. A row of a patch is then a run of elements
// that starts three words after its neighbour's, so fragments are read straight from the tile. Each warp keeps its part
// of the filter in registers and slides down a strip of 16 patches, reading only the two rows that each step uncovers.
// It pools in registers too, so the convolution's result is never stored.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "pomona/cuda/traversals.hpp"
#include "pomona/math/pixels.hpp"
#include "pomona/math/stem.hpp"

namespace pomona::cuda {

/// What the packed filter and the kernel agree on. The filter is [group][step][fragment][lane][4], as registers hold
/// it.
template <class Design>
struct StemLayout {
  /// A warp computes one group of channels, in fragments of 8.
  static constexpr int group_channels = std::min(Design::outputs, 32);
  static constexpr int groups = Design::outputs / group_channels;
  static constexpr int fragments = group_channels / 8;
  /// Channels are dealt out so that each lane ends with this many adjacent ones.
  static constexpr int lane_channels = 2 * fragments;
  static constexpr int steps = Design::depth / 16;

  /// How far, in pixels, an output's field of view starts before the pixel that it is centred on.
  static constexpr int reach = Design::kernel / 2 + (Design::pooled ? 2 : 0);
  /// Tiles start on a whole run, and patches on a whole word. The filter's rows begin with `lead` zeros to make up.
  static constexpr int margin = round_up(reach, math::stem_run);
  static constexpr int first_word = 3 * (margin - reach) / 2;
  static constexpr int lead = 3 * (margin - reach) % 2;
};

template <class Design>
struct PackStemElement {
  static constexpr auto traversal = math::Traversal::items;
  static constexpr Index count = Index{Design::outputs} * Design::depth;

  math::PackStemFilter<Design> kernel;

  POMONA_DEVICE void operator()(Index index) const {
    using Layout = StemLayout<Design>;
    const auto i = static_cast<int>(index);
    const int lane = i / 4 % warp_size;
    const int fragment = i / 4 / warp_size % Layout::fragments;
    const int step = i / 4 / warp_size / Layout::fragments % Layout::steps;
    const int group = i / 4 / warp_size / Layout::fragments / Layout::steps;
    const int channel = group * Layout::group_channels + lane / 8 * Layout::lane_channels + 2 * fragment + lane / 4 % 2;
    const int depth = 16 * step + i / 2 % 2 * 8 + lane % 4 * 2 + i % 2;
    const int row = depth / Design::row_depth;
    const int element = depth % Design::row_depth - Layout::lead;
    const bool exists = row < Design::kernel && element >= 0 && element < 3 * Design::kernel;
    const int place = (channel * Design::kernel + row) * 3 * Design::kernel + element;
    kernel.packed[i] = Bf16(exists ? kernel.weights[place] * kernel.scale[channel] : 0.0F);
  }
};

template <class Design>
class StemBlock : StemLayout<Design> {
  using Layout = StemLayout<Design>;
  using Layout::fragments, Layout::groups, Layout::steps;
  using Channels = Lanes<Layout::lane_channels>;
  using Value = typename Channels::Value;

  static constexpr bool pooled = Design::pooled;
  static constexpr int warps = 4;
  static constexpr int stride = pooled ? 4 : 2;

  // A strip, in outputs and then in rows of patches. Its 16 patches make seven whole pooling windows.
  static constexpr int strip_width = pooled ? 7 : 16;
  static constexpr int strip_height = 8;
  static constexpr int patch_rows = pooled ? 2 * strip_height + 1 : strip_height;
  static constexpr int tile_width = warps / groups * strip_width;

  // A step of the sum covers two octets: 8 elements of one row of pixels each.
  static constexpr int row_octets = Design::row_depth / 8;
  static constexpr int strip_steps = row_octets * (patch_rows - 1) + steps;
  static constexpr int strip_words = 3 * stride * strip_width / 2;
  static constexpr int run_words = 3 * math::stem_run / 2;
  static constexpr int tile_rows = divide_up(2 * strip_steps, row_octets);
  static constexpr int tile_runs =
      divide_up(Layout::first_word + (warps / groups - 1) * strip_words + 3 * 15 + 4 * row_octets, run_words);

  template <class T>
  struct alignas(math::stem_run * sizeof(T)) Run {
    T elements[3 * math::stem_run];
  };

  struct alignas(8) FilterFragment {
    std::uint32_t words[2];
  };
  using Filter = FilterFragment[steps][fragments];

  /// A lane's share of one row of patches: the same channels of two patches.
  struct Results {
    Value first, second;
  };

 public:
  static constexpr int threads = warps * warp_size;
  static constexpr int resident_blocks = pooled ? 2 : 4;

  struct Shared {
    Run<Bf16> tile[tile_rows * tile_runs];
  };

  explicit StemBlock(const math::Stem<Design>& kernel)
      : kernel_(kernel),
        convolved_(kernel.input.strided(2).extents[0]),
        tiles_{divide_up(kernel.output.height, strip_height), divide_up(kernel.output.width, tile_width)} {}

  Index count() const { return kernel_.input.batch * tiles_.area(); }

  POMONA_DEVICE void operator()(Shared& shared) const {
    const int tile_row = block_index() / tiles_.width;
    Position corner{0, tile_row / tiles_.height, tile_row % tiles_.height * strip_height,
                    block_index() % tiles_.width * tile_width};
    Filter filter;
    load_filter(filter);
    const Value bias = Channels::load(kernel_.bias + first_channel());
    fill_tile(shared, corner);
    sync_block();
    corner.x += strip() * strip_width;
    if (corner.x < kernel_.output.width) slide(shared, filter, bias, corner);
  }

 private:
  POMONA_DEVICE static int lane() { return thread_index() % warp_size; }
  POMONA_DEVICE static int group() { return thread_index() / warp_size % groups; }
  POMONA_DEVICE static int strip() { return thread_index() / warp_size / groups; }
  POMONA_DEVICE static int first_channel() {
    return group() * Layout::group_channels + lane() % 4 * Layout::lane_channels;
  }

  // This lane's two patches. Neighbours suit the pool; eight apart, each store covers adjacent pixels.
  POMONA_DEVICE static int first_patch() { return lane() / 4 * (pooled ? 2 : 1); }
  static constexpr int to_second_patch = pooled ? 1 : 8;

  POMONA_DEVICE void load_filter(Filter& filter) const {
    const Bf16* own = kernel_.packed_filter + Index{4} * (group() * steps * fragments * warp_size + lane());
#pragma unroll
    for (int i = 0; i < steps * fragments; ++i) {
      filter[i / fragments][i % fragments] = load_aligned<FilterFragment>(own + Index{4} * warp_size * i);
    }
  }

  POMONA_DEVICE void fill_tile(Shared& shared, Position corner) const {
    constexpr int runs = tile_rows * tile_runs;
    constexpr int turns = divide_up(runs, threads);
    const auto start_of = [&](int run) {
      return Position{0, 0, stride * corner.y - Layout::reach + run / tile_runs,
                      stride * corner.x - Layout::margin + run % tile_runs * math::stem_run};
    };
    const Extent map = kernel_.input.extents[0];
    const Extent photo = kernel_.photo_sizes[corner.image];
    const std::uint8_t* rgb = kernel_.rgb + 3 * map.area() * corner.image;

    // All the loads start before the first is needed. Outside the map any pixels will do, since they become zeros.
    Run<std::uint8_t> bytes[turns];
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      const Position at = start_of(math::at_most(turn * threads + thread_index(), runs - 1));
      const int pixel = map.contains(at.y, at.x) ? at.y * map.width + at.x : 0;
      bytes[turn] = load_aligned<Run<std::uint8_t>>(rgb + Index{3} * pixel);
    }
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      const int run = turn * threads + thread_index();
      if (run < runs) store_aligned(&shared.tile[run], normalized(bytes[turn], start_of(run), photo));
    }
  }

  POMONA_DEVICE static Run<Bf16> normalized(const Run<std::uint8_t>& bytes, Position start, Extent photo) {
    Run<Bf16> run;
    const math::NormalizePixels<Bf16, float> normalize{Shape{}, bytes.elements, &photo, run.elements};
#pragma unroll
    for (int i = 0; i < math::stem_run; ++i) normalize(math::At<Lanes<1>>{Position{0, 0, start.y, start.x + i}, i});
    return run;
  }

  POMONA_DEVICE void slide(const Shared& shared, const Filter& filter, const Value& bias, Position corner) const {
    const Extent output = kernel_.output;
    const int x = corner.x + lane() / 4;
    const auto store = [&](int y, int column, const Value& sum) {
      if (y >= output.height || column >= output.width) return;
      const int pixel = (corner.image * output.height + y) * output.width + column;
      Channels::store(kernel_.y + first_channel() + Index{pixel} * Design::outputs,
                      math::activate(Design::activation, sum + bias));
    };

    // Fully unrolled, so only the steps that the current row needs take registers.
    std::uint32_t patches[strip_steps][4];
    Value window(0);
#pragma unroll
    for (int row = 0; row < patch_rows; ++row) {
#pragma unroll
      for (int step = row == 0 ? 0 : steps - row_octets; step < steps; ++step) {
        read_step(patches[row * row_octets + step], shared, row * row_octets + step);
      }
      if constexpr (pooled) {
        // The sum of a patch outside the map starts where it cannot win.
        const auto start = [&](int column) {
          return convolved_.contains(2 * corner.y - 1 + row, column) ? 0 : -INFINITY;
        };
        const Value across = pool_across(multiply(patches + row * row_octets, filter, start(2 * x - 1), start(0)));
        window = row == 0 ? across : larger(window, across);
        if (row == 0 || row % 2 == 1) continue;
        if (lane() / 4 < strip_width) store(corner.y + row / 2 - 1, x, window);
        window = across;
      } else {
        const Results results = multiply(patches + row * row_octets, filter, 0, 0);
        store(corner.y + row, x, results.first);
        store(corner.y + row, x + to_second_patch, results.second);
      }
    }
  }

  POMONA_DEVICE static void read_step(std::uint32_t (&to)[4], const Shared& shared, int step) {
    const int own_word = Layout::first_word + strip() * strip_words + 3 * first_patch() + lane() % 4;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int octet = 2 * step + i / 2;
      const int word =
          octet / row_octets * tile_runs * run_words + octet % row_octets * 4 + i % 2 * 3 * to_second_patch;
      to[i] = load_aligned<std::uint32_t>(reinterpret_cast<const std::uint32_t*>(shared.tile) + own_word + word);
    }
  }

  POMONA_DEVICE static Results multiply(const std::uint32_t (*patches)[4], const Filter& filter, float first_start,
                                        float second_start) {
    float sums[fragments][4];
#pragma unroll
    for (int i = 0; i < 4 * fragments; ++i) sums[i / 4][i % 4] = i % 4 < 2 ? first_start : second_start;
#pragma unroll
    for (int i = 0; i < steps * fragments; ++i) {
      const FilterFragment& weights = filter[i / fragments][i % fragments];
      multiply_add(sums[i % fragments], patches[i / fragments], weights.words[0], weights.words[1]);
    }
    return Results{each_lane<Value>([&](int i) { return sums[i / 2][i % 2]; }),
                   each_lane<Value>([&](int i) { return sums[i / 2][2 + i % 2]; })};
  }

  /// One instruction a lane. It hides no NaN: pixels are finite, so a NaN fills its whole channel.
  POMONA_DEVICE static Value larger(const Value& a, const Value& b) {
    return each_lane<Value>([&](int i) { return std::fmax(a.lanes[i], b.lanes[i]); });
  }

  /// The largest of this lane's two results and the first of the next two.
  POMONA_DEVICE static Value pool_across(const Results& results) {
    const int to_next = lane() ^ ((lane() + 4) % warp_size);
    const auto next = each_lane<Value>([&](int i) { return shuffle_xor(results.first.lanes[i], to_next); });
    return larger(larger(results.first, results.second), next);
  }

  math::Stem<Design> kernel_;
  Extent convolved_;
  Extent tiles_;
};

template <class Design>
void enqueue(const Stream& stream, const math::PackStemFilter<Design>& kernel) {
  enqueue(stream, PackStemElement<Design>{kernel});
}

template <class Design>
void enqueue(const Stream& stream, const math::Stem<Design>& kernel) {
  const StemBlock<Design> block(kernel);
  stream.launch(block.count(), block);
}

}  // namespace pomona::cuda
