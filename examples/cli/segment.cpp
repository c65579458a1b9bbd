// `segment`.
#include "photo_run.hpp"
#include "pomona/data/mask_file.hpp"
#include "pomona/report/picture.hpp"

namespace cli {

using namespace pomona;

namespace {

/// A mask takes its photo's stem, as `train` expects. Photos that share a stem keep their extensions too.
std::map<std::string, Path> mask_names(const std::vector<std::string>& photos) {
  const auto by_stem = [](const std::string& name) { return Path(name).replace_extension(".png"); };
  std::map<Path, int> uses;
  for (const std::string& name : photos) ++uses[by_stem(name)];
  std::map<std::string, Path> names;
  for (const std::string& name : photos) names[name] = uses[by_stem(name)] == 1 ? by_stem(name) : Path(name + ".png");
  return names;
}

}  // namespace

Outcome segment(const PhotoArguments& arguments, const Engine& engine) {
  AnyNet net = load_model(arguments.model);
  auto* segmenter_net = std::get_if<SegmenterNet>(&net);
  require(segmenter_net != nullptr, arguments.model.weights.string(), " is a detector: use `detect`");
  require(!is_directory(arguments.out / "images") || !is_directory(arguments.out / "masks"), arguments.out.string(),
          " is a labelled dataset, whose masks would be overwritten: choose another --out");
  PhotoRun run(arguments, {"pictures", "masks"});
  const std::vector<std::string> classes = segmenter_net->settings.classes;
  const AnySegmenter segmenter = engine.segmenter(std::move(*segmenter_net));
  const std::map<std::string, Path> mask_name = mask_names(run.names());

  std::vector<Index> pixels;
  run.for_each("segmenting", [&](const std::string& name, Image photo) {
    if (pixels.empty()) announce(engine);
    pixels.resize(classes.size());
    const auto mask = std::make_shared<const Mask>(segmenter(photo));
    for (const std::uint8_t label : mask->labels) ++pixels[label];
    run.in_background([mask, path = arguments.out / "masks" / mask_name.at(name)] { write_mask(path, *mask); });
    run.add_picture(name, std::move(photo), [mask](Image& picture) { draw_mask(picture, *mask); });
  });
  std::string listing;
  for (const std::string& name : classes) listing += name + '\n';
  write_file(arguments.out / "classes.txt", listing);

  Outcome outcome = run.finish("Segmented");
  outcome.figures["classes"] = classes;
  outcome.figures["pixels"] = pixels;
  return outcome;
}

}  // namespace cli
