// Between a model's parameters and a file's tensors. Files keep PyTorch's layout, so any tool can read ours.
#pragma once

#include <algorithm>

#include "pomona/graph/parameters.hpp"
#include "pomona/store/safetensors.hpp"

namespace pomona {
namespace weights {

/// Reads `values` as matrices of this size, and transposes each.
inline std::vector<float> transposed(const std::vector<float>& values, Index rows, Index columns) {
  std::vector<float> result(values.size());
  for (Index first = 0; first < std::ssize(values); first += rows * columns) {
    for (Index row = 0; row < rows; ++row) {
      for (Index column = 0; column < columns; ++column) {
        result[first + column * rows + row] = values[first + row * columns + column];
      }
    }
  }
  return result;
}

inline std::vector<float> channels_last(const std::vector<float>& values, const Parameter& like) {
  return like.taps() > 1 ? transposed(values, like.size() / like.dimensions[0] / like.taps(), like.taps()) : values;
}

inline std::vector<float> channels_first(const std::vector<float>& values, const Parameter& like) {
  return like.taps() > 1 ? transposed(values, like.taps(), like.size() / like.dimensions[0] / like.taps()) : values;
}

inline bool all_finite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

}  // namespace weights

/// Fills every parameter whose name starts with `prefix` from the tensor with the rest of that name. The file must hold
/// exactly those tensors: one left over means that it belongs to another model. On an error nothing is changed.
inline void load_weights(Parameters& parameters, TensorFile file, const std::string& prefix = "") {
  std::erase_if(file.tensors, [](const auto& entry) { return entry.first.ends_with(".num_batches_tracked"); });
  Parameters loaded = parameters;
  for (Parameter& parameter : loaded) {
    if (!parameter.name.starts_with(prefix)) continue;
    const std::string name = parameter.name.substr(prefix.size());
    const auto entry = file.tensors.extract(name);
    require(!entry.empty(), file.source, ": the tensor ", name, " is missing; is this a file for another model?");
    const auto& [dimensions, values, as_bytes] = entry.mapped();
    require(!as_bytes, file.source, ": the tensor ", name,
            " is in 8 bits; use the weights from before they were quantized");
    require(dimensions == parameter.dimensions, file.source, ": the tensor ", name, " has the shape ",
            nlohmann::json(dimensions), ", but the model needs ", nlohmann::json(parameter.dimensions));
    require(weights::all_finite(values), file.source, ": the tensor ", name, " holds infinities or NaN");
    require(!name.ends_with("running_var") || std::ranges::none_of(values, [](float value) { return value < 0; }),
            file.source, ": the tensor ", name, " holds a negative variance");
    parameter.values = weights::channels_last(values, parameter);
  }
  if (!file.tensors.empty()) {
    fail(file.source, ": the model has no place for ", strict_json::excerpt(file.tensors.begin()->first),
         "; is this a file for another model?");
  }
  parameters = std::move(loaded);
}

inline TensorFile as_tensors(const Parameters& parameters) {
  TensorFile file;
  for (const Parameter& parameter : parameters) {
    parameter.require_values();
    require(weights::all_finite(parameter.values), parameter.name, " holds infinities or NaN");
    file.tensors[parameter.name] = {parameter.dimensions, weights::channels_first(parameter.values, parameter)};
  }
  return file;
}

}  // namespace pomona
