// How a run is watched and kept. What it learns is the Recipe's business.
#pragma once

#include "pomona/train/step_report.hpp"

namespace pomona {

struct RunOptions {
  StepCallback on_step;
};

}  // namespace pomona
