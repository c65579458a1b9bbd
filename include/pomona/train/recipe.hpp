// Everything that decides a training run. The defaults are the default recipe for detectors.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>

#include "pomona/data/augment.hpp"
#include "pomona/detection/head.hpp"
#include "pomona/train/optimizer.hpp"

namespace pomona {

struct Recipe {
  enum class Decay {
    cosine,
    /// To a tenth after 8 twelfths of the run, and to a hundredth after 11.
    stepped,
  };

  /// 0 for `epochs` passes over the photos.
  Index steps = 5000;
  int epochs = 12;
  int batch = 8;
  /// The short side that photos are scaled to. 0 keeps the median photo's, up to 800, or for a segmenter each one's.
  int size = 0;
  /// A detector sees photos in tiles of this many of their pixels, each scaled to `size`. With neither of the two, it
  /// does so where whole photos would shrink their objects too far.
  /// A segmenter trains on crops of the median photo's size, but no side longer than this, by default 640.
  std::optional<int> tile;
  /// A detector's steps take crops of the scaled photo or tile with this side, or more if its objects are large.
  /// 0 for no crops.
  int crop = 256;
  std::uint64_t seed = 0;

  Optimizer optimizer{.pretrained_rate = 0.25};
  /// The peak. 0 for 2e-3, or 1e-3 for a model of over ten million weights.
  double learning_rate = 0;
  Decay decay = Decay::cosine;
  int warmup_steps = 100;
  /// The share of the rate that the first step gets.
  double warmup_start = 0.01;
  /// The model gets a moving average of the weights and batch-norm statistics, which keeps this share of itself at
  /// each step, such as 0.999. Early steps keep less: step / (step + 9). 0 for the last step's weights.
  double averaging = 0.998;
  Augmentation augmentation{.flip = 0.5, .zoom = 1.4, .colour = 0.3, .mosaic = 0.5, .unzoomed = 0.5};

  /// Taken off a trained segmenter's background logit. A class's IoU gains from a pixel well before that pixel is
  /// more likely the class than not.
  float background_handicap = 0;

  // For detectors only.
  /// Keeps every batch norm's statistics and the backbone's early layers as they were loaded.
  bool freeze = false;
  /// Leaves out photos with no objects, and resizes with no antialiasing.
  bool as_mmdetection = false;

  /// Flips as the only augmentation: what the PyTorch baselines of docs/performance.md ran.
  static Recipe plain() {
    return {.steps = 1500,
            .batch = 16,
            .crop = 0,
            .optimizer = {},
            .learning_rate = 1e-3,
            .averaging = 0,
            .augmentation = {.flip = 0.5}};
  }

  /// The apple study's, which is mmdetection's "1x" schedule. It takes the model's `conventions()`, and needs
  /// a pretrained backbone.
  static Recipe apple_paper(const Conventions& detector) {
    return {.steps = 0,
            .batch = 2,
            .size = 800,
            .crop = 0,
            .optimizer = {Optimizer::Rule::sgd, 1e-4, detector.gradient_limit},
            .learning_rate = detector.learning_rate,
            .decay = Decay::stepped,
            .warmup_steps = 500,
            .warmup_start = 0.001,
            .averaging = 0,
            .augmentation = {.flip = 0.5},
            .freeze = true,
            .as_mmdetection = true};
  }

  static Recipe segmenter() {
    return {.steps = 2000,
            .batch = 8,
            .tile = 256,
            .optimizer = {},
            .learning_rate = 6e-3,
            .averaging = 0,
            .augmentation = {.flip = 0.5, .zoom = 1.3, .colour = 0.3, .rotation = 20},
            .background_handicap = 1};
  }

  static Recipe plain_segmenter() {
    return {.steps = 1500,
            .batch = 12,
            .optimizer = {},
            .learning_rate = 1e-3,
            .averaging = 0,
            .augmentation = {.flip = 0.5}};
  }

  /// The guava paper states only the penalty of 5e-4. The other values are common practice.
  static Recipe guava_paper() {
    return {.steps = 0,
            .epochs = 150,
            .batch = 12,
            .optimizer = {Optimizer::Rule::adam, 5e-4},
            .learning_rate = 1e-4,
            .warmup_steps = 0,
            .averaging = 0,
            .augmentation = {.flip = 0.5, .zoom = 1.2, .colour = 0.3, .rotation = 45}};
  }

  /// Every setting, which a resumed run must share with its checkpoint. Each is a number, an enum, a string, an
  /// optional or vector of those, or a struct with `fields` of its own.
  void fields(auto&& visit) {
    visit("steps", steps);
    visit("epochs", epochs);
    visit("batch", batch);
    visit("size", size);
    visit("tile", tile);
    visit("crop", crop);
    visit("seed", seed);
    visit("optimizer", optimizer);
    visit("learning_rate", learning_rate);
    visit("decay", decay);
    visit("warmup_steps", warmup_steps);
    visit("warmup_start", warmup_start);
    visit("averaging", averaging);
    visit("augmentation", augmentation);
    visit("background_handicap", background_handicap);
    visit("freeze", freeze);
    visit("as_mmdetection", as_mmdetection);
  }

  Recipe for_model(const Parameters& parameters) const {
    Recipe recipe = *this;
    if (learning_rate == 0) recipe.learning_rate = parameters.weight_count() > 10'000'000 ? 1e-3 : 2e-3;
    return recipe;
  }

  Index total_steps(Index photos) const { return steps > 0 ? steps : epochs * divide_up(photos, Index{batch}); }

  /// Steps count from 0.
  double rate_at(Index step, Index total) const {
    const double warmed = static_cast<double>(step) / std::max(warmup_steps - 1, 1);
    const double rate = step < warmup_steps ? learning_rate * std::lerp(warmup_start, 1.0, warmed) : learning_rate;
    if (decay == Decay::stepped) return rate * (12 * step >= 11 * total ? 0.01 : 12 * step >= 8 * total ? 0.1 : 1);
    return rate * (1 + std::cos(std::numbers::pi * static_cast<double>(step) / static_cast<double>(total))) / 2;
  }
};

}  // namespace pomona
