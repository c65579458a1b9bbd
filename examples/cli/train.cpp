// `train`.
#include "train.hpp"
#include "evaluate.hpp"
#include "pomona/eval/counting.hpp"
#include "pomona/train/fingerprint.hpp"
#include "progress.hpp"
#include "run_folder.hpp"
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

/// One run of the command.
struct Training {
  const TrainArguments& arguments;
  const Engine& engine;
  const Processes& processes;
  RunFolder folder{arguments, processes.rank == 0};

  Outcome run();
  Outcome train_detector();
  Outcome train_segmenter();
  Outcome train_and_save(auto& net, const auto& dataset);
};

/// The model is saved before any validation, so that a bad validation photo cannot lose the run.
Outcome Training::train_and_save(auto& net, const auto& dataset) {
  if (!arguments.pretrained.empty()) load_backbone(net, arguments.pretrained);
  net.settings.credit = arguments.credit;
  folder.claim();
  announce(engine);
  Progress progress("training");
  Index steps = 0, restored = 0;
  double recent_loss = 0;
  const auto on_step = [&](const StepReport& report) {
    folder.log(report);
    steps = report.step;
    recent_loss = std::lerp(recent_loss, report.total_loss(), 1 / std::min(static_cast<double>(steps), 20.0));
    if (report.restored) return progress.start_from(restored = steps);
    progress.update(steps, report.steps, "loss " + decimals(recent_loss, 3));
  };
  const StopSignals signals;
  try {
    engine.train(net, dataset, with_overrides(named_recipe(arguments.recipe, net), arguments),
                 {.on_step = on_step,
                  .checkpoint = folder.checkpoint(),
                  .checkpoint_seconds = arguments.checkpoint_seconds,
                  .resume = arguments.resume,
                  .settings = own_settings(arguments),
                  .should_stop = StopSignals::received,
                  .processes = processes});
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

/// Each process detects in a run of the photos.
PerPhoto detect_together(const DetectorNet& net, Dataset dataset, const Engine& engine, const Processes& processes) {
  dataset.photos = processes.share_of(dataset.photos);
  std::vector<Detection> found;
  std::vector<std::size_t> counts;
  for (const std::vector<Detection>& in_photo : detect_all(net, dataset, engine)) {
    found.insert(found.end(), in_photo.begin(), in_photo.end());
    counts.push_back(in_photo.size());
  }
  found = processes.join(std::move(found));
  PerPhoto all;
  std::span rest(found);
  for (const std::size_t count : processes.join(std::move(counts))) {
    all.emplace_back(rest.begin(), rest.first(count).end());
    rest = rest.subspan(count);
  }
  return all;
}

Outcome Training::train_detector() {
  require(arguments.recipe != "paper" || !arguments.pretrained.empty(),
          "the paper's recipe starts from ImageNet weights: add --pretrained, such as timm/resnet50.tv_in1k");
  const Dataset dataset = load_data(arguments.data);
  require(!dataset.classes.empty(), arguments.data.labels.string(), ": there are no labelled objects to learn from");
  const std::optional<Dataset> validation = load_validation(arguments.validation, arguments.data, dataset);
  DetectorNet net = make_detector(arguments.model, static_cast<int>(dataset.classes.size()));
  Outcome outcome = train_and_save(net, dataset);
  if (validation) {
    const PerPhoto detections = detect_together(net, *validation, engine, processes);
    const float threshold = net.settings.count_threshold = choose_count_threshold(*validation, detections);
    folder.save(net);
    append(outcome, "val", score(*validation, detections, threshold));
  }
  return outcome;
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
  Outcome outcome = train_and_save(net, sets.train);
  if (!sets.test.photos.empty()) append(outcome, "val", score(net, sets.test, engine, processes));
  return outcome;
}

Outcome Training::run() {
  Outcome outcome = is_segmenter(arguments.model) ? train_segmenter() : train_detector();
  outcome.figures["model"] = folder.model().string();
  outcome.summary += "Model: " + folder.model().string() + '\n';
  folder.report(outcome);
  return outcome;
}

}  // namespace

Outcome train(const TrainArguments& arguments, const Engine& engine, const Processes& processes) {
  return Training{arguments, engine, processes}.run();
}

}  // namespace cli
