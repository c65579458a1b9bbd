// Model files and pretrained backbones for a detector that is chosen at run time.
#pragma once

#include "pomona/models/any_detector.hpp"
#include "pomona/store/model_file.hpp"
#include "pomona/store/published_weights.hpp"

namespace pomona {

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

inline void save(const DetectorNet& net, const Path& path) {
  net.with_copy([&](const auto& model) { save(model, path); });
}

inline void load_pretrained(DetectorNet& net, const Path& path) {
  net = net.with_copy([&](auto& model) {
    load_pretrained(model, path);
    return DetectorNet(std::move(model));
  });
}

}  // namespace pomona
