// The filter gradient on wgmma. A step is 64 output pixels, and each slab of a tile's rows is 64 channels of one tap,
// so a tile spans several taps where channels are few. Each split writes its own partial filter.
#pragma once

#include "pomona/cuda/hopper/pipeline.hpp"

namespace pomona::cuda::hopper {

template <Tile tile>
class FilterGradientPass {
  static constexpr int row_slabs = tile.rows / slab_side;

 public:
  struct Scratch {};

  FilterGradientPass(const math::FilterGradient<Bf16, float>& kernel, const Jobs& jobs)
      : geometry_(kernel.geometry),
        partials_(kernel.partials),
        jobs_(jobs),
        steps_(geometry_.output, slab_side, Span::level),
        rows_(geometry_.kernel, geometry_.kernel, round_up(geometry_.input.channels, slab_side)) {
    const Shape& output = geometry_.output;
    for (int level = 0; level < output.levels; ++level) {
      inputs_[level] =
          im2col_map(kernel.input, geometry_.input, level, Window{geometry_.padding(), geometry_.stride}, slab_side);
      gradients_[level] = tiled_map(kernel.output_gradient + output.first_pixel(level) * output.channels,
                                    output.batch * output.extents[level].area(), output.channels);
    }
  }

  POMONA_HD const Jobs& jobs() const { return jobs_; }

  /// Slabs past the last tap are not loaded. What they hold reaches only sums that are not stored.
  POMONA_DEVICE void load(const Job& job, Producer<tile, Scratch>& producer) const {
    const int first_row = job.row_tile * tile.rows;
    const int slabs = math::at_most((rows_.size() - first_row) / slab_side, int{row_slabs});
    const StepRange share = jobs_.share(job, steps_.count());
#pragma unroll 1
    for (int step = share.first; step < share.end; ++step) {
      const PixelRun run = steps_.at(step);
      const Position at = steps_.position(run, 0);
      const Opening stage = producer.open(slabs + tile.teams());
#pragma unroll
      for (int slab = 0; slab < row_slabs; ++slab) {
        if (slab >= slabs) break;
        const Tap tap = rows_.tap(first_row + slab * slab_side);
        load_im2col(&stage.slabs[slab], inputs_[run.level], stage.full, tap.channel,
                    at.x * geometry_.stride - geometry_.padding(), at.y * geometry_.stride - geometry_.padding(),
                    at.image, static_cast<std::uint16_t>(tap.x), static_cast<std::uint16_t>(tap.y));
      }
#pragma unroll
      for (int part = 0; part < tile.teams(); ++part) {
        load_tile(&stage.slabs[row_slabs + part], gradients_[run.level], stage.full,
                  job.column_tile * tile.columns + part * slab_side, run.first);
      }
    }
  }

  POMONA_DEVICE void compute(const Job& job, Team<tile, Scratch>& team) const {
    constexpr int quads = slab_side / 8;
    typename Team<tile, Scratch>::Sums sums;
    team.template multiply<Lines::across_sum>(sums, jobs_.share(job, steps_.count()).size());

    // Four lanes hold eight adjacent channels, so these stores fill whole 32-byte sectors.
    const int channels = geometry_.input.channels;
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
      const int filter = job.column_tile * tile.columns + team.part() * slab_side + team.column(i);
      if (filter >= geometry_.output.channels) return;
      float* own = partials_ + job.split * filter_size(geometry_) + Index{filter} * geometry_.patch_size();
#pragma unroll
      for (int slab = 0; slab < row_slabs; ++slab) {
        const Tap tap = rows_.tap(job.row_tile * tile.rows + slab * slab_side);
        float* first = own + ((tap.y * geometry_.kernel + tap.x) * channels + tap.channel + team.row(0, 0));
#pragma unroll
        for (int quad = 0; quad < quads; ++quad) {
          if (tap.y >= geometry_.kernel || tap.channel + 8 * quad >= channels) continue;
          const auto& four = sums[slab * quads + quad];
          store_aligned(first + Index{8} * quad, Packet<float, 2>{{four[i], four[i + 1]}});
        }
      }
    }
  }

 private:
  CUtensorMap inputs_[Shape::max_levels] = {};
  CUtensorMap gradients_[Shape::max_levels] = {};
  math::ConvGeometry geometry_;
  float* partials_;
  Jobs jobs_;
  PixelRuns steps_;
  Patch rows_;
};

template <Tile tile>
using FilterGradientBlock = PersistentBlock<tile, FilterGradientPass<tile>>;

}  // namespace pomona::cuda::hopper
