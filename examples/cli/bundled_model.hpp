// The apple model is linked in, so the program has it wherever it is moved or copied.
#pragma once

#include <cstddef>
#include <span>

namespace cli {

extern const std::span<const std::byte> bundled_model;

}  // namespace cli
