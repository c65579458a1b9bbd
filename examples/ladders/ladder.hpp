// A ladder does one job several ways, from the plainest kernel to the shipped one. docs/ladders.md is the guide.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "pomona/cuda/backend.hpp"

namespace ladders {

using namespace pomona;

/// Device memory, and a list of launches. A rung allocates as it makes the list, so running the list can be timed.
class Workbench {
 public:
  explicit Workbench(Cuda device) : device_(std::move(device)) {}

  template <class T>
  T* put(const std::vector<T>& values) {
    std::byte* memory = memory_.emplace_back(device_.allocate(sizeof(T) * values.size())).get();
    device_.upload(memory, values.data(), sizeof(T) * values.size());
    return reinterpret_cast<T*>(memory);
  }

  /// Every bit is set, so a number that is never written reads as NaN.
  template <class T>
  T* blank(Index count) {
    return reinterpret_cast<T*>(put(std::vector<unsigned char>(sizeof(T) * count, 0xff)));
  }

  template <class T>
  std::vector<T> read(const T* from, Index count) const {
    std::vector<T> values(count);
    device_.download(values.data(), from, sizeof(T) * count);
    return values;
  }

  /// Adds to the list.
  template <class Kernel>
  void launch(const Kernel& kernel) {
    launches_.emplace_back([device = device_, kernel] { device.launch(kernel); });
  }

  void run() const {
    for (const auto& one : launches_) one();
  }

  const Cuda& device() const { return device_; }

 private:
  Cuda device_;
  std::vector<std::shared_ptr<std::byte>> memory_;
  std::vector<std::function<void()>> launches_;
};

template <class Operands>
struct Rung {
  const char* name;
  void (*prepare)(Workbench& gpu, const Operands& operands);
};

template <class Operands>
using Ladder = std::vector<Rung<Operands>>;

}  // namespace ladders
