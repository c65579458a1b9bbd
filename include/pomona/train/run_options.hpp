// How a run is watched, kept and shared. What it learns is the Recipe's business.
#pragma once

#include <map>

#include "pomona/core/files.hpp"
#include "pomona/train/processes.hpp"
#include "pomona/train/step_report.hpp"

namespace pomona {

/// Settings by name, as text.
using RunSettings = std::map<std::string, std::string>;

struct RunOptions {
  /// A resumed run first reports again the steps that its checkpoint holds.
  StepCallback on_step;

  /// The file that holds the whole state of the run: at intervals, when it is stopped, and at its end. Empty for none.
  Path checkpoint;
  double checkpoint_seconds = 120;
  /// Goes on from the checkpoint, if there is one. Without this, a checkpoint that exists is an error.
  bool resume = false;
  /// What else must not change between a checkpoint and its resumption, besides the recipe and the data.
  RunSettings settings;
  /// Asked after each step. If it says yes, the run writes its checkpoint and throws Stopped.
  std::function<bool()> should_stop;

  Processes processes;
};

struct Stopped : Error {
  using Error::Error;
};

}  // namespace pomona
