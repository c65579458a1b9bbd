// Makes an int8 model from a trained one:
//
//     Calibration calibration;
//     Detector detector{net, calibration.backend()};
//     for (const Image& photo : typical_photos) detector(photo);
//     calibration.quantize(net.parameters);
#pragma once

#include <map>
#include <mutex>

#include "pomona/cpu/backend.hpp"
#include "pomona/store/int8_weights.hpp"

namespace pomona {

/// Counts values by their sign, their exponent and four more bits.
class ValueHistogram {
 public:
  void add(std::span<const Bf16> values) {
    for (const Bf16 value : values) ++counts_[value.bits >> dropped_bits];
  }

  /// The range whose 256 codes give the least squared error: clipping a few outliers leaves finer steps for the rest.
  /// It is NaN if a value was not finite.
  std::pair<float, float> best_range() const {
    float low = 0, high = 0;
    for (int bin = 0; bin < bins; ++bin) {
      if (counts_[bin] == 0) continue;
      if (!std::isfinite(outer_edge(bin))) return {NAN, NAN};
      low = std::min(low, outer_edge(bin));
      high = std::max(high, outer_edge(bin));
    }
    std::pair best{low, high};
    double least_error = squared_error(low, high);
    constexpr int tries = 32;
    for (int i = 1; i <= tries; ++i) {
      const float limit = std::max(-low, high) * std::exp2(static_cast<float>(-i) / 8);
      const std::pair clipped{std::max(low, -limit), std::min(high, limit)};
      if (const double error = squared_error(clipped.first, clipped.second); error < least_error) {
        best = clipped;
        least_error = error;
      }
    }
    return best;
  }

 private:
  static constexpr int dropped_bits = 3;
  static constexpr int bins = 1 << (16 - dropped_bits);

  static float outer_edge(int bin) {
    return cpu::same_bits<Bf16>(static_cast<std::uint16_t>(((bin + 1) << dropped_bits) - 1));
  }

  double squared_error(float low, float high) const {
    const double step = math::InputCodes::over(low, high).step;
    double total = 0;
    for (int bin = 0; bin < bins; ++bin) {
      if (counts_[bin] == 0) continue;
      const double value = outer_edge(bin);
      const double clipped = value - std::clamp<double>(value, low, high);
      // Zero is a code, so smaller values than a step lose no more than themselves.
      total += static_cast<double>(counts_[bin]) * (clipped * clipped + std::min(step * step / 12, value * value));
    }
    return total;
  }

  std::vector<Index> counts_ = std::vector<Index>(bins);
};

class Calibration {
 public:
  /// Whatever predicts on this back end adds to the calibration, which must outlive it.
  CpuBf16 backend() {
    return {.observer = [this](int layer, std::span<const Bf16> input) {
      const std::scoped_lock lock(mutex_);
      inputs_[ParameterId(layer)].add(input);
    }};
  }

  /// Rounds the weights of the model that predicted, and gives its layers their input ranges.
  void quantize(Parameters& parameters) const {
    require(!inputs_.empty(), "nothing was calibrated: predict on some photos with backend() first");
    Parameters quantized = parameters;
    for (const auto& [weight, histogram] : inputs_) {
      const auto [low, high] = histogram.best_range();
      require(std::isfinite(high - low), "the input of ", parameters[weight].name, " holds infinities or NaN");
      set_input_range(quantized, parameters[weight].name, low, high);
    }
    int8_weights::round(quantized);
    parameters = std::move(quantized);
  }

 private:
  std::mutex mutex_;
  std::map<ParameterId, ValueHistogram> inputs_;
};

}  // namespace pomona
