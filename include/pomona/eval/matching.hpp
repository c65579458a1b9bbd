// Decides which detections are right, by COCO's rules and by Pascal VOC's. Both go greedily down a ranking.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>
#include <vector>

#include "pomona/eval/ranking.hpp"

namespace pomona::scoring {

enum class Verdict : std::uint8_t { right, wrong, ignored };

struct Matching {
  Index objects_to_find = 0;
  std::vector<Verdict> verdicts;  ///< In the ranking's order.
  std::vector<bool> taken;        ///< For each object, whether a detection found it.
};

/// Both ends are included.
struct AreaRange {
  double least = 0;
  double most = 1e10;

  bool contains(double area) const { return area >= least && area <= most; }
};

struct CocoRules {
  double iou = least_iou;
  AreaRange areas;
  int detections_per_photo = std::numeric_limits<int>::max();
};

std::vector<Verdict> judge_in_order(const Ranking& ranking, const auto& judge) {
  std::vector<Verdict> verdicts;
  verdicts.reserve(ranking.detections.size());
  for (const RankedDetection& detection : ranking.detections) verdicts.push_back(judge(detection));
  return verdicts;
}

/// A detection takes the free object that it overlaps most, the later of equals. Crowds and objects of other sizes
/// are a last resort, and excuse the detection; a crowd is never used up.
inline Matching match_as_coco(const Ranking& ranking, const CocoRules& rules) {
  const auto is_wanted = [&](const Object& object) { return !object.crowd && rules.areas.contains(object.area); };
  const auto preference = [&](const Overlap& overlap) {
    return std::tuple(is_wanted(ranking.objects[overlap.object]), overlap.iou, overlap.object);
  };
  std::vector<bool> taken(ranking.objects.size());
  const auto judge = [&](const RankedDetection& detection) {
    if (detection.place_in_photo >= rules.detections_per_photo) return Verdict::ignored;
    const Overlap* best = nullptr;
    for (const Overlap& overlap : ranking.overlaps_of(detection)) {
      if (overlap.iou < rules.iou || taken[overlap.object]) continue;
      if (best == nullptr || preference(overlap) > preference(*best)) best = &overlap;
    }
    if (best == nullptr) return rules.areas.contains(detection.area) ? Verdict::wrong : Verdict::ignored;
    const Object& object = ranking.objects[best->object];
    taken[best->object] = !object.crowd;
    return is_wanted(object) ? Verdict::right : Verdict::ignored;
  };

  std::vector<Verdict> verdicts = judge_in_order(ranking, judge);
  return {std::ranges::count_if(ranking.objects, is_wanted), std::move(verdicts), std::move(taken)};
}

/// At IoU 0.5. A detection goes to the object that it overlaps most, the earlier of equals, and is wrong if that one
/// is taken. VOC has no crowds; they excuse a detection that overlaps nothing else.
inline Matching match_as_voc(const Ranking& ranking) {
  const auto preference = [&](const Overlap& overlap) {
    return std::tuple(!ranking.objects[overlap.object].crowd, overlap.iou, ranking.objects.size() - overlap.object);
  };
  std::vector<bool> taken(ranking.objects.size());
  const auto judge = [&](const RankedDetection& detection) {
    if (detection.overlap_count == 0) return Verdict::wrong;
    const std::size_t best = std::ranges::max(ranking.overlaps_of(detection), {}, preference).object;
    if (ranking.objects[best].crowd) return Verdict::ignored;
    if (taken[best]) return Verdict::wrong;
    taken[best] = true;
    return Verdict::right;
  };

  std::vector<Verdict> verdicts = judge_in_order(ranking, judge);
  return {std::ranges::count(ranking.objects, false, &Object::crowd), std::move(verdicts), std::move(taken)};
}

}  // namespace pomona::scoring
