// Weights from other projects: ImageNet backbones from timm or torchvision, and whole detectors from mmdetection.
#pragma once

#include <initializer_list>

#include "pomona/layers/hrnet.hpp"
#include "pomona/layers/mobilenet.hpp"
#include "pomona/layers/resnet.hpp"
#include "pomona/store/weights.hpp"

namespace pomona {
namespace published {

inline void rename_prefix(TensorFile& file, const std::string& from, const std::string& to) {
  std::map<std::string, StoredTensor> renamed;
  for (auto& [name, tensor] : file.tensors) {
    renamed[name.starts_with(from) ? to + name.substr(from.size()) : name] = std::move(tensor);
  }
  file.tensors = std::move(renamed);
}

inline void discard(TensorFile& file, std::initializer_list<std::string> prefixes) {
  for (const std::string& prefix : prefixes) {
    std::erase_if(file.tensors, [&](const auto& entry) { return entry.first.starts_with(prefix); });
  }
}

/// torchvision numbers the parts that a block has, where timm names them.
inline void rename_torchvision_mobilenet(TensorFile& file, const MobileNetV3::Config& config) {
  const auto rename_pair = [&](const std::string& from, const std::string& conv, const std::string& norm) {
    rename_prefix(file, from + "0.", conv + '.');
    rename_prefix(file, from + "1.", norm + '.');
  };
  rename_pair("features.0.", "conv_stem", "bn1");
  int inputs = MobileNetV3::stem_width;
  int number = 1;
  for (const auto& [name, block] : MobileNetV3::blocks(config)) {
    const std::string to = text("blocks.", name, '.');
    const bool expands = block.expanded != inputs;
    int part = 0;
    const auto next_part = [&] { return text("features.", number, ".block.", part++, '.'); };
    if (expands) rename_pair(next_part(), to + "conv_pw", to + "bn1");
    rename_pair(next_part(), to + "conv_dw", to + (expands ? "bn2" : "bn1"));
    if (block.squeezed > 0) {
      const std::string attention = next_part();
      rename_prefix(file, attention + "fc1", to + "se.conv_reduce");
      rename_prefix(file, attention + "fc2", to + "se.conv_expand");
    }
    rename_pair(next_part(), to + (expands ? "conv_pwl" : "conv_pw"), to + (expands ? "bn3" : "bn2"));
    inputs = block.outputs;
    ++number;
  }
  discard(file, {text("features.", number, '.')});
}

// Each of these gives a classifier's tensors the backbone's names, drops the rest, and sets what the weights rely on.

inline void adopt(TensorFile& file, const ResNet::Config& /*config*/) { discard(file, {"fc."}); }

inline void adopt(TensorFile& file, const HrNet::Config& /*config*/) {
  discard(file, {"incre_modules.", "downsamp_modules.", "final_layer.", "classifier."});
}

inline void adopt(TensorFile& file, MobileNetV3::Config& config) {
  const bool torchvision = file.tensors.contains("features.0.0.weight");
  if (torchvision) rename_torchvision_mobilenet(file, config);
  config.norm_epsilon = torchvision ? 1e-3 : 1e-5;
  discard(file, {config.large ? "blocks.6." : "blocks.5.", "conv_head.", "classifier."});
}

}  // namespace published

/// Loads the backbone of `net` from a timm or torchvision classifier in safetensors form.
template <class Net>
void load_pretrained(Net& net, TensorFile file) {
  using published::adopt;
  published::rename_prefix(file, "module.", "");
  typename Net::Config config = net.config();
  adopt(file, config.backbone);
  Net adapted(config);
  adapted.settings = net.settings;
  adapted.parameters = net.parameters;
  load_weights(adapted.parameters, std::move(file), "backbone.");
  for (Parameter& parameter : adapted.parameters) parameter.pretrained = parameter.within("backbone");
  net = std::move(adapted);
}

template <class Net>
void load_pretrained(Net& net, const Path& path) {
  load_pretrained(net, read_tensors(path));
}

/// The number of classes of an mmdetection model, from the layer that gives its class logits.
inline int mmdetection_classes(const TensorFile& file) {
  const auto length = [&](std::string_view ending) {
    const auto found =
        std::ranges::find_if(file.tensors, [&](const auto& entry) { return entry.first.ends_with(ending); });
    return found == file.tensors.end() ? 0 : static_cast<int>(found->second.values.size());
  };
  if (const int logits = length("atss_cls.bias"); logits > 0) return logits;
  if (const int logits = length("fc_cls.bias"); logits > 1) return logits - 1;
  const int anchors = length("retina_reg.bias") / 4;
  require(anchors > 0 && length("retina_cls.bias") >= anchors, file.source,
          ": it has no atss_cls, retina_cls or fc_cls bias; is this a detector from mmdetection?");
  return length("retina_cls.bias") / anchors;
}

/// Loads all of `net` from an mmdetection state dict, and gives it mmdetection's test settings.
template <class Net>
void import_mmdetection(Net& net, TensorFile file) {
  published::rename_prefix(file, "module.", "");
  published::discard(file, {"data_preprocessor."});
  load_weights(net.parameters, std::move(file));
  net.settings.input = {};
  net.settings.selection = net.settings.selection.with_limits(true);
}

}  // namespace pomona
