// What explaining a model gives, and how a page gets the numbers that its scripts draw.
#pragma once

#include <nlohmann/json.hpp>

#include "pomona/explain/scripts/drawing.hpp"
#include "pomona/graph/input_ranges.hpp"
#include "pomona/report/page.hpp"

namespace pomona {

struct Explanation {  // NOLINT(bugprone-exception-escape): a null json never throws.
  /// One HTML file that needs no other, and no network.
  std::string page;
  /// What the page's scripts draw. Places are in the pixels that the network sees.
  nlohmann::json numbers;
  /// The part of the photo that the network was shown.
  Rectangle part;
};

namespace explaining {

using nlohmann::json;

inline json rounded(double value, double parts_of_one = 1e4) { return std::round(value * parts_of_one) / parts_of_one; }
inline json rounded(const Box& box) {
  return {rounded(box.x1, 10), rounded(box.y1, 10), rounded(box.x2, 10), rounded(box.y2, 10)};
}

inline json rounded(std::span<const float> values) {
  json all = json::array();
  for (const float value : values) all.push_back(rounded(value));
  return all;
}

/// The scripts find `numbers` as the constant `data`. With no "<" in it, no name can end its element.
inline Html scripts(const json& numbers, const std::string& code) {
  std::string safe;
  for (const char letter : numbers.dump(-1, ' ', false, json::error_handler_t::replace))
    letter == '<' ? safe += "\\u003c" : safe += letter;
  return html::tag("script id=numbers type=application/json", Html::trusted(std::move(safe))) +
         html::tag("script", Html::trusted(drawing_script + code));
}

/// Makes an int8 model an fp32 one. Returns a note for the page, if it was.
inline Html in_fp32(Parameters& parameters) {
  if (!is_quantized(parameters)) return {};
  drop_input_ranges(parameters);
  return html::note("This is an int8 model. The page runs its rounded weights in fp32, so scores differ slightly.");
}

/// Says which tile of a photo the network was shown. Nothing if it saw all of it.
inline Html tile_figure(const Image& photo, Rectangle part, const Html& caption) {
  if (part.right - part.left == photo.width && part.bottom - part.top == photo.height) return {};
  const Box box = BasicBox<int>{part.left, part.top, part.right, part.bottom}.as<float>();
  const Html whole = html::photo_of(html::shrunk(photo, 640), photo.size(), html::outline(box, "chosen", "The tile"));
  return html::tag("section class=tile", whole + html::tag("div", html::tag("h2", "One tile of the photo") +
                                                                      html::tag("p class=purpose", caption)));
}

}  // namespace explaining
}  // namespace pomona
