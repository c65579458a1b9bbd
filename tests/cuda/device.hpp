// What the CUDA tests share. They link against either the real back end or the emulated one.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstdlib>
#include <optional>
#include <string>

#include "pomona/cuda/backend.hpp"

namespace pomona::test {

/// A decorator that skips a test on a machine with no GPU. The emulator always has one.
inline doctest::skip needs_device() { return doctest::skip(!Cuda::available()); }

/// Sets an environment variable while it lives.
class Setting {
 public:
  Setting(const char* variable, const char* value) : variable_(variable) {
    if (const char* setting = std::getenv(variable)) before_ = setting;
    setenv(variable, value, 1);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { before_ ? setenv(variable_, before_->c_str(), 1) : unsetenv(variable_); }

 private:
  const char* variable_;
  std::optional<std::string> before_;
};

// A real GPU pays no attention to these two.

struct ThreadOrder : Setting {
  explicit ThreadOrder(const char* order) : Setting("POMONA_THREAD_ORDER", order) {}
};

/// For handles that are first used while it lives. With two multiprocessors, a persistent block takes many jobs.
struct EmulatedHopper : Setting {
  EmulatedHopper() : Setting("POMONA_EMULATED_GPU", "9.0,2") {}
};

inline constexpr std::array thread_orders{"forward", "reverse", "shuffled"};

template <class Work>
void in_each_thread_order(Work work) {
  for (const char* name : thread_orders) {
    INFO("thread order ", std::string(name));
    const ThreadOrder order(name);
    work();
  }
}

}  // namespace pomona::test
