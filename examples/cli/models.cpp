#include "models.hpp"

#include "pomona/store/model_file.hpp"
#include "pomona/store/published_weights.hpp"

namespace cli {

using namespace pomona;

namespace {

const std::map<std::string, AnyNet (*)(int)> makers = {
    {"atss-r50", [](int classes) -> AnyNet { return atss_r50(classes); }},
    {"atss-r18", [](int classes) -> AnyNet { return atss_r18(classes); }},
    {"atss-mobile", [](int classes) -> AnyNet { return atss_mobile(classes); }},
};

template <std::size_t alternative = 0>
AnyNet load_by_kind(TensorFile file) {
  if constexpr (alternative == std::variant_size_v<AnyNet>) {
    fail(file.source, ": this program has no model of the kind ", model_kind(file));
  } else {
    using Net = std::variant_alternative_t<alternative, AnyNet>;
    if (model_kind(file) == Net::kind()) return load<Net>(std::move(file));
    return load_by_kind<alternative + 1>(std::move(file));
  }
}

}  // namespace

std::vector<std::string> model_names() {
  std::vector<std::string> names;
  names.reserve(makers.size());
  for (const auto& [name, maker] : makers) names.push_back(name);
  return names;
}

AnyNet make_model(const std::string& name, int classes) { return makers.at(name)(classes); }

AnyNet load_model(const Path& path) { return load_by_kind(read_tensors(path.empty() ? POMONA_BUNDLED_MODEL : path)); }

void save_model(const AnyNet& net, const Path& path) {
  std::visit([&](const auto& model) { save(model, path); }, net);
}

void load_backbone(AnyNet& net, const Path& path) {
  std::visit([&](auto& model) { load_pretrained(model, path); }, net);
}

AnyNet import_model(const std::string& name, const Path& path) {
  TensorFile file = read_tensors(path);
  AnyNet net = make_model(name, mmdetection_classes(file));
  std::visit([&](auto& model) { import_mmdetection(model, std::move(file)); }, net);
  return net;
}

}  // namespace cli
