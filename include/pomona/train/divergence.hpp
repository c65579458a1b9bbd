// Where a step that was not finite first went wrong.
#pragma once

#include <algorithm>
#include <cmath>

#include "pomona/graph/runtime.hpp"
#include "pomona/train/step_report.hpp"

namespace pomona {

/// Follows the step's own order. Its activations are gone, but a live batch norm's statistics keep their trace.
template <class Backend>
std::string first_bad_tensor(const Parameters& parameters, Runtime<Backend>& runtime,
                             const std::vector<NamedLoss>& losses) {
  using Real = typename Backend::Real;
  const auto length = [&](const Real* all, ParameterId id) {
    double squares = 0;
    for (const double value : runtime.download(all + runtime.offset(id), parameters[id].size()))
      squares += value * value;
    return std::sqrt(squares);
  };
  std::vector<ParameterId> ids = parameters.ids();
  for (const ParameterId id : ids) {
    if (!std::isfinite(length(runtime.weights(), id))) return parameters[id].name + " is not finite";
  }
  for (const NamedLoss& loss : losses) {
    if (!std::isfinite(loss.value)) return loss.name + " is not finite";
  }
  std::erase_if(ids, [&](ParameterId id) { return !parameters[id].learns(); });
  std::ranges::reverse(ids);
  for (const ParameterId id : ids) {
    if (!std::isfinite(length(runtime.gradients(), id)))
      return "the gradient of " + parameters[id].name + " is not finite";
  }
  const ParameterId longest =
      std::ranges::max(ids, {}, [&](ParameterId id) { return length(runtime.gradients(), id); });
  return "the gradient of " + parameters[longest].name + " is too large to square";
}

}  // namespace pomona
