// Reproduces the guava paper's comparison of backbones, and takes each module of its network out in turn.
//
//   guava_tree_parts [FOLDER] [--large FILE] [--small FILE] [--steps N] [--line-width N]
//
// FOLDER holds LabelMe files, or images/ beside masks/; without one, the trees are drawn. FILE is a pretrained
// backbone.
#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdio>

#include "../compiled/on_cpu.hpp"
#include "pomona/data/drawn_trees.hpp"
#include "pomona/data/load_mask_dataset.hpp"
#include "pomona/pomona.hpp"

#ifdef WITH_CUDA
#include "../compiled/on_cuda.hpp"
#endif

namespace {

using namespace pomona;

struct Variant {
  const char* name;
  TreePartNet::Config config;
  Path pretrained;
  const char* published = "";
};

struct Study {
  MaskSplit data;
  Recipe recipe;

  template <class Backend>
  void print_row(const Variant& variant, Backend backend) const {
    TreePartNet net(variant.config);
    if (!variant.pretrained.empty()) load_pretrained(net, variant.pretrained);
    train(net, data.train, backend, recipe);
    const ConfusionMatrix confusion = score_segmenter(Segmenter(net, backend), data.test);
    std::printf("%-22s", variant.name);
    for (int label = 1; label < confusion.classes(); ++label)
      std::printf("%11.2f", 100 * confusion.iou(label).value_or(NAN));

    // Cost and speed are at the paper's 480x640, and leave out the auxiliary head, which only training uses.
    TreePartNet::Config deployed = variant.config;
    deployed.decoder.auxiliary_head = false;
    TreePartNet timed(deployed);
    timed.parameters.initialize(0);
    InferenceGraph<Backend> graph(timed.parameters);
    timed.classes(Photos(graph, 1, {480, 640}));
    std::printf("%8.2f%8.3f%8.3f%8.1f   %s\n", 100 * confusion.mean_iou().value_or(NAN),
                1e-9 * static_cast<double>(footprint(graph).multiply_adds),
                1e-6 * static_cast<double>(timed.parameters.weight_count()), frames_a_second(Segmenter(timed, backend)),
                variant.published);
    std::fflush(stdout);
  }

  double frames_a_second(const Segmenter& segmenter) const {
    const Image frame = resize(read_photo(data.test.photos.front()), {480, 640});
    constexpr int frames = 20;
    segmenter(frame);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < frames; ++i) segmenter(frame);
    return frames / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  void print_heading(const char* title, const char* last_column) const {
    std::printf("\n%-22s", title);
    for (std::size_t label = 1; label < data.test.classes.size(); ++label)
      std::printf("%11.10s", data.test.classes[label].c_str());
    std::printf("    mIoU    GMAC  Mparam     FPS   %s\n", last_column);
  }

  template <class Backend>
  void run(const Variant& large, const Variant& small, Backend backend) const {
    std::printf("%zu training photos and %zu test photos, on %s. IoU is in percent.\n", data.train.photos.size(),
                data.test.photos.size(), backend.name().c_str());
    print_heading("Backbone", "Published, on guava: branch, fruit, GMAC");
    print_row(large, backend);
    print_row(small, backend);
    print_heading("Large, without", "");
    using Switch = std::pair<const char*, bool TreePartDecoder::*>;
    for (const auto& [name, module] :
         {Switch{"pyramid pooling", &TreePartDecoder::pyramid_pooling},
          Switch{"attention", &TreePartDecoder::attention}, Switch{"aggregation", &TreePartDecoder::aggregation},
          Switch{"L2 norm", &TreePartDecoder::l2_norm}, Switch{"auxiliary head", &TreePartDecoder::auxiliary_head}}) {
      Variant ablated{name, large.config, large.pretrained};
      ablated.config.decoder.*module = false;
      print_row(ablated, backend);
    }
  }
};

}  // namespace

int main(int argc, char** argv) try {
  Variant large{"MobileNetV3-Large", tree_part_large().config(), {}, "63.33, 66.25, 2.36"};
  Variant small{"MobileNetV3-Small", tree_part_small().config(), {}, "60.62, 61.05, 1.18"};
  Path folder;
  MaskOptions options;
  std::optional<Index> steps;
  CLI::App app("The guava paper's tables, from a folder of labelled photos.");
  app.add_option("FOLDER", folder, "LabelMe files, or images/ beside masks/ (default: drawn trees)");
  app.add_option("--large", large.pretrained, "Pretrained MobileNetV3-Large weights")->check(CLI::ExistingFile);
  app.add_option("--small", small.pretrained, "Pretrained MobileNetV3-Small weights")->check(CLI::ExistingFile);
  app.add_option("--steps", steps, "Training steps for each row")->check(CLI::PositiveNumber);
  app.add_option("--line-width", options.line_width, "The width of the branch that a line stands for");
  CLI11_PARSE(app, argc, argv);

  const bool drawn = folder.empty();
  if (drawn) folder = draw_trees("out/drawn_trees", 120, {96, 128}, 1);
  Study study{split_as_paper(load_mask_dataset(folder, options)), Recipe::segmenter()};
  for (const std::string& warning : study.data.train.warnings) std::fprintf(stderr, "warning: %s\n", warning.c_str());
  study.recipe.steps = steps.value_or(drawn ? 300 : study.recipe.steps);
  large.config.decoder.classes = small.config.decoder.classes = static_cast<int>(study.data.train.classes.size());
#ifdef WITH_CUDA
  if (Cuda::available()) {
    study.run(large, small, Cuda{});
    return 0;
  }
#endif
  study.run(large, small, Cpu{});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "guava_tree_parts: %s\n", error.what());
  return 1;
}
