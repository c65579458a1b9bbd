// `corrupt`.
#include "corrupt.hpp"

#include <map>
#include <set>

#include "photo_run.hpp"
#include "pomona/data/corrupt.hpp"
#include "pomona/data/png_encoder.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

namespace {

/// Where each photo's copy goes. Photos whose names differ only in extension or case keep their extensions too.
std::map<std::string, Path> places_of_copies(const std::vector<std::string>& names, const Path& out) {
  const std::set<std::string> distinct(names.begin(), names.end());
  const auto as_png = [](const std::string& name) { return Path(name).replace_extension(".png").string(); };
  std::map<std::string, int> wanted;
  for (const std::string& name : distinct) ++wanted[lower_case(as_png(name))];

  std::map<std::string, Path> places;
  for (const std::string& name : distinct) {
    std::string copy = as_png(name);
    if (wanted[lower_case(copy)] > 1) {
      for (copy = name + ".png"; !wanted.emplace(lower_case(copy), 1).second;) copy += ".png";
    }
    places[name] = out / copy;
  }
  return places;
}

void require_inputs_spared(const CorruptArguments& arguments, const std::map<std::string, Path>& places) {
  std::vector<Path> given = arguments.photos;
  given.insert(given.end(), arguments.frost_textures.begin(), arguments.frost_textures.end());
  std::set<Path> inputs;
  for (const Path& input : find_photos(given)) inputs.insert(weakly_canonical(absolute(input)));
  for (const auto& [name, place] : places) {
    require(!inputs.contains(weakly_canonical(absolute(place))), "the copy of ", name, " would overwrite the input ",
            place.string(), ": choose another --out");
  }
}

}  // namespace

Outcome corrupt(const CorruptArguments& arguments) {
  const Corruption corruption(arguments.corruption, {arguments.severity, arguments.seed, arguments.frost_textures});
  require(arguments.frost_textures.empty() || corruption.name() == "frost", "--frost-texture is only for frost");
  PhotoRun run({.photos = arguments.photos, .out = arguments.out}, {});
  std::map<std::string, Path> places = places_of_copies(run.names(), arguments.out);
  require_inputs_spared(arguments, places);

  Json copies = Json::array();
  std::vector<std::string> refused;
  std::chrono::duration<double, std::milli> time{};
  run.for_each("corrupting", [&](const std::string& name, const Image& photo) {
    const auto place = places.extract(name);
    if (place.empty()) return;  // It was named twice.
    const auto start = std::chrono::steady_clock::now();
    Image copy;
    try {
      copy = corruption(photo);
    } catch (const Error& error) {
      std::cerr << "pomona: " << name << ": " << error.what() << '\n';
      return refused.push_back(name);
    }
    time += std::chrono::steady_clock::now() - start;
    copies.push_back({{"image", name}, {"copy", place.mapped().string()}});
    run.in_background([path = place.mapped(), image = std::move(copy)] { png::write(path, image); });
  });

  Outcome outcome = run.finish(text("Applied ", corruption.description(), " to ", copies.size(), " of"));
  outcome.succeeded &= refused.empty();
  outcome.figures.update({{"images", copies.size()},
                          {"refused", refused},
                          {"corruption", corruption.name()},
                          {"severity", arguments.severity},
                          {"seed", arguments.seed},
                          {"corrupting_ms", time.count()},
                          {"copies", copies}});
  if (!corruption.texture_source().empty()) outcome.figures["frost_texture"] = corruption.texture_source();
  return outcome;
}

}  // namespace cli
