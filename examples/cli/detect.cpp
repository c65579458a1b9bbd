// `detect`.
#include "commands.hpp"
#include "pomona/core/prefetch.hpp"
#include "pomona/data/image_file.hpp"
#include "pomona/report/counts_table.hpp"
#include "pomona/report/picture.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

namespace {

Path full_path(const Path& path) { return absolute(path).lexically_normal(); }

bool is_inside(const Path& path, const Path& folder) { return *path.lexically_relative(folder).begin() != ".."; }

/// Pictures from an earlier run are not photos to count, and must not be drawn over.
std::vector<Path> photos_to_count(const std::vector<Path>& paths, const Path& pictures) {
  std::vector<Path> photos = find_photos(paths);
  const Path own = weakly_canonical(absolute(pictures));
  std::erase_if(photos, [&](const Path& photo) { return is_inside(canonical(photo), own); });
  require(!photos.empty(), "the photos are in ", pictures.string(), ", where the results would go: choose another --out");
  return photos;
}

/// Photos are named from here, so that equal file names in different folders stay apart.
Path common_folder(const std::vector<Path>& photos) {
  Path folder = full_path(photos.front()).parent_path();
  for (const Path& photo : photos) {
    while (!is_inside(full_path(photo), folder)) folder = folder.parent_path();
  }
  return folder;
}

/// Encodes pictures on other threads, since that takes longer than detecting.
class PictureWriter {
 public:
  void add(Path path, Image photo, std::vector<Detection> detections) {
    wait_until(decoding_threads() - 1);
    if (path.extension() != ".jpg") path += ".jpg";
    running_.push_back(std::async(std::launch::async, [path, detections, picture = std::move(photo)]() mutable {
      draw_detections(picture, detections);
      write_image(path, picture);
    }));
  }

  void wait_until(std::size_t most_running) {
    for (; running_.size() > most_running; running_.pop_front()) running_.front().get();
  }

 private:
  std::deque<std::future<void>> running_;
};

double rounded(float value, double scale) { return std::round(value * scale) / scale; }

Json detection_record(const std::string& image, const Detection& detection, const DetectorSettings& settings) {
  const Box& box = detection.box;
  return {{"image", image},
          {"class", settings.classes[detection.label]},
          {"bbox", {rounded(box.x1, 100), rounded(box.y1, 100), rounded(box.width(), 100), rounded(box.height(), 100)}},
          {"score", rounded(detection.score, 1e5)}};
}

}  // namespace

Outcome detect(const DetectArguments& arguments, const Engine& engine) {
  const Path pictures = arguments.out / "pictures";
  const std::vector<Path> paths = photos_to_count(arguments.photos, pictures);
  const Path folder = common_folder(paths);
  AnyNet net = load_model(arguments.model);
  const DetectorSettings settings = settings_of(net);
  make_folder(arguments.out);
  const AnyDetector detector = engine.detector(std::move(net));

  Prefetch<Image> photos(std::ssize(paths), decoding_threads() - 1, [&](Index i) { return read_image(paths[i]); });
  PictureWriter writer;
  Progress progress("detecting");
  std::vector<PhotoCount> counts;
  std::string records;
  Outcome outcome{{{"images", 0}, {"count", 0}, {"counts", Json::array()}, {"unreadable", Json::array()}}};
  Index total = 0;
  for (Index i = 0; i < std::ssize(paths); progress.update(++i, std::ssize(paths))) {
    Image photo;
    try {
      photo = photos.next();
    } catch (const Error& error) {
      if (paths.size() == 1) throw;
      progress.end_line();
      std::cerr << "pomona: " << error.what() << '\n';
      outcome.figures["unreadable"].push_back(paths[i].string());
      continue;
    }
    if (counts.empty()) announce(engine);
    std::vector<Detection> found = detector.candidates(photo);
    std::erase_if(found, [&](const Detection& detection) { return detection.score < settings.count_threshold; });
    const std::string name = full_path(paths[i]).lexically_relative(folder).generic_string();
    counts.push_back({name, static_cast<int>(found.size())});
    total += std::ssize(found);
    outcome.figures["counts"].push_back({{"image", name}, {"count", found.size()}});
    for (const Detection& detection : found) {
      records += (records.empty() ? "\n" : ",\n") + json_text(detection_record(name, detection, settings));
    }
    if (!arguments.no_pictures) writer.add(pictures / name, std::move(photo), std::move(found));
  }
  write_counts(arguments.out / "counts.csv", counts);
  write_file(arguments.out / "detections.json", '[' + records + "\n]\n");
  writer.wait_until(0);

  outcome.figures["images"] = counts.size();
  outcome.figures["count"] = total;
  outcome.succeeded = counts.size() == paths.size();
  outcome.summary = text("Counted ", total, " in ", counts.size(), counts.size() == 1 ? " photo" : " photos",
                         outcome.succeeded ? "" : text("; ", paths.size() - counts.size(), " could not be read"),
                         ". Results: ", arguments.out.string(), '\n');
  return outcome;
}

}  // namespace cli
