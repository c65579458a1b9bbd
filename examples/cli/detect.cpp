// `detect`.
#include "photo_run.hpp"
#include "pomona/report/counts_table.hpp"
#include "pomona/report/label_exports.hpp"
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

/// A very large picture is slow to write and to open, so it is halved until it suits a screen.
void draw_picture(Image& picture, std::vector<Detection> found) {
  constexpr int longest_side = 3072;
  const Extent full = picture.size();
  while (std::max(picture.width, picture.height) > longest_side)
    picture = resize(picture, scaled_size(picture.size(), 0.5));
  for (Detection& detection : found) detection.box = rescale(detection.box, full, picture.size());
  draw_detections(picture, found);
}

/// The results as labels, in the formats that were asked for.
class Exports {
 public:
  Exports(const PhotoArguments& arguments, const std::vector<std::string>& classes)
      : style_{classes, arguments.as_points} {
    const auto fresh = [&](const char* format, const char* name) {
      if (std::ranges::count(arguments.exports, format) == 0) return Path();
      Path path = arguments.out / name;
      require(!exists(path), path.string(), " exists, and may hold corrections: choose another --out");
      return path;
    };
    labelme_folder_ = fresh("labelme", "labelme");
    if (const Path path = fresh("via", "via.json"); !path.empty()) via_.emplace(path, style_);
  }

  void add(const PhotoRun::Named& photo, Extent size, const std::vector<Detection>& found) {
    if (via_) via_->add(photo.path, found);
    if (!labelme_folder_.empty())
      write_labelme(labelme_folder_ / (photo.stem + ".json"), photo.path, size, found, style_);
  }

  void finish() {
    if (via_) via_->finish();
  }

 private:
  ExportStyle style_;
  std::optional<ViaProject> via_;
  Path labelme_folder_;
};

std::vector<FolderCount> folder_counts(const PhotoRun& run, const std::vector<PhotoCount>& counts) {
  FolderTally tally;
  auto next = counts.begin();
  for (const PhotoRun::Named& photo : run.photos())
    tally.add(photo.folder, photo.unreadable ? std::nullopt : std::optional((next++)->count));
  return tally.folders();
}

void report_counts(const std::vector<PhotoCount>& photos, const std::vector<FolderCount>& folders, Outcome& outcome) {
  outcome.figures["counts"] = Json::array();
  for (const auto& [image, count] : photos) outcome.figures["counts"].push_back({{"image", image}, {"count", count}});
  for (const auto& [folder, images, unreadable, count] : folders) {
    outcome.figures["folders"].push_back(
        {{"folder", folder}, {"images", images}, {"unreadable", unreadable}, {"count", count}});
    if (folders.size() > 1 && folders.size() <= 20) outcome.summary += text("  ", folder, ": ", count, '\n');
  }
  if (photos.size() > 1) outcome.summary += "Fruit seen in two photos is counted twice.\n";
}

}  // namespace

Outcome detect(const PhotoArguments& arguments, const Engine& engine) {
  AnyNet net = load_model(arguments.model);
  auto* detector_net = std::get_if<DetectorNet>(&net);
  require(detector_net != nullptr, arguments.model.weights.string(), " is a segmenter: use `segment`");
  PhotoRun run(arguments, {"pictures"});
  const Detector detector = engine.detector(std::move(*detector_net));
  const DetectorSettings& settings = detector.settings();
  Exports exports(arguments, settings.classes);
  ListFile records(arguments.out / "detections.json", "[");

  std::vector<PhotoCount> counts;
  Index total = 0;
  const auto visit = [&](const PhotoRun::Named& named, PreparedPhoto& prepared) {
    if (counts.empty()) announce(engine);
    const std::vector<Detection> found = settings.counted(detector.candidates(prepared));
    counts.push_back({named.name, static_cast<int>(found.size())});
    total += std::ssize(found);
    for (const Detection& detection : found) records.add(json_text(detection_record(named.name, detection, settings)));
    exports.add(named, prepared.photo.size(), found);
    run.add_picture(named.name, std::move(prepared.photo), [found](Image& picture) { draw_picture(picture, found); });
  };
  run.for_each("detecting", detector.photos_ahead(), [&](const PhotoRun::Named& named, Image photo) {
    return [&visit, &named, prepared = detector.prepare(std::move(photo))]() mutable { visit(named, prepared); };
  });
  const std::vector<FolderCount> folders = folder_counts(run, counts);
  write_counts(arguments.out / "counts.csv", counts);
  write_folder_counts(arguments.out / "folders.csv", folders);
  records.finish("]");
  exports.finish();

  Outcome outcome = run.finish(text("Counted ", total, " in"));
  outcome.figures["count"] = total;
  report_counts(counts, folders, outcome);
  return outcome;
}

}  // namespace cli
