#include "scheduler.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <exception>
#include <map>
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

/// A block's shared memory starts at this address, and is aligned to it.
constexpr std::uint32_t shared_base = 1024;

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
  int rank = 0;  ///< The highest runs first.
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
        shared_(allocate_nan(grid.shared_bytes, shared_base)),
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
    for (int rank = 0; rank < grid.threads; ++rank) last_first_[rank]->rank = rank;
  }

  void run_block(int index) {
    block_ = index;
    finished_ = 0;
    states_.clear();
    std::memset(shared_.get(), nan_byte, grid_.shared_bytes);
    ready_ = last_first_;
    yield(host_);
    if (finished_ == grid_.threads && !failure_) {
      if (unfinished_ != 0) fail("block ", block_, " ended with bulk copies or wgmma in flight");
      return;
    }
    pool = {};  // Some fibres stopped halfway through a thread.
    if (failure_) std::rethrow_exception(failure_);
    for (const auto& [event, sleepers] : sleepers_) at_barrier_ += static_cast<int>(sleepers.size());
    fail("deadlock in block ", block_, ": ", finished_, " threads have ended, ", at_barrier_, " wait at a barrier and ",
         grid_.threads - finished_ - at_barrier_, " wait for their warp");
  }

  int block() const { return block_; }
  Thread& thread() const { return *current_; }
  std::span<std::byte> shared() const { return {shared_.get(), grid_.shared_bytes}; }
  int threads() const { return grid_.threads; }
  int& unfinished() { return unfinished_; }
  std::any& state(std::type_index type) { return states_[type]; }

  void sleep_on(const void* event) {
    sleepers_[event].push_back(current_);
    yield(*current_->fibre);
  }

  void wake(const void* event, Turn turn) {
    std::vector<Thread*>& sleepers = sleepers_[event];
    if (sleepers.empty()) return;
    std::sort(sleepers.begin(), sleepers.end(), [](const Thread* a, const Thread* b) { return a->rank < b->rank; });
    if (turn == Turn::next) ready_.push_back(current_);
    ready_.insert(turn == Turn::next ? ready_.end() : ready_.begin(), sleepers.begin(), sleepers.end());
    sleepers.clear();
    if (turn == Turn::next) yield(*current_->fibre);
  }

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
  std::map<const void*, std::vector<Thread*>> sleepers_;
  std::map<std::type_index, std::any> states_;
  Fibre host_;
  Thread* current_ = nullptr;
  int block_ = 0;
  int finished_ = 0;
  int unfinished_ = 0;
  int at_barrier_ = 0;
  int barrier_line_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

std::shared_ptr<std::byte> allocate_nan(std::size_t bytes, std::size_t alignment) {
  const std::align_val_t aligned{alignment};
  void* memory = std::memset(::operator new(bytes, aligned), nan_byte, bytes);
  return {static_cast<std::byte*>(memory), [aligned](std::byte* owned) { ::operator delete(owned, aligned); }};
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
int block_threads() { return running->threads(); }
std::byte* shared_pointer(std::uint32_t address) { return running->shared().data() + (address - shared_base); }
int& unfinished_operations() { return running->unfinished(); }
std::any& block_slot(std::type_index type) { return running->state(type); }
void sleep_on(const void* event) { running->sleep_on(event); }
void wake(const void* event, Turn turn) { running->wake(event, turn); }
void meet_warp(WarpInstruction instruction, void* operands) { running->meet_warp(instruction, operands); }

void require_shared(const void* pointer, std::size_t bytes, std::size_t alignment) {
  require_aligned(pointer, alignment);
  const auto shared = running->shared();
  const auto offset = reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(shared.data());
  if (offset >= shared.size() || shared.size() - offset < bytes) fail(pointer, " is not in shared memory");
}

}  // namespace pomona::emulator

namespace pomona::cuda {

int thread_index() { return emulator::running->thread().index; }
int block_index() { return emulator::running->block(); }
void* shared_memory() { return emulator::running->shared().data(); }
void sync_block(int line) { emulator::running->meet_block(line); }

std::uint32_t shared_address(const void* pointer) {
  emulator::require_shared(pointer, 1, 1);
  return emulator::shared_base + (static_cast<const std::byte*>(pointer) - emulator::running->shared().data());
}

}  // namespace pomona::cuda
