#include "photo_run.hpp"

#include "pomona/core/prefetch.hpp"
#include "pomona/data/image_file.hpp"
#include "progress.hpp"

namespace cli {

using namespace pomona;

namespace {

Path full_path(const Path& path) { return absolute(path).lexically_normal(); }

bool is_inside(const Path& path, const Path& folder) { return *path.lexically_relative(folder).begin() != ".."; }

}  // namespace

PhotoRun::PhotoRun(const PhotoArguments& arguments, const std::vector<std::string>& own_folders)
    : arguments_(arguments), paths_(find_photos(arguments.photos)) {
  for (const std::string& name : own_folders) {
    const Path own = weakly_canonical(absolute(arguments.out / name));
    std::erase_if(paths_, [&](const Path& photo) { return is_inside(canonical(photo), own); });
    require(!paths_.empty(), "the photos are in ", own.string(), ", where the results would go: choose another --out");
  }
  make_folder(arguments.out);
}

std::vector<std::string> PhotoRun::names() const {
  Path folder = full_path(paths_.front()).parent_path();
  for (const Path& path : paths_) {
    while (!is_inside(full_path(path), folder)) folder = folder.parent_path();
  }
  std::vector<std::string> names;
  names.reserve(paths_.size());
  for (const Path& path : paths_) names.push_back(full_path(path).lexically_relative(folder).generic_string());
  return names;
}

void PhotoRun::for_each(const char* label, const std::function<void(const std::string&, Image)>& visit) {
  const std::vector<std::string> all_names = names();
  Prefetch<Image> photos(std::ssize(paths_), decoding_threads() - 1, [&](Index i) { return read_image(paths_[i]); });
  Progress progress(label);
  for (Index i = 0; i < std::ssize(paths_); progress.update(++i, std::ssize(paths_))) {
    Image photo;
    try {
      photo = photos.next();
    } catch (const Error& error) {
      if (paths_.size() == 1) throw;
      progress.end_line();
      std::cerr << "pomona: " << error.what() << '\n';
      unreadable_.push_back(paths_[i].string());
      continue;
    }
    visit(all_names[i], std::move(photo));
  }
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
  const std::size_t read = paths_.size() - unreadable_.size();
  return {{{"images", read}, {"unreadable", unreadable_}},
          text(done, ' ', read, read == 1 ? " photo" : " photos",
               unreadable_.empty() ? "" : text("; ", unreadable_.size(), " could not be read"),
               ". Results: ", arguments_.out.string(), '\n'),
          unreadable_.empty()};
}

void PhotoRun::wait_until(std::size_t most_running) {
  for (; writes_.size() > most_running; writes_.pop_front()) writes_.front().get();
}

}  // namespace cli
