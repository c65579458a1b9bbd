// The groundwork of every detection score: each class's detections from all photos by falling score, with the objects
// that each one overlaps. Overlaps are found once here, so matching at any threshold is one linear pass.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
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

/// One photo's objects of one class, sorted so that a detection is compared only with those in its own columns.
class Neighbourhood {
 public:
  void add(std::size_t index, const Object& object) {
    (object.crowd ? crowds_ : singles_).push_back({index, object.box});
  }
  void sort() { std::ranges::sort(singles_, {}, left_edge); }

  void find_overlaps(const BasicBox<double>& box, std::vector<Overlap>& overlaps) const {
    const auto consider = [&](std::size_t object, double iou) {
      if (iou >= least_iou) overlaps.push_back({object, iou});
    };
    for (const Entry& crowd : crowds_) consider(crowd.index, math::intersection_area(box, crowd.box) / box.area());
    // An object that starts further left would be too wide to reach the least IoU.
    auto single = std::ranges::lower_bound(singles_, box.x1 - box.width() / least_iou, {}, left_edge);
    for (; single != singles_.end() && single->box.x1 < box.x2; ++single) {
      if (single->box.y1 < box.y2 && single->box.y2 > box.y1) consider(single->index, math::iou(box, single->box));
    }
  }

 private:
  struct Entry {
    std::size_t index = 0;
    BasicBox<double> box;
  };

  static double left_edge(const Entry& entry) { return entry.box.x1; }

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
  std::vector<Neighbourhood> neighbourhoods(rankings.size());
  for (const Object& object : photo.objects) {
    neighbourhoods[object.label].add(rankings[object.label].objects.size(), object);
    rankings[object.label].objects.push_back(object);
  }
  for (Neighbourhood& neighbourhood : neighbourhoods) neighbourhood.sort();

  std::vector<int> places(rankings.size());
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
