// Damaged photos that stb alone would mishandle.
#include <doctest/doctest.h>

#include "pomona/data/image_file.hpp"

namespace pomona {
namespace {

using namespace std::string_literals;

TEST_CASE("a Huffman table too large for stb is refused, before or after a scan") {
  const std::string jpeg = encode_jpeg(Image::black({8, 8}), 50, "photo");
  const std::string table = "\xff\xc4\x10\x03\x13"s + std::string(16 + 16 * 255, '\xff');
  for (const std::size_t at : {std::size_t{2}, jpeg.size() - 2}) {
    CHECK_THROWS_WITH_AS(decode_image(std::string(jpeg).insert(at, table), "photo"), doctest::Contains("Huffman"),
                         Error);
  }
  const std::string without_tables = std::string(jpeg).replace(jpeg.find("\xff\xc4"), 2, "\xff\xfe");
  CHECK_THROWS_WITH_AS(decode_image(without_tables, "photo"), doctest::Contains("no Huffman tables"), Error);
}

TEST_CASE("a PNG does not inflate far beyond the size that it states") {
  std::string png = encode_png(Image::black({300, 300}), "photo");
  CHECK_THROWS_WITH_AS(decode_image(png.replace(16, 8, "\0\0\0\1\0\0\0\1"s), "photo"), doctest::Contains("damaged"),
                       Error);
}

TEST_CASE("a PNG may begin with an empty data chunk") {
  std::string png = encode_png(Image::black({3, 2}), "photo");
  png.insert(png.find("IDAT") - 4, "\0\0\0\0IDAT\x35\xaf\x06\x1e"s);
  CHECK(decode_image(png, "photo") == Image::black({3, 2}));
}

TEST_CASE("an end marker is found however much follows it") {
  const std::string jpeg = encode_jpeg(Image::black({8, 8}), 50, "photo");
  for (const int trailer : {254, 255, 256, 65'789, 200'000}) {
    CHECK(decode_image(jpeg + std::string(trailer, '?'), "photo").size() == Extent{8, 8});
  }
}

}  // namespace
}  // namespace pomona
