// What a JPEG or PNG file says about itself, read without decoding: its size, its orientation and whether it is whole.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "pomona/core/files.hpp"
#include "pomona/data/orientation.hpp"

namespace pomona {

inline constexpr std::uintmax_t most_photo_bytes = std::uintmax_t{1} << 30;
inline constexpr Index most_photo_pixels = 250'000'000;
/// JPEG segments, PNG chunks and stray bytes before the pixels. A camera writes a few dozen.
inline constexpr int most_photo_header_parts = 100'000;

inline void require_within_pixel_limit(const std::string& name, std::size_t width, std::size_t height) {
  require(width * height <= most_photo_pixels, name, ": ", width, 'x', height, " is over the limit of ",
          most_photo_pixels / 1'000'000, " megapixels");
}

struct ImageHeader {
  Extent stored;
  Orientation orientation;
  bool is_jpeg = false;

  Extent upright() const { return orientation.upright(stored); }
};

namespace image_header {

/// Random access to a photo's bytes, of which few are needed.
class PhotoBytes {
 public:
  PhotoBytes(std::istream& stream, std::size_t size, std::string name)
      : name_(std::move(name)), stream_(stream), size_(size) {
    if (size_ == 0) refuse("the file is empty");
    if (size_ > most_photo_bytes) refuse("the file is larger than the limit of ", most_photo_bytes >> 20, " MiB");
  }

  const std::string& name() const { return name_; }
  std::size_t size() const { return size_; }

  std::string read(std::size_t start, std::size_t count) {
    if (start + count > size_) refuse_as_cut_off();
    // Seeking empties the stream's buffer, so short steps forward are read over instead.
    if (start >= position_ && start - position_ < BUFSIZ) {
      stream_.ignore(static_cast<std::streamsize>(start - position_));
    } else {
      stream_.seekg(static_cast<std::streamoff>(start));
    }
    std::string bytes(count, '\0');
    if (!stream_.read(bytes.data(), static_cast<std::streamsize>(count))) refuse("the file cannot be read");
    position_ = start + count;
    return bytes;
  }

  /// The end marker is nearly always last, but some cameras append data of their own.
  void require_end_marker(std::string_view marker, std::size_t pixels_start) {
    for (std::size_t end = size_, piece = 256;; piece = 1 << 16) {
      const std::size_t start = end - std::min(piece, end - pixels_start);
      if (read(start, end - start).find(marker) != marker.npos) return;
      if (start == pixels_start) refuse_as_cut_off();
      end = start + marker.size();
    }
  }

  void count_header_part() {
    if (++parts_ > most_photo_header_parts) {
      refuse("the photo is damaged: its header is over the limit of ", most_photo_header_parts, " parts");
    }
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(name_, ": ", parts...);
  }

 private:
  [[noreturn]] void refuse_as_cut_off() const { refuse("the photo is cut off; copy it again"); }

  std::string name_;
  std::istream& stream_;
  std::size_t size_;
  std::size_t position_ = 0;
  int parts_ = 0;
};

/// Bytes beyond the end count as zero, so damaged metadata reads as absent.
inline std::size_t unsigned_at(std::string_view bytes, std::size_t start, std::size_t count, bool big_endian = true) {
  std::size_t value = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t at = start + (big_endian ? i : count - 1 - i);
    value = value << 8 | (at < bytes.size() ? static_cast<std::uint8_t>(bytes[at]) : 0U);
  }
  return value;
}

/// EXIF data is a TIFF structure, whose first directory of 12-byte entries holds the orientation.
inline Orientation exif_orientation(std::string_view tiff) {
  constexpr std::size_t orientation_tag = 0x0112;
  const bool big_endian = tiff.starts_with("MM");
  const std::size_t directory = unsigned_at(tiff, 4, 4, big_endian);
  const std::size_t entries = std::min(unsigned_at(tiff, directory, 2, big_endian), tiff.size() / 12);
  for (std::size_t i = 0; i < entries; ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    if (unsigned_at(tiff, entry, 2, big_endian) == orientation_tag) {
      return Orientation::from_exif(unsigned_at(tiff, entry + 8, 2, big_endian));
    }
  }
  return {};
}

inline Extent checked_size(const PhotoBytes& file, std::size_t width, std::size_t height) {
  if (width == 0 || height == 0) file.refuse("the photo is damaged: it states no size");
  require_within_pixel_limit(file.name(), width, height);
  return {.height = static_cast<int>(height), .width = static_cast<int>(width)};
}

/// A JPEG is a chain of segments: 0xff, a kind, and a length that counts itself.
inline ImageHeader read_jpeg(PhotoBytes& file) {
  constexpr std::size_t padding = 0xff, exif = 0xe1, scan = 0xda, baseline = 0xc0, progressive = 0xc2;
  constexpr std::string_view exif_prefix("Exif\0\0", 6);
  std::string frame;
  Orientation orientation;
  for (std::size_t at = 2;; file.count_header_part()) {
    const std::string head = file.read(at, 4);
    const std::size_t kind = unsigned_at(head, 1, 1);
    if (unsigned_at(head, 0, 1) != padding || kind == padding) {
      ++at;
      continue;
    }
    if (kind == scan) {
      if (frame.empty()) file.refuse("only baseline and progressive JPEG are read");
      const Extent size = checked_size(file, unsigned_at(frame, 3, 2), unsigned_at(frame, 1, 2));
      file.require_end_marker("\xff\xd9", at);
      return {.stored = size, .orientation = orientation, .is_jpeg = true};
    }
    const std::size_t length = std::max<std::size_t>(unsigned_at(head, 2, 2), 2) - 2;
    if (frame.empty() && kind >= baseline && kind <= progressive) frame = file.read(at + 4, length);
    if (kind == exif) {
      const std::string body = file.read(at + 4, length);
      if (body.starts_with(exif_prefix)) orientation = exif_orientation(body.substr(exif_prefix.size()));
    }
    at += 4 + length;
  }
}

/// A PNG is a chain of chunks: a length, a kind, the body and a checksum.
inline ImageHeader read_png(PhotoBytes& file) {
  constexpr std::size_t most_exif_bytes = 1 << 24;
  std::string frame;
  Orientation orientation;
  for (std::size_t at = 8;; file.count_header_part()) {
    const std::string head = file.read(at, 8);
    const std::size_t length = unsigned_at(head, 0, 4);
    if (head.ends_with("IDAT")) {
      const Extent size = checked_size(file, unsigned_at(frame, 0, 4), unsigned_at(frame, 4, 4));
      file.require_end_marker("IEND\xae\x42\x60\x82", at);
      return {.stored = size, .orientation = orientation};
    }
    if (frame.empty() && head.ends_with("IHDR")) frame = file.read(at + 8, 8);
    if (head.ends_with("eXIf")) orientation = exif_orientation(file.read(at + 8, std::min(length, most_exif_bytes)));
    at += 12 + length;
  }
}

/// The name of a photo format that is not read, or nothing.
inline std::string_view foreign_format(std::string_view start) {
  const auto has = [&](std::size_t at, std::string_view signature) { return start.find(signature, at) == at; };
  if (has(0, "II*") || (has(0, "MM") && has(3, "*"))) return "TIFF";
  if (has(0, "RIFF") && has(8, "WEBP")) return "WebP";
  if (has(4, "ftyphei") || has(4, "ftypmif1")) return "HEIC";
  if (has(4, "ftypavif")) return "AVIF";
  if (has(0, "GIF8")) return "GIF";
  if (has(0, "BM")) return "BMP";
  return {};
}

inline ImageHeader read_any_format(PhotoBytes file) {
  const std::string start = file.read(0, std::min<std::size_t>(file.size(), 12));
  if (start.starts_with("\xff\xd8")) return read_jpeg(file);
  if (start.starts_with("\x89PNG")) return read_png(file);
  const std::string_view format = foreign_format(start);
  if (format.empty()) file.refuse("not a JPEG or PNG photo");
  file.refuse(format, " photos are not read; convert it to JPEG or PNG");
}

}  // namespace image_header

/// Goes by content, not by extension. A photo that is cut off or over the limits is an error.
inline ImageHeader read_image_header(const Path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  require(!error, path.string(), ": ", error.message());
  std::ifstream stream(path, std::ios::binary);
  if (!stream) fail(path.string(), ": ", std::generic_category().message(errno));
  return image_header::read_any_format({stream, size, path.string()});
}

/// The same for a file's bytes, which errors call `name`.
inline ImageHeader decode_image_header(const std::string& bytes, const std::string& name) {
  std::istringstream stream(bytes);
  return image_header::read_any_format({stream, bytes.size(), name});
}

/// The upright size.
inline Extent read_image_size(const Path& path) { return read_image_header(path).upright(); }

}  // namespace pomona
