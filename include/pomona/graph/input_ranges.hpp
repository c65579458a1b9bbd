// What makes a model an int8 one: the ranges of its layers' inputs. Each is a frozen parameter of two values, after all
// those of the layers, and is named after the layer's weight.
#pragma once

#include <algorithm>
#include <optional>

#include "pomona/graph/parameters.hpp"

namespace pomona {

inline constexpr std::string_view input_range_suffix = ".input_range";

inline bool is_quantized(const Parameters& parameters) {
  return parameters.begin() != parameters.end() && std::prev(parameters.end())->name.ends_with(input_range_suffix);
}

inline std::optional<ParameterId> find_input_range(const Parameters& parameters, const std::string& weight) {
  if (!is_quantized(parameters)) return {};
  const auto found = std::ranges::find(parameters, weight + std::string(input_range_suffix), &Parameter::name);
  if (found == parameters.end()) return {};
  return ParameterId(found - parameters.begin());
}

inline void set_input_range(Parameters& parameters, const std::string& weight, float low, float high) {
  std::optional<ParameterId> id = find_input_range(parameters, weight);
  if (!id)
    id = parameters.add(
        {.name = text(weight, input_range_suffix), .dimensions = {2}, .role = Role::statistic, .frozen = true});
  parameters[*id].values = {low, high};
}

/// The weights keep their rounded values, but no layer is multiplied or saved in 8 bits.
inline void drop_input_ranges(Parameters& parameters) {
  Parameters kept;
  for (Parameter& parameter : parameters) {
    if (!parameter.name.ends_with(input_range_suffix)) kept.add(std::move(parameter));
  }
  parameters = std::move(kept);
}

}  // namespace pomona
