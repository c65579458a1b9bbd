// Every reader of labels and masks. An input either loads soundly or is refused with an Error.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "../support/temporary_folder.hpp"
#include "pomona/labels.hpp"

namespace {

using namespace pomona;

/// Painting takes time in proportion to the photo, which may be 250 megapixels.
constexpr Index most_pixels_painted = 1'000'000;

/// Holds the photo that the seeds name, deep enough that the readers look at nothing outside.
struct FuzzedFolder : test::TemporaryFolder {
  Path root = path() / "a/b/c";

  FuzzedFolder() {
    for (const char* name : {"row1.jpg", "empty.jpg"}) write_image(root / "objects" / name, Image::black({480, 640}));
    write_file(root / "objects/empty.txt", "");
    write_image(root / "pixels/images/row1.jpg", Image::black({480, 640}));
  }
};

void insist(bool holds) {
  if (!holds) std::abort();
}

void load_objects(const Path& path) {
  const Dataset dataset = load_dataset(path, {.point_box = 40});
  for (const Photo& photo : dataset.photos) {
    for (const auto& [box, label, crowd, area, square] : photo.objects) {
      insist(box.area() > 0 && box == math::clip<double>(box, photo.size.width, photo.size.height));
      insist(label >= 0 && label < std::ssize(dataset.classes));
    }
  }
  if (dataset.photos[0].size.area() > most_pixels_painted || !is_mask_dataset(path)) return;
  const MaskDataset masks = load_mask_dataset(path, {.line_width = 8});
  insist(masks.photos[0].pixel_counts.size() == masks.classes.size());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const FuzzedFolder scene;
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  try {
    if (bytes.starts_with("\x89PNG")) {
      if (decode_image_header(bytes, "mask").stored.area() > most_pixels_painted) return 0;
      write_file(scene.root / "pixels/masks/row1.png", bytes);
      load_mask_dataset(scene.root / "pixels");
      return 0;
    }
    const Path path = scene.root / "objects/row1.txt";
    write_file(path, bytes);
    const bool could_lead_outside = bytes.find_first_of("/\\") != bytes.npos || bytes.find("..") != bytes.npos;
    if (could_lead_outside && labels::yolo::find_config(path)) {
      labels::yolo::read_config(path);
    } else {
      load_objects(size % 4 == 0 ? path.parent_path() : path);
    }
  } catch (const Error& error) {
    insist(std::string_view(error.what()).find('\n') == std::string_view::npos);
  }
  return 0;
}
