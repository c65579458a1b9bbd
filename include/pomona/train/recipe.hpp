// Everything that decides a training run. The defaults are the default recipe.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "pomona/data/augment.hpp"
#include "pomona/train/optimizer.hpp"

namespace pomona {

struct Recipe {
  enum class Decay {
    cosine,
    /// To a tenth after 8 twelfths of the run, and to a hundredth after 11.
    stepped,
  };

  /// 0 for `epochs` passes over the photos.
  Index steps = 2000;
  int epochs = 12;
  int batch = 8;
  /// The short side that photos are scaled to. 0 keeps that of the median photo, up to 800.
  int size = 0;
  std::uint64_t seed = 0;

  Optimizer optimizer;
  double learning_rate = 1e-3;
  Decay decay = Decay::cosine;
  int warmup_steps = 100;
  /// The share of the rate that the first step gets.
  double warmup_start = 0.01;
  Augmentation augmentation{.flip = 0.5, .zoom = 1.4, .shift = 0.1, .colour = 0.3};

  /// Keeps every batch norm's statistics and the backbone's early layers as they were loaded.
  bool freeze = false;
  /// Leaves out photos with no objects, resizes with no antialiasing, and keeps 100 detections a photo.
  bool as_mmdetection = false;

  /// Flips as the only augmentation: what the PyTorch baselines of docs/performance.md ran.
  static Recipe plain() { return {.steps = 1500, .batch = 16, .augmentation = {.flip = 0.5}}; }

  /// The apple study's, which is mmdetection's "1x" schedule. It needs a pretrained backbone.
  static Recipe paper() {
    return {.steps = 0,
            .batch = 2,
            .size = 800,
            .optimizer = {Optimizer::Rule::sgd, 1e-4},
            .learning_rate = 0.01,
            .decay = Decay::stepped,
            .warmup_steps = 500,
            .warmup_start = 0.001,
            .augmentation = {.flip = 0.5},
            .freeze = true,
            .as_mmdetection = true};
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
