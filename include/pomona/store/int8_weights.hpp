// Weights in 8 bits, in memory and in a file. A filter is its I8 codes times NAME.scale, which has one step for each
// output. Loading multiplies them out, so every back end can run the model.
#pragma once

#include <algorithm>

#include "pomona/graph/input_ranges.hpp"
#include "pomona/math/int8.hpp"
#include "pomona/store/safetensors.hpp"

namespace pomona::int8_weights {

inline constexpr std::string_view scale_suffix = ".scale";

/// The stem, the narrow outputs and other small filters stay exact: they are delicate, and would save little.
inline bool is_coded(const std::vector<Index>& dimensions, Index size) {
  constexpr Index colours = 3;
  return dimensions.size() >= 2 && dimensions[0] >= 16 && dimensions[1] != colours && size >= 2048;
}

/// Turns the weights of each of `outputs` into codes, and returns the steps.
inline std::vector<float> encode(std::vector<float>& values, Index outputs) {
  const Index length = std::ssize(values) / outputs;
  std::vector<float> steps;
  for (auto row = values.begin(); row != values.end(); row += length) {
    const auto [least, most] = std::minmax_element(row, row + length);
    const float step = steps.emplace_back(math::weight_step(std::max(-*least, *most)));
    std::transform(row, row + length, row, [step](float value) { return std::nearbyint(value / step); });
  }
  return steps;
}

inline void decode(std::vector<float>& codes, const std::vector<float>& steps) {
  auto code = codes.begin();
  for (const float step : steps) {
    code = std::transform(code, code + std::ssize(codes) / std::ssize(steps), code,
                          [step](float value) { return value * step; });
  }
}

/// Gives the weights the values that they will have in a file.
inline void round(Parameters& parameters) {
  for (Parameter& parameter : parameters) {
    if (!is_coded(parameter.dimensions, parameter.size())) continue;
    parameter.require_values();
    decode(parameter.values, encode(parameter.values, parameter.dimensions[0]));
  }
}

inline void encode(TensorFile& file) {
  std::map<std::string, StoredTensor> scales;
  for (auto& [name, tensor] : file.tensors) {
    if (!is_coded(tensor.dimensions, std::ssize(tensor.values))) continue;
    scales[text(name, scale_suffix)] = {{tensor.dimensions[0]}, encode(tensor.values, tensor.dimensions[0])};
    tensor.as_bytes = true;
  }
  file.tensors.merge(scales);
}

/// Multiplies out the file's codes, and makes room in `parameters` for its input ranges.
inline void decode(TensorFile& file, Parameters& parameters) {
  std::vector<std::string> calibrated;
  for (const Parameter& parameter : parameters) {
    if (const auto range = file.tensors.find(text(parameter.name, input_range_suffix)); range != file.tensors.end()) {
      const std::vector<float>& ends = range->second.values;
      require(ends.size() == 2 && ends[0] <= ends[1] && std::isfinite(ends[1] - ends[0]), file.source, ": ",
              range->first, " is not a lowest and a highest value");
      calibrated.push_back(parameter.name);
    }
    const auto found = file.tensors.find(parameter.name);
    if (found == file.tensors.end() || !found->second.as_bytes) continue;
    StoredTensor& codes = found->second;
    const auto steps = file.tensors.extract(text(parameter.name, scale_suffix));
    require(steps && !codes.dimensions.empty() && steps.mapped().dimensions == std::vector{codes.dimensions[0]} &&
                !steps.mapped().as_bytes,
            file.source, ": the I8 tensor ", parameter.name, " needs ", parameter.name, scale_suffix,
            ", with one step for each output");
    decode(codes.values, steps.mapped().values);
    codes.as_bytes = false;
  }
  for (const std::string& weight : calibrated) set_input_range(parameters, weight, 0, 0);
}

}  // namespace pomona::int8_weights
