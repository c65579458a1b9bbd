// A numbered sequence of jobs whose results are taken in order, while later ones already run on other threads.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "pomona/core/portable.hpp"

namespace pomona {

/// How many photos to decode at once.
inline int decoding_threads() { return static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 32U)); }

template <class Result>
class Prefetch {
 public:
  /// Up to `ahead` jobs run beyond those that have been asked for.
  Prefetch(Index jobs, int ahead, std::function<Result(Index)> job)
      : jobs_(jobs), ahead_(ahead), job_(std::move(job)) {}

  /// Throws what the job threw, and then goes on with the job after it.
  Result next() { return std::move(next(1).front()); }

  std::vector<Result> next(int count) {
    std::vector<Result> results;
    while (std::ssize(results) < count) {
      // Each job is a thread that may hold a whole photo, so a large batch does not start all at once.
      const Index wanted = std::min<Index>(count - std::ssize(results), most_awaited_) + ahead_;
      while (started_ < jobs_ && std::ssize(running_) < wanted) {
        running_.push_back(std::async(std::launch::async, job_, started_++));
      }
      std::future<Result> oldest = std::move(running_.at(0));
      running_.pop_front();
      results.push_back(oldest.get());
    }
    return results;
  }

 private:
  Index jobs_;
  int ahead_;
  int most_awaited_ = 2 * decoding_threads();
  std::function<Result(Index)> job_;
  Index started_ = 0;
  std::deque<std::future<Result>> running_;
};

}  // namespace pomona
