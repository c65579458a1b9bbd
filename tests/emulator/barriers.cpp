// What Hopper's specialised warps wait for: mbarriers, named barriers and registers.
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "hopper.hpp"
#include "pomona/core/error.hpp"

namespace pomona::emulator {
namespace {

using cuda::hopper::Barrier;

constexpr int warpgroup_threads = 128;
constexpr int most_count = (1 << 20) - 1;

struct Mbarrier {
  int arrivals = 0;
  int awaited = arrivals;
  std::uint32_t parity = 0;
  int expected_bytes = 0;
  int started_bytes = 0;
  std::vector<std::function<void()>> loads;

  bool can_end() const { return awaited == 0 && expected_bytes == started_bytes; }

  void end_phase() {
    for (const auto& land : loads) land();
    unfinished_operations() -= static_cast<int>(loads.size());
    *this = {.arrivals = arrivals, .parity = parity ^ 1};
  }

  /// Whoever waits for a stage to be freed runs at once, to spoil it under any reader that let go too soon. Whoever
  /// waits for loads runs last, so that the loader gets as far ahead as it can.
  void notify() {
    if (!can_end()) return;
    const bool loading = !loads.empty();
    if (!loading) end_phase();
    wake(this, loading ? Turn::last : Turn::next);
  }
};

using Mbarriers = std::map<const Barrier*, Mbarrier>;

Mbarrier& state_of(const Barrier& barrier) {
  auto& all = block_state<Mbarriers>();
  const auto found = all.find(&barrier);
  if (found == all.end()) fail("an mbarrier is used before it is initialised");
  return found->second;
}

struct NamedBarriers {
  std::array<int, 16> arrived{};
};

/// A block that sets its registers is launched with as many as it can have.
struct Registers {
  int first = (1 << 16) / block_threads() / 8 * 8;
  int spare = 0;
  std::map<int, int> of_thread;
};

}  // namespace

void complete_later(Barrier& barrier, int bytes, std::function<void()> land) {
  Mbarrier& state = state_of(barrier);
  state.started_bytes += bytes;
  state.loads.push_back(std::move(land));
  ++unfinished_operations();
  state.notify();
}

void set_registers(int count, bool grow) {
  auto& registers = block_state<Registers>();
  int& own = registers.of_thread.try_emplace(cuda::thread_index(), registers.first).first->second;
  require(count >= 24 && count <= 256 && count % 8 == 0 && (grow ? count >= own : count <= own), "a thread with ", own,
          " registers cannot ", grow ? "grow" : "shrink", " to ", count);
  while (registers.spare < count - own) sleep_on(&registers);
  registers.spare -= count - std::exchange(own, count);
  if (!grow) wake(&registers, Turn::last);
  meet_warp([](const WarpOperands& /*lanes*/) {}, nullptr);
}

}  // namespace pomona::emulator

namespace pomona::cuda::hopper {

using emulator::state_of;

void initialize(Barrier& barrier, int arrivals) {
  emulator::require_shared(&barrier, sizeof barrier, alignof(Barrier));
  require(arrivals >= 1 && arrivals <= emulator::most_count, "an mbarrier cannot count ", arrivals, " arrivals");
  emulator::block_state<emulator::Mbarriers>()[&barrier] = {arrivals};
}

void arrive(Barrier& barrier) { arrive_expecting(barrier, 0); }

void arrive_expecting(Barrier& barrier, int bytes) {
  auto& state = state_of(barrier);
  require(state.awaited > 0, "an mbarrier has more arrivals than its phase counts");
  state.expected_bytes += bytes;
  require(state.expected_bytes <= emulator::most_count, "an mbarrier cannot expect ", state.expected_bytes, " bytes");
  --state.awaited;
  state.notify();
}

void wait_for_phase(Barrier& barrier, std::uint32_t parity) {
  auto& state = state_of(barrier);
  while (state.parity == parity) state.can_end() ? state.end_phase() : emulator::sleep_on(&state);
}

void sync_warpgroup(int number) {
  require(number >= 1 && number < 16, "there is no named barrier ", number);
  int& arrived = emulator::block_state<emulator::NamedBarriers>().arrived[number];
  if (++arrived < emulator::warpgroup_threads) return emulator::sleep_on(&arrived);
  arrived = 0;
  emulator::wake(&arrived, emulator::Turn::next);
}

}  // namespace pomona::cuda::hopper
