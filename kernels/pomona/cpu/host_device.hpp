// What every back end that runs on the host shares: its memory, and running a list of launches.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <new>

namespace pomona::cpu {

struct HostDevice {
  /// Uninitialised, and aligned to 256 bytes.
  static std::shared_ptr<std::byte> allocate(std::size_t bytes) {
    constexpr std::align_val_t alignment{256};
    return {static_cast<std::byte*>(::operator new(bytes, alignment)),
            [](std::byte* memory) { ::operator delete(memory, alignment); }};
  }

  static void zero(void* device, std::size_t bytes) { std::memset(device, 0, bytes); }
  static void upload(void* device, const void* host, std::size_t bytes) { std::memcpy(device, host, bytes); }
  static void download(void* host, const void* device, std::size_t bytes) { std::memcpy(host, device, bytes); }
  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  static void synchronize() {}

  /// Returns a function that repeats the launches which `work` makes.
  static std::function<void()> capture(std::function<void()> work) { return work; }
};

}  // namespace pomona::cpu
