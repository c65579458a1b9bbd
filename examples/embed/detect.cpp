// Prints what a linked-in detector finds in each frame. Standard input stands in for the camera:
//     ffmpeg -i /dev/video0 -s 512x512 -f rawvideo -pix_fmt bgr24 - | embed_detect 512 512 1536 bgr
#include <cstdio>

#include "pomona/predict.hpp"
#ifdef WITH_CUDA
#include "pomona/cuda/backend.hpp"
using EmbeddedBackend = pomona::Cuda;
#else
using EmbeddedBackend = pomona::Cpu;
#endif

POMONA_LINK_FILE(linked_model, DETECTOR_FILE);

int main(int argc, char** argv) try {
  const std::string_view order = argc == 5 ? argv[4] : "";
  pomona::require(order == "rgb" || order == "bgr", "usage: embed_detect WIDTH HEIGHT STRIDE rgb|bgr < FRAMES");
  const int width = std::atoi(argv[1]), height = std::atoi(argv[2]), stride = std::atoi(argv[3]);
  pomona::require(height > 0 && stride > 0, "the height and the stride must be positive");
  const auto format = order == "bgr" ? pomona::PixelFormat::bgr : pomona::PixelFormat::rgb;

  const pomona::Detector detector{pomona::load<pomona::AtssMobile>(linked_model), EmbeddedBackend{}};
  std::vector<std::uint8_t> buffer(pomona::Index{height} * stride);
  long number = 0;
  while (const std::size_t bytes = std::fread(buffer.data(), 1, buffer.size(), stdin)) {
    pomona::require(bytes == buffer.size(), "frame ", number, " ends after ", bytes, " of ", buffer.size(), " bytes");
    for (const pomona::Detection& found : detector(pomona::Frame{buffer.data(), width, height, stride, format})) {
      std::printf("%ld %s %.2f %.0f %.0f %.0f %.0f\n", number, detector.settings().classes[found.label].c_str(),
                  found.score, found.box.x1, found.box.y1, found.box.x2, found.box.y2);
    }
    std::fflush(stdout);
    ++number;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
