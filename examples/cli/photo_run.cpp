#include "photo_run.hpp"

#include <set>

#include "pomona/core/prefetch.hpp"
#include "pomona/data/image_file.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

namespace {

Path full_path(const Path& path) { return absolute(path).lexically_normal(); }

bool is_inside(const Path& path, const Path& folder) { return *path.lexically_relative(folder).begin() != ".."; }

std::vector<PhotoRun::Named> named(const std::vector<Path>& paths) {
  Path common = full_path(paths.front()).parent_path();
  for (const Path& path : paths) {
    while (!is_inside(full_path(path), common)) common = common.parent_path();
  }
  std::vector<PhotoRun::Named> photos;
  std::set<Path> seen;
  std::map<std::string, int> stem_uses;
  for (const Path& path : paths) {
    const Path name = full_path(path).lexically_relative(common);
    if (!seen.insert(name).second) continue;
    const Path folder = name.has_parent_path() ? name.parent_path() : common.filename();
    photos.push_back(
        {path, name.generic_string(), folder.generic_string(), Path(name).replace_extension().generic_string()});
    ++stem_uses[photos.back().stem];
  }
  for (PhotoRun::Named& photo : photos) {
    if (stem_uses[photo.stem] > 1) photo.stem = photo.name;
  }
  return photos;
}

}  // namespace

PhotoRun::PhotoRun(const PhotoArguments& arguments, const std::vector<std::string>& own_folders)
    : arguments_(arguments) {
  std::vector<Path> paths = find_photos(arguments.photos);
  for (const std::string& name : own_folders) {
    const Path own = weakly_canonical(absolute(arguments.out / name));
    std::erase_if(paths, [&](const Path& photo) { return is_inside(weakly_canonical(absolute(photo)), own); });
    require(!paths.empty(), "the photos are in ", own.string(), ", where the results would go: choose another --out");
  }
  photos_ = named(paths);
  make_folder(arguments.out);
}

std::vector<std::string> PhotoRun::names() const {
  std::vector<std::string> names(photos_.size());
  std::ranges::transform(photos_, names.begin(), &Named::name);
  return names;
}

void PhotoRun::for_each(const char* label, int ahead, const std::function<Visit(const Named&, Image)>& prepare) {
  const Index count = std::ssize(photos_);
  Prefetch<Visit> visits(count, ahead, [&](Index i) { return prepare(photos_[i], read_image(photos_[i].path)); });
  Progress progress(label);
  for (Index i = 0; i < count; progress.update(++i, count)) {
    Visit visit;
    try {
      visit = visits.next();
    } catch (const Error& error) {
      if (count == 1) throw;
      progress.end_line();
      std::cerr << "pomona: " << error.what() << '\n';
      photos_[i].unreadable = true;
      continue;
    }
    visit();
  }
}

void PhotoRun::for_each(const char* label, const std::function<void(const std::string&, Image)>& visit) {
  for_each(label, decoding_threads() - 1, [&](const Named& photo, Image image) {
    return [&visit, &photo, pixels = std::move(image)]() mutable { visit(photo.name, std::move(pixels)); };
  });
}

void PhotoRun::in_background(std::function<void()> write) {
  wait_until(decoding_threads() - 1);
  writes_.push_back(std::async(std::launch::async, std::move(write)));
}

void PhotoRun::add_picture(const std::string& name, Image photo, std::function<void(Image&)> draw) {
  if (arguments_.no_pictures) return;
  const Path path = arguments_.out / "pictures" / (name.ends_with(".jpg") ? name : name + ".jpg");
  in_background([path, draw = std::move(draw), picture = std::move(photo)]() mutable {
    draw(picture);
    write_image(path, picture);
  });
}

Outcome PhotoRun::finish(const std::string& done) {
  wait_until(0);
  std::vector<std::string> unreadable;
  for (const Named& photo : photos_) {
    if (photo.unreadable) unreadable.push_back(photo.path.string());
  }
  const std::size_t read = photos_.size() - unreadable.size();
  return {{{"images", read}, {"unreadable", unreadable}},
          text(done, ' ', read, read == 1 ? " photo" : " photos",
               unreadable.empty() ? "" : text("; ", unreadable.size(), " could not be read"),
               ". Results: ", arguments_.out.string(), '\n'),
          unreadable.empty()};
}

void PhotoRun::wait_until(std::size_t most_running) {
  for (; writes_.size() > most_running; writes_.pop_front()) writes_.front().get();
}

}  // namespace cli
