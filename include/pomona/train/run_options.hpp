// How a run is watched, kept and shared. What it learns is the Recipe's business.
#pragma once

#include <map>
#include <optional>

#include "pomona/core/files.hpp"
#include "pomona/train/processes.hpp"
#include "pomona/train/step_report.hpp"

namespace pomona {

/// Settings by name, as text.
using RunSettings = std::map<std::string, std::string>;

/// Photos to score the model on while it trains. validation.hpp makes one from a dataset.
struct Validation {
  /// Tells these photos and labels from others, so that one curve does not mix two sets.
  std::string fingerprint;
  /// How many pixels of each photo the network sees. Asked once the run has filled in the model's settings.
  std::function<std::vector<Index>()> pixels;
  /// Of the photos with these indices. By then the model has the weights that the run has reached.
  std::function<Scores(const std::vector<std::size_t>&)> score;
};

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
  /// Its scores reach `on_step`, and are kept in the checkpoint. It changes nothing that the run learns.
  std::optional<Validation> validation;
};

struct Stopped : Error {
  using Error::Error;
};

}  // namespace pomona
