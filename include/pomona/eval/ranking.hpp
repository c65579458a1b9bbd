// The groundwork of every detection score: each class's detections from all photos by falling score, with the objects
// that each one overlaps. Overlaps are found once here, so matching at any threshold is one linear pass.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include "pomona/data/dataset.hpp"
#include "pomona/math/box_overlap.hpp"

namespace pomona::scoring {

/// No score accepts a looser match.
inline constexpr double least_iou = 0.5;

struct Overlap {
  std::size_t object = 0;
  double iou = 0;  ///< With a crowd: the share of the detection that lies inside it.
};

struct RankedDetection {
  float score = 0;
  int place_in_photo = 0;  ///< From 0, among its photo's detections of the class.
  double area = 0;
  std::size_t first_overlap = 0;
  std::size_t overlap_count = 0;
};

struct Ranking {
  std::vector<Object> objects;
  std::vector<RankedDetection> detections;
  std::vector<Overlap> overlaps;

  std::span<const Overlap> overlaps_of(const RankedDetection& detection) const {
    return std::span(overlaps).subspan(detection.first_overlap, detection.overlap_count);
  }
};

/// One photo's objects of one class, as a k-d tree of their top left corners, so that a detection is compared only with
/// those near it.
class Neighbourhood {
 public:
  void add(std::size_t index, const Object& object) {
    (object.crowd ? crowds_ : singles_).push_back({index, object.box});
  }
  void arrange() { arrange(singles_); }

  void find_overlaps(const BasicBox<double>& box, std::vector<Overlap>& overlaps) const {
    const auto consider = [&](std::size_t object, double iou) {
      if (iou >= least_iou) overlaps.push_back({object, iou});
    };
    for (const Entry& crowd : crowds_) consider(crowd.index, math::intersection_area(box, crowd.box) / box.area());
    // An object that starts further left or higher up would be too large to reach the least IoU.
    const BasicBox<double> corners{box.x1 - box.width() / least_iou, box.y1 - box.height() / least_iou, box.x2, box.y2};
    search(singles_, corners, [&](const Entry& single) { consider(single.index, math::iou(box, single.box)); });
  }

 private:
  struct Entry {
    std::size_t index = 0;
    BasicBox<double> box;
    /// In the middle of a branch: whether the branch's halves lie left and right of it, or above and below.
    bool splits_x = false;
  };

  static constexpr std::size_t leaf_size = 8;

  static void arrange(std::span<Entry> branch) {
    if (branch.size() <= leaf_size) return;
    const auto left = [](const Entry& entry) { return entry.box.x1; };
    const auto top = [](const Entry& entry) { return entry.box.y1; };
    const auto spread = [&](const auto& edge) {
      const auto ends = std::ranges::minmax(branch, {}, edge);
      return edge(ends.max) - edge(ends.min);
    };
    const bool splits_x = spread(left) > spread(top);
    const auto middle = branch.begin() + std::ssize(branch) / 2;
    std::ranges::nth_element(branch, middle, {},
                             [&](const Entry& entry) { return splits_x ? left(entry) : top(entry); });
    middle->splits_x = splits_x;
    arrange({branch.begin(), middle});
    arrange({middle + 1, branch.end()});
  }

  /// Visits every entry whose corner lies in `corners`, and a few more.
  template <class Visit>
  static void search(std::span<const Entry> branch, const BasicBox<double>& corners, const Visit& visit) {
    if (branch.size() <= leaf_size) {
      for (const Entry& entry : branch) visit(entry);
      return;
    }
    const auto middle = branch.begin() + std::ssize(branch) / 2;
    const bool reaches_before = middle->splits_x ? corners.x1 <= middle->box.x1 : corners.y1 <= middle->box.y1;
    const bool reaches_after = middle->splits_x ? corners.x2 >= middle->box.x1 : corners.y2 >= middle->box.y1;
    if (reaches_before) search({branch.begin(), middle}, corners, visit);
    if (reaches_before && reaches_after) visit(*middle);
    if (reaches_after) search({middle + 1, branch.end()}, corners, visit);
  }

  std::vector<Entry> singles_;
  std::vector<Entry> crowds_;
};

inline void require_valid(const Dataset& dataset, const std::vector<std::vector<Detection>>& per_photo) {
  require(per_photo.size() == dataset.photos.size(), "there are detections for ", per_photo.size(),
          " photos, but the data has ", dataset.photos.size());
  for (std::size_t i = 0; i < per_photo.size(); ++i) {
    const std::string& name = dataset.photos[i].name;
    for (const auto& [box, score, label, anchor] : per_photo[i]) {
      require(label >= 0 && label < std::ssize(dataset.classes), name, ": a detection has label ", label,
              ", but the data has ", dataset.classes.size(), " classes");
      require(std::isfinite(score) && std::isfinite(box.area()), name, ": a detection's score or box is not finite");
    }
  }
}

inline void add_photo(const Photo& photo, std::vector<Detection> detections, std::vector<Ranking>& rankings) {
  // By label, and only for the classes in this photo.
  std::map<int, Neighbourhood> neighbourhoods;
  std::map<int, int> places;
  for (const Object& object : photo.objects) {
    neighbourhoods[object.label].add(rankings[object.label].objects.size(), object);
    rankings[object.label].objects.push_back(object);
  }
  for (auto& [label, neighbourhood] : neighbourhoods) neighbourhood.arrange();

  std::ranges::stable_sort(detections, std::greater(), &Detection::score);
  for (const auto& [box, score, label, anchor] : detections) {
    Ranking& ranking = rankings[label];
    const std::size_t first = ranking.overlaps.size();
    neighbourhoods[label].find_overlaps(box.as<double>(), ranking.overlaps);
    ranking.detections.push_back(
        {score, places[label]++, box.as<double>().area(), first, ranking.overlaps.size() - first});
  }
}

/// One ranking for each class. Equal scores stay in the order of their photos' ids, as in pycocotools.
inline std::vector<Ranking> rank(const Dataset& dataset, const std::vector<std::vector<Detection>>& per_photo) {
  require_valid(dataset, per_photo);
  std::vector<std::size_t> photos(per_photo.size());
  std::iota(photos.begin(), photos.end(), 0);
  std::ranges::stable_sort(photos, {}, [&](std::size_t photo) { return dataset.photo_id(photo); });

  std::vector<Ranking> rankings(dataset.classes.size());
  for (const std::size_t photo : photos) add_photo(dataset.photos[photo], per_photo[photo], rankings);
  for (Ranking& ranking : rankings)
    std::ranges::stable_sort(ranking.detections, std::greater(), &RankedDetection::score);
  return rankings;
}

}  // namespace pomona::scoring
