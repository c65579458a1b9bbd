// Photos and model files past each limit. These are here because this program is built without ASan.
#include <doctest/doctest.h>

#include "pomona/data/image_file.hpp"
#include "pomona/models/atss.hpp"
#include "pomona/store/model_file.hpp"
#include "support/memory_cap.hpp"
#include "support/temporary_folder.hpp"

namespace pomona::test {
namespace {

using namespace std::string_literals;

struct LargeFiles : TemporaryFolder {
  static constexpr std::uintmax_t gib = std::uintmax_t{1} << 30;

  /// The zeros that bring it to `size` take no room on the disk.
  Path padded(const std::string& start, std::uintmax_t size) const {
    Path file = write("file", start);
    if (size > start.size()) resize_file(file, size);
    return file;
  }

  void check_photo(const std::string& start, std::uintmax_t size, const std::string& cause) const {
    const Path file = padded(start, size);
    check_refused_cheaply([&] { read_image(file); }, cause);
  }

  void check_model(const std::string& header, std::uintmax_t data_bytes, const std::string& cause) const {
    const std::uint64_t length = header.size();
    const Path file = padded(std::string(reinterpret_cast<const char*>(&length), 8) + header, 8 + length + data_bytes);
    check_refused_cheaply([&] { load<AtssResNet>(file); }, cause);
  }
};

TEST_CASE_FIXTURE(LargeFiles, "a photo past a limit is refused within a second and a gigabyte") {
  const std::string png = encode_png(Image::black({8, 8}), "png"), jpeg = encode_jpeg(Image::black({8, 8}), 50, "jpeg");
  const auto jpeg_of = [&](const std::string& size) {
    return std::string(jpeg).replace(jpeg.find("\xff\xc0") + 5, 4, size);
  };
  check_photo(png, gib + 1, "limit of 1024 MiB");
  check_photo(std::string(png).replace(16, 8, "\0\0\x40\0\0\0\x40\0"s), gib, "limit of 250 megapixels");
  check_photo(jpeg_of("\xff\xff\xff\xff"), gib, "limit of 250 megapixels");
  check_photo(jpeg_of("\x3a\x98\x3a\x98"), 0, "cannot hold 15000x15000 pixels");
  check_photo("\xff\xd8", gib, "limit of 100000 parts");
  check_photo(png.substr(0, 8), gib, "limit of 100000 parts");

  std::string scans = jpeg;
  const std::size_t scan = jpeg.find("\xff\xda");
  for (int i = 0; i < most_jpeg_scans; ++i) scans.insert(scan, jpeg, scan, jpeg.size() - 2 - scan);
  check_photo(scans, 0, "limit of 500 scans");
}

TEST_CASE_FIXTURE(LargeFiles, "a model file past a limit is refused within a second and a gigabyte") {
  const auto header = [](int format, const std::string& tensors) {
    return text(R"({"__metadata__":{"pomona_format":")", format, R"("})", tensors, '}');
  };
  const auto tensor = [](const char* name, const char* type, const std::string& shape) {
    return text(",\"", name, R"(":{"dtype":")", type, R"(","shape":)", shape, R"(,"data_offsets":[0,)", 4 * gib, "]}");
  };
  const std::string large = tensor("a", "F32", text('[', gib, ']'));
  check_model(header(1, ""), 8 * gib, "limit of 8 GiB");
  check_model(header(1, std::string(16 << 20, ' ')), 0, "limit of 16 MiB");
  check_model(header(1, ",\"a\":" + std::string(15 << 20, '[')), 0, "limit of 32 levels");
  check_model(header(1, tensor("a", "F32", text("[1,1,1,1,1,1,1,1,", gib, ']'))), 4 * gib, "limit of 8 dimensions");
  check_model(header(1, large + tensor("b", "F32", text('[', gib, ']'))), 4 * gib, "overlaps another tensor");
  check_model(header(1, large), 3 * gib, "cut off");
  check_model(header(2, tensor("a", "F4", "[]")), 4 * gib, "in format 2");
  check_model('{' + large.substr(1) + '}', 4 * gib, "not a pomona model");
}

TEST_CASE("a description of a huge model takes no memory that its file does not back") {
  TensorFile file = read_tensors(POMONA_FIXTURES "/format_1/detector.safetensors");
  const auto check = [&](const char* architecture, const std::string& cause) {
    file.metadata["architecture"] = architecture;
    check_refused_cheaply([&] { load<AtssResNet>(file); }, cause);
  };
  check(R"({"backbone":{"width":4096},"neck":{"width":4096},"head":{"classes":2,"tower_depth":4096}})",
        "but the model needs [4096,3,7,7]");
  check(R"({"neck":{"width":4097}})", "must be from 1 to 4096");
  check(R"({"head":{"classes":2000000000}})", "must be from 1 to 4096");
}

}  // namespace
}  // namespace pomona::test
