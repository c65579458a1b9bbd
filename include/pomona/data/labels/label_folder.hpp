// A folder of label files, at any depth, as one list of photos.
#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "pomona/data/labels/any_file.hpp"
#include "pomona/data/labels/splits.hpp"

namespace pomona::labels {

inline bool could_hold_labels(const Path& path) {
  constexpr std::array<std::string_view, 5> extensions{".json", ".xml", ".csv", ".tsv", ".txt"};
  return std::ranges::count(extensions, lower_case_extension(path)) > 0 && !yolo::is_class_list(path) &&
         !lower_case(path.filename().string()).starts_with("readme");
}

struct FolderContent {
  Path root;
  std::vector<Path> label_files;
  std::vector<Path> photos;

  /// A folder with only photos or only labels is taken together with its twin.
  explicit FolderContent(Path folder) : root(std::move(folder)) {
    for (const Path& file : files_under(root)) {
      if (could_hold_labels(file)) label_files.push_back(file);
      if (photo_search::is_named_as_photo(file)) photos.push_back(file);
    }
    if (photos.empty()) add_twin("labels", "images", photo_search::is_named_as_photo, photos);
    if (label_files.empty()) add_twin("images", "labels", could_hold_labels, label_files);
  }

  /// Those that have label files. None unless the files lie in two or more folders such as train and val.
  std::vector<std::string> splits() const {
    std::set<std::string> labelled;
    for (const Path& file : label_files) labelled.insert(split_of(file, root));
    std::set<std::string> seen = labelled;
    for (const Path& photo : photos) seen.insert(split_of(photo, root));
    seen.erase("");
    std::vector<std::string> present;
    for (const std::string_view split : split_names) {
      if (seen.size() > 1 && labelled.contains(std::string(split))) present.emplace_back(split);
    }
    return present;
  }

  void keep_split(const std::string& split, Findings& findings) {
    std::erase_if(photos, [&](const Path& photo) { return split_of(photo, root) != split; });
    std::erase_if(label_files, [&](const Path& file) {
      const std::string own = split_of(file, root);
      if (own.empty()) findings.note("files passed over, as they are in no split's folder", file.filename().string());
      return own != split;
    });
  }

 private:
  void add_twin(const char* own, const char* other, bool (*is_wanted)(const Path&), std::vector<Path>& files) const {
    const Path twin = twin_folder(root, own, other);
    if (is_folder(twin)) std::ranges::copy_if(files_under(twin), std::back_inserter(files), is_wanted);
  }
};

/// Joins label files of one format. Classes match by name, and the files' own ids are dropped, as they would clash.
class JoinedFiles {
 public:
  const std::optional<Format>& format() const { return format_; }

  void add(Reading reading, const Path& path) {
    if (format_ && format_ != reading.format) {
      fail("the labels are in several formats, so name a file or a folder that has one: ", paths_[0], " is ",
           format_->name, " and ", path.string(), " is ", reading.format.name);
    }
    format_ = reading.format;
    paths_.push_back(path.string());
    LabelFile& file = reading.file;
    for (const std::string& name : file.classes) whole_.label_of(name);
    whole_.class_ids = std::move(file.class_ids);
    whole_.findings.add(file.findings);
    for (ListedPhoto& photo : file.photos) {
      for (Mark& mark : photo.marks) {
        if (mark.label != Mark::no_class) mark.label = whole_.label_of(file.classes[mark.label]);
      }
      add_photo(std::move(photo));
    }
  }

  LabelFile finish() && {
    if (paths_.size() == 1) return std::move(whole_);
    if (!format_->is_per_photo) require_one_split();
    whole_.class_ids.clear();
    for (ListedPhoto& photo : whole_.photos) photo.id.reset();
    whole_.sort_classes();
    return std::move(whole_);
  }

 private:
  /// A photo may have a list of points for each class.
  void add_photo(ListedPhoto photo) {
    const auto [entry, is_new] = indices_.try_emplace(photo.path.lexically_normal().string(), whole_.photos.size());
    if (is_new || whole_.photos[entry->second].label_file == photo.label_file) {
      return whole_.photos.push_back(std::move(photo));
    }
    ListedPhoto& earlier = whole_.photos[entry->second];
    require(format_ == formats::berry_list, earlier.label_file.string(), " and ", photo.label_file.string(),
            " both label ", entry->first, "; name one of them");
    earlier.marks.insert(earlier.marks.end(), photo.marks.begin(), photo.marks.end());
  }

  /// Joining train.json and test.json would train on the test photos.
  void require_one_split() const {
    std::set<std::string> splits;
    for (const std::string& path : paths_) {
      const std::string stem = Path(path).stem().string();
      std::string split;
      for (const std::string_view word :
           fields_of(stem, [](char letter) { return std::ispunct(letter, std::locale::classic()); })) {
        if (split.empty()) split = split_called(std::string(word));
      }
      splits.insert(split);
    }
    require(splits.size() == 1, "these files hold different splits, so name one of ", comma_separated(paths_));
  }

  std::optional<Format> format_;
  std::vector<std::string> paths_;
  std::unordered_map<std::string, std::size_t> indices_;
  LabelFile whole_;
};

/// Tools that keep a file for each photo save none for a photo that was passed over, so it is not known to be empty.
inline void note_unlabelled_photos(const std::vector<Path>& photos, LabelFile& file) {
  const Path here = std::filesystem::current_path();
  const auto key = [&](const Path& path) { return (here / path).lexically_normal().replace_extension().string(); };
  std::unordered_set<std::string> labelled;
  for (const ListedPhoto& photo : file.photos) labelled.insert(key(photo.path));
  for (const Path& photo : photos) {
    if (!labelled.contains(key(photo))) {
      file.findings.note("photos left out, as they have no labels", photo.filename().string());
    }
  }
}

/// Photos count as negatives only in an images folder or among labelled ones, and not where results were saved, say.
inline LabelFile read_yolo_folder(const FolderContent& content, const Path& first_label_file) {
  std::set<Path> labelled_folders;
  for (const Path& file : content.label_files) {
    if (lower_case_extension(file) == ".txt") labelled_folders.insert(file.parent_path());
  }
  std::vector<Path> photos;
  yolo::LabelPlaces places;
  std::ranges::copy_if(content.photos, std::back_inserter(photos), [&](const Path& photo) {
    return places(photo).size() > 1 || labelled_folders.contains(photo.parent_path());
  });
  require(!photos.empty(), "there are no photos beside ", first_label_file.string(), " or in an images folder");
  if (!yolo::any_has_labels(photos)) yolo::refuse_as_unlabelled(photos[0]);
  LabelFile file = yolo::read(photos, yolo::names_near(first_label_file));
  yolo::note_unused(content.label_files, file);
  return file;
}

inline LabelFile read_files(const FolderContent& content, const LoadOptions& options, Findings& findings) {
  PhotoFinder finder;
  JoinedFiles joined;
  Path first_yolo_file;
  std::vector<Path> empty_files, other_files;
  for (const Path& path : content.label_files) {
    const bool is_text = lower_case_extension(path) == ".txt";
    if (is_text && joined.format() == formats::yolo) continue;
    const std::string bytes = read_text(path);
    auto reading = at_place([&] { return read_any_format(bytes, path, options, finder); }, path.string());
    if (reading && reading->format == formats::yolo && !is_text) reading.reset();
    if (!reading) {
      require(!trimmed(bytes).empty() || is_text, path.string(), ": the file is empty");
      (trimmed(bytes).empty() ? empty_files : other_files).push_back(path);
      continue;
    }
    if (reading->format == formats::yolo) first_yolo_file = path;
    joined.add(std::move(*reading), path);
  }
  for (const Path& path : other_files) {
    if (joined.format() == formats::yolo && lower_case_extension(path) == ".txt") continue;
    findings.note("files passed over, as they are in no known label format or belong to no photo",
                  path.filename().string());
  }
  if (!joined.format() && !empty_files.empty()) first_yolo_file = empty_files[0];
  if (!first_yolo_file.empty()) return read_yolo_folder(content, first_yolo_file);
  require(joined.format().has_value(), "there are no labels in this folder; ", formats_read);
  if (joined.format() == formats::berry_list) {
    for (const Path& path : empty_files) {
      std::optional<LabelFile> none = at_place([&] { return berry_list::read("", path, finder); }, path.string());
      if (!none) continue;
      none->photos[0].label_file = path;
      joined.add({formats::berry_list, std::move(*none)}, path);
    }
  }
  return std::move(joined).finish();
}

inline LabelFile read_folder(const Path& folder, const LoadOptions& options) {
  FolderContent content(folder);
  Findings findings;
  const std::vector<std::string> splits = content.splits();
  if (!splits.empty() || !options.split.empty()) content.keep_split(choose_split(options.split, splits), findings);
  LabelFile file = read_files(content, options, findings);
  file.findings.add(findings);
  note_unlabelled_photos(content.photos, file);
  return file;
}

}  // namespace pomona::labels
