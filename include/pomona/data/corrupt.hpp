// The 13 corruptions of the apple paper's robustness test, as the imagecorruptions package defines them (Michaelis et
// al. 2019, after Hendrycks and Dietterich's ImageNet-C). Boxes do not move.
//
//   const Corruption fog("fog", {.severity = 3});
//   const Image foggy = fog(photo);
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "pomona/data/corruptions/digital.hpp"
#include "pomona/data/corruptions/drawn_frost.hpp"
#include "pomona/data/corruptions/noise.hpp"
#include "pomona/data/corruptions/weather.hpp"

namespace pomona {
namespace corruptions {

struct Kind {
  std::string_view name;
  /// Null for frost, which also needs a texture.
  Image (*apply)(const Image& photo, int severity, Random random);
};

/// In the order of the paper's tables.
inline constexpr Kind kinds[] = {
    {"gaussian_noise", gaussian_noise},
    {"shot_noise", shot_noise},
    {"impulse_noise", impulse_noise},
    {"defocus_blur", defocus_blur},
    {"glass_blur", glass_blur},
    {"motion_blur", motion_blur},
    {"snow", snow},
    {"frost", nullptr},
    {"fog", fog},
    {"brightness", brightness},
    {"elastic_transform", elastic_transform},
    {"pixelate", pixelate},
    {"jpeg_compression", jpeg_compression},
};

/// By its name, with `_` or `-`, or by that name's first word.
inline Kind kind_named(const std::string& given) {
  std::string name = lower_case(given), known;
  std::ranges::replace(name, '-', '_');
  for (const Kind& kind : kinds) {
    if (name == kind.name || name == kind.name.substr(0, kind.name.find('_'))) return kind;
    known += text(known.empty() ? "" : ", ", kind.name);
  }
  fail("there is no corruption named '", given, "'; choose from ", known);
}

inline std::uint64_t fingerprint(const Image& photo) {
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at + sizeof sum <= photo.rgb.size(); at += sizeof sum) {
    std::uint64_t word = 0;
    std::memcpy(&word, &photo.rgb[at], sizeof word);
    sum += mix(word + at * 0x0101010101010101);
  }
  return sum;
}

}  // namespace corruptions

inline std::vector<std::string> corruption_names() {
  std::vector<std::string> names;
  for (const corruptions::Kind& kind : corruptions::kinds) names.emplace_back(kind.name);
  return names;
}

struct CorruptionOptions {
  int severity = 1;  ///< From 1 to 5.
  std::uint64_t seed = 0;
  /// Photos of frost, or folders of them. Each corrupted photo gets one at random. With none, a texture is drawn.
  std::vector<Path> frost_textures;
};

class Corruption {
 public:
  static constexpr int least_side = 32;

  explicit Corruption(const std::string& name, const CorruptionOptions& options = {})
      : kind_(corruptions::kind_named(name)), severity_(options.severity), seed_(options.seed) {
    require(severity_ >= 1 && severity_ <= corruptions::severities, "the severity must be from 1 to ",
            corruptions::severities, ", not ", severity_);
    if (kind_.apply == nullptr) choose_textures(options.frost_textures);
  }

  std::string name() const { return std::string(kind_.name); }
  int severity() const { return severity_; }

  /// For frost: "drawn", or the files that were given. Empty for the others.
  const std::string& texture_source() const { return texture_source_; }

  /// As in "fog at severity 3" or "frost at severity 1 (texture: drawn)".
  std::string description() const {
    return text(kind_.name, " at severity ", severity_, textures_.empty() ? "" : " (texture: " + texture_source_ + ')');
  }

  /// The random numbers follow from the seed and the pixels, so a photo's name, its place in a run and the number of
  /// threads change nothing.
  Image operator()(const Image& photo) const {
    require(std::min(photo.width, photo.height) >= least_side, "a photo of ", photo.width, 'x', photo.height,
            " is too small to corrupt: each side needs ", least_side, " pixels");
    Random random = Random(seed_).fork(kind_.name).fork(severity_).fork(corruptions::fingerprint(photo));
    if (kind_.apply != nullptr) return kind_.apply(photo, severity_, random);
    const Image& texture = textures_[random.below(static_cast<int>(textures_.size()))];
    return corruptions::frost(photo, severity_, random, texture);
  }

 private:
  void choose_textures(const std::vector<Path>& paths) {
    if (paths.empty()) {
      static const Image drawn = corruptions::draw_frost();
      textures_ = {drawn};
      texture_source_ = "drawn";
      return;
    }
    for (const Path& path : find_photos(paths)) {
      textures_.push_back(read_image(path));
      texture_source_ += (texture_source_.empty() ? "" : ", ") + path.string();
    }
  }

  corruptions::Kind kind_;
  int severity_;
  std::uint64_t seed_;
  std::vector<Image> textures_;
  std::string texture_source_;
};

}  // namespace pomona
