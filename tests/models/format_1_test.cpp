// Model files written in format 1, with what they gave then. Every later version must open them and give the same, so
// the files in fixtures/format_1 are never rewritten. The weights are random.
#include <doctest/doctest.h>

#include "pomona/cpu/backend.hpp"
#include "pomona/data/image_file.hpp"
#include "pomona/models/atss.hpp"
#include "pomona/models/tree_part.hpp"
#include "pomona/predict/detector.hpp"
#include "pomona/predict/segmenter.hpp"
#include "pomona/store/model_file.hpp"
#include "support/distance.hpp"

namespace pomona::test {
namespace {

struct Format1 {
  Path folder = POMONA_FIXTURES "/format_1";
  Image photo = read_image(folder / "photo.png");
  TensorFile expected = read_tensors(folder / "expected.safetensors");
};

TEST_CASE_FIXTURE(Format1, "a detector of format 1 finds what it always found") {
  Detector detector(load<AtssResNet>(folder / "detector.safetensors"), Cpu{});
  CHECK(detector.settings().classes == std::vector<std::string>{"apple", "pêche"});
  CHECK(detector.settings().count_threshold == 0.25F);
  std::vector<float> rows;
  for (const Detection& found : detector(photo)) {
    const Box& box = found.box;
    rows.insert(rows.end(), {box.x1, box.y1, box.x2, box.y2, found.score, static_cast<float>(found.label)});
  }
  CHECK(largest_difference(rows, expected.tensors.at("detections").values) <= 1e-3);
}

TEST_CASE_FIXTURE(Format1, "a segmenter of format 1 gives the mask that it always gave") {
  const Segmenter segmenter(load<TreePart<ResNet>>(folder / "segmenter.safetensors"), Cpu{});
  CHECK(segmenter.settings().classes == std::vector<std::string>{"background", "branch", "fruit"});
  // Rounding may tip a near tie: at most four of the 2,048 pixels.
  CHECK(distance(segmenter(photo).labels, expected.tensors.at("mask").values) <= 2);
}

}  // namespace
}  // namespace pomona::test
