// The study's training runs and scores. Each is kept in a file, and is not done again.
#pragma once

#include <iostream>

#include "orchard_rows.hpp"
#include "pomona/data/corrupted_dataset.hpp"
#include "pomona/eval/average_precision.hpp"
#include "pomona/store/any_detector_file.hpp"
#include "pomona/train/train_detector.hpp"

namespace apples {

using Json = nlohmann::ordered_json;
using PerPhoto = std::vector<std::vector<Detection>>;

struct Options {
  Path folder;
  Path out = "out/apple_paper";
  /// The side that stands for the paper's 120 pixels. Its other sizes scale along.
  double point_box = 120;
  bool quick = false;
  std::optional<Index> steps;
  std::optional<int> size;
  Path resnet, hrnet, mobilenet;
  std::vector<Path> frost_textures;
};

/// One detector at one of the paper's box sizes.
struct Run {
  std::string design;
  int box;
};

inline constexpr const char* densities[] = {"0-9", "10-19", "20-29", "30 and more"};

template <class Backend>
class Study {
 public:
  explicit Study(Options options) : options_(std::move(options)) {
    std::string wanted = text(canonical(options_.folder), ' ', options_.point_box, ' ', options_.quick, ' ',
                              options_.steps.value_or(0), ' ', options_.size.value_or(0));
    for (const Path& weights : {options_.resnet, options_.hrnet, options_.mobilenet})
      wanted += ' ' + weights.filename().string();
    const OrchardRows data = rows(120);
    for (const Dataset* set : {&data.training, &data.validation, &data.test}) {
      for (const std::string& warning : set->warnings) std::cerr << "warning: " << warning << '\n';
      wanted += text(' ', set->photos.size());
    }
    require(kept("study.json", [&] { return Json(wanted); }) == wanted, options_.out.string(),
            " holds a study with other data or options: choose another --out");
  }

  double box_side(int paper_box) const { return std::round(paper_box * options_.point_box / 120); }

  /// Each step's loss.
  std::vector<double> losses(const Run& run) const {
    return kept(folder_of(run) / "losses.json", [&] { return Json(train_model(run)); });
  }

  /// AP50 on all test photos, and under "rows" and "densities" on groups of them.
  Json scores(const Run& run) const {
    return kept(folder_of(run) / "scores.json", [&] {
      const OrchardRows data = rows(run.box);
      const Detector detector = trained(run);
      const PerPhoto found = detect_dataset(detector, data.test);
      const CountScores counts = score_counts(data.test, found, detector.settings().count_threshold);
      const auto density = [&](std::size_t i) {
        return densities[std::min(data.test.photos[i].objects_to_find() / 10, 3)];
      };
      return Json{{"ap50", ap50(data.test, found)},
                  {"objects", counts.true_total},
                  {"counted", counts.counted_total},
                  {"rows", by_group(data.test, found, [&](std::size_t i) { return data.rows[i]; })},
                  {"densities", by_group(data.test, found, density)}};
    });
  }

  Json corrupted_ap50(const Run& run, const std::string& name, int severity) const {
    const Corruption corruption = corruption_of(name, severity);
    return kept(folder_of(run) / "corrupted.json", corruption.description(), [&] {
      const Dataset test = rows(run.box).test;
      return ap50(test, detect_dataset(trained(run), corrupted(test, corruption)));
    });
  }

  Corruption corruption_of(const std::string& name, int severity) const {
    return Corruption(name, {.severity = severity, .frost_textures = options_.frost_textures});
  }

 private:
  static constexpr std::uintmax_t most_bytes = 1 << 28;

  OrchardRows rows(int paper_box) const { return {options_.folder, box_side(paper_box)}; }

  std::string model_name(const Run& run) const {
    return run.design + (options_.quick ? "-mobile" : run.design == "hrnet" ? "-w32" : "-r50");
  }
  Path folder_of(const Run& run) const { return text(model_name(run), "-box", box_side(run.box)); }
  Path model_file(const Run& run) const { return options_.out / folder_of(run) / "model.safetensors"; }

  Recipe recipe_for(const DetectorNet& net) const {
    Recipe recipe =
        options_.quick ? Recipe{.steps = 400, .size = 256, .crop = 160} : Recipe::apple_paper(net.conventions());
    recipe.steps = options_.steps.value_or(recipe.steps);
    recipe.size = options_.size.value_or(recipe.size);
    return recipe;
  }

  /// No weights are published for the narrow HRNet.
  Path backbone_of(const Run& run) const {
    if (run.design == "hrnet") return options_.quick ? Path() : options_.hrnet;
    return options_.quick ? options_.mobilenet : options_.resnet;
  }

  std::vector<double> train_model(const Run& run) const {
    const OrchardRows data = rows(run.box);
    DetectorNet net = make_detector(model_name(run), 1);
    if (const Path backbone = backbone_of(run); !backbone.empty()) load_pretrained(net, backbone);
    std::vector<double> losses;
    const auto on_step = [&](const StepReport& report) {
      losses.push_back(report.total_loss());
      if (report.step % 100 == 0 && !report.restored)
        std::cerr << text("  step ", report.step, " of ", report.steps, ", loss ", losses.back(), '\n');
    };
    const Path checkpoint = model_file(run).replace_filename("checkpoint.safetensors");
    make_folder(checkpoint.parent_path());
    train(net, data.training, Backend{}, recipe_for(net),
          {.on_step = on_step, .checkpoint = checkpoint, .resume = true});
    calibrate_counts(net, data.validation, Backend{});
    save(net, model_file(run));
    remove(checkpoint);
    return losses;
  }

  Detector trained(const Run& run) const {
    losses(run);
    return {load_detector(read_tensors(model_file(run))), Backend{}};
  }

  static Json ap50(const Dataset& dataset, const PerPhoto& found) {
    const std::optional<double> value = score_detections(dataset, found).ap50;
    return value ? Json(*value) : Json();
  }

  static Json by_group(const Dataset& dataset, const PerPhoto& found,
                       const std::function<std::string(std::size_t)>& group_of) {
    std::map<std::string, std::pair<Dataset, PerPhoto>> groups;
    for (std::size_t i = 0; i < found.size(); ++i) {
      auto& [photos, detections] = groups[group_of(i)];
      photos.classes = dataset.classes;
      photos.photos.push_back(dataset.photos[i]);
      detections.push_back(found[i]);
    }
    Json scores;
    for (const auto& [name, group] : groups)
      scores[name] = {{"photos", group.second.size()}, {"ap50", ap50(group.first, group.second)}};
    return scores;
  }

  /// The entry `key` of a file in the output folder, which `work` makes if it is not there.
  Json kept(const Path& file, const std::string& key, const std::function<Json()>& work) const {
    const Path path = options_.out / file;
    Json entries = exists(path) ? Json::parse(read_file(path, most_bytes)) : Json::object();
    if (entries.contains(key)) return entries[key];
    std::cerr << text(file.parent_path().string(), file.has_parent_path() ? ": " : "", key, '\n');
    entries[key] = work();
    write_file(path, entries.dump());
    return entries[key];
  }
  Json kept(const Path& file, const std::function<Json()>& work) const {
    return kept(file, file.stem().string(), work);
  }

  Options options_;
};

}  // namespace apples
