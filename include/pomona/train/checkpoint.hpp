// The whole state of a run, as one safetensors file. The schedule, the order of photos and every random draw follow
// from the settings and the step, so those two stand for them.
#pragma once

#include <chrono>
#include <future>

#include "pomona/core/durable_file.hpp"
#include "pomona/train/run_settings.hpp"

namespace pomona {

inline constexpr int checkpoint_format_version = 1;

/// Every step's losses and scores, so that a log can be written again whatever became of it.
class RunHistory {
 public:
  /// By step, and the fingerprint of the photos that they are of.
  std::map<Index, Scores> scores;
  std::string scored_on;

  RunHistory() = default;
  RunHistory(std::vector<std::string> names, std::vector<float> values)
      : names_(std::move(names)), values_(std::move(values)) {}

  const std::vector<std::string>& names() const { return names_; }
  StoredTensor table() const { return {{steps(), std::ssize(names_)}, values_}; }
  Index steps() const { return names_.empty() ? 0 : std::ssize(values_) / std::ssize(names_); }

  void add(const std::vector<NamedLoss>& losses) {
    require(names_.empty() || names_.size() == losses.size(), "the model's losses are not those of its checkpoint");
    names_.clear();
    for (const NamedLoss& loss : losses) {
      names_.push_back(loss.name);
      values_.push_back(static_cast<float>(loss.value));
    }
  }

  /// Steps count from 0.
  std::vector<NamedLoss> at(Index step) const {
    std::vector<NamedLoss> losses;
    for (const std::string& name : names_) losses.push_back({name, values_[step * names_.size() + losses.size()]});
    return losses;
  }

 private:
  std::vector<std::string> names_;
  std::vector<float> values_;
};

namespace checkpoint {

inline std::string checksum(const TensorFile& file) {
  Fingerprint sum;
  for (const auto& [name, tensor] : file.tensors) sum.add(name).add(tensor.values);
  return sum.name();
}

/// `file` has a Trainer's state.
inline void write(const Path& path, TensorFile file, const RunSettings& settings, const RunHistory& history) {
  file.tensors["losses"] = history.table();
  file.metadata = {{"pomona_checkpoint", text(checkpoint_format_version)},
                   {"settings", nlohmann::json(settings).dump()},
                   {"losses", nlohmann::json(history.names()).dump()},
                   {"checksum", checksum(file)}};
  if (!history.scores.empty()) {
    file.metadata["scores"] = nlohmann::json(history.scores).dump();
    file.metadata["scored_on"] = history.scored_on;
  }
  replace_durably(path, [&](const Path& draft) { write_tensors(draft, file); });
}

/// Fills a Trainer's `state`, if the file is whole and is of a run with these settings.
inline RunHistory read(TensorFile file, const RunSettings& settings, Parameters& state) {
  require(file.metadata.contains("pomona_checkpoint"), file.source, ": not a pomona checkpoint");
  const std::string version = file.metadata["pomona_checkpoint"];
  require(version == text(checkpoint_format_version), file.source, ": this checkpoint is in format ", version,
          ", and this pomona reads format ", checkpoint_format_version);
  RunSettings earlier;
  RunHistory history;
  try {
    require(file.metadata["checksum"] == checksum(file), "its checksum is wrong");
    nlohmann::json::parse(file.metadata["settings"]).get_to(earlier);
    const StoredTensor& table = file.tensors["losses"];
    history = {nlohmann::json::parse(file.metadata["losses"]), table.values};
    require(history.steps() > 0 && history.table().dimensions == table.dimensions, "its losses do not fit their names");
    if (file.metadata.contains("scores")) nlohmann::json::parse(file.metadata["scores"]).get_to(history.scores);
    history.scored_on = file.metadata["scored_on"];
  } catch (const std::exception& error) {
    fail(file.source, ": the checkpoint is damaged: ", error.what());
  }
  const std::string changes = training::differences(earlier, settings);
  require(changes.empty(), file.source, ": cannot resume a different run: ", changes);
  file.tensors.erase("losses");
  load_weights(state, std::move(file));
  return history;
}

}  // namespace checkpoint

/// When a run reads and writes its checkpoint. Only the first process touches the file, so machines need share no disk.
class Checkpoints {
 public:
  /// `options` must outlive this.
  Checkpoints(const RunOptions& options, RunSettings settings) : options_(&options), settings_(std::move(settings)) {}

  /// The steps that were taken before, whose state the trainer now has.
  RunHistory resume(auto& trainer) const {
    const Path& path = options_->checkpoint;
    if (!options_->processes.any(writes() && exists(path))) return {};
    require(options_->resume, path.string(), " holds an earlier run: resume that, or remove it");
    TensorFile file = parse_tensors(
        options_->processes.from_first(writes() ? read_file(path, safetensors::most_file_bytes) : ""), path.string());
    Parameters state = trainer.state();
    RunHistory history = checkpoint::read(std::move(file), settings_, state);
    trainer.restore(state, history.steps());
    return history;
  }

  /// Training waits only while the state is copied: another thread writes it. A later call throws if that failed.
  void save_if_due(auto& trainer, const RunHistory& history) {
    if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) finish();
    if (std::chrono::duration<double>(Clock::now() - last_).count() >= options_->checkpoint_seconds)
      start(trainer, history);
  }

  void save_now(auto& trainer, const RunHistory& history) {
    start(trainer, history);
    finish();
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool writes() const { return options_->processes.rank == 0 && !options_->checkpoint.empty(); }

  void start(auto& trainer, const RunHistory& history) {
    if (!writes()) return;
    finish();
    writing_ = std::async(std::launch::async, [this, history, state = trainer.state()]() mutable {
      TensorFile file = as_tensors(state);
      state = {};
      checkpoint::write(options_->checkpoint, std::move(file), settings_, history);
    });
    last_ = Clock::now();
  }

  void finish() {
    if (writing_.valid()) writing_.get();
  }

  const RunOptions* options_;
  RunSettings settings_;
  Clock::time_point last_ = Clock::now();
  /// Last, so that it is waited for while the members that it reads still live.
  std::future<void> writing_;
};

}  // namespace pomona
