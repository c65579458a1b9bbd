// `train`, and `demo`, which is `train` and `detect` on a drawn orchard.
#include <fstream>

#include "commands.hpp"
#include "pomona/data/drawn_orchard.hpp"
#include "pomona/eval/counting.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

namespace {

Recipe chosen_recipe(const TrainArguments& arguments) {
  Recipe recipe = arguments.recipe == "paper" ? Recipe::paper() : arguments.recipe == "plain" ? Recipe::plain() : Recipe{};
  recipe.steps = arguments.steps.value_or(recipe.steps);
  recipe.batch = arguments.batch.value_or(recipe.batch);
  recipe.size = arguments.size.value_or(recipe.size);
  recipe.learning_rate = arguments.learning_rate.value_or(recipe.learning_rate);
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

Outcome run_steps(AnyNet& net, const Dataset& dataset, const Recipe& recipe, const Path& out, const Engine& engine) {
  StepLog log(out / "log.csv");
  Progress progress("training");
  Index steps = 0;
  double recent_loss = 0;
  engine.train(net, dataset, recipe, [&](const StepReport& report) {
    log.add(report);
    steps = report.step;
    recent_loss = std::lerp(recent_loss, report.total_loss(), 1 / std::min(static_cast<double>(steps), 20.0));
    progress.update(steps, report.steps, "loss " + decimals(recent_loss, 3));
  });
  return {{{"steps", steps}, {"loss", recent_loss}, {"seconds", progress.seconds()}},
          text("Trained for ", steps, " steps in ", decimals(progress.seconds(), 0), " s, to a loss of ",
               decimals(recent_loss, 3), ".\n")};
}

}  // namespace

Outcome train(const TrainArguments& arguments, const Engine& engine) {
  const Path model_path = arguments.out / "model.safetensors";
  require(arguments.overwrite || !exists(model_path), model_path.string(),
          " exists: choose another --out, or give --overwrite");
  require(arguments.recipe != "paper" || !arguments.pretrained.empty(),
          "the paper's recipe starts from ImageNet weights: add --pretrained, such as timm/resnet50.tv_in1k");
  const Dataset dataset = load_data(arguments.data);
  require(!dataset.classes.empty(), arguments.data.labels.string(), ": there are no labelled objects to learn from");
  std::optional<Dataset> validation;
  if (!arguments.validation.empty()) {
    DataArguments data = arguments.data;
    data.labels = arguments.validation;
    validation = with_classes(load_data(data), dataset.classes);
  }
  AnyNet net = make_model(arguments.model, static_cast<int>(dataset.classes.size()));
  if (!arguments.pretrained.empty()) load_backbone(net, arguments.pretrained);
  DetectorSettings& settings = settings_of(net);
  settings.credit = arguments.credit;
  make_folder(arguments.out);
  announce(engine);

  Outcome outcome = run_steps(net, dataset, chosen_recipe(arguments), arguments.out, engine);
  // Saved before validation too, so that a bad validation photo cannot lose the run.
  save_model(net, model_path);
  if (validation) {
    const PerPhoto detections = detect_all(net, *validation, engine);
    settings.count_threshold = choose_count_threshold(*validation, detections);
    save_model(net, model_path);
    append(outcome, "val", score(*validation, detections, settings.count_threshold));
  }
  outcome.figures["model"] = model_path.string();
  outcome.summary += "Model: " + model_path.string() + '\n';
  return outcome;
}

Outcome demo(const Path& out, const Engine& engine) {
  constexpr Extent photo_size{192, 192};
  constexpr double apple_side = 28;
  const auto draw = [&](const char* split, int photos, std::uint64_t seed) {
    return draw_orchard(out / "orchard" / split, photos, photo_size, seed);
  };
  std::cerr << "Drawing an orchard, and training on its centre points.\n";
  Outcome outcome = train({.model = "atss-mobile",
                           .data = {draw("train", 256, 1), apple_side},
                           .out = out,
                           .validation = draw("val", 32, 2),
                           .steps = 600,
                           .learning_rate = 3e-3,
                           .overwrite = true},
                          engine);
  const Path test_labels = draw("test", 32, 3);
  const ModelArguments model{out / "model.safetensors"};
  const Outcome test = evaluate({model, {test_labels, apple_side}}, engine);
  outcome.figures.update(test.figures);
  outcome.summary = text("Trained atss-mobile in ", decimals(outcome.figures["seconds"], 0), " s. On unseen photos:\n",
                         test.summary);
  const Outcome counted = detect({model, {test_labels.parent_path()}, out}, engine);
  outcome.summary += text("Counts: ", (out / "counts.csv").string(), "\nPictures: ", (out / "pictures").string(), '\n');
  outcome.succeeded = counted.succeeded;
  return outcome;
}

}  // namespace cli
