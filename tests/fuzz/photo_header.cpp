// Any bytes are a photo of the size that their header states, or a pomona::Error.
#include "pomona/data/image_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pomona;
  const std::string bytes(data, data + size);
  image_header::exif_orientation(bytes);
  try {
    const ImageHeader header = decode_image_header(bytes, "photo");
    constexpr Index most_pixels_worth_the_time = 1 << 19;
    if (header.stored.area() > most_pixels_worth_the_time) return 0;
    if (decode_image(bytes, "photo").size() != header.upright()) std::abort();
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with("photo: ")) std::abort();
  }
  return 0;
}
