// Reads and writes JPEG and PNG. stb is compiled privately into each file that includes this one, so code that needs
// only sizes or paths should include image_header.hpp or find_photos.hpp.
#pragma once

#include "pomona/data/decoder_guards.hpp"

// Zeroed, since stb uses tables and pixels that a damaged photo never filled.
#define STBI_MALLOC(bytes) std::calloc(1, bytes)
#define STBI_REALLOC(block, bytes) pomona::decoder_guards::growth.reallocate(block, bytes)
#define STBI_FREE(block) std::free(block)
#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#include <stb/stb_image.h>
#undef STB_IMAGE_IMPLEMENTATION

#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>
#undef STB_IMAGE_WRITE_IMPLEMENTATION

#include <memory>
#include <string>

#include "pomona/core/files.hpp"
#include "pomona/data/find_photos.hpp"
#include "pomona/data/image.hpp"
#include "pomona/data/image_header.hpp"

namespace pomona {

/// The upright photo as 8-bit RGB, whatever its depth and channels. Transparency is dropped. Errors call it `name`.
inline Image decode_image(const std::string& bytes, const std::string& name) {
  const ImageHeader header = decode_image_header(bytes, name);
  decoder_guards::prepare(bytes, header, name);
  Extent stored;
  const std::unique_ptr<stbi_uc, void (*)(void*)> rgb(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()), static_cast<int>(bytes.size()),
                            &stored.width, &stored.height, nullptr, 3),
      stbi_image_free);
  if (rgb == nullptr) {
    const std::string_view reason = stbi_failure_reason() != nullptr ? stbi_failure_reason() : "";
    const bool too_large = reason == "too large" || (reason == "outofmem" && !decoder_guards::growth.exceeded);
    fail(name, too_large ? ": not enough memory to decode the photo" : ": the photo is damaged and cannot be decoded");
  }
  return header.orientation.upright(rgb.get(), stored);
}

inline Image read_image(const Path& path) {
  read_image_header(path);  // Refuses a photo that is over the limits before all of it is read.
  return decode_image(read_file(path, most_photo_bytes), path.string());
}

namespace image_file {

/// What `write(append, bytes)`, one of stb's writers, appends.
template <class Write>
std::string encoded(const Image& image, const std::string& name, const Write& write) {
  require(image.width > 0 && image.height > 0 && std::ssize(image.rgb) == 3 * image.size().area(), name, ": ",
          image.rgb.size(), " bytes are not an RGB image of ", image.width, 'x', image.height);
  std::string bytes;
  const auto append = [](void* string, void* data, int count) {
    static_cast<std::string*>(string)->append(static_cast<const char*>(data), count);
  };
  write(append, &bytes);
  require(!bytes.empty(), name, ": not enough memory to encode the image");
  return bytes;
}

}  // namespace image_file

inline std::string encode_png(const Image& image, const std::string& name) {
  return image_file::encoded(image, name, [&](stbi_write_func* append, void* bytes) {
    stbi_write_png_to_func(append, bytes, image.width, image.height, 3, image.rgb.data(), 0);
  });
}

/// `quality` is libjpeg's, from 1 to 100. Up to 90, colour is stored at half the resolution.
inline std::string encode_jpeg(const Image& image, int quality, const std::string& name) {
  constexpr int longest_side = 65'535;
  require(std::max(image.width, image.height) <= longest_side, name, ": too long a side for JPEG");
  return image_file::encoded(image, name, [&](stbi_write_func* append, void* bytes) {
    stbi_write_jpg_to_func(append, bytes, image.width, image.height, 3, image.rgb.data(), quality);
  });
}

/// PNG or JPEG, by the extension.
inline void write_image(const Path& path, const Image& image) {
  constexpr int jpeg_quality = 92;
  const std::string extension = lower_case_extension(path), name = path.string();
  if (extension == ".png") return write_file(path, encode_png(image, name));
  require(extension == ".jpg" || extension == ".jpeg", name, ": the name must end in .png, .jpg or .jpeg");
  write_file(path, encode_jpeg(image, jpeg_quality, name));
}

}  // namespace pomona
