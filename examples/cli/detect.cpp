// `detect`.
#include "photo_run.hpp"
#include "pomona/report/counts_table.hpp"
#include "pomona/report/picture.hpp"

namespace cli {

using namespace pomona;

namespace {

double rounded(float value, double scale) { return std::round(value * scale) / scale; }

Json detection_record(const std::string& image, const Detection& detection, const DetectorSettings& settings) {
  const Box& box = detection.box;
  return {{"image", image},
          {"class", settings.classes[detection.label]},
          {"bbox", {rounded(box.x1, 100), rounded(box.y1, 100), rounded(box.width(), 100), rounded(box.height(), 100)}},
          {"score", rounded(detection.score, 1e5)}};
}

}  // namespace

Outcome detect(const PhotoArguments& arguments, const Engine& engine) {
  AnyNet net = load_model(arguments.model);
  auto* detector_net = std::get_if<DetectorNet>(&net);
  require(detector_net != nullptr, arguments.model.weights.string(), " is a segmenter: use `segment`");
  PhotoRun run(arguments, {"pictures"});
  const DetectorSettings settings = detector_net->settings;
  const AnyDetector detector = engine.detector(std::move(*detector_net));

  std::vector<PhotoCount> counts;
  std::string records;
  Index total = 0;
  run.for_each("detecting", [&](const std::string& name, Image photo) {
    if (counts.empty()) announce(engine);
    const std::vector<Detection> found = settings.counted(detector.candidates(photo));
    counts.push_back({name, static_cast<int>(found.size())});
    total += std::ssize(found);
    for (const Detection& detection : found) {
      records += (records.empty() ? "\n" : ",\n") + json_text(detection_record(name, detection, settings));
    }
    run.add_picture(name, std::move(photo), [found](Image& picture) { draw_detections(picture, found); });
  });
  write_counts(arguments.out / "counts.csv", counts);
  write_file(arguments.out / "detections.json", '[' + records + "\n]\n");

  Outcome outcome = run.finish(text("Counted ", total, " in"));
  outcome.figures["count"] = total;
  outcome.figures["counts"] = Json::array();
  for (const auto& [image, count] : counts) outcome.figures["counts"].push_back({{"image", image}, {"count", count}});
  return outcome;
}

}  // namespace cli
