// A persistent block that works through jobs of a matrix product, shared by all three passes of a convolution.
//
// One thread keeps a ring of stages filled, and runs ahead into the next job. Two teams of four warps multiply them.
// A team holds 64 of a tile's columns, which are wgmma's rows: then every tile is as long as the widest wgmma, however
// few channels it has. With 128 columns the teams share each job. With 64 they take jobs in turn, and each one's
// epilogue runs while the other multiplies.
#pragma once

#include <algorithm>
#include <cstdint>

#include "pomona/cuda/conv/jobs.hpp"
#include "pomona/cuda/conv/patch.hpp"
#include "pomona/cuda/hopper/tensor_maps.hpp"

namespace pomona::cuda::hopper {

/// The launch bound tells the host whether a device's code is real: see runs_on().
inline constexpr int block_threads = compiled ? 3 * team_threads : warp_size;

/// 64 lines of 64 elements, as the copy engine lays them down.
struct alignas(1024) Slab {
  Piece pieces[slab_side][slab_side / piece_size];

  POMONA_DEVICE const Piece* at(unsigned line, unsigned element) const {
    return &pieces[line][element / piece_size ^ line % 8];
  }

  /// Names this slab and those that follow to wgmma, from one depth of 16 onwards.
  template <Lines direction>
  POMONA_DEVICE std::uint64_t descriptor(unsigned sixteenth) const {
    constexpr bool across = direction == Lines::across_sum;
    constexpr std::uint64_t to_next_slab = across ? sizeof(Slab) : 16;  // Unused along the sum.
    constexpr std::uint64_t to_next_eight_lines = 8 * sizeof(pieces[0]);
    constexpr std::uint64_t swizzle_128 = 1;
    const std::uint32_t start = (shared_address(this) & 0x3ffff) / 16 + sixteenth * (across ? 128 : 2);
    return start | to_next_slab / 16 << 16 | to_next_eight_lines / 16 << 32 | swizzle_128 << 62;
  }
};

/// What a block keeps in shared memory, with `Scratch` for each team's epilogue.
template <Tile tile, class Scratch>
struct Ring {
  static constexpr int row_slabs = tile.rows / slab_side;
  static constexpr int slabs = row_slabs + tile.teams();
  static constexpr unsigned stages = 24 / slabs;

  /// The slabs of the tile's rows, then one for each team's columns.
  Slab stage[stages][slabs];
  Scratch scratch[2];
  Barrier full[stages];
  Barrier empty[stages];
  /// For teams that take turns: each one's leave to multiply, and the turn that it starts from.
  Barrier go[2];
  unsigned next_turn[2];
};

/// A stage whose loads may start.
struct Opening {
  Slab* slabs;
  Barrier& full;
};

template <Tile tile, class Scratch>
class Producer {
 public:
  POMONA_DEVICE explicit Producer(Ring<tile, Scratch>& ring) : ring_(ring) {}

  /// Waits until the next stage is free, and announces how many slabs will be loaded.
  POMONA_DEVICE Opening open(int slabs) {
    const unsigned slot = turn_ % stages;
    wait_for_phase(ring_.empty[slot], (turn_++ / stages + 1) % 2);
    arrive_expecting(ring_.full[slot], slabs * static_cast<int>(sizeof(Slab)));
    return {ring_.stage[slot], ring_.full[slot]};
  }

 private:
  static constexpr unsigned stages = Ring<tile, Scratch>::stages;

  Ring<tile, Scratch>& ring_;
  unsigned turn_ = 0;
};

/// One thread's view of its team.
template <Tile tile, class Scratch>
class Team {
 public:
  using Sums = float[tile.rows / 8][4];
  static constexpr bool takes_turns = tile.teams() == 1;

  POMONA_DEVICE explicit Team(Ring<tile, Scratch>& ring) : ring_(ring) {}

  POMONA_DEVICE static int number() {
    return static_cast<int>(static_cast<unsigned>(thread_index()) / team_threads) - 1;
  }
  POMONA_DEVICE static int member() { return thread_index() & (team_threads - 1); }
  POMONA_DEVICE static void sync() { sync_warpgroup(1 + number()); }
  /// Which 64 columns of a tile are this team's.
  POMONA_DEVICE static int part() { return takes_turns ? 0 : number(); }
  POMONA_DEVICE Scratch& scratch() const { return ring_.scratch[number()]; }

  /// Where sums[quad][i] lies in the team's part of the tile.
  POMONA_DEVICE static int row(int quad, int i) { return member() % 4 * 2 + (8 * quad + i % 2); }
  POMONA_DEVICE static int column(int i) { return member() / warp_size * 16 + member() % warp_size / 4 + i / 2 * 8; }

  /// Sets `sums` to the product of the next `steps` stages. Every job calls this once.
  template <Lines direction>
  POMONA_DEVICE void multiply(Sums& sums, int steps) {
    constexpr bool transposed = direction == Lines::across_sum;
    for_each_sum(sums, [](float& sum) {
      sum = 0;
      pin(sum);
    });
    if constexpr (takes_turns) await_leave();
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const Slab* slabs = next_stage();
      const Slab& columns = slabs[Ring<tile, Scratch>::row_slabs + part()];
      wgmma_fence();
#pragma unroll
      for (unsigned i = 0; i < slab_side / 16; ++i) {
        wgmma<transposed, transposed>(sums, columns.descriptor<direction>(i), slabs->descriptor<direction>(i), true);
      }
      wgmma_commit();
      wgmma_wait<1>();
      if (step > 0) release(1);
    }
    if constexpr (takes_turns) give_leave();
    wgmma_wait<0>();
    if (steps > 0) release();
    for_each_sum(sums, [](float& sum) { pin(sum); });
  }

  POMONA_DEVICE const Slab* next_stage() {
    const unsigned slot = turn_ % stages;
    wait_for_phase(ring_.full[slot], turn_++ / stages % 2);
    return ring_.stage[slot];
  }

  /// Frees the stage that was taken `before` the latest. The whole warp must have finished with it.
  POMONA_DEVICE void release(unsigned before = 0) {
    if (member() % warp_size == 0) arrive(ring_.empty[(turn_ - 1 - before) % stages]);
  }

 private:
  static constexpr unsigned stages = Ring<tile, Scratch>::stages;

  template <class Visit>
  POMONA_DEVICE static void for_each_sum(Sums& sums, Visit visit) {
#pragma unroll
    for (int i = 0; i < tile.rows / 2; ++i) visit(sums[i / 4][i % 4]);
  }

  /// A parity tells only neighbouring phases apart, so a team may not look at the ring until the other has caught up.
  POMONA_DEVICE void await_leave() {
    wait_for_phase(ring_.go[number()], (jobs_++ + 1 - number()) % 2);
    turn_ = ring_.next_turn[number()];
  }

  POMONA_DEVICE void give_leave() {
    if (member() == 0) ring_.next_turn[1 - number()] = turn_;
    arrive(ring_.go[1 - number()]);
  }

  Ring<tile, Scratch>& ring_;
  unsigned turn_ = 0;
  unsigned jobs_ = 0;
};

/// A `Pass` has jobs(), a type Scratch, load(job, producer) and compute(job, team).
template <Tile tile, class Pass>
class PersistentBlock {
  using Scratch = typename Pass::Scratch;

 public:
  static constexpr int threads = block_threads;
  using Shared = Ring<tile, Scratch>;

  /// The Pass is made from `parts`.
  template <class... Parts>
  static void enqueue(const Stream& stream, const Parts&... parts) {
    require(runs_on(stream), "this tile needs a Hopper GPU, and a program that was compiled for sm_90a");
    const Pass pass(parts...);
    const int blocks = std::min(pass.jobs().count(), stream.multiprocessors());
    stream.launch(blocks, PersistentBlock(pass, blocks));
  }

  /// A program that was not compiled for sm_90a runs on an H100 too, but with an empty kernel in place of this one.
  static bool runs_on(const Stream& stream) {
    if (stream.device().major != 9) return false;
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, run_block<PersistentBlock>), "inspect a kernel");
    return attributes.maxThreadsPerBlock == threads;
  }

  POMONA_DEVICE void operator()(Shared& ring) const {
    if constexpr (compiled) {
      if (thread_index() == 0) prepare(ring);
      sync_block();
      if (thread_index() < team_threads) {
        shrink_registers<40>();
        Producer<tile, Scratch> producer(ring);
        if (thread_index() == 0) for_each_job(0, 1, [&](const Job& job) { pass_.load(job, producer); });
      } else {
        grow_registers<232>();
        Team<tile, Scratch> team(ring);
        for_each_job(team.number() - team.part(), 2 / tile.teams(), [&](const Job& job) { pass_.compute(job, team); });
      }
    }
  }

 private:
  PersistentBlock(const Pass& pass, int blocks) : pass_(pass), blocks_(blocks) {}

  POMONA_DEVICE static void prepare(Shared& ring) {
    for (unsigned slot = 0; slot < Shared::stages; ++slot) {
      initialize(ring.full[slot], 1);
      initialize(ring.empty[slot], tile.teams() * team_threads / warp_size);
    }
    for (Barrier& go : ring.go) initialize(go, team_threads);
    ring.next_turn[0] = 0;
    fence_async_proxy();
  }

  /// Visits every `interval`th of this block's jobs.
  template <class Visit>
  POMONA_DEVICE void for_each_job(int first, int interval, Visit visit) const {
#pragma unroll 1
    for (int index = block_index() + first * blocks_; index < pass_.jobs().count(); index += interval * blocks_) {
      visit(pass_.jobs().at(index));
    }
  }

  Pass pass_;
  int blocks_;
};

}  // namespace pomona::cuda::hopper
