// A filter packed for direct convolution: [phase][panel][filter row][step][panel width][group]. The steps of a filter
// row cover its taps and source channels, padded with zeros to a whole group.
#pragma once

#include "pomona/cpu/conv/filter_panels.hpp"
#include "pomona/cpu/threads.hpp"

namespace pomona::cpu {

/// One phase of a pass.
template <class Real, class Operand>
struct DirectPhase {
  static constexpr int group = DotProduct<Operand>::group;
  math::PhaseAxis down, across;
  Panels<Real> panels;
  Index steps_per_row;
  Index offset;  ///< In the packed filter.

  Index steps() const { return steps_per_row * down.taps; }
  Index panel_offset(int panel) const { return offset + panels.first(panel) * steps() * group; }

  /// Calls `visit(phase)`, and returns the size of the packed filter.
  template <class Visit>
  static Index for_each(const math::ConvGather& gather, Visit&& visit) {
    const int phases = gather.phases_per_axis();
    Index end = 0;
    for (int index = 0; index < phases * phases; ++index) {
      const math::PhaseAxis columns = gather.axis(index % phases);
      const DirectPhase phase{gather.axis(index / phases),
                              columns,
                              {gather.destination().channels},
                              divide_up(columns.taps * gather.source().channels, group),
                              end};
      visit(phase);
      end += phase.panels.padded_columns() * phase.steps() * group;
    }
    return end;
  }

  static Index packed_size(const math::ConvGather& gather) {
    return for_each(gather, [](const DirectPhase& /*phase*/) {});
  }
};

/// `adjust(panel, values, rows)` may change a panel's [rows][width] values before they are converted to Operand.
template <class Real, class Operand, class Adjust>
void pack_direct_filter(const FilterPanels<Real>& filter, Operand* packed, Adjust adjust) {
  using Phase = DirectPhase<Real, Operand>;
  const Index channels = filter.gather.source().channels;
  Phase::for_each(filter.gather, [&](const Phase& phase) {
    const Index rows = phase.steps() * Phase::group;
    const Index row_length = phase.steps_per_row * Phase::group;
    parallel_ranges(phase.panels.count(), rows * phase.panels.columns, [&](Index begin, Index end) {
      for (auto panel = static_cast<int>(begin); panel < end; ++panel) {
        const Index width = phase.panels.width(panel);
        Operand* to = packed + phase.panel_offset(panel);
        constexpr bool as_read = std::is_same_v<Operand, Real>;
        Real* values = as_read ? reinterpret_cast<Real*>(to) : thread_scratch<Real>(0, rows * width);
        for (int row = 0; row < phase.down.taps; ++row) {
          Real* tap = values + row * row_length * width;
          for (int column = 0; column < phase.across.taps; ++column, tap += channels * width) {
            filter.read_tap(phase.down, phase.across, row, column, panel, tap);
          }
          std::fill(tap, values + (row + 1) * row_length * width, Real(0));
        }
        adjust(panel, values, rows);
        for (Index row = 0; !as_read && row < rows; row += Phase::group) {
          Operand converted[Phase::group * Panels<Real>::widest];
          convert<Real>(values + row * width, static_cast<int>(Phase::group * width), converted);
          interleave(converted, width, width, to + row * width);
        }
      }
    });
  });
}

}  // namespace pomona::cpu
