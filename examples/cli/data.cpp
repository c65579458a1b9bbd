// The only file of the program that compiles the label readers.
#include "data.hpp"

#include <iostream>
#include <numeric>

#include "pomona/labels.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

namespace {

template <class AnyDataset>
AnyDataset announced(AnyDataset dataset, const DataArguments& data) {
  std::cerr << name_of(data) << ": " << describe(dataset).summary;
  for (const std::string& warning : dataset.warnings) std::cerr << "warning: " << warning << '\n';
  return dataset;
}

/// YOLO's own tools score on val, and keep test for the end.
std::string default_split(const Path& labels, Use use) {
  const std::vector<std::string> splits = splits_of(labels);
  if (splits.empty()) return "";
  if (use == Use::training) return "train";
  if (index_of(splits, "val") < splits.size()) return "val";
  if (splits.back() == "train") std::cerr << "warning: " << labels.string() << " has only training photos to score\n";
  return splits.back();
}

std::string photos_in_words(std::size_t count) { return text(count, count == 1 ? " photo" : " photos"); }

}  // namespace

std::vector<std::string> splits_in(const Path& labels) { return splits_of(labels); }

bool holds_only_masks(const Path& labels) {
  const auto is_mask_folder = [](const Path& folder) {
    return labels::mask_folder::recognises(folder) && !is_folder(folder / "labels");
  };
  if (!is_folder(labels) || labels::yolo::find_config(labels)) return false;
  if (is_mask_folder(labels)) return true;
  const std::vector<Path> parts = entries_of(labels);
  return std::ranges::any_of(parts, is_mask_folder) && std::ranges::none_of(parts, labels::could_hold_labels);
}

std::string name_of(const DataArguments& data) {
  return data.labels.string() + (data.split.empty() ? "" : " (" + data.split + ")");
}

Dataset read_data(const DataArguments& data, bool bare_points) {
  require(!data.paper_split && data.classes.empty(), "--paper-split and --classes are for segmenters");
  require(!holds_only_masks(data.labels), data.labels.string(), " holds masks, which are for a tree-part model");
  return load_dataset(data.labels, {.point_box = data.point_box,
                                    .class_attribute = data.class_attribute,
                                    .stored_frame = data.stored_frame,
                                    .split = data.split,
                                    .bare_points = bare_points});
}

MaskDataset read_masks(const DataArguments& data) {
  require(data.split.empty(), "--split is for detectors; name the folder that holds the masks");
  MaskDataset dataset = load_mask_dataset(
      data.labels, {.line_width = data.line_width, .classes = data.classes, .stored_frame = data.stored_frame});
  require(std::ranges::max(dataset.pixel_counts()) > 0, data.labels.string(), ": every pixel is marked as ignored");
  return dataset;
}

Dataset load_data(const DataArguments& data, Use use) {
  DataArguments part = data;
  if (part.split.empty()) part.split = default_split(data.labels, use);
  return announced(read_data(part, false), part);
}

MaskDataset load_masks(const DataArguments& data) { return announced(read_masks(data), data); }

MaskDataset load_test_masks(DataArguments data, const std::vector<std::string>& classes) {
  data.classes = classes;
  return data.paper_split ? split_as_paper(load_masks(data)).test : load_masks(data);
}

std::optional<Dataset> load_validation(const Path& labels, DataArguments data, const Dataset& training) {
  if (labels.empty() && (data.split == "val" || std::ranges::count(splits_of(data.labels), "val") == 0)) return {};
  if (!labels.empty()) data.labels = labels;
  data.split.clear();
  Dataset validation = with_classes(load_data(data, Use::scoring), training.classes);
  const std::string shared = describe_shared(training, validation).summary;
  if (!shared.empty()) std::cerr << "warning: the validation and training data share " << shared;
  return validation;
}

Outcome describe(const Dataset& dataset) {
  std::vector<Index> objects(dataset.classes.size());
  std::vector<double> sides;
  Index negatives = 0, ignored = 0;
  for (const Photo& photo : dataset.photos) {
    negatives += photo.objects_to_find() == 0 ? 1 : 0;
    std::set<std::array<double, 4>> areas;  // One that is ignored in every class is still one area.
    for (const Object& object : photo.objects) {
      if (object.crowd) {
        areas.insert({object.box.x1, object.box.y1, object.box.x2, object.box.y2});
        continue;
      }
      ++objects[object.label];
      sides.push_back(std::sqrt(object.box.area()));
    }
    ignored += std::ssize(areas);
  }
  Outcome outcome{{{"images", dataset.photos.size()},
                   {"objects", sides.size()},
                   {"negatives", negatives},
                   {"ignored_areas", ignored},
                   {"classes", Json::array()}},
                  text(photos_in_words(dataset.photos.size()), " (", negatives, " with no objects)")};
  for (std::size_t label = 0; label < objects.size(); ++label) {
    outcome.figures["classes"].push_back({{"name", dataset.classes[label]}, {"objects", objects[label]}});
    outcome.summary += text("; ", dataset.classes[label], ": ", objects[label]);
  }
  if (ignored > 0) outcome.summary += text("; areas to ignore: ", ignored);
  if (!sides.empty()) {
    const auto median = sides.begin() + std::ssize(sides) / 2;
    std::ranges::nth_element(sides, median);
    outcome.figures["median_side"] = *median;
    outcome.summary += "; median side " + decimals(*median, 0) + " px";
  }
  outcome.summary += '\n';
  return outcome;
}

Outcome describe(const MaskDataset& dataset) {
  const std::vector<std::int64_t> pixels = dataset.pixel_counts();
  const double labelled = std::accumulate(pixels.begin(), pixels.end(), 0.0);
  Outcome outcome{{{"images", dataset.photos.size()}}, photos_in_words(dataset.photos.size())};
  for (std::size_t label = 0; label < pixels.size(); ++label) {
    outcome.figures["classes"].push_back({{"name", dataset.classes[label]}, {"pixels", pixels[label]}});
    outcome.summary +=
        text("; ", dataset.classes[label], ": ", decimals(100 * static_cast<double>(pixels[label]) / labelled, 1), '%');
  }
  outcome.summary += '\n';
  return outcome;
}

template <class AnyDataset>
Outcome describe_shared(const AnyDataset& first, const AnyDataset& second) {
  Outcome outcome{Json::array()};
  std::vector<std::string> names;
  std::size_t identical = 0;
  for (const SharedPhoto& shared : find_shared_photos(first, second)) {
    const std::string &earlier = first.photos[shared.first].name, &later = second.photos[shared.second].name;
    outcome.figures.push_back({{"first", earlier}, {"second", later}, {"identical", shared.identical}});
    names.push_back(earlier == later ? later : text(earlier, " and ", later));
    identical += shared.identical ? 1 : 0;
  }
  if (names.empty()) return outcome;
  outcome.summary = text(photos_in_words(names.size()), ": ", identical, " identical, and ", names.size() - identical,
                         " named as copies or tiles of one source (", first_few(names), ")\n");
  return outcome;
}

template Outcome describe_shared(const Dataset&, const Dataset&);
template Outcome describe_shared(const MaskDataset&, const MaskDataset&);

}  // namespace cli
