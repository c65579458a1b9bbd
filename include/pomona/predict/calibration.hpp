// Makes an int8 model from a trained one:
//
//     Calibration calibration;
//     Detector detector{net, calibration.backend()};
//     for (const Image& photo : typical_photos) detector(photo);
//     calibration.quantize(net.parameters);
#pragma once

#include <algorithm>
#include <map>
#include <mutex>

#include "pomona/cpu/backend.hpp"
#include "pomona/store/int8_weights.hpp"

namespace pomona {

/// Counts values by their sign, their exponent and four more bits.
class ValueHistogram {
 public:
  explicit ValueHistogram(std::span<const Bf16> values) {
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
      const auto [low, high] = ValueHistogram(input).best_range();
      const std::scoped_lock lock(mutex_);
      Ranges& ranges = inputs_[ParameterId(layer)];
      ranges.depths.push_back(-low);
      ranges.heights.push_back(high);
    }};
  }

  /// Rounds the weights of the model that predicted, and gives its layers their input ranges.
  void quantize(Parameters& parameters) const {
    require(!inputs_.empty(), "nothing was calibrated: predict on some photos with backend() first");
    Parameters quantized = parameters;
    for (const auto& [weight, ranges] : inputs_) {
      const std::string& name = parameters[weight].name;
      require(std::ranges::none_of(ranges.heights, [](float high) { return std::isnan(high); }), "the input of ", name,
              " holds infinities or NaN");
      set_input_range(quantized, name, -usual_limit(ranges.depths), usual_limit(ranges.heights));
    }
    int8_weights::round(quantized);
    parameters = std::move(quantized);
  }

 private:
  /// How far below and above zero each run of the network went.
  struct Ranges {
    std::vector<float> depths, heights;
  };

  /// One odd photo can drive a network's values to a hundred times their usual size, and must not coarsen all the
  /// others.
  static float usual_limit(std::vector<float> limits) {
    std::ranges::sort(limits);
    return limits[limits.size() * 9 / 10];
  }

  std::mutex mutex_;
  std::map<ParameterId, Ranges> inputs_;
};

}  // namespace pomona
