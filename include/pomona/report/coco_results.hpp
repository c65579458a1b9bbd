// Detections in COCO's results format, which pycocotools scores against the same label file.
#pragma once

#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>
#include <variant>
#include <vector>

#include "pomona/eval/ranking.hpp"
#include "pomona/report/list_file.hpp"

namespace pomona {

/// One detection a line, under the dataset's own ids. Each also names its photo, for formats that have no ids.
inline void write_coco_results(const Path& path, const Dataset& dataset,
                               const std::vector<std::vector<Detection>>& per_photo) {
  using Json = nlohmann::json;
  scoring::require_valid(dataset, per_photo);
  const auto as_json = [](const Id& id) { return std::visit([](const auto& value) { return Json(value); }, id); };
  ListFile results(path, "[");
  for (std::size_t photo = 0; photo < per_photo.size(); ++photo) {
    for (const Detection& detection : per_photo[photo]) {
      const auto box = detection.box.as<double>();
      const Json result{{"image_id", as_json(dataset.photo_id(photo))},
                        {"file_name", dataset.photos[photo].name},
                        {"category_id", as_json(dataset.class_id(detection.label))},
                        {"bbox", {box.x1, box.y1, box.width(), box.height()}},
                        {"score", detection.score}};
      results.add(json_line(result));
    }
  }
  results.finish("]");
}

}  // namespace pomona
