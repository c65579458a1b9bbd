// Labelled photos, whatever format they came in. Coordinates are pixels of the upright photo.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "pomona/core/box.hpp"
#include "pomona/core/files.hpp"
#include "pomona/core/shape.hpp"
#include "pomona/data/image.hpp"

namespace pomona {

/// A label file's own id for a photo or a class.
using Id = std::variant<std::int64_t, std::string>;

struct Object {
  BasicBox<double> box;
  int label = 0;
  bool crowd = false;  ///< An area to ignore, not an object to find.
  double area = 0;     ///< Sorts objects into small, medium and large. A mask's area where the file states it.
  /// If it was labelled by a point: the square around that, unclipped. Training takes this in place of `box`.
  std::optional<Box> square;
};

struct Photo {
  Path path;         ///< The photo's file, or the label file that embeds it.
  std::string name;  ///< As the label file spells it.
  Extent size;
  std::vector<Object> objects;
  std::optional<Id> id;
  std::function<Image()> reader;  ///< Set where the pixels are not simply those of `path`. See `read_photo`.

  int objects_to_find() const { return static_cast<int>(std::ranges::count(objects, false, &Object::crowd)); }
};

/// One kind of repair or oddity in the labels.
struct Finding {
  std::string what;
  std::size_t count = 0;
  std::vector<std::string> places;  ///< Every photo, file or class that it concerns.
};

struct Dataset {
  std::vector<std::string> classes;
  std::vector<Photo> photos;
  std::vector<std::string> warnings;  ///< A line for each finding.
  std::vector<Id> class_ids;          ///< One for each class, or none.
  std::vector<Finding> findings;

  /// Photos and classes with no id of their own are numbered from 1.
  Id photo_id(std::size_t index) const { return photos[index].id.value_or(static_cast<std::int64_t>(index + 1)); }
  Id class_id(std::size_t label) const {
    return class_ids.empty() ? Id(static_cast<std::int64_t>(label + 1)) : class_ids[label];
  }
};

template <class Names>
std::string comma_separated(const Names& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  return list;
}

inline std::string first_few(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 3);
  return comma_separated(std::span(names).first(shown)) + (names.size() > shown ? ", ..." : "");
}

/// `names.size()` if it is not there.
inline std::size_t index_of(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

/// The dataset with a model's labels. Classes match by name, except that one class always matches one class. A class
/// that only the model has gets an id that the data does not use.
inline Dataset with_classes(Dataset dataset, const std::vector<std::string>& model_classes) {
  if (dataset.classes.size() == 1 && model_classes.size() == 1) dataset.classes = model_classes;

  std::vector<std::size_t> model_labels;
  for (const std::string& name : dataset.classes) model_labels.push_back(index_of(model_classes, name));
  for (Photo& photo : dataset.photos) {
    for (Object& object : photo.objects) {
      const std::string& name = dataset.classes[object.label];
      const std::size_t label = model_labels[object.label];
      if (label == model_classes.size()) {
        fail("the model does not know the class '", name, "': the data has ", comma_separated(dataset.classes),
             " and the model has ", comma_separated(model_classes));
      }
      object.label = static_cast<int>(label);
    }
  }

  std::vector<Id> ids;
  auto spare_id = static_cast<std::int64_t>(dataset.classes.size());
  for (const std::string& name : model_classes) {
    const std::size_t label = index_of(dataset.classes, name);
    if (label < dataset.classes.size()) {
      ids.push_back(dataset.class_id(label));
      continue;
    }
    for (++spare_id; std::ranges::count(dataset.class_ids, Id(spare_id)) > 0;) ++spare_id;
    ids.emplace_back(spare_id);
  }
  dataset.classes = model_classes;
  dataset.class_ids = std::move(ids);
  return dataset;
}

}  // namespace pomona
