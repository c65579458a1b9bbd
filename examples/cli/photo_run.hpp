// What `detect` and `segment` share: finding photos, reading them ahead, and writing results behind.
#pragma once

#include <deque>
#include <future>

#include "predict.hpp"

namespace cli {

class PhotoRun {
 public:
  /// Photos inside the `own_folders` of the output folder are results of an earlier run, and are passed over.
  PhotoRun(const PhotoArguments& arguments, const std::vector<std::string>& own_folders);

  /// A name is the path from the photos' common folder, so equal file names in different folders stay apart.
  std::vector<std::string> names() const;

  /// One unreadable photo is reported, and does not stop the others.
  void for_each(const char* label, const std::function<void(const std::string& name, pomona::Image photo)>& visit);

  /// Runs `write` on another thread, since encoding a picture can take longer than predicting.
  void in_background(std::function<void()> write);
  void add_picture(const std::string& name, pomona::Image photo, std::function<void(pomona::Image&)> draw);

  /// Waits for the writes. `done` says what was done to the photos, as in "Segmented".
  Outcome finish(const std::string& done);

 private:
  void wait_until(std::size_t most_running);

  PhotoArguments arguments_;
  std::vector<Path> paths_;
  std::vector<std::string> unreadable_;
  std::deque<std::future<void>> writes_;
};

}  // namespace cli
