// `train`.
#include "train.hpp"
#include "evaluate.hpp"
#include "pomona/eval/counting.hpp"
#include "pomona/report/detection_report.hpp"
#include "pomona/train/fingerprint.hpp"
#include "pomona/train/validation.hpp"
#include "pomona/train/validator.hpp"
#include "progress.hpp"
#include "run_folder.hpp"
#include "score_together.hpp"
#include "stop_signals.hpp"

namespace cli {

using namespace pomona;

namespace {

Recipe named_recipe(const std::string& name, const DetectorNet& net) {
  return name == "paper" ? Recipe::apple_paper(net.conventions()) : name == "plain" ? Recipe::plain() : Recipe{};
}

Recipe named_recipe(const std::string& name, const SegmenterNet& /*net*/) {
  return name == "paper" ? Recipe::guava_paper() : name == "plain" ? Recipe::plain_segmenter() : Recipe::segmenter();
}

Recipe with_overrides(Recipe recipe, const TrainArguments& arguments) {
  if (arguments.tile) recipe.tile = arguments.tile;
  recipe.steps = arguments.steps.value_or(recipe.steps);
  recipe.batch = arguments.batch.value_or(recipe.batch);
  recipe.size = arguments.size.value_or(recipe.size);
  recipe.learning_rate = arguments.learning_rate.value_or(recipe.learning_rate);
  recipe.averaging = arguments.averaging.value_or(recipe.averaging);
  recipe.seed = arguments.seed;
  return recipe;
}

/// What the library cannot know of, or would only see as changed labels.
RunSettings own_settings(const TrainArguments& arguments) {
  return {{"model", arguments.model},
          {"pretrained", arguments.pretrained.empty() ? "unset" : Fingerprint().add_file(arguments.pretrained).name()},
          {"point_box", text(arguments.data.point_box)},
          {"line_width", text(arguments.data.line_width)}};
}

/// Without validation photos, the page has a few training photos to show.
template <class Data>
Data few_of(const Data& dataset, const auto& net) {
  constexpr double most_pixels = 4e6;
  constexpr std::size_t most_photos = 32;
  const std::vector<Index> pixels = training::pixels_of_each(dataset, net.settings);
  const double mean = std::accumulate(pixels.begin(), pixels.end(), 0.0) / static_cast<double>(pixels.size());
  return training::with_photos(dataset, training::spread_within(pixels, std::min(most_pixels, most_photos * mean)));
}

/// One run of the command.
struct Training {
  const TrainArguments& arguments;
  const Engine& engine;
  const Processes& processes;
  RunFolder folder{arguments, processes.rank == 0};
  TrainingReport report;

  Outcome train_detector();
  Outcome train_segmenter();
  Outcome train_and_save(auto& net, const auto& dataset, const Recipe& recipe,
                         const std::optional<Validation>& validation);
  Outcome finish(Outcome outcome, const std::function<Assessment()>& assess_model) const;
};

/// The model is saved before it is scored, so that a bad validation photo cannot lose the run.
Outcome Training::train_and_save(auto& net, const auto& dataset, const Recipe& recipe,
                                 const std::optional<Validation>& validation) {
  if (!arguments.pretrained.empty()) load_backbone(net, arguments.pretrained);
  net.settings.credit = arguments.credit;
  folder.claim();
  announce(engine);
  Progress progress("training");
  Index steps = 0, restored = 0;
  double recent_loss = 0;
  std::string latest_score;
  const auto on_step = [&](const StepReport& step) {
    folder.log(step);
    report.add(step);
    steps = step.step;
    recent_loss = std::lerp(recent_loss, step.total_loss(), 1 / std::min(static_cast<double>(steps), 20.0));
    for (const char* name : {"ap50", "miou"}) {
      if (step.validation.contains(name))
        latest_score = text("  val ", name, ' ', decimals(step.validation.at(name), 3));
    }
    if (step.restored) return progress.start_from(restored = steps);
    if (!step.validation_error.empty()) {
      progress.end_line();
      std::cerr << text("warning: no validation after step ", steps, ": ", step.validation_error, '\n');
    }
    progress.update(steps, step.steps, "loss " + decimals(recent_loss, 3) + latest_score);
  };
  const StopSignals signals;
  try {
    engine.train(net, dataset, recipe,
                 {.on_step = on_step,
                  .checkpoint = folder.checkpoint(),
                  .checkpoint_seconds = arguments.checkpoint_seconds,
                  .resume = arguments.resume,
                  .settings = own_settings(arguments),
                  .should_stop = StopSignals::received,
                  .processes = processes,
                  .validation = validation});
  } catch (const Stopped& stopped) {
    progress.end_line();
    if (StopSignals::received()) std::cerr << text("pomona: ", stopped.what(), "; add --resume to go on\n");
    // The first process to die ends them all.
    processes.wait_for_all();
    StopSignals::pass_on();
    throw;
  }
  StopSignals::pass_on();
  folder.save(net);
  return {
      {{"steps", steps}, {"resumed_from", restored}, {"loss", recent_loss}, {"seconds", progress.seconds()}},
      text("Trained for ", steps - restored, " steps", restored > 0 ? text(" after the checkpoint's ", restored) : "",
           " in ", decimals(progress.seconds(), 0), " s, to a loss of ", decimals(recent_loss, 3), ".\n")};
}

Outcome Training::train_detector() {
  require(arguments.recipe != "paper" || !arguments.pretrained.empty(),
          "the paper's recipe starts from ImageNet weights: add --pretrained, such as timm/resnet50.tv_in1k");
  const Dataset dataset = load_data(arguments.data);
  require(!dataset.classes.empty(), arguments.data.labels.string(), ": there are no labelled objects to learn from");
  const std::optional<Dataset> validation = load_validation(arguments.validation, arguments.data, dataset);
  DetectorNet net = make_detector(arguments.model, static_cast<int>(dataset.classes.size()));
  const Recipe recipe = with_overrides(named_recipe(arguments.recipe, net), arguments);
  if (!validation) {
    return finish(train_and_save(net, dataset, recipe, {}), [&] {
      const Dataset few = few_of(dataset, net);
      return assess(few, detect_all(net, few, engine), net.settings.count_threshold);
    });
  }
  const auto detector_of = [&](const DetectorNet& now) { return engine.detector(now); };
  Outcome outcome = train_and_save(net, dataset, recipe, validation_on(*validation, net, detector_of));
  const PerPhoto detections = detect_together(net, *validation, engine, processes);
  const float threshold = net.settings.count_threshold = choose_count_threshold(*validation, detections);
  folder.save(net);
  append(outcome, "val", score(*validation, detections, threshold));
  return finish(std::move(outcome), [&] { return assess(*validation, detections, threshold); });
}

Outcome Training::train_segmenter() {
  MaskSplit sets{load_masks(arguments.data)};
  if (arguments.data.paper_split) sets = split_as_paper(std::move(sets.train));
  if (!arguments.validation.empty()) {
    DataArguments data = arguments.data;
    data.labels = arguments.validation;
    data.classes = sets.train.classes;
    sets.test = load_masks(data);
  }
  SegmenterNet net = make_segmenter(arguments.model, static_cast<int>(sets.train.classes.size()));
  const Recipe recipe = with_overrides(named_recipe(arguments.recipe, net), arguments);
  const auto segmenter_of = [&](SegmenterNet now) { return engine.segmenter(std::move(now)); };
  if (sets.test.photos.empty()) {
    return finish(train_and_save(net, sets.train, recipe, {}), [&] {
      const MaskDataset few = few_of(sets.train, net);
      const Segmenter segmenter = segmenter_of(net);
      return assess(few, score_each_photo(segmenter, few), segmenter);
    });
  }
  Outcome outcome = train_and_save(net, sets.train, recipe, validation_on(sets.test, net, recipe, segmenter_of));
  const Segmenter segmenter = segmenter_of(net);
  const MaskScores scores = segment_together(segmenter, sets.test, processes);
  append(outcome, "val", score(sets.test, scores.confusion));
  return finish(std::move(outcome), [&] { return assess(sets.test, scores, segmenter); });
}

Outcome Training::finish(Outcome outcome, const std::function<Assessment()>& assess_model) const {
  for (const auto& [step, scores] : report.curve()) {
    Json& point = outcome.figures["validation_curve"].emplace_back(Json{{"step", step}});
    for (const auto& [name, value] : scores) point[name] = value;
  }
  outcome.figures.update({{"model", folder.model().string()}, {"report", folder.page().string()}});
  outcome.summary += text("Model: ", folder.model().string(), "\nReport: ", folder.page().string(), '\n');
  folder.report(outcome);
  const char* remark =
      "The run had no validation photos, so these scores are of a few training photos, and flatter the model. "
      "Give --val for scores that can be trusted.";
  folder.write_page([&] {
    return report.page(arguments.model + " on " + name_of(arguments.data), assess_model(),
                       outcome.figures.contains("val") ? "" : remark);
  });
  return outcome;
}

}  // namespace

Outcome train(const TrainArguments& arguments, const Engine& engine, const Processes& processes) {
  Training run{arguments, engine, processes};
  return is_segmenter(arguments.model) ? run.train_segmenter() : run.train_detector();
}

}  // namespace cli
