// A page that shows how a segmenter sees one labelled photo: its prediction and errors, its attention and its layers.
#pragma once

#include "pomona/cpu/backend.hpp"
#include "pomona/data/mask_dataset.hpp"
#include "pomona/explain/explanation.hpp"
#include "pomona/explain/layers.hpp"
#include "pomona/explain/scripts/gates.hpp"
#include "pomona/ops/attention_gates.hpp"
#include "pomona/predict/segmenter.hpp"
#include "pomona/report/mask_errors.hpp"

namespace pomona {
namespace explaining {

/// Of the tiles that a Segmenter cuts, the one with the most pixels that are not background.
inline Rectangle fullest_tile(const Mask& truth, const SegmenterSettings& settings) {
  const Tiling tiling = segmenter_tiling(truth.size(), settings);
  std::vector<Index> counts(tiling.count());
  for (Index i = 0; i < tiling.count(); ++i) {
    const Rectangle part = tiling[i].within(truth.size());
    for (int y = part.top; y < part.bottom; ++y) {
      counts[i] += std::count_if(truth.pixel(y, part.left), truth.pixel(y, part.right),
                                 [](std::uint8_t label) { return label != 0 && label != Mask::ignored; });
    }
  }
  return tiling[std::ranges::max_element(counts) - counts.begin()].within(truth.size());
}

/// Runs the network, and gives the gates of each attention module.
template <class Net>
std::pair<json, Layers> read_gates(const Net& net, const Image& image) {
  InferenceGraph<Cpu> graph(net.parameters);
  const Extent padded = image.size().padded();
  const Photos photos(graph, 1, padded);
  net.classes(photos);
  Layers layers = Layers::of(graph);
  const auto modules = graph.ops<ops::AttentionGates<float, float>>();
  json gates = json::array();
  for (const auto& module : modules) {
    const Extent extent = kept(graph, module.spatial_gates).shape.extents[0];
    kept(graph, module.channel_gates);
    gates.push_back({{"name", graph.name_of(module.y.id)},
                     {"stride", padded.width / extent.width},
                     {"rows", extent.height},
                     {"columns", extent.width}});
  }
  Runtime runtime(net.parameters, Cpu{}, Mode::inference);
  Plan plan(std::move(graph), runtime);
  write_photos(plan, photos, std::span(&image, 1));
  plan.run();
  for (std::size_t i = 0; i < modules.size(); ++i) {
    gates[i]["channel"] = rounded(plan.read(modules[i].channel_gates));
    gates[i]["spatial"] = rounded(plan.read(modules[i].spatial_gates));
  }
  return {std::move(gates), std::move(layers)};
}

}  // namespace explaining

/// Explains `net` on the dataset's photo of this index. The dataset has the model's classes. It runs on the CPU, in
/// fp32.
template <class Net>
Explanation explain(Net net, const MaskDataset& dataset, std::size_t index,
                    const std::string& model_name = "A segmenter") {
  using namespace explaining;
  using namespace html;
  require(index < dataset.photos.size(), "there is no photo ", index, " among ", dataset.photos.size());
  const std::vector<std::string>& classes = net.settings.classes;
  Html body = in_fp32(net.parameters);
  const Image photo = read_photo(dataset.photos[index]);
  const Mask truth = read_mask(dataset.photos[index]), predicted = Segmenter(net, Cpu{})(photo);
  ConfusionMatrix confusion(net.class_count());
  confusion.add(truth, predicted);

  const Image working = resize_smoothly(photo, working_size(photo.size(), net.settings));
  const Rectangle tile = fullest_tile(resize(truth, working.size()), net.settings);
  const Box corners = BasicBox<int>{tile.left, tile.top, tile.right, tile.bottom}.as<float>();
  const Rectangle part = picture::nearest_pixels(rescale(corners, working.size(), photo.size()), photo.size());
  const Image view = crop(working, tile);
  auto [gates, layers] = read_gates(net, view);
  const bool has_gates = !gates.empty();
  json numbers{{"photo", data_url(view)}, {"width", view.width}, {"height", view.height}, {"gates", std::move(gates)}};
  numbers["miou"] = confusion.mean_iou() ? json(*confusion.mean_iou()) : json();

  body += facts({{fixed(confusion.mean_iou()), "mean IoU"},
                 {fixed(confusion.pixel_accuracy()), "pixel accuracy"},
                 {text(view.width, " x ", view.height), "pixels seen at once"}}) +
          section("Prediction and errors",
                  "The network gives every pixel a class. It works at a quarter of the photo's size, so most errors "
                  "lie along edges and on thin parts.",
                  mask_legend(classes) + mask_panels(photo, truth, predicted) + class_table(classes, confusion)) +
          tile_figure(photo, part,
                      "The network sees this photo in overlapping tiles, of the size that it was trained on. The rest "
                      "of this page is about the one with the most labelled pixels.") +
          section("Where it pays attention",
                  "Each attention module scales its features twice, by gates from 0 to 1. First each channel gets a "
                  "gate, from the mean of the whole view: which features matter here? Then each place gets one, from "
                  "its own features: where do they matter? Point at a cell or a bar to read it.",
                  has_gates ? tag("div id=gates class=gallery") : note("This model has no attention.")) +
          layers_section(layers) + scripts(numbers, has_gates ? gates_script : "");
  return {page("Inside a segmenter", model_name + " on " + dataset.photos[index].name, body), std::move(numbers), part};
}

}  // namespace pomona
