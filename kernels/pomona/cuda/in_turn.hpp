// Several functors, one after another, in one launch.
//
// A block draws a ticket as it starts, and the ticket names its functor and its share. It waits only for blocks with
// earlier tickets, which have therefore started, so nothing depends on how many blocks are resident or on their order.
#pragma once

#include "pomona/cuda/traversals.hpp"
#include "pomona/math/together.hpp"

namespace pomona::cuda {

/// One functor's loop, shared between the holders of tickets from `first` up to `end`.
template <class Loop>
struct Turn {
  Loop loop;
  int first, end;
};

template <class... Loops>
struct TakeTurns {
  static constexpr int threads = loop_threads;
  static constexpr int resident_blocks = 2;

  struct Shared {
    alignas(16) std::byte loop[std::max({sizeof(typename Loops::Shared)...})];
    int ticket;
  };

  math::List<Turn<Loops>...> turns;
  math::TurnCounters* counters;

  POMONA_DEVICE void operator()(Shared& shared) const {
    if (thread_index() == 0) shared.ticket = increment(&counters->started);
    sync_block();
    take(turns, shared);
  }

 private:
  template <class Loop, class... Later>
  POMONA_DEVICE void take(const math::List<Turn<Loop>, Later...>& list, Shared& shared) const {
    const Turn<Loop>& turn = list.first;
    const int ticket = shared.ticket;
    if constexpr (sizeof...(Later) > 0) {
      if (ticket >= turn.end) return take(list.rest, shared);
    }
    if (turn.first > 0) wait_until(turn.first);
    for (Index block = ticket - turn.first; block < turn.loop.blocks; block += turn.end - turn.first) {
      turn.loop(static_cast<int>(block), *reinterpret_cast<typename Loop::Shared*>(shared.loop));
      if constexpr (!std::is_empty_v<typename Loop::Shared>) sync_block();
    }
    finish(turn.end, sizeof...(Later) == 0);
  }

  POMONA_DEVICE volatile int& allowed() const { return counters->allowed; }

  POMONA_DEVICE void wait_until(int finished) const {
    if (thread_index() == 0) {
      while (allowed() < finished) {
      }
      fence_memory();
    }
    sync_block();
  }

  POMONA_DEVICE void finish(int end, bool last_turn) const {
    sync_block();
    if (thread_index() != 0) return;
    fence_memory();
    if (increment(&counters->finished) + 1 < end) return;
    fence_memory();
    allowed() = last_turn ? 0 : end;
    if (last_turn) counters->started = counters->finished = 0;
  }
};

template <bool wide>
math::List<> plan_turns(const math::List<>& /*kernels*/, int /*most_tickets*/, int& /*tickets*/) {
  return {};
}

template <bool wide, class First, class... Rest>
math::List<Turn<LoopFor<First, wide>>, Turn<LoopFor<Rest, wide>>...> plan_turns(
    const math::List<First, Rest...>& kernels, int most_tickets, int& tickets) {
  const auto loop = LoopFor<First, wide>::over(kernels.first);
  const int first = tickets;
  tickets += static_cast<int>(std::clamp<Index>(loop.blocks, 1, most_tickets));
  const Turn<LoopFor<First, wide>> turn{loop, first, tickets};
  return {turn, plan_turns<wide>(kernels.rest, most_tickets, tickets)};
}

template <class First, class... Rest>
bool all_fit_wide_lanes(const math::List<First, Rest...>& kernels) {
  if constexpr (sizeof...(Rest) > 0) {
    if (!all_fit_wide_lanes(kernels.rest)) return false;
  }
  return fits_wide_lanes(kernels.first);
}

template <bool wide, class... Kernels>
void enqueue_turns(const Stream& stream, const math::InTurn<Kernels...>& kernel) {
  int tickets = 0;
  // Whole waves, whether two, three, four or six blocks fit on a multiprocessor.
  const auto turns = plan_turns<wide>(kernel.kernels, 12 * stream.multiprocessors(), tickets);
  stream.launch(tickets, TakeTurns<LoopFor<Kernels, wide>...>{turns, kernel.counters});
}

template <class... Kernels>
void enqueue(const Stream& stream, const math::InTurn<Kernels...>& kernel) {
  all_fit_wide_lanes(kernel.kernels) ? enqueue_turns<true>(stream, kernel) : enqueue_turns<false>(stream, kernel);
}

}  // namespace pomona::cuda
