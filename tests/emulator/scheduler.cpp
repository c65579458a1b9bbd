#include "scheduler.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <exception>
#include <mutex>
#include <new>
#include <numeric>
#include <string_view>
#include <utility>

#include "fibre.hpp"
#include "pomona/core/error.hpp"
#include "pomona/core/random.hpp"

namespace pomona::emulator {
namespace {

using cuda::warp_size;

/// The numbers below `count`, in the order that the environment asks for.
std::vector<int> visiting_order(int count, Random& random) {
  const char* setting = std::getenv("POMONA_THREAD_ORDER");
  const std::string_view name = setting ? setting : "forward";
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (name == "reverse") {
    std::reverse(order.begin(), order.end());
  } else if (name == "shuffled") {
    for (int i = count - 1; i > 0; --i) std::swap(order[i], order[random.below(i + 1)]);
  } else {
    require(name == "forward", "POMONA_THREAD_ORDER must be forward, reverse or shuffled, not ", name);
  }
  return order;
}

struct Thread {
  int index = 0;
  Fibre* fibre = nullptr;
  AsyncCopies copies;
};

struct Warp {
  std::vector<Thread*> last_first;
  WarpInstruction instruction = nullptr;
  WarpOperands operands{};
  int arrived = 0;
};

/// Fibres outlive launches. A thread takes one as it starts and gives it back as it ends, so threads that never wait
/// all run on the same fibre, with no switch between them.
struct FibrePool {
  std::deque<Fibre> all;
  std::vector<Fibre*> idle;
};

std::mutex device_mutex;
FibrePool pool;
class Scheduler* running = nullptr;

class Scheduler {
 public:
  Scheduler(const Grid& grid, Random& random)
      : grid_(grid),
        shared_(allocate_nan(grid.shared_bytes)),
        threads_(grid.threads),
        warps_(divide_up(grid.threads, warp_size)) {
    for (const int warp : visiting_order(static_cast<int>(warps_.size()), random)) {
      std::vector<Thread*>& lanes = warps_[warp].last_first;
      for (const int lane : visiting_order(std::min(warp_size, grid.threads - warp * warp_size), random)) {
        const int index = warp * warp_size + lane;
        threads_[index].index = index;
        lanes.insert(lanes.begin(), &threads_[index]);
      }
      last_first_.insert(last_first_.begin(), lanes.begin(), lanes.end());
    }
  }

  void run_block(int index) {
    block_ = index;
    finished_ = 0;
    std::memset(shared_.get(), nan_byte, grid_.shared_bytes);
    ready_ = last_first_;
    yield(host_);
    if (finished_ == grid_.threads && !failure_) return;
    pool = {};  // Some fibres stopped halfway through a thread.
    if (failure_) std::rethrow_exception(failure_);
    fail("deadlock in block ", block_, ": ", finished_, " threads have ended, ", at_barrier_, " wait at a barrier and ",
         grid_.threads - finished_ - at_barrier_, " wait for their warp");
  }

  int block() const { return block_; }
  Thread& thread() const { return *current_; }
  std::span<std::byte> shared() const { return {shared_.get(), grid_.shared_bytes}; }

  void meet_block(int line) {
    if (at_barrier_ == 0) barrier_line_ = line;
    if (line != barrier_line_) fail("threads diverge between the barriers on lines ", barrier_line_, " and ", line);
    if (++at_barrier_ == grid_.threads) {
      at_barrier_ = 0;
      ready_ = last_first_;
    }
    yield(*current_->fibre);
  }

  void meet_warp(WarpInstruction instruction, void* operands) {
    Warp& warp = warps_[current_->index / warp_size];
    if (warp.arrived == 0) warp.instruction = instruction;
    if (instruction != warp.instruction) fail("lanes diverge between two instructions that need the whole warp");
    warp.operands[current_->index % warp_size] = operands;
    if (++warp.arrived == warp_size) {
      warp.arrived = 0;
      instruction(warp.operands);
      ready_.insert(ready_.end(), warp.last_first.begin(), warp.last_first.end());
    }
    yield(*current_->fibre);
  }

 private:
  static void serve() {
    for (;;) running->run_thread();
  }

  void run_thread() {
    try {
      grid_.thread();
      if (!current_->copies.pending.empty()) fail("thread ", current_->index, " ended with copies in flight");
      ++finished_;
    } catch (...) {
      failure_ = std::current_exception();
      ready_.clear();
    }
    Fibre* fibre = std::exchange(current_->fibre, nullptr);
    pool.idle.push_back(fibre);
    yield(*fibre);
  }

  /// Moves on to the next thread that can run, or back to the host if there is none.
  void yield(Fibre& from) {
    Fibre* next = &host_;
    if (!ready_.empty()) {
      current_ = ready_.back();
      ready_.pop_back();
      if (!current_->fibre) current_->fibre = take_fibre();
      next = current_->fibre;
    }
    if (next != &from) from.switch_to(*next);
  }

  static Fibre* take_fibre() {
    if (pool.idle.empty()) return &pool.all.emplace_back(serve);
    Fibre* fibre = pool.idle.back();
    pool.idle.pop_back();
    return fibre;
  }

  const Grid& grid_;
  std::shared_ptr<std::byte> shared_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::vector<Thread*> last_first_;
  std::vector<Thread*> ready_;  ///< A stack, so a warp that has just met goes on before any other.
  Fibre host_;
  Thread* current_ = nullptr;
  int block_ = 0;
  int finished_ = 0;
  int at_barrier_ = 0;
  int barrier_line_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

std::shared_ptr<std::byte> allocate_nan(std::size_t bytes) {
  constexpr std::align_val_t alignment{256};
  void* memory = std::memset(::operator new(bytes, alignment), nan_byte, bytes);
  return {static_cast<std::byte*>(memory), [](std::byte* owned) { ::operator delete(owned, alignment); }};
}

void run_grid(const Grid& grid) {
  const std::scoped_lock lock(device_mutex);
  Random random(grid.blocks);
  Scheduler scheduler(grid, random);
  running = &scheduler;
  for (const int block : visiting_order(grid.blocks, random)) scheduler.run_block(block);
}

AsyncCopies& own_copies() { return running->thread().copies; }
std::span<std::byte> block_shared_memory() { return running->shared(); }
void meet_warp(WarpInstruction instruction, void* operands) { running->meet_warp(instruction, operands); }

}  // namespace pomona::emulator

namespace pomona::cuda {

int thread_index() { return emulator::running->thread().index; }
int block_index() { return emulator::running->block(); }
void* shared_memory() { return emulator::running->shared().data(); }
void sync_block(int line) { emulator::running->meet_block(line); }

}  // namespace pomona::cuda
