// What the emulator's Hopper instructions share.
#pragma once

#include <cstdint>
#include <functional>

#include "pomona/cuda/hopper/intrinsics.hpp"
#include "scheduler.hpp"

namespace pomona::emulator {

/// The 128-byte swizzle, which both the copy engine and wgmma apply to addresses in shared memory.
constexpr std::uint32_t swizzled(std::uint32_t address) { return address ^ (address >> 7 & 7) << 4; }

/// land() is put off until a thread waits for the phase that these bytes end.
void complete_later(cuda::hopper::Barrier& barrier, int bytes, std::function<void()> land);

}  // namespace pomona::emulator
