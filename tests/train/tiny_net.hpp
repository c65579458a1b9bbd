// A segmenter of a few dozen weights, which compiles and trains in no time.
#pragma once

#include "pomona/cpu/reference.hpp"
#include "pomona/layers/norm.hpp"
#include "pomona/segmentation/settings.hpp"
#include "pomona/train/trainer.hpp"

namespace pomona::test {

struct TinyNet {
  Parameters parameters;
  SegmenterSettings settings;
  ConvNorm stem{{parameters, "stem"}, {parameters, "norm"}, {.inputs = 3, .outputs = 4, .kernel = 3}};
  Conv head{{parameters, "head"}, {.inputs = 4, .outputs = 2}};

  static int class_count() { return 2; }

  template <class G>
  std::vector<RealTensor<G>> losses(const Photos<G>& photos, const Labels<G>& masks) const {
    return {pixel_cross_entropy("loss_pixels", head.precisely(stem(normalize(photos))), masks)};
  }
};

/// Noise, in which the redder pixels are class 1.
inline std::pair<Image, Mask> red_noise(Random random) {
  std::pair sample(Image::black({8, 8}), Mask::filled({8, 8}));
  auto& [image, mask] = sample;
  std::ranges::generate(image.rgb, [&] { return random.below(256); });
  for (std::size_t i = 0; i < mask.labels.size(); ++i) mask.labels[i] = image.rgb[3 * i] / 128;
  return sample;
}

inline MaskBatch noise_batch(int seed) {
  const auto [image, mask] = red_noise(Random(seed));
  return {{image}, {mask}};
}

inline std::vector<float> all_values(const Parameters& parameters) {
  std::vector<float> all;
  for (const Parameter& parameter : parameters) all.insert(all.end(), parameter.values.begin(), parameter.values.end());
  return all;
}

}  // namespace pomona::test
