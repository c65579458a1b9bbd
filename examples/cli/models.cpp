#include "models.hpp"

#include "pomona/store/model_file.hpp"
#include "pomona/store/published_weights.hpp"

namespace cli {

using namespace pomona;

namespace {

const std::map<std::string, std::function<DetectorNet(int)>> detectors = {
    {"atss-r50", atss_r50},
    {"atss-r18", atss_r18},
    {"atss-mobile", atss_mobile},
    {"retinanet-r50", retinanet_r50},
    {"retinanet-mobile", retinanet_mobile},
    {"fsaf-r50", fsaf_r50},
    {"fsaf-mobile", fsaf_mobile},
    {"faster-rcnn-r50", faster_rcnn_r50},
    {"faster-rcnn-mobile", faster_rcnn_mobile},
    {"cascade-rcnn-r50", cascade_rcnn_r50},
    {"cascade-rcnn-mobile", cascade_rcnn_mobile},
    {"libra-rcnn-r50", libra_rcnn_r50},
    {"libra-rcnn-mobile", libra_rcnn_mobile},
    {"hrnet-w18", hrnet_w18},
    {"hrnet-w32", hrnet_w32},
    {"hrnet-mobile", hrnet_mobile},
};

const std::map<std::string, std::function<SegmenterNet(int)>> segmenters = {
    {"tree-part-large", tree_part_large},
    {"tree-part-small", tree_part_small},
};

template <std::size_t alternative = 0>
DetectorNet load_detector(TensorFile file) {
  if constexpr (alternative == std::variant_size_v<DetectorNet::Variant>) {
    fail(file.source, ": this program has no model of the kind ", model_kind(file));
  } else {
    using Net = std::variant_alternative_t<alternative, DetectorNet::Variant>;
    if (model_kind(file) == Net::kind()) return load<Net>(std::move(file));
    return load_detector<alternative + 1>(std::move(file));
  }
}

}  // namespace

std::vector<std::string> detector_names() {
  std::vector<std::string> names;
  names.reserve(detectors.size());
  for (const auto& [name, maker] : detectors) names.push_back(name);
  return names;
}

std::vector<std::string> model_names() {
  std::vector<std::string> names = detector_names();
  for (const auto& [name, maker] : segmenters) names.push_back(name);
  return names;
}

bool is_segmenter(const std::string& name) { return segmenters.contains(name); }
DetectorNet make_detector(const std::string& name, int classes) { return detectors.at(name)(classes); }
SegmenterNet make_segmenter(const std::string& name, int classes) { return segmenters.at(name)(classes); }

AnyNet load_model(const Path& path) {
  TensorFile file = read_model_file(path.empty() ? POMONA_BUNDLED_MODEL : path);
  if (model_kind(file) == SegmenterNet::kind()) return load<SegmenterNet>(std::move(file));
  return load_detector(std::move(file));
}

void save_model(const AnyNet& net, const Path& path) {
  if (const auto* segmenter = std::get_if<SegmenterNet>(&net)) return save(*segmenter, path);
  std::get<DetectorNet>(net).with_copy([&](const auto& model) { save(model, path); });
}

void load_backbone(DetectorNet& net, const Path& path) {
  net = net.with_copy([&](auto& model) {
    load_pretrained(model, path);
    return DetectorNet(std::move(model));
  });
}

void load_backbone(SegmenterNet& net, const Path& path) { load_pretrained(net, path); }

DetectorNet import_model(const std::string& name, const Path& path) {
  TensorFile file = read_tensors(path);
  DetectorNet net = make_detector(name, mmdetection_classes(file));
  import_mmdetection(net, std::move(file));
  return net;
}

}  // namespace cli
