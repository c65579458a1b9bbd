// Numbers a launch's jobs, and a map's runs of pixels. All the divisors are prepared on the host.
#pragma once

#include <algorithm>
#include <limits>

#include "pomona/cuda/conv/divisor.hpp"
#include "pomona/cuda/conv/tiles.hpp"
#include "pomona/math/scalar.hpp"

namespace pomona::cuda {

struct StepRange {
  int first, end;

  POMONA_HD int size() const { return end - first; }
};

/// One tile's sum, or one split of it.
struct Job {
  int row_tile, column_tile, phase;
  int split, splits;
  int slot;  ///< The tile's number among those that are split.
};

class Jobs {
 public:
  Jobs(TileGrid grid, ConvPlan plan) : splits_(plan.splits), phases_(grid.phases), columns_(grid.columns) {
    require(grid.count() * splits_ <= std::numeric_limits<int>::max(), "a convolution has too many tiles");
    const auto count = static_cast<int>(grid.count());
    whole_ = splits_ > 1 ? std::min(plan.whole_tiles, count) : count;
    count_ = whole_ + (count - whole_) * splits_;
    by_slots_ = Divisor(count - whole_);
  }

  POMONA_HD int count() const { return count_; }

  /// Neighbours differ in columns, then in phase, so they find each other's operands in the cache.
  POMONA_HD Job at(int index) const {
    const bool whole = index < whole_;
    const auto [split, slot] = by_slots_.divide(whole ? 0 : index - whole_);
    const auto [line, column_tile] = by_columns_.divide(whole ? index : whole_ + slot);
    const auto [row_tile, place] = by_phases_.divide(line);
    // Phases differ in length, so they rotate from wave to wave, or a persistent block would always draw the same.
    const int wave = row_tile * phases_ * columns_ / nominal_multiprocessors;
    return {row_tile, column_tile, by_phases_.divide(place + wave).remainder, split, whole ? 1 : splits_, slot};
  }

  /// A job's part of a sum of `steps` steps, which may be empty.
  POMONA_HD StepRange share(const Job& job, int steps) const {
    const int each = job.splits == 1 ? steps : by_splits_.divide(steps + splits_ - 1).quotient;
    return {math::at_most(job.split * each, steps), math::at_most((job.split + 1) * each, steps)};
  }

 private:
  int splits_, phases_, columns_;
  int whole_ = 0;
  int count_ = 0;
  Divisor by_splits_{splits_}, by_phases_{phases_}, by_columns_{columns_}, by_slots_;
};

/// Which of some ascending starts a number falls after, with no branch.
class LevelStarts {
 public:
  LevelStarts() { std::fill_n(starts_, Shape::max_levels, std::numeric_limits<int>::max()); }

  int& operator[](int level) { return starts_[level]; }

  /// The level, and the number within it.
  POMONA_HD Divisor::Result find(int number) const {
    int level = 0;
    POMONA_UNROLL
    for (int next = 1; next < Shape::max_levels; ++next) level += number >= starts_[next] ? 1 : 0;
    return {level, number - starts_[level]};
  }

 private:
  int starts_[Shape::max_levels];
};

/// Adjacent pixels of one level. `first` counts from the start of the level.
struct PixelRun {
  int level, first, pixels;
};

/// Cuts a shape into runs. Those of 128 pixels that keep to their planes are the ConvChunks.
class PixelRuns {
 public:
  PixelRuns(const Shape& shape, int length, Span span)
      : length_(length), count_(runs_before(shape, length, span, shape.levels)) {
    for (int level = 0; level < shape.levels; ++level) {
      const Extent extent = shape.extents[level];
      const auto pixels = static_cast<int>(extent.area() * (span == Span::plane ? 1 : shape.batch));
      starts_[level] = runs_before(shape, length, span, level);
      levels_[level] = {static_cast<int>(shape.first_pixel(level)), pixels, Divisor(divide_up(pixels, length)),
                        Divisor(extent.height), Divisor(extent.width)};
    }
  }

  POMONA_HD int count() const { return count_; }

  POMONA_HD PixelRun at(int index) const {
    const auto [level, number] = starts_.find(index);
    const auto [span, place] = levels_[level].by_runs.divide(number);
    const int pixels = levels_[level].span_pixels;
    return {level, span * pixels + place * length_, math::at_most(pixels - place * length_, length_)};
  }

  /// Counted from the start of the whole tensor.
  POMONA_HD int pixel(const PixelRun& run, int i) const { return levels_[run.level].first_pixel + run.first + i; }

  POMONA_HD Position position(const PixelRun& run, int i) const {
    const auto [line, x] = levels_[run.level].by_width.divide(run.first + i);
    const auto [image, y] = levels_[run.level].by_height.divide(line);
    return Position{run.level, image, y, x};
  }

 private:
  struct Level {
    int first_pixel = 0;
    int span_pixels = 0;
    Divisor by_runs, by_height, by_width;
  };

  int length_;
  int count_;
  LevelStarts starts_;
  Level levels_[Shape::max_levels];
};

/// A Shape whose levels' first pixels are looked up rather than summed.
class Levels {
 public:
  Levels() = default;

  explicit Levels(const Shape& shape) {
    for (int level = 0; level < shape.levels; ++level) {
      first_pixels_[level] = static_cast<int>(shape.first_pixel(level));
      extents_[level] = shape.extents[level];
    }
  }

  POMONA_HD Extent extent(int level) const { return extents_[level]; }

  /// A place in the padding has a number too, though it is that of another pixel, or of none.
  POMONA_HD int pixel(Position at) const {
    return first_pixels_[at.level] + (at.image * extents_[at.level].height + at.y) * extents_[at.level].width + at.x;
  }

 private:
  int first_pixels_[Shape::max_levels] = {};
  Extent extents_[Shape::max_levels];
};

}  // namespace pomona::cuda
