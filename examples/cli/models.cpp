#include "models.hpp"

#include "bundled_model.hpp"
#include "pomona/store/any_detector_file.hpp"

namespace cli {

using namespace pomona;

namespace {

const std::map<std::string, std::function<SegmenterNet(int)>> segmenters = {
    {"tree-part-large", tree_part_large},
    {"tree-part-small", tree_part_small},
};

}  // namespace

std::vector<std::string> detector_names() {
  std::vector<std::string> names;
  names.reserve(detector_makers().size());
  for (const auto& [name, maker] : detector_makers()) names.push_back(name);
  return names;
}

std::vector<std::string> model_names() {
  std::vector<std::string> names = detector_names();
  for (const auto& [name, maker] : segmenters) names.push_back(name);
  return names;
}

bool is_segmenter(const std::string& name) { return segmenters.contains(name); }
SegmenterNet make_segmenter(const std::string& name, int classes) { return segmenters.at(name)(classes); }

AnyNet load_model(const Path& path) {
  TensorFile file = path.empty() ? read_model_file(bundled_model, "the bundled model") : read_model_file(path);
  if (model_kind(file) == SegmenterNet::kind()) return load<SegmenterNet>(std::move(file));
  return load_detector(std::move(file));
}

void save_model(const AnyNet& net, const Path& path) {
  std::visit([&](const auto& model) { save(model, path); }, net);
}

void load_backbone(DetectorNet& net, const Path& path) { load_pretrained(net, path); }
void load_backbone(SegmenterNet& net, const Path& path) { load_pretrained(net, path); }

DetectorNet import_model(const std::string& name, const Path& path) {
  TensorFile file = read_tensors(path);
  DetectorNet net = make_detector(name, mmdetection_classes(file));
  import_mmdetection(net, std::move(file));
  return net;
}

}  // namespace cli
