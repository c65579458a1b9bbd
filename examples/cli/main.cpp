// The `pomona` program: arguments in, one command, and its outcome as text or JSON.
#include <CLI/CLI.hpp>
#include <iostream>

#include "commands.hpp"

namespace cli {
namespace {

using pomona::InputSize;
using pomona::require;

const CLI::Range side_range(InputSize::least_side, InputSize::most_side / 2);
const CLI::Range batch_range(1, 4096);

class Program {
 public:
  Program() {
    app_.require_subcommand(1);
    add_demo();
    add_train();
    add_eval();
    add_detect();
    add_segment();
    add_import();
    add_bench();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc == 1 ? std::vector<std::string>{"--help"} : reversed_arguments(argc, argv));
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    }
    std::cout << (json_ ? json_text(outcome_.figures) + '\n' : outcome_.summary) << std::flush;
    require(std::cout.good(), "cannot write to standard output");
    return outcome_.succeeded ? 0 : 1;
  }

 private:
  static std::vector<std::string> reversed_arguments(int argc, char** argv) {
    return {std::reverse_iterator(argv + argc), std::reverse_iterator(argv + 1)};
  }

  std::unique_ptr<Engine> engine() const {
    const bool on_cuda = device_ == "cuda" || (device_ == "auto" && cuda_available());
    if (on_cuda) return cuda_engine(precision_ == "fp32");
    require(precision_ != "bf16", "the CPU back end computes in fp32 only");
    return cpu_engine();
  }

  CLI::App& command(const char* name, const char* description, const std::function<Outcome()>& action) {
    CLI::App& parser = *app_.add_subcommand(name, description);
    parser.add_option("--device", device_, "Where to run")
        ->check(CLI::IsMember({"auto", "cpu", "cuda"}))
        ->capture_default_str();
    parser.add_flag("--json", json_, "Print one JSON object");
    parser.callback([this, action] { outcome_ = action(); });
    return parser;
  }

  static void add_model_name(CLI::App& parser, std::string& name, const std::vector<std::string>& known) {
    parser.add_option("--model", name, "The architecture")->required()->check(CLI::IsMember(known));
  }

  static void add_data(CLI::App& parser, DataArguments& data) {
    parser
        .add_option("--data", data.labels,
                    "A COCO or VIA file; for a segmenter, a LabelMe folder or images/ beside masks/")
        ->required();
    parser.add_option("--point-box", data.point_box, "The side of the box around a point, in the photo's pixels")
        ->check(CLI::Range(1.0, 1e5));
    parser.add_option("--class-attribute", data.class_attribute, "Which VIA attribute holds the class");
    parser.add_option("--line-width", data.line_width, "The width of the branch that a LabelMe line stands for")
        ->check(CLI::Range(1.0, 1e4));
    parser.add_flag("--paper-split", data.paper_split,
                    "Of a segmenter's folder, test on the first 30% and train on the rest");
  }

  static void add_classes(CLI::App& parser, std::vector<std::string>& classes, const char* description) {
    parser.add_option("--classes", classes, description)->delimiter(',')->allow_extra_args(false);
  }

  static void add_size(CLI::App& parser, ModelArguments& model) {
    parser.add_option("--size", model.size, "Scale photos to this short side, instead of the model's")
        ->check(side_range);
  }

  static void add_photos(CLI::App& parser, PhotoArguments& arguments) {
    parser.add_option("PATH", arguments.photos, "Photos, or folders of them")->required();
    parser.add_option("--out", arguments.out, "The folder for the results")->required();
    parser.add_flag("--no-pictures", arguments.no_pictures, "Do not draw the results on the photos");
  }

  static void add_model_file(CLI::App& parser, ModelArguments& model) {
    parser.add_option("--weights", model.weights, "A model file (default: the bundled apple model)");
    add_size(parser, model);
    parser.add_option("--threshold", model.threshold, "Count from this score on, instead of the model's")
        ->check(CLI::Range(0.0, 1.0));
  }

  void add_demo() {
    command("demo", "Draw an orchard, train on it and count its apples", [this] { return demo(demo_out_, *engine()); })
        .add_option("--out", demo_out_, "The folder for the results")
        ->capture_default_str();
  }

  void add_train() {
    CLI::App& parser = command("train", "Train a detector or a segmenter", [this] { return train(train_, *engine()); });
    add_model_name(parser, train_.model, model_names());
    add_data(parser, train_.data);
    parser.add_option("--out", train_.out, "The folder for the model and its log")->required();
    parser.add_option("--val", train_.validation, "Labels to score the model on, and to set its count threshold")
        ->excludes("--paper-split");
    add_classes(parser, train_.data.classes, "The names of a mask's indices, background first, with commas between");
    parser.add_option("--recipe", train_.recipe, "What the other settings start from")
        ->check(CLI::IsMember({"default", "plain", "paper"}));
    parser.add_option("--pretrained", train_.pretrained, "A timm or torchvision backbone, as a safetensors file");
    parser.add_option("--steps", train_.steps, "Training steps")->check(CLI::Range(1, 10'000'000));
    parser.add_option("--batch", train_.batch, "Photos a step")->check(batch_range);
    parser.add_option("--size", train_.size, "Scale photos to this short side")->check(side_range);
    parser.add_option("--tile", train_.tile, "Train a segmenter on crops with no side longer than this")
        ->check(side_range);
    parser.add_option("--lr", train_.learning_rate, "The peak learning rate")->check(CLI::PositiveNumber);
    parser.add_option("--seed", train_.seed, "Decides the first weights, the photo order and the augmentation");
    parser.add_option("--credit", train_.credit, "Text to keep in the model file, such as the data's source");
    parser.add_flag("--overwrite", train_.overwrite, "Replace a model that is already in the folder");
  }

  void add_eval() {
    CLI::App& parser =
        command("eval", "Score a model on labelled photos", [this] { return evaluate(eval_, *engine()); });
    add_data(parser, eval_.data);
    add_model_file(parser, eval_.model);
    parser.add_option("--out", eval_.out,
                      "A folder for detections.json, as COCO results, or a segmenter's scores.json");
  }

  void add_detect() {
    CLI::App& parser =
        command("detect", "Find and count objects in photos", [this] { return detect(photos_, *engine()); });
    add_photos(parser, photos_);
    add_model_file(parser, photos_.model);
  }

  void add_segment() {
    CLI::App& parser =
        command("segment", "Give every pixel of photos a class", [this] { return segment(photos_, *engine()); });
    add_photos(parser, photos_);
    parser.add_option("--weights", photos_.model.weights, "A segmenter's model file")->required();
    add_size(parser, photos_.model);
  }

  void add_import() {
    CLI::App& parser =
        command("import", "Make a model file from mmdetection's weights", [this] { return import_weights(import_); });
    add_model_name(parser, import_.model, detector_names());
    parser.add_option("FILE", import_.file, "A state dict in safetensors form")->required();
    parser.add_option("--out", import_.out, "The model file to write")->required();
    add_classes(parser, import_.classes, "The class names in order, with commas between");
  }

  void add_bench() {
    Workload& workload = bench_.workload;
    CLI::App& parser = command("bench", "Time a model on random pixels", [this] {
      bench_.workload.training = bench_mode_ == "train";
      return bench(bench_, *engine());
    });
    parser.add_option("MODE", bench_mode_, "What to time")->required()->check(CLI::IsMember({"train", "infer"}));
    add_model_name(parser, bench_.model, model_names());
    parser.add_option("--batch", workload.batch, "Images at once")->check(batch_range)->capture_default_str();
    parser.add_option("--size", bench_.size, "The side, or HEIGHTxWIDTH (default: 800, or 480x640 for a segmenter)")
        ->delimiter('x')
        ->expected(1, 2)
        ->check(side_range);
    parser.add_option("--classes", bench_.classes, "The number of classes (default: 1, or 3 for a segmenter)");
    parser.add_option("--precision", precision_, "Of activations (default: bf16 on a GPU, fp32 on a CPU)")
        ->check(CLI::IsMember({"fp32", "bf16"}));
    parser.add_option("--repeats", workload.repeats, "Timed runs")->check(CLI::Range(1, 1'000'000));
    parser.add_flag("--live-norm", workload.live_norm, "Train every layer, with batch statistics");
    auto* layers = parser.add_flag("--layers", workload.layers, "Add each layer's time beside its floor");
    parser.add_flag("--plan", workload.plan_only, "Give launches and memory without running")->excludes(layers);
  }

  CLI::App app_{"Trains and runs fruit detectors on hand-written CPU and CUDA kernels.", "pomona"};
  std::string device_ = "auto";
  std::string precision_;
  bool json_ = false;
  Outcome outcome_;

  Path demo_out_ = "out/demo";
  TrainArguments train_;
  EvalArguments eval_;
  PhotoArguments photos_;
  ImportArguments import_;
  BenchArguments bench_;
  std::string bench_mode_;
};

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  try {
    return cli::Program().run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "pomona: out of memory; try a smaller --batch or --size\n";
  } catch (const std::exception& error) {
    std::cerr << "pomona: " << error.what() << '\n';
  }
  return 1;
}
