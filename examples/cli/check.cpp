#include "check.hpp"

#include "pomona/core/prefetch.hpp"
#include "pomona/data/read_photo.hpp"
#include "pomona/predict/tiles.hpp"
#include "pomona/report/picture.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

namespace {

template <class AnyDataset>
struct NamedSet {
  DataArguments source;
  AnyDataset dataset;
};

/// Areas to ignore are veiled in grey. A point with no size gets an outline large enough to see.
Image labelled_picture(const Photo& photo) {
  Image image = read_photo(photo);
  Mask veil = Mask::filled(image.size());
  std::vector<Detection> outlines;
  const auto reach = static_cast<float>(2 + std::max(image.width, image.height) / 200.0);
  for (const Object& object : photo.objects) {
    Box box = object.box.as<float>();
    if (object.crowd) {
      const Rectangle area = picture::nearest_pixels(box, image.size());
      for (int y = area.top; y < area.bottom; ++y)
        std::fill(veil.pixel(y, area.left), veil.pixel(y, area.right), Mask::ignored);
      continue;
    }
    if (box.area() < 2) box = {box.x1 - reach, box.y1 - reach, box.x2 + reach, box.y2 + reach};
    outlines.push_back({box, 1, object.label});
  }
  draw_mask(image, veil);
  draw_detections(image, outlines);
  return image;
}

Image labelled_picture(const MaskedPhoto& photo) {
  Image image = read_photo(photo);
  draw_mask(image, read_mask(photo));
  return image;
}

/// As `stem`.jpg, or as a grid of tiles that are named after their corners.
void write_picture(const Path& stem, const Image& picture, int tile) {
  if (tile == 0) return write_image(stem.string() + ".jpg", picture);
  const Tiling tiles = Tiling::at_scale(picture.size(), 1, tile, 0);
  for (Index i = 0; i < tiles.count(); ++i) {
    write_image(text(stem.string(), "_x", tiles[i].left, "_y", tiles[i].top, ".jpg"), crop(picture, tiles[i]));
  }
}

/// A label file's names may hold any folders, so pictures are numbered and keep only the last component.
template <class AnyDataset>
void draw_labels(const AnyDataset& dataset, const Path& folder, int tile) {
  const Index count = std::ssize(dataset.photos);
  const auto digits = static_cast<int>(text(count).size());
  Prefetch<bool> pictures(count, decoding_threads() - 1, [&](Index i) {
    const std::string& name = dataset.photos[i].name;
    const std::string stem = Path(name.substr(name.find_last_of("/\\") + 1)).stem().string();
    write_picture(folder / text(std::setfill('0'), std::setw(digits), i + 1, '-', stem),
                  labelled_picture(dataset.photos[i]), tile);
    return true;
  });
  Progress progress("drawing");
  for (Index done = 0; done < count; progress.update(++done, count)) pictures.next();
}

/// Adds one set's counts to the totals. Classes match by name.
void add_counts(Json& totals, const Json& counts) {
  const auto add = [](Json& sums, const Json& own) {
    for (const auto& [key, value] : own.items()) {
      if (value.is_number_integer()) sums[key] = sums.value(key, Index{0}) + value.get<Index>();
    }
  };
  add(totals, counts);
  if (!totals.contains("classes")) {
    totals["classes"] = counts["classes"];
    return;
  }
  Json& classes = totals["classes"];
  for (const Json& own : counts["classes"]) {
    const auto same = std::ranges::find_if(classes, [&](const Json& known) { return known["name"] == own["name"]; });
    if (same == classes.end()) {
      classes.push_back(own);
    } else {
      add(*same, own);
    }
  }
}

template <class AnyDataset>
Outcome report_sets(const std::vector<NamedSet<AnyDataset>>& sets) {
  Outcome outcome{Json::object()};
  Json each = Json::array(), warnings = Json::array(), shared = Json::array();
  for (const auto& [source, dataset] : sets) {
    Outcome own = describe(dataset);
    add_counts(outcome.figures, own.figures);
    outcome.summary += name_of(source) + ": " + own.summary;
    own.figures.update({{"data", source.labels.string()}, {"split", source.split}, {"findings", Json::array()}});
    for (const Finding& finding : dataset.findings) {
      own.figures["findings"].push_back({{"what", finding.what}, {"count", finding.count}, {"places", finding.places}});
    }
    for (const std::string& warning : dataset.warnings) {
      std::cerr << "warning: " << warning << '\n';
      warnings.push_back(warning);
    }
    each.push_back(own.figures);
  }
  for (std::size_t later = 1; later < sets.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const Outcome both = describe_shared(sets[earlier].dataset, sets[later].dataset);
      if (both.summary.empty()) continue;
      const std::string first = name_of(sets[earlier].source), second = name_of(sets[later].source);
      shared.push_back({{"first", first}, {"second", second}, {"photos", both.figures}});
      outcome.summary += text(first, " and ", second, " share ", both.summary);
    }
  }
  if (sets.size() > 1 && shared.empty()) outcome.summary += "No photo is shared between them.\n";
  if (warnings.empty()) outcome.summary += "Nothing was dropped or repaired.\n";
  outcome.figures.update({{"warnings", warnings}, {"shared", shared}, {"sets", each}});
  return outcome;
}

template <class AnyDataset>
Outcome check_sets(const std::vector<NamedSet<AnyDataset>>& sets, const CheckArguments& arguments) {
  const Path& out = arguments.out;
  Outcome outcome = report_sets(sets);
  if (out.empty()) return outcome;
  write_file(out / "check.json", json_text(outcome.figures) + '\n');
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const std::string& split = sets[i].source.split;
    const std::string own = sets.size() == 1 ? "" : text(i + 1, split.empty() ? "" : "-", split);
    draw_labels(sets[i].dataset, out / "pictures" / own, arguments.tile);
  }
  outcome.summary += "Pictures: " + (out / "pictures").string() + '\n';
  return outcome;
}

Outcome check_objects(const CheckArguments& arguments) {
  std::vector<NamedSet<Dataset>> sets;
  DataArguments data = arguments.data;
  for (const Path& labels : arguments.labels) {
    data.labels = labels;
    std::vector<std::string> splits = splits_in(labels);
    if (splits.empty() || !arguments.data.split.empty()) splits = {arguments.data.split};
    for (const std::string& split : splits) {
      data.split = split;
      sets.push_back({data, read_data(data, /*bare_points=*/true)});
    }
  }
  return check_sets(sets, arguments);
}

Outcome check_masks(const CheckArguments& arguments) {
  std::vector<NamedSet<MaskDataset>> sets;
  DataArguments data = arguments.data;
  for (const Path& labels : arguments.labels) {
    data.labels = labels;
    sets.push_back({data, read_masks(data)});
  }
  return check_sets(sets, arguments);
}

}  // namespace

Outcome check(const CheckArguments& arguments) {
  const bool is_for_segmenter = arguments.masks || arguments.data.line_width > 0 || !arguments.data.classes.empty() ||
                                std::ranges::any_of(arguments.labels, holds_only_masks);
  return is_for_segmenter ? check_masks(arguments) : check_objects(arguments);
}

}  // namespace cli
