// Large photos, decoded once and kept as small JPEG blocks in a temporary file, so that any part of any photo can be
// read cheaply and memory does not grow with their number.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "pomona/core/prefetch.hpp"
#include "pomona/data/image_file.hpp"

namespace pomona {

class PhotoStore {
 public:
  explicit PhotoStore(std::size_t photos) : photos_(photos), decoders_(decoding_threads()) {}

  /// `part` must lie within the photo, which `decode` gives the first time. Any thread may call this.
  Image read(std::size_t index, Rectangle part, const std::function<Image()>& decode) {
    Stored& photo = photos_[index];
    if (const std::lock_guard lock(photo.mutex); photo.blocks.empty()) store(index, decode);
    Image result = Image::black({part.bottom - part.top, part.right - part.left});
    for (int top = part.top / side * side; top < part.bottom; top += side) {
      for (int left = part.left / side * side; left < part.right; left += side) {
        const Block& where = photo.blocks[Index{top / side} * photo.columns + left / side];
        const Image block = decode_image(fetch(where), name);
        const Rectangle shared =
            Rectangle{part.left - left, part.top - top, part.right - left, part.bottom - top}.within(block.size());
        for (int y = shared.top; y < shared.bottom; ++y) {
          std::copy_n(block.pixel(y, shared.left), 3 * (shared.right - shared.left),
                      result.pixel(top + y - part.top, left + shared.left - part.left));
        }
      }
    }
    return result;
  }

 private:
  static constexpr const char* name = "a stored tile";
  static constexpr int side = 256;
  /// Above 90, colour keeps its full resolution.
  static constexpr int quality = 95;

  struct Block {
    long offset;
    std::size_t bytes;
  };

  struct Stored {
    std::mutex mutex;
    int columns = 0;
    std::vector<Block> blocks;
  };

  void store(std::size_t index, const std::function<Image()>& decode) {
    // A batch asks for all its photos at once, and each takes far more memory than its part, so they take turns.
    const std::lock_guard turn(decoders_[index % decoders_.size()]);
    const Image image = decode();
    std::vector<Block> blocks;
    for (int top = 0; top < image.height; top += side) {
      for (int left = 0; left < image.width; left += side)
        blocks.push_back(append(encode_jpeg(crop(image, {left, top, left + side, top + side}), quality, name)));
    }
    photos_[index].columns = divide_up(image.width, side);
    photos_[index].blocks = std::move(blocks);
  }

  Block append(const std::string& bytes) {
    const std::lock_guard lock(file_mutex_);
    if (!file_) file_.reset(std::tmpfile());
    check(file_ && std::fseek(file_.get(), 0, SEEK_END) == 0);
    const Block block{std::ftell(file_.get()), bytes.size()};
    check(std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1 && std::fflush(file_.get()) == 0);
    return block;
  }

  std::string fetch(const Block& block) {
    std::string bytes(block.bytes, '\0');
    const std::lock_guard lock(file_mutex_);
    check(std::fseek(file_.get(), block.offset, SEEK_SET) == 0 &&
          std::fread(bytes.data(), bytes.size(), 1, file_.get()) == 1);
    return bytes;
  }

  static void check(bool succeeded) {
    if (!succeeded) fail("cannot keep the photos' tiles in " P_tmpdir ": ", std::generic_category().message(errno));
  }

  std::vector<Stored> photos_;
  std::vector<std::mutex> decoders_;
  std::mutex file_mutex_;
  /// It has no name, so it goes with the process however that ends.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace pomona
