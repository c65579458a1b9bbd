// Writes PNG files with libspng, which unlike stb has palettes, and a quick way to compress. write_image() keeps to
// stb, so that a program which only predicts needs no compiled library.
#pragma once

#include <spng.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "pomona/core/files.hpp"
#include "pomona/data/image.hpp"
#include "pomona/data/palette.hpp"

namespace pomona::png {

using Codec = std::unique_ptr<spng_ctx, void (*)(spng_ctx*)>;

/// A palette, where the header asks for one, holds the classes' colours.
inline std::string encode(spng_ihdr header, const std::vector<std::uint8_t>& samples) {
  const auto check = [](int error) { require(error == 0, "cannot encode a PNG: ", spng_strerror(error)); };
  const Codec codec(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
  check(spng_set_option(codec.get(), SPNG_ENCODE_TO_BUFFER, 1));
  check(spng_set_ihdr(codec.get(), &header));
  if (header.color_type == SPNG_COLOR_TYPE_TRUECOLOR) {
    // A photo has few repeats to find, so searching for them only costs time.
    constexpr int zlib_runs_only = 3;
    check(spng_set_option(codec.get(), SPNG_IMG_COMPRESSION_STRATEGY, zlib_runs_only));
    check(spng_set_option(codec.get(), SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_UP));
  }
  if (header.color_type == SPNG_COLOR_TYPE_INDEXED) {
    spng_plte palette{.n_entries = 1U << header.bit_depth};
    for (std::uint32_t label = 0; label < palette.n_entries; ++label) {
      const auto [red, green, blue] = picture::mask_colour(label);
      palette.entries[label] = {red, green, blue};
    }
    check(spng_set_plte(codec.get(), &palette));
  }
  check(spng_encode_image(codec.get(), samples.data(), samples.size(), SPNG_FMT_RAW, SPNG_ENCODE_FINALIZE));
  std::size_t size = 0;
  int error = 0;
  const std::unique_ptr<void, void (*)(void*)> bytes(spng_get_png_buffer(codec.get(), &size, &error), std::free);
  check(error);
  return {static_cast<const char*>(bytes.get()), size};
}

inline spng_ihdr header_of(Extent size, spng_color_type type) {
  return {.width = static_cast<std::uint32_t>(size.width),
          .height = static_cast<std::uint32_t>(size.height),
          .bit_depth = 8,
          .color_type = static_cast<std::uint8_t>(type)};
}

inline void write(const Path& path, const Image& image) {
  write_file(path, encode(header_of(image.size(), SPNG_COLOR_TYPE_TRUECOLOR), image.rgb));
}

}  // namespace pomona::png
