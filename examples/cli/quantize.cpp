// `quantize`.
#include "quantize.hpp"

#include "evaluate.hpp"
#include "pomona/data/read_photo.hpp"
#include "pomona/predict/calibration.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

namespace {

/// Ranges settle long before this.
constexpr Index most_calibration_photos = 100;

Dataset data_for(const DetectorNet& net, const DataArguments& data) {
  return with_classes(load_data(data, Use::scoring), net.settings.classes);
}

MaskDataset data_for(const SegmenterNet& net, DataArguments data) {
  data.classes = net.settings.classes;
  MaskDataset dataset = load_masks(data);
  return data.paper_split ? split_as_paper(std::move(dataset)).test : dataset;
}

Outcome score(const DetectorNet& net, const Dataset& dataset, const Engine& engine) {
  return cli::score(dataset, detect_all(net, dataset, engine), net.settings.count_threshold);
}
using cli::score;

Detector predictor(const DetectorNet& net, const Engine& engine) { return engine.detector(net); }
Segmenter predictor(const SegmenterNet& net, const Engine& engine) { return engine.segmenter(net); }

template <class Net>
Outcome quantize_model(Net& net, const QuantizeArguments& arguments, const Engine& engine) {
  require(!is_quantized(net.parameters), arguments.weights.string(), " is an int8 model already");
  const auto dataset = data_for(net, arguments.data);
  make_folder(arguments.out.parent_path());
  announce(engine);
  const Outcome before = score(net, dataset, engine);

  Calibration calibration;
  const auto predict = predictor(net, *cpu_bf16_engine(&calibration));
  const Index photos = std::min<Index>(std::ssize(dataset.photos), most_calibration_photos);
  Progress progress("calibrating");
  for (Index i = 0; i < photos; ++i) {
    predict(read_photo(dataset.photos[i * dataset.photos.size() / photos]));
    progress.update(i + 1, photos);
  }
  calibration.quantize(net.parameters);
  save_model(net, arguments.out);

  const auto bytes = file_size(arguments.out);
  Outcome outcome{{{"model", arguments.out.string()}, {"bytes", bytes}, {"calibration_images", photos}}, "Before: "};
  append(outcome, "before", before);
  outcome.summary += "In int8: ";
  append(outcome, "after", score(std::get<Net>(load_model(arguments.out)), dataset, *cpu_engine("int8")));
  outcome.summary +=
      text("Wrote ", arguments.out.string(), ", ", decimals(1e-6 * static_cast<double>(bytes), 1), " MB.\n");
  return outcome;
}

}  // namespace

Outcome quantize(const QuantizeArguments& arguments, const Engine& engine) {
  std::error_code ignored;
  require(!equivalent(arguments.weights, arguments.out, ignored), "--out would overwrite ", arguments.weights.string());
  require(!is_directory(arguments.out, ignored), "--out names a model file, but ", arguments.out.string(),
          " is a folder");
  AnyNet net = load_model(arguments.weights);
  return std::visit([&](auto& model) { return quantize_model(model, arguments, engine); }, net);
}

}  // namespace cli
