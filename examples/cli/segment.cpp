// `segment`.
#include "photo_run.hpp"
#include "pomona/data/mask_file.hpp"
#include "pomona/report/picture.hpp"

namespace cli {

using namespace pomona;

Outcome segment(const PhotoArguments& arguments, const Engine& engine) {
  AnyNet net = load_model(arguments.model);
  auto* segmenter_net = std::get_if<SegmenterNet>(&net);
  require(segmenter_net != nullptr, arguments.model.weights.string(), " is a detector: use `detect`");
  require(!is_directory(arguments.out / "images") || !is_directory(arguments.out / "masks"), arguments.out.string(),
          " is a labelled dataset, whose masks would be overwritten: choose another --out");
  PhotoRun run(arguments, {"pictures", "masks"});
  const std::vector<std::string> classes = segmenter_net->settings.classes;
  const Segmenter segmenter = engine.segmenter(std::move(*segmenter_net));
  // A mask takes its photo's stem, as `train` expects.
  std::map<std::string, Path> mask_names;
  for (const PhotoRun::Named& photo : run.photos()) mask_names[photo.name] = photo.stem + ".png";

  std::vector<Index> pixels;
  run.for_each("segmenting", [&](const std::string& name, Image photo) {
    if (pixels.empty()) announce(engine);
    pixels.resize(classes.size());
    const auto mask = std::make_shared<const Mask>(segmenter(photo));
    for (const std::uint8_t label : mask->labels) ++pixels[label];
    run.in_background([mask, path = arguments.out / "masks" / mask_names.at(name)] { write_mask(path, *mask); });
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
