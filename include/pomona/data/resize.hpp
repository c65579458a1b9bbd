// Bilinear resizing with half-pixel centres and no anti-aliasing. The fixed-point steps give the very bytes of
// OpenCV's INTER_LINEAR, which mmdetection's models were trained on.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "pomona/core/box.hpp"
#include "pomona/core/error.hpp"
#include "pomona/data/image.hpp"

namespace pomona {

inline Extent scaled_size(Extent photo, double scale) {
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  return {scaled(photo.height), scaled(photo.width)};
}

/// The largest size of the photo's proportions whose sides stay within both limits. A small photo is enlarged.
inline Extent fit_size(Extent photo, int short_side, int long_side) {
  const auto [shorter, longer] = std::minmax(photo.height, photo.width);
  return scaled_size(photo,
                     std::min(static_cast<double>(short_side) / shorter, static_cast<double>(long_side) / longer));
}

/// A box on an image of size `from`, on the same image at size `to`.
inline Box rescale(const Box& box, Extent from, Extent to) {
  const double across = static_cast<double>(to.width) / from.width;
  const double down = static_cast<double>(to.height) / from.height;
  return BasicBox<double>{box.x1 * across, box.y1 * down, box.x2 * across, box.y2 * down}.as<float>();
}

/// A box on a part of an image, on the whole of it.
inline Box moved(const Box& box, Rectangle part) {
  const auto x = static_cast<float>(part.left), y = static_cast<float>(part.top);
  return {box.x1 + x, box.y1 + y, box.x2 + x, box.y2 + y};
}

namespace bilinear {

/// One output row or column, as a blend of two of the source's.
struct Tap {
  static constexpr int one = 2048;

  int first = 0;
  int second = 0;
  std::int16_t first_weight = 0;
  std::int16_t second_weight = 0;
};

/// Taps [begin, end) of a side that is resized from `from` pixels to `to`.
inline std::vector<Tap> taps(int from, int to, int begin, int end) {
  const double step = 1 / (static_cast<double>(to) / from);
  const auto weight = [](float share) { return static_cast<std::int16_t>(std::lrint(share * Tap::one)); };
  std::vector<Tap> result;
  result.reserve(end - begin);
  for (int i = begin; i < end; ++i) {
    const auto position = static_cast<float>((i + 0.5) * step - 0.5);
    const int before = static_cast<int>(std::floor(position));
    const float share = position - static_cast<float>(before);
    result.push_back({std::max(before, 0), std::min(before + 1, from - 1), weight(1 - share), weight(share)});
  }
  return result;
}

/// One source row at the output's width, with seven fractional bits.
class BlendedRow {
 public:
  bool holds(int row) const { return row_ == row; }

  const std::int16_t* of(const Image& source, int row, std::span<const Tap> columns) {
    if (holds(row)) return values_.data();
    row_ = row;
    values_.resize(3 * columns.size());
    const std::uint8_t* pixels = source.pixel(row, 0);
    std::int16_t* value = values_.data();
    for (const Tap tap : columns) {
      const std::uint8_t* first = pixels + Index{3} * tap.first;
      const std::uint8_t* second = pixels + Index{3} * tap.second;
      POMONA_UNROLL
      for (int c = 0; c < 3; ++c) {
        *value++ = static_cast<std::int16_t>((first[c] * tap.first_weight + second[c] * tap.second_weight) >> 4);
      }
    }
    return values_.data();
  }

 private:
  int row_ = -1;
  std::vector<std::int16_t> values_;
};

/// Writes the grid of `rows` by `columns` onto `target`, starting at (top, left).
inline void sample(const Image& source, std::span<const Tap> rows, std::span<const Tap> columns, Image& target, int top,
                   int left) {
  BlendedRow upper;
  BlendedRow lower;
  for (const Tap tap : rows) {
    if (lower.holds(tap.first)) std::swap(upper, lower);
    const std::int16_t* first = upper.of(source, tap.first, columns);
    const std::int16_t* second = lower.of(source, tap.second, columns);
    std::uint8_t* out = target.pixel(top++, left);
    const std::size_t count = 3 * columns.size();
    for (std::size_t i = 0; i < count; ++i) {
      const int quarters = (first[i] * tap.first_weight >> 16) + (second[i] * tap.second_weight >> 16);
      out[i] = static_cast<std::uint8_t>((quarters + 2) >> 2);
    }
  }
}

}  // namespace bilinear

inline Image resize(const Image& image, Extent size) {
  require(std::min({image.width, image.height, size.width, size.height}) > 0, "cannot resize an image of ", image.width,
          'x', image.height, " to ", size.width, 'x', size.height);
  if (size == image.size()) return image;
  Image resized = Image::black(size);
  bilinear::sample(image, bilinear::taps(image.height, size.height, 0, size.height),
                   bilinear::taps(image.width, size.width, 0, size.width), resized, 0, 0);
  return resized;
}

/// Bilinear sampling skips pixels once it shrinks by more than half, so this first halves, which is an average.
inline Image resize_smoothly(const Image& image, Extent size) {
  if (image.width <= 2 * size.width || image.height <= 2 * size.height) return resize(image, size);
  return resize_smoothly(resize(image, {image.height / 2, image.width / 2}), size);
}

inline Image resize(const Image& image, Extent size, bool antialias) {
  return antialias ? resize_smoothly(image, size) : resize(image, size);
}

}  // namespace pomona
