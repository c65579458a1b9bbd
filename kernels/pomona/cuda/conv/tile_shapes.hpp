// The tiles that a convolution can be cut into, which of them suit a problem, and how many cover it.
#pragma once

#include <array>
#include <cstddef>

#include "pomona/core/error.hpp"
#include "pomona/cuda/conv/packing.hpp"

namespace pomona::cuda {

/// The four warps that hold a tile's sums, or on Hopper 64 columns of them.
inline constexpr int team_threads = 128;

enum class Method {
  mma,
  /// Can also gather element by element, as channel counts that piece_size does not divide demand.
  mma_by_element,
  /// For one pass of a layer that is_narrow().
  narrow,
  wgmma,
};

/// One job's share of a matrix product. Rows come from the operand that is gathered from patches.
struct Tile {
  int rows;
  int columns;
  Method method;

  POMONA_HD constexpr int area() const { return rows * columns; }
  POMONA_HD constexpr bool by_element() const { return method == Method::mma_by_element; }
  POMONA_HD constexpr int depth() const { return method == Method::wgmma ? 64 : step_depth; }
  /// The rows of a tile are whole runs of adjacent pixels.
  POMONA_HD constexpr int run_length() const { return rows < 128 ? rows : 128; }
  POMONA_HD constexpr int teams() const { return method == Method::wgmma ? columns / 64 : 1; }

  friend constexpr bool operator==(const Tile&, const Tile&) = default;
};

inline constexpr Tile narrow_forward{128, 64, Method::narrow};
inline constexpr Tile narrow_input_gradient{128, 32, Method::narrow};
inline constexpr Tile narrow_filter_gradient{64, 128, Method::narrow};

/// On equal cost the earlier tile wins. Gathering by element needs registers that the large tiles cannot spare.
inline constexpr std::array<Tile, 13> tiles{{{256, 128, Method::wgmma},
                                             {256, 64, Method::wgmma},
                                             {128, 128, Method::wgmma},
                                             {128, 64, Method::wgmma},
                                             {128, 128, Method::mma},
                                             {128, 64, Method::mma},
                                             {64, 64, Method::mma},
                                             {128, 32, Method::mma},
                                             {64, 64, Method::mma_by_element},
                                             {128, 32, Method::mma_by_element},
                                             narrow_forward,
                                             narrow_input_gradient,
                                             narrow_filter_gradient}};

/// The warps of an mma.sync tile stand two by two, or one above another where it is narrow.
constexpr int warps_across(int columns) { return columns > 32 ? 2 : 1; }

/// Calls visit<tile>() for a tile that is known only at run time.
template <std::size_t index = 0, class Visit>
void with_tile(Tile tile, Visit visit) {
  if (tile == tiles[index]) {
    visit.template operator()<tiles[index]>();
  } else if constexpr (index + 1 < tiles.size()) {
    with_tile<index + 1>(tile, visit);
  } else {
    fail("there is no convolution tile of ", tile.rows, 'x', tile.columns);
  }
}

struct ConvPlan {
  Tile tile;
  /// How many jobs share a tile's sum.
  int splits = 1;
  /// How many tiles come first and are not split, since they fill the GPU as they are. 0 for a filter gradient.
  int whole_tiles = 0;
};

/// A Convolve or FilterGradient kernel whose plan is given rather than chosen, so that any tile can be tested or timed.
template <class Kernel>
struct Planned {
  Kernel kernel;
  ConvPlan plan;
};

/// What a plan needs to know of a Convolve kernel.
struct ConvProblem {
  math::ConvGather gather;
  int shortcut_channels = 0;
  bool moments = false;
  int shortcut_stride = 1;
  bool epilogue_reads = false;  ///< Any map, such as a residual.

  template <class Kernel>
  static ConvProblem of(const Kernel& kernel) {
    const auto& extras = kernel.extras;
    return ConvProblem{kernel.gather, extras.shortcut.source ? extras.shortcut.geometry.input.channels : 0,
                       extras.moments != nullptr, extras.shortcut.geometry.stride,
                       kernel.residual || extras.coarse || extras.relu_output};
  }
};

inline constexpr int most_narrow_outputs = 64 / 9;

/// A 3x3 layer with so few outputs that all their taps fit across one tile. Its input need be read only once.
inline bool is_narrow(const math::ConvGeometry& geometry) {
  return geometry.kernel == 3 && geometry.stride == 1 && geometry.output.channels <= most_narrow_outputs &&
         geometry.input.channels % piece_size == 0;
}

/// The outputs that one tile of a narrow layer makes, from the 8x16 pixels under their windows.
inline constexpr Extent narrow_outputs{6, 14};

inline bool suits(Tile tile, const ConvProblem& problem) {
  const math::ConvGather& gather = problem.gather;
  const bool in_pieces = gather.source().channels % piece_size == 0 && problem.shortcut_channels % piece_size == 0;
  if (tile.method == Method::narrow) {
    return tile == (gather.forward() ? narrow_forward : narrow_input_gradient) && is_narrow(gather.geometry) &&
           problem.shortcut_channels == 0 && !(problem.moments && gather.forward());
  }
  if (tile.method == Method::wgmma) {
    // Larger windows and strides have not been tried on the copy engine.
    const bool usual = gather.geometry.kernel <= 7 && gather.geometry.stride <= 2 && problem.shortcut_stride <= 2;
    return usual && in_pieces && gather.destination().channels % piece_size == 0 && gather.source().elements() > 0;
  }
  if (problem.moments && tile.run_length() != 128) return false;
  return in_pieces || tile.by_element();
}

/// For the filter gradient.
inline bool suits(Tile tile, const math::ConvGeometry& geometry) {
  if (tile.method == Method::narrow) return tile == narrow_filter_gradient && is_narrow(geometry);
  return suits(tile, ConvProblem{{geometry, math::ConvPass::forward}}) &&
         suits(tile, ConvProblem{{geometry, math::ConvPass::input_gradient}});
}

/// The pixels that a run may not leave.
enum class Span { level, plane };

inline int runs_before(const Shape& shape, int length, Span span, int level) {
  const int spans = span == Span::plane ? shape.batch : 1;
  const int images = span == Span::plane ? 1 : shape.batch;
  Index count = 0;
  for (int finer = 0; finer < level; ++finer) count += divide_up<Index>(shape.extents[finer].area() * images, length);
  return static_cast<int>(count * spans);
}

inline Extent narrow_tiles_over(Extent map) {
  return {divide_up(map.height, narrow_outputs.height), divide_up(map.width, narrow_outputs.width)};
}

struct TileGrid {
  int rows;
  int columns;
  int phases = 1;

  Index count() const { return Index{rows} * columns * phases; }
};

/// In every pass and phase, a row stands for one pixel of the geometry's output.
inline TileGrid tile_grid(Tile tile, const ConvProblem& problem) {
  const Shape& rows = problem.gather.geometry.output;
  if (tile == narrow_forward) {
    Index count = 0;
    for (int level = 0; level < rows.levels; ++level) count += narrow_tiles_over(rows.extents[level]).area();
    return {static_cast<int>(count * rows.batch), 1};
  }
  const int runs = runs_before(rows, tile.run_length(), problem.moments ? Span::plane : Span::level, rows.levels);
  if (tile == narrow_input_gradient) return {runs, 1};
  return {divide_up(runs, tile.rows / tile.run_length()),
          divide_up(problem.gather.destination().channels, tile.columns), ConvPhase::count(problem.gather)};
}

/// For the filter gradient. With wgmma, each tap's channels are padded to a whole depth.
inline TileGrid tile_grid(Tile tile, const math::ConvGeometry& geometry) {
  const auto& [input, output, kernel, stride] = geometry;
  if (tile == narrow_filter_gradient) return {1, divide_up(input.channels, tile.columns)};
  const int channels = tile.method == Method::wgmma ? round_up(input.channels, tile.depth()) : input.channels;
  return {divide_up(kernel * kernel * channels, tile.rows), divide_up(output.channels, tile.columns)};
}

inline math::ConvWorkspace workspace_of(ConvPlan plan, TileGrid grid) {
  const Index split_tiles = plan.splits > 1 && grid.count() > plan.whole_tiles ? grid.count() - plan.whole_tiles : 0;
  return {split_tiles * plan.splits * plan.tile.area(), split_tiles * plan.tile.teams()};
}

}  // namespace pomona::cuda
