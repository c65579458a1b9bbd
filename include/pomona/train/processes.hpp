// The processes that train one model together. Each takes its own part of every batch, and all hold the same weights.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pomona/core/portable.hpp"

namespace pomona {

/// Every process makes the same calls in the same order. mpi_processes.hpp has the real one.
class Transport {
 public:
  virtual ~Transport() = default;

  /// What each process gave, by rank.
  virtual std::vector<std::string> gather(const std::string& bytes) = 0;

  /// Starts to replace host memory with its sum over all processes.
  virtual void start_sum(std::span<float> values) = 0;
  /// Moves the sums along without waiting.
  virtual void advance_sums() = 0;
  virtual void finish_sums() = 0;
};

/// By default, one process alone. An error reaches only the process that met it, whose program must then end the job.
struct Processes {
  int rank = 0;
  int count = 1;
  int rank_on_machine = 0;
  int count_on_machine = 1;
  std::shared_ptr<Transport> transport;
  /// Puts a sum in place on a CUDA stream, as cuda/nccl.hpp does.
  std::function<void(float* values, Index count, void* stream)> sum_on_gpu;
  /// Gradients travel in pieces of at least this many values.
  Index bucket_size = Index{2} << 20;

  /// What each process gave, by rank. `own` is a string, or a vector of plain values.
  template <class Values>
  std::vector<Values> gather(Values own) const {
    using Value = typename Values::value_type;
    static_assert(std::is_trivially_copyable_v<Value>);
    std::vector<Values> all;
    if (!transport) {
      all.push_back(std::move(own));
      return all;
    }
    for (const std::string& bytes :
         transport->gather({reinterpret_cast<const char*>(own.data()), sizeof(Value) * own.size()})) {
      Values& values = all.emplace_back(bytes.size() / sizeof(Value), Value{});
      std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
    }
    return all;
  }

  template <class Values>
  Values from_first(Values own) const {
    return std::move(gather(rank == 0 ? std::move(own) : Values{}).front());
  }

  /// This process's run of `all`. The runs differ in length by one at most, and join() puts them back in order.
  template <class Item>
  std::vector<Item> share_of(const std::vector<Item>& all) const {
    return {all.begin() + std::ssize(all) * rank / count, all.begin() + std::ssize(all) * (rank + 1) / count};
  }

  template <class Value>
  std::vector<Value> join(std::vector<Value> own) const {
    std::vector<Value> all;
    for (const std::vector<Value>& part : gather(std::move(own))) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  bool any(bool own) const { return std::ranges::count(gather(std::string(own ? "1" : "")), "1") > 0; }
  void wait_for_all() const { any(false); }
};

}  // namespace pomona
