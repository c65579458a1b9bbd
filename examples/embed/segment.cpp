// Prints each frame's mask as a PGM picture of class indices. Standard input stands in for a camera of 640x480 BGR:
//     ffmpeg -i /dev/video0 -s 640x480 -f rawvideo -pix_fmt bgr24 - | embed_segment model.safetensors > masks.pgm
#include <cstdio>

#include "pomona/predict.hpp"

int main(int argc, char** argv) try {
  pomona::require(argc == 2, "usage: embed_segment MODEL < FRAMES > MASKS");
  const pomona::Segmenter segmenter{pomona::load<pomona::TreePartNet>(argv[1]), pomona::Cpu{}, {.threads = 2}};

  std::vector<std::uint8_t> buffer(std::size_t{3} * 640 * 480);
  const pomona::Frame frame{.pixels = buffer.data(), .width = 640, .height = 480, .format = pomona::PixelFormat::bgr};
  while (const std::size_t bytes = std::fread(buffer.data(), 1, buffer.size(), stdin)) {
    pomona::require(bytes == buffer.size(), "a frame ends after ", bytes, " of ", buffer.size(), " bytes");
    const pomona::Mask& mask = segmenter(frame);
    std::printf("P5 %d %d %zu\n", mask.width, mask.height, segmenter.settings().classes.size() - 1);
    std::fwrite(mask.labels.data(), 1, mask.labels.size(), stdout);
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
