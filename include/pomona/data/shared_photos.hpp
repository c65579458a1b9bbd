// Finds photos that two datasets share. A model that is scored on what it was trained on looks better than it is.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "pomona/data/labels/labelme.hpp"

namespace pomona {

struct SharedPhoto {
  std::size_t first = 0;   ///< An index into the first dataset's photos.
  std::size_t second = 0;  ///< And into the second's.
  bool identical = false;  ///< Byte for byte. Otherwise their names say that they are copies or tiles of one photo.
};

namespace shared_photos {

/// Without a tile's place: a word and numbers, as in "_tile_3" and "_x512_y0", or up to two small numbers that follow a
/// camera's counter, as in "DSC_1246_3".
inline std::string without_tile_suffix(std::string stem) {
  for (const std::string_view word : {"_tile", "_patch", "_crop", "_slice", "_x"}) {
    const std::size_t at = stem.rfind(word);
    if (at != stem.npos && labels::is_digit(stem.back()) &&
        stem.find_first_not_of("0123456789_-xyrc", at + word.size()) == stem.npos) {
      return stem.substr(0, at);
    }
  }
  for (int numbers = 0; numbers < 2; ++numbers) {
    const std::size_t at = stem.find_last_not_of("0123456789");
    if (at == stem.npos || stem[at] != '_' || stem.size() - at < 2 || stem.size() - at > 4) break;
    const std::string rest = stem.substr(0, at);
    if (std::ranges::search_n(rest, 4, true, {}, labels::is_digit).empty()) break;
    stem = rest;
  }
  return stem;
}

inline std::string stem_of(const std::string& name) {
  return lower_case(labels::with_forward_slashes(name).stem().string());
}

/// The stem of the photo that this one was made from. Roboflow calls its copies of a.jpg a_jpg.rf.<hash>.jpg.
inline std::string source_of(std::string stem) {
  if (const std::size_t hash = stem.find(".rf."); hash != stem.npos) stem.erase(std::min(stem.rfind('_', hash), hash));
  return without_tile_suffix(labels::PhotoFinder::without_upload_prefix(stem));
}

/// Tells photos' bytes apart, and reads them only when their lengths are equal.
class Content {
 public:
  explicit Content(Path path) : path_(std::move(path)) {
    std::error_code absent;
    length_ = photo_search::is_named_as_photo(path_) ? file_size(path_, absent) : bytes().size();
  }

  std::uintmax_t length() const { return length_; }
  std::pair<std::uintmax_t, std::size_t> fingerprint() const { return {length_, std::hash<std::string>()(bytes())}; }

 private:
  std::string bytes() const {
    std::string own = read_file(path_, most_photo_bytes);
    const bool is_photo = own.starts_with("\xff\xd8") || own.starts_with("\x89PNG");
    return is_photo ? own : labels::labelme::read_embedded_photo(path_);
  }

  Path path_;
  std::uintmax_t length_ = 0;
};

/// For each of `second`, the index of an identical one of `first`.
template <class Photos, class OtherPhotos>
std::vector<std::optional<std::size_t>> find_identical(const Photos& first, const OtherPhotos& second) {
  std::vector<Content> others;
  std::set<std::uintmax_t> other_lengths, common_lengths;
  for (const auto& photo : second) other_lengths.insert(others.emplace_back(photo.path).length());
  std::map<std::pair<std::uintmax_t, std::size_t>, std::size_t> indices;
  for (std::size_t i = 0; i < first.size(); ++i) {
    const Content content(first[i].path);
    if (!other_lengths.contains(content.length())) continue;
    common_lengths.insert(content.length());
    indices.emplace(content.fingerprint(), i);
  }
  std::vector<std::optional<std::size_t>> twins(others.size());
  for (std::size_t i = 0; i < others.size(); ++i) {
    if (!common_lengths.contains(others[i].length())) continue;
    if (const auto twin = indices.find(others[i].fingerprint()); twin != indices.end()) twins[i] = twin->second;
  }
  return twins;
}

}  // namespace shared_photos

/// One entry for each photo of `second` that `first` has too. Either may be a `Dataset` or a `MaskDataset`. Equal names
/// alone are no evidence, since every memory card has an IMG_0001.
template <class First, class Second>
std::vector<SharedPhoto> find_shared_photos(const First& first, const Second& second) {
  using namespace shared_photos;
  std::unordered_map<std::string, std::size_t> originals, derived;
  for (std::size_t i = 0; i < first.photos.size(); ++i) {
    const std::string stem = stem_of(first.photos[i].name), source = source_of(stem);
    (source == stem ? originals : derived).emplace(source, i);
  }
  const std::vector<std::optional<std::size_t>> twins = find_identical(first.photos, second.photos);
  std::vector<SharedPhoto> shared;
  for (std::size_t i = 0; i < second.photos.size(); ++i) {
    const std::string stem = stem_of(second.photos[i].name), source = source_of(stem);
    if (twins[i]) {
      shared.push_back({*twins[i], i, true});
    } else if (derived.contains(source)) {
      shared.push_back({derived[source], i});
    } else if (source != stem && originals.contains(source)) {
      shared.push_back({originals[source], i});
    }
  }
  return shared;
}

}  // namespace pomona
