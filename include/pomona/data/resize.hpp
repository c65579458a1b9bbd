// Bilinear resizing with half-pixel centres and no anti-aliasing. The fixed-point steps give the very bytes of
// OpenCV's INTER_LINEAR, which mmdetection's models were trained on.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "pomona/core/box.hpp"
#include "pomona/core/error.hpp"
#include "pomona/data/frame.hpp"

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
/// They take the place, and the memory, of `result`.
inline std::vector<Tap> taps(int from, int to, int begin, int end, std::vector<Tap> result = {}) {
  const double step = 1 / (static_cast<double>(to) / from);
  const auto weight = [](float share) { return static_cast<std::int16_t>(std::lrint(share * Tap::one)); };
  result.clear();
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

  void forget() { row_ = -1; }

  const std::int16_t* of(const Frame& source, int row, std::span<const Tap> columns) {
    if (holds(row)) return values_.data();
    row_ = row;
    values_.resize(3 * columns.size());
    const std::uint8_t* pixels = source.pixel(row, 0);
    const Index step = source.pixel_bytes();
    const std::array channels{source.red(), 1, 2 - source.red()};
    std::int16_t* value = values_.data();
    for (const Tap tap : columns) {
      const std::uint8_t* first = pixels + step * tap.first;
      const std::uint8_t* second = pixels + step * tap.second;
      POMONA_UNROLL
      for (const int c : channels) {
        *value++ = static_cast<std::int16_t>((first[c] * tap.first_weight + second[c] * tap.second_weight) >> 4);
      }
    }
    return values_.data();
  }

 private:
  int row_ = -1;
  std::vector<std::int16_t> values_;
};

class Sampler {
 public:
  /// Writes the grid of `rows` by `columns` onto `target`, starting at (top, left).
  void operator()(const Frame& source, std::span<const Tap> rows, std::span<const Tap> columns, Image& target, int top,
                  int left) {
    upper_.forget();
    lower_.forget();
    for (const Tap tap : rows) {
      if (lower_.holds(tap.first)) std::swap(upper_, lower_);
      const std::int16_t* first = upper_.of(source, tap.first, columns);
      const std::int16_t* second = lower_.of(source, tap.second, columns);
      std::uint8_t* out = target.pixel(top++, left);
      const std::size_t count = 3 * columns.size();
      for (std::size_t i = 0; i < count; ++i) {
        const int quarters = (first[i] * tap.first_weight >> 16) + (second[i] * tap.second_weight >> 16);
        out[i] = static_cast<std::uint8_t>((quarters + 2) >> 2);
      }
    }
  }

 private:
  BlendedRow upper_, lower_;
};

}  // namespace bilinear

/// Keeps its working memory, so it allocates nothing for sizes that it has met.
class Resizer {
 public:
  /// Writes `source` at `size` onto `target`, from the start of row `top`. Bilinear sampling skips pixels once it
  /// shrinks by more than half, so `antialias` first halves, which is an average.
  void operator()(Frame source, Extent size, bool antialias, Image& target, int top = 0) {
    for (int turn = 0; antialias && source.width > 2 * size.width && source.height > 2 * size.height; turn ^= 1) {
      Image& half = halves_[turn];
      half.blacken({source.height / 2, source.width / 2});
      in_one_step(source, half.size(), half, 0);
      source = Frame::of(half);
    }
    in_one_step(source, size, target, top);
  }

 private:
  void in_one_step(const Frame& source, Extent size, Image& target, int top) {
    if (size == source.size()) {
      for (int y = 0; y < size.height; ++y) source.copy_row_as_rgb(y, target.pixel(top + y, 0));
      return;
    }
    rows_ = bilinear::taps(source.height, size.height, 0, size.height, std::move(rows_));
    columns_ = bilinear::taps(source.width, size.width, 0, size.width, std::move(columns_));
    sample_(source, rows_, columns_, target, top, 0);
  }

  std::array<Image, 2> halves_;
  std::vector<bilinear::Tap> rows_, columns_;
  bilinear::Sampler sample_;
};

inline Image resize(const Image& image, Extent size, bool antialias = false) {
  require(std::min({image.width, image.height, size.width, size.height}) > 0, "cannot resize an image of ", image.width,
          'x', image.height, " to ", size.width, 'x', size.height);
  if (size == image.size()) return image;
  Image resized = Image::black(size);
  Resizer{}(Frame::of(image), size, antialias, resized);
  return resized;
}

inline Image resize_smoothly(const Image& image, Extent size) { return resize(image, size, true); }

}  // namespace pomona
