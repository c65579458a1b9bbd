// The commands: what each takes, and what it gives back. main.cpp parses arguments into these and prints the outcome.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "engine.hpp"

namespace cli {

using Json = nlohmann::ordered_json;
using pomona::Path;

/// File names need not be UTF-8, so bytes that JSON cannot hold are replaced.
inline std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

struct Outcome {  // NOLINT(bugprone-exception-escape): a null Json never throws.
  Json figures;
  /// The same for people.
  std::string summary;
  bool succeeded = true;
};

struct DataArguments {
  Path labels;
  double point_box = 0;
  std::string class_attribute;
  double line_width = 0;
  std::vector<std::string> classes;
  /// Takes the part of one folder that the guava paper would.
  bool paper_split = false;
};

struct TrainArguments {
  std::string model;
  DataArguments data;
  Path out, validation, pretrained;
  std::string recipe = "default";
  std::string credit;
  std::optional<pomona::Index> steps;
  std::optional<int> batch, size, tile;
  std::optional<double> learning_rate;
  std::uint64_t seed = 0;
  bool overwrite = false;
};

/// A model file, and changes to its settings.
struct ModelArguments {
  Path weights;
  std::optional<int> size;
  std::optional<float> threshold;
};

struct EvalArguments {
  ModelArguments model;
  DataArguments data;
  Path out;
};

/// For `detect` and `segment`.
struct PhotoArguments {
  ModelArguments model;
  std::vector<Path> photos;
  Path out;
  bool no_pictures = false;
};

struct ImportArguments {
  std::string model;
  Path file, out;
  std::vector<std::string> classes;
};

struct BenchArguments {
  std::string model;
  std::optional<int> classes;
  /// Nothing, the side, or the height and width.
  std::vector<int> size;
  Workload workload;
};

Outcome demo(const Path& out, const Engine& engine);
Outcome train(const TrainArguments& arguments, const Engine& engine);
Outcome evaluate(const EvalArguments& arguments, const Engine& engine);
Outcome detect(const PhotoArguments& arguments, const Engine& engine);
Outcome segment(const PhotoArguments& arguments, const Engine& engine);
Outcome import_weights(const ImportArguments& arguments);
Outcome bench(const BenchArguments& arguments, const Engine& engine);

// Steps that several commands share.

// These two also print the classes and the warnings.
pomona::Dataset load_data(const DataArguments& data);
pomona::MaskDataset load_masks(const DataArguments& data);
AnyNet load_model(const ModelArguments& arguments);
void announce(const Engine& engine);

using PerPhoto = std::vector<std::vector<pomona::Detection>>;
PerPhoto detect_all(const DetectorNet& net, const pomona::Dataset& dataset, const Engine& engine);
Outcome score(const pomona::Dataset& dataset, const PerPhoto& detections, float count_threshold);
Outcome score(const SegmenterNet& net, const pomona::MaskDataset& dataset, const Engine& engine);

/// Adds the figures of `part` under `key`, and its summary as further lines.
inline void append(Outcome& whole, const std::string& key, const Outcome& part) {
  whole.figures[key] = part.figures;
  whole.summary += part.summary;
}

}  // namespace cli
