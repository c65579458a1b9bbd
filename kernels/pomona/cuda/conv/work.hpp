// A forward pass or an input gradient as jobs of an implicit matrix product, for either family of kernels.
//
// Rows are the pixels of the geometry's output, columns are destination channels, and the sum runs over a patch of the
// source. So a row of a strided input gradient stands for one destination pixel in each phase, or for none at an edge.
#pragma once

#include "pomona/cuda/conv/jobs.hpp"
#include "pomona/cuda/conv/patch.hpp"

namespace pomona::cuda {

/// The products of a source with one phase of a filter.
struct Term {
  const Bf16* source = nullptr;
  const Bf16* filter = nullptr;
  int filter_pitch = 0;
  Levels levels;
  ConvPhase phase{};
  Patch patch;

  Term() = default;
  Term(const math::ConvGather& gather, int phase_index, const Bf16* map, const Bf16* packed_filter)
      : source(map),
        filter(packed_filter),
        filter_pitch(packed_steps(gather) * step_depth),
        levels(gather.source()),
        phase(ConvPhase::at(gather, phase_index)),
        patch(phase.y.taps, phase.x.taps, gather.source().channels) {}

  /// The top left of a row's patch.
  POMONA_HD Position corner(Position row) const {
    return Position{row.level, row.image, row.y * phase.y.stride + phase.y.offset,
                    row.x * phase.x.stride + phase.x.offset};
  }
};

struct Target {
  int pixel;        ///< That a row's results go to, or -1.
  int other_pixel;  ///< Of `coarse` or `relu_output`.

  POMONA_HD static Target none() { return {-1, 0}; }
};

/// Finds Targets.
class Targets {
 public:
  template <class Kernel>
  explicit Targets(const Kernel& kernel)
      : levels_(kernel.gather.destination()),
        has_coarse_(kernel.extras.coarse != nullptr),
        coarse_(kernel.extras.coarse_extent),
        by_height_(levels_.extent(0).height),
        by_width_(levels_.extent(0).width) {}

  POMONA_HD Target at(Position to) const {
    if (!levels_.extent(to.level).contains(to.y, to.x)) return Target::none();
    const int pixel = levels_.pixel(to);
    if (!has_coarse_) return {pixel, pixel};
    const int y = by_height_.divide(to.y * coarse_.height).quotient;
    const int x = by_width_.divide(to.x * coarse_.width).quotient;
    return {pixel, (to.image * coarse_.height + y) * coarse_.width + x};
  }

 private:
  Levels levels_;
  bool has_coarse_;
  Extent coarse_;
  Divisor by_height_, by_width_;
};

template <class Out>
struct ConvWork {
  /// In one launch. A stride over 2 has more, and takes several launches.
  static constexpr int most_phases = 4;

  math::Convolve<Bf16, float, Out> kernel;
  PixelRuns runs;
  Jobs jobs;
  Targets targets;
  /// One for each phase. A forward pass has one phase, and its shortcut comes second.
  Term terms[most_phases];
  bool has_shortcut;
  /// Whether each row's pixel has the same number in every map that the epilogue touches.
  bool in_order;

  ConvWork(const math::Convolve<Bf16, float, Out>& convolve, ConvPlan plan, int first_phase)
      : kernel(convolve),
        runs(kernel.gather.geometry.output, plan.tile.run_length(), kernel.extras.moments ? Span::plane : Span::level),
        jobs(grid(kernel, plan.tile, first_phase), plan),
        targets(kernel),
        has_shortcut(kernel.extras.shortcut.source != nullptr),
        in_order(ConvPhase::count(kernel.gather) == 1 && !kernel.extras.coarse) {
    for (int i = 0; i < grid(kernel, plan.tile, first_phase).phases; ++i) {
      terms[i] = Term(kernel.gather, first_phase + i, kernel.source, kernel.packed_filter);
    }
    const auto& [geometry, source, filter] = kernel.extras.shortcut;
    if (has_shortcut) terms[1] = Term(math::ConvGather{geometry, math::ConvPass::forward}, 0, source, filter);
  }

  POMONA_HD Target target(const PixelRun& run, int row, int phase_index) const {
    if (row >= run.pixels) return Target::none();
    if (in_order) return {runs.pixel(run, row), runs.pixel(run, row)};
    const Position at = runs.position(run, row);
    const ConvPhase& phase = terms[phase_index].phase;
    return targets.at(
        Position{at.level, at.image, phase.y.origin + at.y * phase.y.step, phase.x.origin + at.x * phase.x.step});
  }

  /// A job's part of its terms' steps, laid end to end. A term has steps_of(term) steps.
  template <class StepsOf>
  POMONA_DEVICE StepRange share(const Job& job, StepsOf steps_of) const {
    return jobs.share(job, steps_of(terms[job.phase]) + (has_shortcut ? steps_of(terms[1]) : 0));
  }

  /// Calls visit(term index, steps) for each term that has a part in share().
  template <class StepsOf, class Visit>
  POMONA_DEVICE void for_each_term(const Job& job, StepsOf steps_of, Visit visit) const {
#pragma unroll 1
    for (int i = 0; i < (has_shortcut ? 2 : 1); ++i) {
      const int own = steps_of(terms[job.phase]);
      const auto [first, end] = share(job, steps_of);
      const StepRange steps =
          i == 0 ? StepRange{first, math::at_most(end, own)} : StepRange{math::at_least(first - own, 0), end - own};
      if (steps.size() > 0) visit(job.phase + i, steps);
    }
  }

 private:
  static TileGrid grid(const math::Convolve<Bf16, float, Out>& convolve, Tile tile, int first_phase) {
    const TileGrid all = tile_grid(tile, ConvProblem::of(convolve));
    return {all.rows, all.columns, std::min(all.phases - first_phase, int{most_phases})};
  }
};

}  // namespace pomona::cuda
