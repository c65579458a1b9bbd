// Pascal VOC's XML, one file a photo.
#pragma once

#include <algorithm>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>

#include "pomona/data/labels/label_file.hpp"
#include "pomona/data/labels/locate_photo.hpp"

namespace pomona::labels::voc {

inline void require_within_limits(std::string_view xml) {
  constexpr std::size_t most_tags = most_values / 2;
  std::size_t tags = 0, objects = 0;
  std::ptrdiff_t depth = 0;
  for (std::size_t at = xml.find('<'); at != xml.npos; at = xml.find('<', at)) {
    const std::string_view tag = xml.substr(at);
    at = tag.starts_with("<!--")  ? xml.find("-->", at)
         : tag.starts_with("<![") ? xml.find("]]>", at)
                                  : xml.find('>', at);
    if (at == xml.npos) return;
    if (tag[1] == '/') {
      --depth;
    } else if (tag[1] != '!' && tag[1] != '?' && xml[at - 1] != '/') {
      require_shallow(++depth);
    }
    require_at_most(++tags, most_tags, "tags");
    if (tag.starts_with("<object")) require_at_most(++objects, most_objects, "objects");
  }
}

/// All of an element's own text, which comments may cut into pieces.
inline std::string text_in(pugi::xml_node parent, const char* element) {
  std::string letters;
  for (const pugi::xml_node piece : parent.child(element)) letters += piece.value();
  return std::string(trimmed(letters));
}

inline double number_or_zero(pugi::xml_node parent, const char* element) {
  const std::string digits = text_in(parent, element);
  return digits.empty() ? 0 : at_place([&] { return read_number(digits); }, element);
}

inline bool is_difficult(pugi::xml_node object) {
  const std::string flag = lower_case(text_in(object, "difficult"));
  return flag == "true" || parse_number(flag).value_or(0) != 0;
}

inline Mark read_object(pugi::xml_node object, LabelFile& file) {
  const pugi::xml_node box = object.child("bndbox");
  const auto edge = [&](const char* element) {
    require(!text_in(box, element).empty(), "its bndbox has no ", element);
    return number_or_zero(box, element);
  };
  const std::string name = text_in(object, "name");
  require(!name.empty(), "it has no name");
  return {.box = {edge("xmin"), edge("ymin"), edge("xmax"), edge("ymax")},
          .label = file.label_of(name),
          .crowd = is_difficult(object)};
}

/// Nothing for XML of another kind.
inline std::optional<LabelFile> read(std::string_view bytes, const Path& path, PhotoFinder& finder) {
  require_within_limits(bytes);
  require(is_utf8(bytes), "the file is in another encoding; save it as UTF-8");
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer(bytes.data(), bytes.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    fail("not XML at line ", std::ranges::count(bytes.substr(0, parsed.offset), '\n') + 1, ": ", parsed.description());
  }
  const pugi::xml_node root = document.child("annotation");
  if (root.empty()) return std::nullopt;

  LabelFile file;
  const pugi::xml_node size = root.child("size");
  ListedPhoto photo{.declared_size = declared_size(number_or_zero(size, "width"), number_or_zero(size, "height")),
                    .path = locate_own_photo(path, text_in(root, "filename"), finder, file.findings)};
  photo.name = photo.path.filename().string();
  for (const pugi::xml_node object : root.children("object")) {
    photo.marks.push_back(at_place([&] { return read_object(object, file); }, "object ", photo.marks.size() + 1));
    if (photo.marks.back().crowd) file.findings.note("difficult objects, which are ignored", photo.name);
  }
  file.photos.push_back(std::move(photo));
  file.sort_classes();
  return file;
}

}  // namespace pomona::labels::voc
