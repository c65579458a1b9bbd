// What the CUDA tests share. They link against either the real back end or the emulated one.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <optional>
#include <string>

#include "pomona/cuda/backend.hpp"

namespace pomona::test {

/// A decorator that skips a test on a machine with no GPU. The emulator always has one.
inline doctest::skip needs_device() { return doctest::skip(!Cuda::available()); }

/// Sets the emulator's thread order while it lives. A real GPU pays no attention.
class ThreadOrder {
 public:
  explicit ThreadOrder(const char* order) {
    if (const char* setting = std::getenv(variable)) before_ = setting;
    setenv(variable, order, 1);
  }
  ThreadOrder(const ThreadOrder&) = delete;
  ThreadOrder& operator=(const ThreadOrder&) = delete;
  ~ThreadOrder() { before_ ? setenv(variable, before_->c_str(), 1) : unsetenv(variable); }

 private:
  static constexpr const char* variable = "POMONA_THREAD_ORDER";

  std::optional<std::string> before_;
};

template <class Work>
void in_each_thread_order(Work work) {
  for (const char* name : {"forward", "reverse", "shuffled"}) {
    INFO("thread order ", std::string(name));
    const ThreadOrder order(name);
    work();
  }
}

}  // namespace pomona::test
