// What makes two runs the same run: the recipe, the data and the number of processes. Where the files lie does not.
#pragma once

#include "pomona/data/dataset.hpp"
#include "pomona/data/mask_dataset.hpp"
#include "pomona/store/model_file.hpp"
#include "pomona/train/fingerprint.hpp"
#include "pomona/train/recipe.hpp"
#include "pomona/train/run_options.hpp"

namespace pomona::training {

template <class T>
void add_setting(RunSettings& settings, const std::string& name, T value) {
  if constexpr (model_file::HasFields<T>) {
    const std::string prefix = name.empty() ? "" : name + '.';
    value.fields([&](const char* leaf, const auto& field) { add_setting(settings, prefix + leaf, field); });
  } else if constexpr (requires { value.has_value(); }) {
    settings[name] = "unset";
    if (value) add_setting(settings, name, *value);
  } else {
    settings[name] = nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

inline void add_labels(Fingerprint& labels, const Photo& photo) {
  labels.add_numbers(photo.objects.size());
  for (const Object& object : photo.objects)
    labels.add_numbers(object.box.x1, object.box.y1, object.box.x2, object.box.y2, object.label, object.crowd);
}

inline void add_labels(Fingerprint& labels, const MaskedPhoto& photo) { labels.add(photo.pixel_counts); }

template <class Data>
RunSettings run_settings(const Recipe& recipe, const Data& dataset, const RunOptions& options) {
  Fingerprint photos, labels;
  for (const auto& photo : dataset.photos) {
    photos.add_numbers(photo.size.height, photo.size.width).add_file(photo.path);
    add_labels(labels, photo);
  }
  RunSettings settings = options.settings;
  add_setting(settings, "", recipe);
  add_setting(settings, "processes", options.processes.count);
  add_setting(settings, "classes", dataset.classes);
  add_setting(settings, "photo_count", dataset.photos.size());
  settings["photos"] = photos.name();
  settings["labels"] = labels.name();
  return settings;
}

/// Names each of the `earlier` settings that `now` differs in; empty if none. So a later version may add settings.
inline std::string differences(const RunSettings& earlier, const RunSettings& now) {
  std::vector<std::string> changes;
  for (const auto& [name, before] : earlier) {
    const std::string after = now.contains(name) ? now.at(name) : "unset";
    if (after == before) continue;
    const bool fingerprints = before.starts_with('#') || after.starts_with('#');
    changes.push_back(fingerprints ? name + " changed" : text(name, " changed from ", before, " to ", after));
  }
  return comma_separated(changes);
}

inline void require_same_run(const RunSettings& own, const Processes& processes) {
  const RunSettings first = nlohmann::json::parse(processes.from_first(nlohmann::json(own).dump()));
  const std::string changes = differences(first, own);
  require(changes.empty(), "process ", processes.rank, " was not given the same run as process 0: ", changes);
}

}  // namespace pomona::training
