// YOLO's data.yaml, which names the classes and says where each split's photos are.
#pragma once

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "pomona/data/labels/splits.hpp"
#include "pomona/data/labels/yolo.hpp"

namespace pomona::labels::yolo {

/// Whether a line near the start begins with one of the file's keys. In braces, a quoted key is JSON's.
inline bool is_config(std::string_view bytes) {
  const std::string_view before_key = trimmed(bytes).starts_with('{') ? "{ " : "\"'";
  for (Lines lines(bytes.substr(0, most_yaml_bytes)); auto line = lines.next_filled();) {
    line->remove_prefix(std::min(line->find_first_not_of(before_key), line->size()));
    const std::size_t colon = line->find(':');
    const std::string_view key = line->substr(0, line->find_first_of(":\"' "));
    if (colon <= key.size() + 1 && (key == "names" || key == "train" || key == "val")) return true;
  }
  return false;
}

/// An alias shares its anchor's nodes, so a small file can stand for a huge one. This stops as soon as it is too large.
inline void measure_expanded(const YAML::Node& node, int depth, std::size_t& bytes) {
  require_at_most(bytes += 1 + node.Scalar().size(), 2 * most_yaml_bytes, "bytes with its aliases expanded");
  if (node.IsSequence() || node.IsMap()) require_shallow(depth);
  for (const auto& child : node) {
    if (node.IsMap()) measure_expanded(child.first, depth + 1, bytes);
    measure_expanded(node.IsMap() ? child.second : YAML::Node(child), depth + 1, bytes);
  }
}

inline YAML::Node parse_yaml(std::string_view bytes) {
  require_at_most(bytes.size(), most_yaml_bytes, "bytes of YAML");
  require_utf8(bytes);
  std::string yaml(bytes);  // yaml-cpp does not end a line at a lone CR.
  if (yaml.find('\n') == yaml.npos) std::ranges::replace(yaml, '\r', '\n');
  try {
    const YAML::Node root = YAML::Load(yaml);
    std::size_t expanded = 0;
    measure_expanded(root, 1, expanded);
    return root;
  } catch (const YAML::DeepRecursion&) {
    require_shallow(most_nesting + 1);
    throw;
  } catch (const YAML::Exception& error) {
    fail("not YAML at line ", error.mark.line + 1, ": ", error.msg);
  }
}

inline int read_index(const YAML::Node& node, std::string_view what) {
  const double index = parse_number(node.Scalar()).value_or(-1);
  require(index >= 0 && index < most_class_indices && index == std::trunc(index), "line ", node.Mark().line + 1, ": ",
          what, " must be a whole number from 0 and below ", most_class_indices, ", not ", in_quotes(node.Scalar()));
  return static_cast<int>(index);
}

/// A list, or a map from index to name. An index that a map leaves out is its own name.
inline std::vector<std::string> read_names(const YAML::Node& listed) {
  require(listed.IsSequence() || listed.IsMap(), "'names' must be a list, or a map from index to name");
  std::vector<std::string> names;
  for (const auto& entry : listed) {
    const std::size_t index = listed.IsMap() ? read_index(entry.first, "a class") : names.size();
    while (names.size() <= index) names.push_back(std::to_string(names.size()));
    names[index] = trimmed((listed.IsMap() ? entry.second : YAML::Node(entry)).Scalar());
    require(!names[index].empty(), "the class ", index, " has no name");
  }
  return names;
}

class Config {
 public:
  Config(std::string_view bytes, const Path& path) : folder_(path.parent_path() / "") {
    const YAML::Node root = parse_yaml(bytes);
    require(root.IsMap(), "this YAML has no keys such as 'train' and 'names'");
    std::optional<int> count;
    std::unordered_set<std::string> keys;
    for (const auto& entry : root) {
      const std::string& key = entry.first.Scalar();
      const YAML::Node& value = entry.second;
      if (value.IsNull()) continue;
      require(keys.insert(key).second, "the key ", in_quotes(key), " appears twice");
      require(key != "kpt_shape", "YOLO's keypoint datasets are not read");
      if (key == "names") names_ = read_names(value);
      if (key == "nc") count = read_index(value, "'nc'");
      if (key == "path") stated_root_ = value.Scalar();
      if (const std::string split = split_called(key); !split.empty()) add_places(split, value);
    }
    require(names_.empty() || !count || *count == std::ssize(names_), "'nc' is ", count.value_or(0), ", but there are ",
            names_.size(), " names");
    while (std::ssize(names_) < count.value_or(0)) names_.push_back(std::to_string(names_.size()));
  }

  const std::vector<std::string>& names() const { return names_; }

  /// Those whose photos are on this computer. One that repeats an earlier one is left out.
  std::vector<std::string> splits() const {
    std::vector<std::string> present;
    for (const std::string& split : listed_splits()) {
      const auto is_here = [&](const std::string& place) { return find(place).has_value(); };
      const auto is_repeated = [&](const std::string& earlier) { return are_same(earlier, split); };
      if (std::ranges::any_of(places_.at(split), is_here) && std::ranges::none_of(present, is_repeated)) {
        present.push_back(split);
      }
    }
    return present;
  }

  /// A split other than train may be all negatives, provided that train has labels.
  LabelFile read_split(const std::string& asked) const {
    const std::string split = choose_split(asked, listed_splits());
    Files files = files_of(split);
    if (!any_has_labels(files.photos) && !(places_.contains("train") && any_has_labels(files_of("train").photos))) {
      refuse_as_unlabelled(files.photos[0]);
    }
    for (const std::string& other : listed_splits()) {
      if (other != split && are_same(other, split)) {
        files.findings.note(text("splits with the same photos as ", split, ", whose scores would mean little"), other);
      }
    }
    LabelFile file = read(files.photos, names_);
    file.findings.add(files.findings);
    note_unused(files.others, file);
    return file;
  }

 private:
  struct Files {
    std::vector<Path> photos;
    std::vector<Path> others;
    Findings findings;
  };

  Files files_of(const std::string& split) const {
    Files files;
    for (const std::string& place : places_.at(split)) {
      const Path path = locate(place, split, files.findings);
      if (is_folder(path)) {
        add_folder(path, files);
      } else {
        at_place([&] { add_list(path, files); }, place);
      }
    }
    require(!files.photos.empty(), "there are no photos in the ", split, " split");
    std::unordered_set<std::string> seen;
    std::erase_if(files.photos, [&](const Path& photo) {
      const bool is_repeated = !seen.insert(photo.string()).second;
      if (is_repeated) files.findings.note("photos listed again, and loaded once", photo.filename().string());
      return is_repeated;
    });
    return files;
  }

  void add_places(const std::string& split, const YAML::Node& value) {
    require(!value.IsMap(), "'", split, "' must be a folder, a list of folders or a text file");
    const auto add = [&](const YAML::Node& place) {
      if (!place.Scalar().empty()) places_[split].push_back(place.Scalar());
    };
    add(value);
    for (const auto& place : value) add(place);
  }

  std::vector<std::string> listed_splits() const {
    std::vector<std::string> listed;
    for (const std::string_view split : split_names) {
      if (places_.contains(std::string(split))) listed.emplace_back(split);
    }
    return listed;
  }

  bool are_same(const std::string& a, const std::string& b) const {
    const auto found = [&](const std::string& place) { return find(place).value_or(Found()).path; };
    return std::ranges::equal(places_.at(a), places_.at(b), is_same_file, found, found);
  }

  struct Found {
    Path path;
    bool is_moved = false;
  };

  /// Under `path`, or else under the file's own folder. Roboflow puts one "../" too many in front, and a path from
  /// another computer may still end in the right folders.
  std::optional<Found> find(const std::string& place, const Path& list_folder = {}) const {
    Path rest = with_forward_slashes(place);
    const Path root = folder_ / with_forward_slashes(stated_root_);
    for (bool is_cut = false;;) {
      for (const Path& base : {list_folder.empty() ? root : list_folder, root, folder_}) {
        const Path path = tidied(base / rest);
        std::error_code absent;
        if (exists(path, absent)) return Found{path, is_cut || (base != root && base != list_folder)};
      }
      const std::string whole = rest.string();
      const std::size_t slash = whole.find('/');
      const bool goes_up = whole.starts_with("../");
      const auto folders = std::ranges::count(whole.substr(0, whole.size() - 1), '/');
      if (folders > most_nesting || (folders < 2 && !goes_up)) return std::nullopt;
      rest = whole.substr(slash + 1);
      is_cut = is_cut || !goes_up;
    }
  }

  /// Without "./", which would otherwise show in every photo's name.
  static Path tidied(const Path& path) {
    Path plain;
    for (const Path& part : path) {
      if (part != "." && !part.empty()) plain /= part;
    }
    return plain.empty() ? "." : plain;
  }

  Path locate(const std::string& place, const std::string& split, Findings& findings) const {
    const std::optional<Found> found = find(place);
    require(found.has_value(), "cannot find ", place, ", the photos of the ", split, " split");
    if (found->is_moved)
      findings.note("paths that lead nowhere here, taken from the YAML file's folder instead",
                    stated_root_.empty() ? place : stated_root_);
    return found->path;
  }

  static void add_folder(const Path& folder, Files& files) {
    const Path twin = twin_folder(folder, "images", "labels");
    for (const Path& searched : {folder, twin}) {
      if (!is_folder(searched)) continue;
      for (Path& file : files_under(searched)) {
        const bool is_photo = searched == folder && photo_search::is_named_as_photo(file);
        (is_photo ? files.photos : files.others).push_back(std::move(file));
      }
    }
  }

  void add_list(const Path& list, Files& files) const {
    read_lines(read_text(list), [&](std::string_view line) {
      const std::optional<Found> found = find(std::string(line), list.parent_path() / ".");
      require(found.has_value(), "cannot find the photo ", line);
      if (found->is_moved)
        files.findings.note("listed photos found by the end of their path", found->path.filename().string());
      files.photos.push_back(found->path);
    });
  }

  Path folder_;
  std::string stated_root_;
  std::vector<std::string> names_;
  std::map<std::string, std::vector<std::string>> places_;
};

/// The YOLO configuration at a path, or directly in a folder.
inline std::optional<Path> find_config(const Path& path) {
  std::vector<std::string> found;
  for (const Path& file : is_folder(path) ? entries_of(path) : std::vector{path}) {
    const std::string extension = lower_case_extension(file);
    if (!is_file(file) || (file != path && extension != ".yaml" && extension != ".yml")) continue;
    if (file_size(file) <= most_yaml_bytes && is_config(read_text(file))) found.push_back(file.string());
  }
  require(found.size() <= 1, path.string(), ": there are several YOLO files; name one of ", comma_separated(found));
  return found.empty() ? std::nullopt : std::optional<Path>(found[0]);
}

inline Config read_config(const Path& path) {
  const std::string bytes = read_text(path);
  return at_place([&] { return Config(bytes, path); }, path.string());
}

/// For labels given without their data.yaml: the names in a class list beside `label_file` or up to two folders above
/// it, or in a data.yaml there.
inline std::vector<std::string> names_near(const Path& label_file) {
  Path folder = label_file.parent_path() / ".";
  for (int level = 0; level <= 2; ++level, folder /= "..") {
    for (const char* name : {"classes.txt", "labels.txt", "obj.names"}) {
      if (is_file(folder / name)) return read_name_list(folder / name);
    }
    if (is_file(folder / "data.yaml")) return read_config(folder / "data.yaml").names();
  }
  return {};
}

}  // namespace pomona::labels::yolo
