// The colours that stand for classes in pictures and mask files.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "pomona/data/image.hpp"
#include "pomona/data/mask.hpp"

namespace pomona::picture {

inline constexpr Rgb black{0, 0, 0};
inline constexpr Rgb grey{128, 128, 128};
inline constexpr Rgb white{255, 255, 255};

/// The first few are colours that an orchard lacks.
inline Rgb class_colour(int label) {
  constexpr std::array<Rgb, 8> palette{{{0, 240, 255},
                                        {255, 64, 255},
                                        {255, 240, 0},
                                        white,
                                        {255, 144, 0},
                                        {80, 128, 255},
                                        {128, 255, 128},
                                        {255, 160, 176}}};
  return palette[static_cast<std::size_t>(label) % palette.size()];
}

inline Rgb mask_colour(std::uint8_t label) {
  if (label == Mask::ignored) return grey;
  return label == 0 ? black : class_colour(label - 1);
}

}  // namespace pomona::picture
