// `eval`.
#include "evaluate.hpp"
#include "pomona/data/corrupted_dataset.hpp"
#include "pomona/eval/average_precision.hpp"
#include "pomona/eval/counting.hpp"
#include "pomona/predict/detect_dataset.hpp"
#include "pomona/predict/segment_dataset.hpp"
#include "pomona/report/coco_results.hpp"
#include "pomona/report/counts_table.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

namespace {

Json figure(std::optional<double> value) { return value ? Json(*value) : Json(); }
std::string shown(std::optional<double> value) { return value ? decimals(*value, 3) : "n/a"; }

/// Counts by the photos' folders, which are often orchard rows.
void add_folder_counts(const Dataset& dataset, const PerPhoto& detections, float threshold, Outcome& outcome) {
  FolderTally labelled, counted;
  for (std::size_t i = 0; i < detections.size(); ++i) {
    const std::string folder = dataset.photos[i].path.parent_path().generic_string();
    labelled.add(folder, dataset.photos[i].objects_to_find());
    counted.add(folder, count_detections(detections[i], threshold));
  }
  const std::size_t folders = counted.folders().size();
  for (std::size_t i = 0; i < folders; ++i) {
    const auto& [folder, images, unreadable, count] = counted.folders()[i];
    const Index truth = labelled.folders()[i].count;
    outcome.figures["folders"].push_back(
        {{"folder", folder}, {"images", images}, {"objects", truth}, {"counted", count}});
    if (folders > 1 && folders <= 20) outcome.summary += text("  ", folder, ": ", count, " of ", truth, '\n');
  }
}

}  // namespace

PerPhoto detect_all(const DetectorNet& net, const Dataset& dataset, const Engine& engine) {
  const Detector detector = engine.detector(net);
  Progress progress("detecting");
  return detect_dataset(detector, dataset, [&](Index done) { progress.update(done, std::ssize(dataset.photos)); });
}

Outcome score(const Dataset& dataset, const PerPhoto& detections, float count_threshold) {
  const DetectionScores scores = score_detections(dataset, detections);
  const CountScores counts = score_counts(dataset, detections, count_threshold);
  Outcome outcome{{{"images", dataset.photos.size()},
                   {"ap50", figure(scores.ap50)},
                   {"ap", figure(scores.ap)},
                   {"ap75", figure(scores.ap75)},
                   {"ap_small", figure(scores.ap_small)},
                   {"ap_medium", figure(scores.ap_medium)},
                   {"ap_large", figure(scores.ap_large)},
                   {"recall", figure(scores.recall)},
                   {"voc_ap50", figure(scores.voc_ap50)},
                   {"detection_limit", scores.detection_limit},
                   {"objects", counts.true_total},
                   {"counted", counts.counted_total},
                   {"count_error", counts.mean_absolute_error},
                   {"count_threshold", count_threshold}},
                  text("AP50 ", shown(scores.ap50), "  AP ", shown(scores.ap), "  AP75 ", shown(scores.ap75),
                       "  VOC AP50 ", shown(scores.voc_ap50), '\n')};
  for (std::size_t label = 0; label < dataset.classes.size(); ++label) {
    const ClassScores& own = scores.classes[label];
    outcome.figures["classes"].push_back(
        {{"name", dataset.classes[label]}, {"ap50", figure(own.ap50)}, {"ap", figure(own.ap)}});
    if (dataset.classes.size() == 1) break;
    outcome.summary += text("  ", dataset.classes[label], ": AP50 ", shown(own.ap50), "  AP ", shown(own.ap), '\n');
  }
  outcome.summary += text("Counted ", counts.counted_total, " of ", counts.true_total, " in ", dataset.photos.size(),
                          " photos, off by ", decimals(counts.mean_absolute_error, 2), " a photo on average.\n");
  add_folder_counts(dataset, detections, count_threshold, outcome);
  return outcome;
}

Outcome score(const SegmenterNet& net, const MaskDataset& dataset, const Engine& engine) {
  Progress progress("segmenting");
  const auto on_photo = [&](Index done) { progress.update(done, std::ssize(dataset.photos)); };
  return score(dataset, score_segmenter(engine.segmenter(net), dataset, on_photo));
}

Outcome score(const MaskDataset& dataset, const ConfusionMatrix& confusion) {
  Outcome outcome{{{"images", dataset.photos.size()},
                   {"classes", dataset.classes},
                   {"iou", Json::array()},
                   {"miou", figure(confusion.mean_iou())},
                   {"pixel_accuracy", figure(confusion.pixel_accuracy())},
                   {"mean_pixel_accuracy", figure(confusion.mean_pixel_accuracy())},
                   {"frequency_weighted_iou", figure(confusion.frequency_weighted_iou())}},
                  text("mIoU ", shown(confusion.mean_iou()), "  pixel accuracy ", shown(confusion.pixel_accuracy()),
                       "\nclass           IoU    its pixels, by predicted class\n")};
  for (int truth = 0; truth < confusion.classes(); ++truth) {
    outcome.figures["iou"].push_back(figure(confusion.iou(truth)));
    outcome.summary +=
        text(std::left, std::setw(15), dataset.classes[truth], ' ', std::setw(5), shown(confusion.iou(truth)));
    for (int predicted = 0; predicted < confusion.classes(); ++predicted) {
      outcome.figures["confusion"][truth].push_back(confusion.at(truth, predicted));
      outcome.summary += text(' ', std::setw(11), confusion.at(truth, predicted));
    }
    outcome.summary += '\n';
  }
  return outcome;
}

namespace {

using AnyCorruption = std::optional<Corruption>;

Outcome under(const AnyCorruption& corruption, Outcome outcome) {
  if (!corruption) return outcome;
  outcome.figures.update({{"corruption", corruption->name()}, {"severity", corruption->severity()}});
  if (!corruption->texture_source().empty()) outcome.figures["frost_texture"] = corruption->texture_source();
  outcome.summary.insert(0, "Under " + corruption->description() + ":\n");
  return outcome;
}

Outcome evaluate_model(const SegmenterNet& net, const EvalArguments& arguments, const AnyCorruption& corruption,
                       const Engine& engine) {
  MaskDataset dataset = load_test_masks(arguments.data, net.settings.classes);
  if (corruption) dataset = corrupted(std::move(dataset), *corruption);
  make_folder(arguments.out);
  announce(engine);
  Outcome outcome = under(corruption, score(net, dataset, engine));
  if (!arguments.out.empty()) write_file(arguments.out / "scores.json", json_text(outcome.figures) + '\n');
  return outcome;
}

Outcome evaluate_model(const DetectorNet& net, const EvalArguments& arguments, const AnyCorruption& corruption,
                       const Engine& engine) {
  const DetectorSettings& settings = net.settings;
  Dataset dataset = with_classes(load_data(arguments.data, Use::scoring), settings.classes);
  if (corruption) dataset = corrupted(std::move(dataset), *corruption);
  make_folder(arguments.out);
  announce(engine);
  const PerPhoto detections = detect_all(net, dataset, engine);
  if (!arguments.out.empty()) write_coco_results(arguments.out / "detections.json", dataset, detections);
  return under(corruption, score(dataset, detections, settings.count_threshold));
}

}  // namespace

Outcome evaluate(const EvalArguments& arguments, const Engine& engine) {
  AnyCorruption corruption;
  if (!arguments.corruption.empty())
    corruption.emplace(arguments.corruption,
                       CorruptionOptions{arguments.severity, arguments.seed, arguments.frost_textures});
  const AnyNet net = load_model(arguments.model);
  return std::visit([&](const auto& model) { return evaluate_model(model, arguments, corruption, engine); }, net);
}

}  // namespace cli
