// A page that shows how a detector sees one labelled photo: assignment, the head's maps, the loss, NMS and the layers.
#pragma once

#include "pomona/data/palette.hpp"
#include "pomona/data/read_photo.hpp"
#include "pomona/explain/assigners.hpp"
#include "pomona/explain/detector_page.hpp"
#include "pomona/explain/detector_view.hpp"
#include "pomona/explain/scripts/assignment.hpp"
#include "pomona/explain/scripts/outputs.hpp"
#include "pomona/predict/detector.hpp"

namespace pomona {
namespace explaining {

/// A model of one class takes every object for that class, so that it can explain any photo.
inline std::vector<Object> as_model_labels(const Dataset& dataset, std::size_t index,
                                           const std::vector<std::string>& model_classes) {
  if (model_classes.size() > 1)
    return with_classes({dataset.classes, {dataset.photos[index]}}, model_classes).photos[0].objects;
  std::vector<Object> objects = dataset.photos[index].objects;
  for (Object& object : objects) object.label = 0;
  return objects;
}

/// The best of `ranked`, as [x1, y1, x2, y2, score, label].
inline json box_numbers(std::span<const Detection> ranked, std::size_t most) {
  json boxes = json::array();
  for (const Detection& detection : ranked.first(std::min(most, ranked.size()))) {
    json& row = boxes.emplace_back(rounded(detection.box));
    row.insert(row.end(), {detection.score, detection.label});
  }
  return {{"total", ranked.size()}, {"boxes", boxes}};
}

/// `names` are those of the view's objects.
inline json detector_numbers(const DetectorSettings& settings, const DetectorView& view,
                             const std::vector<std::string>& names, const Prediction& prediction,
                             const Teaching& teaching, const FocalWeights& weights) {
  constexpr std::size_t most_proposals = 300, most_boxes = 3000;
  json numbers{{"photo", html::data_url(view.image)},
               {"width", view.image.width},
               {"height", view.image.height},
               {"classes", settings.classes},
               {"count_threshold", settings.count_threshold},
               {"counted", settings.counted(prediction.after_nms).size()},
               {"levels", level_numbers(prediction.head, weights)},
               {"before_nms", box_numbers(prediction.before_nms, most_boxes)},
               {"objects", json::array()}};
  numbers["after_nms"] = box_numbers(prediction.after_nms, std::max<std::size_t>(most_boxes, numbers["counted"]));
  if (prediction.head.class_blind) numbers["proposals"] = box_numbers(prediction.proposals, most_proposals);
  for (int label = 0; label < std::ssize(settings.classes); ++label)
    numbers["colours"].push_back(html::css(picture::class_colour(label)));

  const Assignments all = assign_three_ways(prediction.head, view.batch());
  for (int object = 0; object < std::ssize(view.objects); ++object) {
    numbers["objects"]
        .emplace_back(atss_numbers(all, object))
        .update({{"name", names[object]},
                 {"box", rounded(view.objects[object].box)},
                 {"level_losses", level_loss_numbers(all, object)}});
  }
  const Assignment own{prediction.head.grid, teaching.targets};
  const auto add = [&](const std::string& name, const Assignment& assignment) {
    numbers["assigners"][name] = assignment_numbers(assignment, view.objects.size());
    if (assignment.same_as(own)) numbers["own_assigner"] = name;
  };
  add("atss", all.atss);
  add("retinanet", all.retinanet);
  add("fsaf", all.fsaf);
  if (!numbers.contains("own_assigner")) add(prediction.head.class_blind ? "rpn" : "other", own);
  return numbers;
}

inline Html detector_facts(const json& numbers) {
  const json& own = numbers["assigners"][numbers["own_assigner"].get<std::string>()];
  return html::facts({{text(numbers["width"].get<int>(), " x ", numbers["height"].get<int>()), "pixels seen"},
                      {html::grouped(std::ssize(numbers["objects"])), "labelled"},
                      {html::grouped(own["anchors"]), "anchors"},
                      {html::grouped(own["total"]), "of them positive"},
                      {html::grouped(numbers["counted"]), "counted"}});
}

}  // namespace explaining

/// Explains `net` on the dataset's photo of this index. It runs on the CPU, in fp32.
template <class Net>
Explanation explain(Net net, const Dataset& dataset, std::size_t index, const std::string& model_name = "A detector") {
  using namespace explaining;
  require(index < dataset.photos.size(), "there is no photo ", index, " among ", dataset.photos.size());
  const Photo& photo = dataset.photos[index];
  const DetectorSettings& settings = net.settings;
  const std::vector<Object> labels = as_model_labels(dataset, index, settings.classes);
  Html body = in_fp32(net.parameters);
  if (settings.classes.size() == 1 && dataset.classes.size() > 1)
    body +=
        html::note("The model knows only the class '" + settings.classes[0] + "', so every object stands for that.");

  const Image image = read_photo(photo);
  const Tiling tiling = Detector(net, Cpu{}).tiling_for(image);
  const DetectorView view(image, labels, tiling, settings.input.antialias);
  std::vector<std::string> names;
  for (const std::size_t source : view.sources) names.push_back(dataset.classes[photo.objects[source].label]);
  const Prediction prediction = predict(net, view.image);
  const Teaching teaching = teach(net, view.batch());
  const FocalWeights weights(prediction.head, teaching);
  json numbers = detector_numbers(settings, view, names, prediction, teaching, weights);

  body += detector_facts(numbers) +
          tile_figure(image, view.part,
                      text("The network never sees this photo of ", image.width, " x ", image.height, " whole, but in ",
                           tiling.count(), " overlapping tiles. All of this page is about the fullest, which holds ",
                           view.objects.size(), " of its ", html::count_of(photo.objects_to_find(), "object"), '.'));
  body += names.empty() ? html::note("There are no labelled objects here, so every anchor learns to say 'background'.")
                        : assignment_sections();
  body += maps_section(prediction.head) + loss_section(teaching, weights) + boxes_section(settings.selection) +
          layers_section(prediction.layers) +
          scripts(numbers, text(names.empty() ? "" : assignment_script, outputs_script));
  return {html::page("Inside a detector", model_name + " on " + photo.name, body), std::move(numbers), view.part};
}

}  // namespace pomona
