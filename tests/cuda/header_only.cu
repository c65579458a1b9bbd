// Built by nvcc with no archive, to show that the headers are all that a CUDA program needs.
#include "pomona/pomona.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  pomona::Detector detector{pomona::load<pomona::AtssMobile>(argv[1]), pomona::Cuda{}};
  std::printf("%zu\n", detector(pomona::read_image(argv[2])).size());
}
