// `explain`.
#include "explain.hpp"

#include <iostream>

#include "../compiled/on_cpu.hpp"
#include "pomona/explain/explain_detector.hpp"
#include "pomona/explain/explain_segmenter.hpp"

namespace cli {

using namespace pomona;

namespace {

bool shows_something(const Photo& photo) { return photo.objects_to_find() > 0; }
bool shows_something(const MaskedPhoto& photo) {
  return std::any_of(photo.pixel_counts.begin() + 1, photo.pixel_counts.end(), [](auto count) { return count > 0; });
}

/// By its name in the labels or else, in turn, by its path, its file's name, or that with no extension.
template <class AnyPhoto>
std::size_t photo_named(const std::vector<AnyPhoto>& photos, const ExplainArguments& arguments) {
  const std::string& name = arguments.image;
  require(!photos.empty(), name_of(arguments.data), ": there are no photos");
  if (name.empty()) {
    const auto first = std::ranges::find_if(photos, [](const AnyPhoto& photo) { return shows_something(photo); });
    return first == photos.end() ? 0 : first - photos.begin();
  }
  const auto likeness = [&](const AnyPhoto& photo) {
    std::error_code absent;
    if (photo.name == name) return 4;
    if (equivalent(photo.path, name, absent)) return 3;
    return Path(photo.name).filename() == name ? 2 : Path(photo.name).stem() == name ? 1 : 0;
  };
  const auto best = std::ranges::max_element(photos, {}, likeness);
  const int greatest = likeness(*best);
  std::vector<std::string> alike;
  for (const AnyPhoto& photo : photos) {
    if (likeness(photo) == greatest) alike.push_back(photo.name);
  }
  require(greatest > 0, name_of(arguments.data), " has no photo named '", name, "': it has ", first_few(alike));
  require(alike.size() == 1 || greatest == 4, "'", name, "' could be any of ", first_few(alike));
  return best - photos.begin();
}

Dataset data_to_explain(const DetectorNet& /*net*/, const DataArguments& data) { return load_data(data, Use::scoring); }
MaskDataset data_to_explain(const SegmenterNet& net, const DataArguments& data) {
  return load_test_masks(data, net.settings.classes);
}

Json explained_figures(const nlohmann::json& numbers) {
  if (numbers.contains("gates"))
    return {{"miou", numbers["miou"].is_null() ? Json() : Json(numbers["miou"].get<double>())}};
  const std::string assigner = numbers["own_assigner"];
  return {{"objects", numbers["objects"].size()},
          {"assigner", assigner},
          {"positives", numbers["assigners"][assigner]["total"].get<Index>()},
          {"counted", numbers["counted"].get<Index>()}};
}

template <class Net>
Outcome write_explanation(Net net, const ExplainArguments& arguments) {
  const auto dataset = data_to_explain(net, arguments.data);
  const std::size_t index = photo_named(dataset.photos, arguments);
  make_folder(arguments.out);
  announce(*cpu_fp32_engine());
  const Path& weights = arguments.model.weights;
  const auto [page, numbers, part] =
      explain(std::move(net), dataset, index, weights.empty() ? "The bundled apple model" : weights.string());
  const Path file = arguments.out / "index.html";
  write_file(file, page);
  const std::string& name = dataset.photos[index].name;
  Outcome outcome{{{"page", file.string()}, {"image", name}, {"part", {part.left, part.top, part.right, part.bottom}}},
                  text("Explained ", name, ". Open ", file.string(), " in a browser.\n")};
  outcome.figures.update(explained_figures(numbers));
  return outcome;
}

}  // namespace

Outcome explain_model(const ExplainArguments& arguments, bool on_cuda) {
  if (on_cuda) std::cerr << "explain runs on the CPU, in fp32, whatever the device.\n";
  return std::visit([&](auto net) { return write_explanation(std::move(net), arguments); },
                    load_model(arguments.model));
}

}  // namespace cli
