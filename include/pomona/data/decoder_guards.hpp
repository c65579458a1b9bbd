// stb_image trusts its input more than a reader of other people's photos can. These checks run before it.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

#include "pomona/data/image_header.hpp"

namespace pomona {

/// Each is a pass over the whole photo. Encoders write about ten.
inline constexpr int most_jpeg_scans = 500;

namespace decoder_guards {

/// stb grows a PNG's buffers for as long as data comes, which can be a thousand times the file.
struct Growth {
  std::size_t most_bytes = 0;
  bool exceeded = false;

  void* reallocate(void* block, std::size_t bytes) {
    exceeded = bytes > most_bytes;
    return exceeded ? nullptr : std::realloc(block, bytes);
  }
};

inline thread_local Growth growth;

/// stb 2.27 writes past a table of more than 256 codes, and reads outside one of exactly 256. Real ones have under 200.
inline bool huffman_tables_fit(std::string_view tables) {
  constexpr std::size_t head = 17;  // A number, and how many codes have each length from 1 to 16.
  while (tables.size() >= head) {
    std::size_t codes = 0;
    for (const char count : tables.substr(1, head - 1)) codes += static_cast<unsigned char>(count);
    if (codes > 255 || head + codes > tables.size()) return false;
    tables.remove_prefix(head + codes);
  }
  return tables.empty();
}

/// Tables may also come between scans, so this walks the whole file.
inline void check_jpeg(std::string_view bytes, const std::string& name) {
  using image_header::unsigned_at;
  constexpr std::size_t huffman = 0xc4, first_restart = 0xd0, last_restart = 0xd7, end = 0xd9, scan = 0xda;
  bool has_tables = false;
  int scans = 0;
  for (std::size_t at = 2; (at = bytes.find('\xff', at)) != bytes.npos;) {
    const std::size_t kind = unsigned_at(bytes, ++at, 1);
    if (kind == end) break;
    if (kind == 0 || kind == 0xff || (kind >= first_restart && kind <= last_restart)) continue;
    const std::size_t length = unsigned_at(bytes, ++at, 2);
    require(length >= 2 && at + length <= bytes.size(), name, ": the photo is damaged: a segment runs past its end");
    if (kind == huffman) {
      require(huffman_tables_fit(bytes.substr(at + 2, length - 2)), name, ": the photo is damaged: bad Huffman table");
      has_tables = true;
    } else if (kind == scan) {
      require(has_tables, name, ": the JPEG has no Huffman tables, as in a frame cut from a video; save it again");
      require(++scans <= most_jpeg_scans, name, ": the JPEG is over the limit of ", most_jpeg_scans, " scans");
    }
    at += length;
  }
}

inline void prepare(std::string_view bytes, const ImageHeader& header, const std::string& name) {
  // A JPEG takes at least a bit for each block of 64 pixels. A PNG takes a bit a pixel, deflated at most 1,032 times.
  const std::size_t most_pixels_a_byte = header.is_jpeg ? 8 * 64 : 8 * 1032;
  const auto pixels = static_cast<std::size_t>(header.stored.area());
  require(pixels <= most_pixels_a_byte * bytes.size(), name, ": the photo is damaged: ", bytes.size(),
          " bytes cannot hold ", header.stored.width, 'x', header.stored.height, " pixels");
  if (header.is_jpeg) check_jpeg(bytes, name);
  // Buffers double, and a pixel inflates to at most eight bytes and a row's filter byte.
  growth = {.most_bytes = 2 * (bytes.size() + 9 * pixels) + (1 << 16)};
}

}  // namespace decoder_guards
}  // namespace pomona
