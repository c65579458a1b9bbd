// The models that the command line knows, chosen at run time.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "pomona/core/files.hpp"
#include "pomona/models/atss.hpp"

namespace cli {

using AnyNet = std::variant<pomona::AtssResNet, pomona::AtssMobile>;

std::vector<std::string> model_names();
AnyNet make_model(const std::string& name, int classes);

/// An empty path means the bundled apple model.
AnyNet load_model(const pomona::Path& path);
void save_model(const AnyNet& net, const pomona::Path& path);
void load_backbone(AnyNet& net, const pomona::Path& path);
AnyNet import_model(const std::string& name, const pomona::Path& path);

inline pomona::DetectorSettings& settings_of(AnyNet& net) {
  return std::visit([](auto& model) -> pomona::DetectorSettings& { return model.settings; }, net);
}

}  // namespace cli
