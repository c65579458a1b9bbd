// What a run tells its caller after each step. The library itself never prints.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "pomona/core/portable.hpp"

namespace pomona {

struct NamedLoss {
  std::string name;
  double value;
};

/// Such as "ap50" or "miou". A score with nothing to measure is left out.
using Scores = std::map<std::string, double>;

struct StepReport {
  Index step;  ///< From 1.
  Index steps;
  double learning_rate;
  std::vector<NamedLoss> losses;
  /// The step was taken before the run was resumed.
  bool restored = false;
  /// Empty unless the model was validated after this step.
  Scores validation;
  /// Why a validation that was due gave no scores. The run goes on without them.
  std::string validation_error;

  double total_loss() const {
    double total = 0;
    for (const NamedLoss& loss : losses) total += loss.value;
    return total;
  }
};

using StepCallback = std::function<void(const StepReport&)>;

}  // namespace pomona
