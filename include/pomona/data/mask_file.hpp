// Reads and writes masks as PNG, with libspng: stb gives a palette's colours, and a class is the index.
#pragma once

#include <spng.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/core/files.hpp"
#include "pomona/data/image_header.hpp"
#include "pomona/data/mask.hpp"
#include "pomona/data/png_encoder.hpp"

namespace pomona {
namespace mask_file {

/// A PNG's pixels as it packs them: each row starts on a byte, and samples run from the highest bit down.
struct Samples {
  spng_ihdr header{};
  std::vector<std::uint8_t> bytes;

  bool has_palette() const { return header.color_type == SPNG_COLOR_TYPE_INDEXED; }
  bool has_alpha() const {
    return header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA || header.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA;
  }
  bool has_colour() const {
    return header.color_type == SPNG_COLOR_TYPE_TRUECOLOR || header.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA;
  }
};

inline Samples decode(std::string_view bytes, const std::string& name) {
  constexpr std::size_t most_deflation = 1032;
  require(bytes.starts_with("\x89PNG"), name, ": a mask must be a PNG file");
  const auto check = [&](int error) { require(error == 0, name, ": the mask is damaged: ", spng_strerror(error)); };
  const png::Codec codec(spng_ctx_new(0), spng_ctx_free);
  Samples samples;
  check(spng_set_png_buffer(codec.get(), bytes.data(), bytes.size()));
  check(spng_get_ihdr(codec.get(), &samples.header));
  require_within_pixel_limit(name, samples.header.width, samples.header.height);
  std::size_t size = 0;
  check(spng_decoded_image_size(codec.get(), SPNG_FMT_RAW, &size));
  require(size / most_deflation <= bytes.size(), name, ": the mask is damaged: it is too short for its size");
  samples.bytes.resize(size);
  check(spng_decode_image(codec.get(), samples.bytes.data(), size, SPNG_FMT_RAW, 0));
  return samples;
}

inline int sample_at(const std::uint8_t* row, Index i, int bits) {
  if (bits == 16) return row[2 * i] << 8 | row[2 * i + 1];
  return row[i * bits / 8] >> (8 - bits - i * bits % 8) & ((1 << bits) - 1);
}

/// Transparency is dropped, and white in 16 bits is 255.
inline Mask as_mask(const Samples& samples, const std::string& name) {
  constexpr int white_in_16_bits = 0xffff;
  Mask mask = Mask::filled({static_cast<int>(samples.header.height), static_cast<int>(samples.header.width)});
  const int bits = samples.header.bit_depth;
  const int colours = samples.has_colour() ? 3 : 1;
  const Index channels = colours + (samples.has_alpha() ? 1 : 0);
  for (int y = 0; y < mask.height; ++y) {
    const std::uint8_t* row = samples.bytes.data() + samples.bytes.size() / mask.height * y;
    for (int x = 0; x < mask.width; ++x) {
      const int value = sample_at(row, x * channels, bits);
      for (int c = 1; c < colours; ++c) {
        require(sample_at(row, x * channels + c, bits) == value, name,
                ": the mask is in true colour; save its class indices as a grey or palette PNG");
      }
      require(value <= Mask::ignored || value == white_in_16_bits, name, ": the mask holds the value ", value,
              ", and class indices end at 254");
      *mask.pixel(y, x) = static_cast<std::uint8_t>(value);
    }
  }
  return mask;
}

inline Samples read(const Path& path) { return decode(read_file(path, most_photo_bytes), path.string()); }

}  // namespace mask_file

/// Grey values or palette indices, at any depth, as the file holds them. RGB with equal channels counts as grey.
inline Mask read_mask(const Path& path) { return mask_file::as_mask(mask_file::read(path), path.string()); }

/// A palette PNG, so it shows in colour and its indices are the labels.
inline void write_mask(const Path& path, const Mask& mask) {
  require(mask.width > 0 && mask.height > 0 && std::ssize(mask.labels) == mask.size().area(), path.string(), ": ",
          mask.labels.size(), " labels are not a mask of ", mask.width, 'x', mask.height);
  write_file(path, png::encode(png::header_of(mask.size(), SPNG_COLOR_TYPE_INDEXED), mask.labels));
}

}  // namespace pomona
