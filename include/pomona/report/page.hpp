// A page that needs no other file and no network, and the parts that all such pages are made of.
#pragma once

#include "pomona/data/image_file.hpp"
#include "pomona/data/resize.hpp"
#include "pomona/report/html.hpp"
#include "pomona/report/page_style.hpp"

namespace pomona::html {

inline std::string page(const Html& title, const Html& subtitle, const Html& body) {
  const Html head = Html::trusted(R"(<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
)") + tag("title", title) +
                    tag("style", Html::trusted(page_style));
  const Html header = tag("header", tag("p class=brand", "pomona") + tag("h1", title) + tag("p", subtitle));
  return "<!DOCTYPE html>\n" + tag("html lang=en", tag("head", head) + tag("body", header + body)).markup() + '\n';
}

inline Html section(const Html& title, const Html& purpose, const Html& content) {
  return tag("section", tag("h2", title) + tag("p class=purpose", purpose) + content) + "\n";
}

/// Side by side, as far as the window allows.
inline Html panels(const Html& figures) { return tag("div class=panels", figures); }
inline Html figure(const Html& content, const Html& title, const Html& caption = {}) {
  return tag("figure", content + tag("figcaption", tag("b", title) + " " + caption));
}

inline Html note(const Html& words) { return tag("p class=note", words); }

struct Fact {
  std::string value, meaning;
};

inline Html facts(const std::vector<Fact>& all) {
  Html items;
  for (const auto& [value, meaning] : all) items += tag("li", tag("b", value) + " " + meaning);
  return tag("ul class=facts", items);
}

inline std::string css(Rgb colour) { return text("rgb(", +colour[0], ',', +colour[1], ',', +colour[2], ')'); }

/// One entry of a legend.
inline Html key(const std::string& colour, const Html& meaning) {
  return tag("span class=key", tag("i style='background:" + colour + "'") + meaning) + " ";
}

/// A share, as the length of a bar.
inline Html bar(std::optional<double> part) {
  return tag("span class=bar", tag("i style='width:" + percent(part.value_or(0)) + "'"));
}

inline std::string encode_base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string letters;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view three = bytes.substr(first, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < three.size(); ++i) bits |= static_cast<std::uint8_t>(three[i]) << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i) letters += i <= three.size() ? digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return letters;
}

inline std::string data_url(const Image& image) {
  return "data:image/jpeg;base64," + encode_base64(encode_jpeg(image, 85, "a page's picture"));
}

/// No larger than a page needs.
inline Image shrunk(const Image& image, int longest_side = 1024) {
  if (std::max(image.width, image.height) <= longest_side) return image;
  return resize_smoothly(image, fit_size(image.size(), longest_side, longest_side));
}

/// `overlay` is SVG in the pixels of `size`, which the image may have been shrunk from.
inline Html photo_of(const Image& image, Extent size, const Html& overlay = {}) {
  const Html photo = tag(text("image preserveAspectRatio=none width=", size.width, " height=", size.height, " href='",
                              data_url(image), "'"));
  return tag(text("svg class=photo viewBox='0 0 ", size.width, ' ', size.height, "'"), photo + overlay);
}

/// `kind` is one of the classes of outlines in page_style.hpp.
inline Html outline(const Box& box, const char* kind, const Html& tooltip) {
  return tag(text("rect class=", kind, " x=", box.x1, " y=", box.y1, " width=", box.width(), " height=", box.height()),
             tag("title", tooltip));
}

}  // namespace pomona::html
