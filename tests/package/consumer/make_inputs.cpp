// Writes a drawn photo, the same pixels as a padded BGR frame, and an untrained segmenter. It also reads labels, to
// show that pomona::labels links.
#include "pomona/data/drawn_orchard.hpp"
#include "pomona/data/load_dataset.hpp"
#include "pomona/pomona.hpp"

int main() {
  using namespace pomona;
  const Dataset orchard = load_dataset(draw_orchard("orchard", 1, {512, 512}, 1), {.point_box = 32});
  const Image photo = read_photo(orchard.photos.at(0));
  std::string frame;
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      for (const int channel : {2, 1, 0}) frame += static_cast<char>(photo.pixel(y, x)[channel]);
    }
    frame.append(64, '?');
  }
  write_file("frame.bgr", frame);

  TreePartNet segmenter = tree_part_small();
  segmenter.parameters.initialize(1);
  save(segmenter, "segmenter.safetensors");
  return 0;
}
