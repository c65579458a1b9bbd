// `kernel_bench`: which problems to time, and on what. docs/benchmarks.md describes it.
#include <CLI/CLI.hpp>
#include <iostream>
#include <optional>

#include "kernels/contest.hpp"
#include "kernels/layers.hpp"

namespace bench {
namespace {

struct Options {
  std::vector<std::string> families;
  std::string device = "auto";
  std::vector<int> batches;
  std::vector<int> size;
  std::optional<int> channels, outputs, kernel, stride, levels;
  int repeats = 11;
  bool ladders = false;
};

void add_options(CLI::App& app, Options& options) {
  const CLI::Range counts(1, 1 << 16);
  app.add_option("FAMILY", options.families, "By default, all")->check(CLI::IsMember(family_names));
  app.add_option("--device", options.device)->check(CLI::IsMember({"auto", "cpu", "cuda"}))->capture_default_str();
  app.add_option("--batch", options.batches, "With commas between (default: 2,16 on a GPU and 1 on a CPU)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(counts);
  auto* size =
      app.add_option("--size", options.size, "The side, or HEIGHTxWIDTH, of one layer in place of the defaults")
          ->delimiter('x')
          ->allow_extra_args(false)
          ->check(counts);
  app.add_option("--channels", options.channels, "Or classes, objects or candidates")->check(counts)->needs(size);
  app.add_option("--outputs", options.outputs)->check(counts)->needs(size);
  app.add_option("--kernel", options.kernel)->check(CLI::Range(1, 15))->needs(size);
  app.add_option("--stride", options.stride)->check(CLI::Range(1, 8))->needs(size);
  app.add_option("--levels", options.levels, "Of a pyramid")->check(CLI::Range(1, Shape::max_levels))->needs(size);
  app.add_option("--repeats", options.repeats, "Timed runs")->check(counts)->capture_default_str();
  app.add_flag("--ladders", options.ladders, "Time the rungs of the kernel ladders instead (default batch: 2)");
  app.footer("Google Benchmark's flags work too, such as --benchmark_filter=REGEX and --benchmark_out=FILE.json");
  app.allow_extras();
}

/// What the options leave out of a custom layer comes from its family's last default one.
std::vector<Layer> chosen_layers(const Options& options) {
  std::vector<Layer> layers = default_layers();
  std::erase_if(layers, [&](const Layer& layer) {
    return !options.families.empty() &&
           std::ranges::count(options.families, family_names[static_cast<int>(layer.family)]) == 0;
  });
  if (options.size.empty()) return layers;
  require(options.size.size() <= 2, "--size takes a side, or HEIGHTxWIDTH");
  std::map<Family, Layer> usual;
  for (const Layer& layer : layers) usual[layer.family] = layer;
  layers.clear();
  for (const auto& [family, like] : usual) {
    Layer& layer = layers.emplace_back(Layer{family,
                                             "",
                                             {options.size.front(), options.size.back()},
                                             options.channels.value_or(like.channels),
                                             options.outputs.value_or(like.outputs),
                                             options.kernel.value_or(like.kernel),
                                             options.stride.value_or(like.stride),
                                             options.levels.value_or(like.levels)});
    layer.name = text(layer.size.height, 'x', layer.size.width, 'x', layer.channels);
    if (family == Family::conv || family == Family::stem) layer.name += text("_to", layer.outputs);
    if (like.outputs > 0) layer.name += text("_k", layer.kernel, 's', layer.stride);
    if (layer.levels > 1) layer.name += text("_levels", layer.levels);
  }
  return layers;
}

Machine chosen_machine(const std::string& device) {
#ifdef POMONA_BENCH_CUDA
  if (device == "cuda" || (device == "auto" && gpu_available())) return gpu_machine();
#endif
  require(device != "cuda", "this program was built without CUDA");
  return cpu_machine();
}

/// Google Benchmark takes its own flags out, and refuses the others. The first is the program's name, which it keeps
/// a pointer to.
bool pass_on(std::vector<std::string>& flags) {
  std::vector<char*> arguments;
  for (std::string& flag : flags) arguments.push_back(flag.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  return !benchmark::ReportUnrecognizedArguments(count, arguments.data());
}

int run(int argc, char** argv) {
  CLI::App app("Checks and times pomona's kernels, beside cuDNN and cuBLAS on a GPU.", "kernel_bench");
  Options options;
  add_options(app, options);
  CLI11_PARSE(app, argc, argv);
  std::vector<std::string> flags = app.remaining();
  flags.insert(flags.begin(), argv[0]);
  if (!pass_on(flags)) return 1;

  const std::vector<Layer> layers = chosen_layers(options);
  const Machine machine = chosen_machine(options.device);
  require(!options.ladders || !machine.rungs.empty(), "the ladders run only on a GPU");
  std::vector<int> batches = options.batches.empty() ? machine.default_batches : options.batches;
  if (options.ladders && options.batches.empty()) batches.resize(1);  // The lowest rungs are slow.
  Contest contest(machine, options.repeats);
  for (const int batch : batches) {
    for (const Layer& layer : layers) {
      if (options.ladders) {
        contest.enter_ladder({layer, batch, Pass::forward});
      } else {
        for (const Pass pass : layer.passes()) contest.enter({layer, batch, pass});
      }
    }
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 && contest.passed() ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "kernel_bench: " << error.what() << '\n';
    return 1;
  }
}
