// The models that the command line knows, chosen at run time.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "pomona/core/files.hpp"
#include "pomona/models/any_detector.hpp"
#include "pomona/models/tree_part.hpp"

namespace cli {

using namespace pomona;

using SegmenterNet = pomona::TreePartNet;
using AnyNet = std::variant<DetectorNet, SegmenterNet>;

std::vector<std::string> detector_names();
std::vector<std::string> model_names();
bool is_segmenter(const std::string& name);
SegmenterNet make_segmenter(const std::string& name, int classes);

/// An empty path means the bundled apple model.
AnyNet load_model(const pomona::Path& path);
void save_model(const AnyNet& net, const pomona::Path& path);
void load_backbone(DetectorNet& net, const pomona::Path& path);
void load_backbone(SegmenterNet& net, const pomona::Path& path);
DetectorNet import_model(const std::string& name, const pomona::Path& path);

}  // namespace cli
