// `train`.
#include <fstream>

#include "evaluate.hpp"
#include "pomona/eval/counting.hpp"
#include "progress.hpp"
#include "train.hpp"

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

/// Every step's losses, as CSV that can be watched while the run goes on.
class StepLog {
 public:
  explicit StepLog(Path path) : path_(std::move(path)), file_(path_) { check(); }

  void add(const StepReport& report) {
    if (report.step == 1) {
      file_ << "step,learning_rate,loss";
      for (const NamedLoss& loss : report.losses) file_ << ',' << loss.name;
      file_ << '\n';
    }
    file_ << report.step << ',' << report.learning_rate << ',' << report.total_loss();
    for (const NamedLoss& loss : report.losses) file_ << ',' << loss.value;
    file_ << '\n' << std::flush;
    check();
  }

 private:
  void check() const { require(file_.good(), path_.string(), ": cannot write"); }

  Path path_;
  std::ofstream file_;
};

Path model_path(const TrainArguments& arguments) { return arguments.out / "model.safetensors"; }

/// The model is saved before any validation, so that a bad validation photo cannot lose the run.
Outcome train_and_save(auto& net, const auto& dataset, const TrainArguments& arguments, const Engine& engine) {
  if (!arguments.pretrained.empty()) load_backbone(net, arguments.pretrained);
  make_folder(arguments.out);
  announce(engine);
  StepLog log(arguments.out / "log.csv");
  Progress progress("training");
  Index steps = 0;
  double recent_loss = 0;
  const auto on_step = [&](const StepReport& report) {
    log.add(report);
    steps = report.step;
    recent_loss = std::lerp(recent_loss, report.total_loss(), 1 / std::min(static_cast<double>(steps), 20.0));
    progress.update(steps, report.steps, "loss " + decimals(recent_loss, 3));
  };
  engine.train(net, dataset, with_overrides(named_recipe(arguments.recipe, net), arguments), {.on_step = on_step});
  save_model(net, model_path(arguments));
  return {{{"steps", steps}, {"loss", recent_loss}, {"seconds", progress.seconds()}},
          text("Trained for ", steps, " steps in ", decimals(progress.seconds(), 0), " s, to a loss of ",
               decimals(recent_loss, 3), ".\n")};
}

DataArguments validation_data(const TrainArguments& arguments) {
  DataArguments data = arguments.data;
  data.labels = arguments.validation;
  return data;
}

Outcome train_detector(const TrainArguments& arguments, const Engine& engine) {
  require(arguments.recipe != "paper" || !arguments.pretrained.empty(),
          "the paper's recipe starts from ImageNet weights: add --pretrained, such as timm/resnet50.tv_in1k");
  const Dataset dataset = load_data(arguments.data);
  require(!dataset.classes.empty(), arguments.data.labels.string(), ": there are no labelled objects to learn from");
  std::optional<Dataset> validation;
  if (!arguments.validation.empty()) validation = with_classes(load_data(validation_data(arguments)), dataset.classes);
  DetectorNet net = make_detector(arguments.model, static_cast<int>(dataset.classes.size()));
  net.settings.credit = arguments.credit;
  Outcome outcome = train_and_save(net, dataset, arguments, engine);
  if (validation) {
    const PerPhoto detections = detect_all(net, *validation, engine);
    const float threshold = net.settings.count_threshold = choose_count_threshold(*validation, detections);
    save_model(net, model_path(arguments));
    append(outcome, "val", score(*validation, detections, threshold));
  }
  return outcome;
}

Outcome train_segmenter(const TrainArguments& arguments, const Engine& engine) {
  MaskSplit sets{load_masks(arguments.data)};
  if (arguments.data.paper_split) sets = split_as_paper(std::move(sets.train));
  if (!arguments.validation.empty()) {
    DataArguments data = validation_data(arguments);
    data.classes = sets.train.classes;
    sets.test = load_masks(data);
  }
  SegmenterNet net = make_segmenter(arguments.model, static_cast<int>(sets.train.classes.size()));
  net.settings.credit = arguments.credit;
  Outcome outcome = train_and_save(net, sets.train, arguments, engine);
  if (!sets.test.photos.empty()) append(outcome, "val", score(net, sets.test, engine));
  return outcome;
}

}  // namespace

Outcome train(const TrainArguments& arguments, const Engine& engine) {
  const std::string path = model_path(arguments).string();
  require(arguments.overwrite || !exists(model_path(arguments)), path,
          " exists: choose another --out, or give --overwrite");
  Outcome outcome =
      is_segmenter(arguments.model) ? train_segmenter(arguments, engine) : train_detector(arguments, engine);
  outcome.figures["model"] = path;
  outcome.summary += "Model: " + path + '\n';
  return outcome;
}

}  // namespace cli
