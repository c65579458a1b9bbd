#include <iostream>

#include "data.hpp"
#include "pomona/data/load_dataset.hpp"
#include "pomona/data/load_mask_dataset.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

namespace {

void show(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) std::cerr << "warning: " << warning << '\n';
}

}  // namespace

Dataset load_data(const DataArguments& data) {
  require(!data.paper_split && data.classes.empty(), "--paper-split and --classes are for segmenters");
  require(!is_directory(data.labels) || !is_mask_dataset(data.labels), data.labels.string(),
          " holds masks, which are for a tree-part model");
  Dataset dataset = load_dataset(data.labels, {.point_box = data.point_box, .class_attribute = data.class_attribute});
  std::vector<Index> objects(dataset.classes.size());
  Index empty = 0;
  for (const Photo& photo : dataset.photos) {
    empty += photo.objects_to_find() == 0 ? 1 : 0;
    for (const Object& object : photo.objects) objects[object.label] += object.crowd ? 0 : 1;
  }
  std::cerr << data.labels.string() << ": " << dataset.photos.size() << " photos (" << empty << " with no objects)";
  for (std::size_t label = 0; label < objects.size(); ++label) {
    std::cerr << "; " << dataset.classes[label] << ": " << objects[label];
  }
  std::cerr << '\n';
  show(dataset.warnings);
  return dataset;
}

MaskDataset load_masks(const DataArguments& data) {
  MaskDataset dataset = load_mask_dataset(data.labels, {.line_width = data.line_width, .classes = data.classes});
  const std::vector<std::int64_t> pixels = dataset.pixel_counts();
  const double labelled = std::accumulate(pixels.begin(), pixels.end(), 0.0);
  require(labelled > 0, data.labels.string(), ": every pixel is marked as ignored");
  std::cerr << data.labels.string() << ": " << dataset.photos.size() << " photos";
  for (std::size_t label = 0; label < pixels.size(); ++label) {
    std::cerr << "; " << dataset.classes[label] << ": "
              << decimals(100 * static_cast<double>(pixels[label]) / labelled, 1) << '%';
  }
  std::cerr << '\n';
  show(dataset.warnings);
  return dataset;
}

}  // namespace cli
