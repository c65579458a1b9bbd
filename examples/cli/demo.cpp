// `demo`: `train`, `eval` and `detect` on a drawn orchard.
#include "evaluate.hpp"
#include "pomona/data/drawn_orchard.hpp"
#include "predict.hpp"
#include "progress.hpp"
#include "train.hpp"

namespace cli {

using namespace pomona;

Outcome demo(const Path& out, const Engine& engine) {
  constexpr Extent photo_size{192, 192};
  constexpr double apple_side = 28;
  const auto draw = [&](const char* split, int photos, std::uint64_t seed) {
    return draw_orchard(out / "orchard" / split, photos, photo_size, seed);
  };
  std::cerr << "Drawing an orchard, and training on its centre points.\n";
  Outcome outcome = train({.model = "atss-mobile",
                           .data = {.labels = draw("train", 256, 1), .point_box = apple_side},
                           .out = out,
                           .validation = draw("val", 32, 2),
                           .steps = 600,
                           .learning_rate = 3e-3,
                           .overwrite = true},
                          engine);
  const Path test_labels = draw("test", 32, 3);
  const ModelArguments model{out / "model.safetensors"};
  const Outcome test = evaluate({model, {.labels = test_labels, .point_box = apple_side}}, engine);
  outcome.figures.update(test.figures);
  outcome.summary =
      text("Trained atss-mobile in ", decimals(outcome.figures["seconds"], 0), " s. On unseen photos:\n", test.summary);
  const Outcome counted = detect({model, {test_labels.parent_path()}, out}, engine);
  outcome.summary += text("Counts: ", (out / "counts.csv").string(), "\nPictures: ", (out / "pictures").string(),
                          "\nReport: ", (out / "report.html").string(), '\n');
  outcome.succeeded = counted.succeeded;
  return outcome;
}

}  // namespace cli
