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

  struct Named {
    Path path;
    /// The path from the photos' common folder, so equal file names in different folders stay apart.
    std::string name;
    /// Likewise, or for the common folder itself, its own name.
    std::string folder;
    /// The name with no extension. Photos that would then share it keep theirs.
    std::string stem;
    bool unreadable = false;
  };

  const std::vector<Named>& photos() const { return photos_; }
  std::vector<std::string> names() const;

  /// `prepare` runs on other threads for up to `ahead` photos, and what it returns runs on this one, in order.
  /// One unreadable photo is reported, and does not stop the others.
  using Visit = std::function<void()>;
  void for_each(const char* label, int ahead, const std::function<Visit(const Named&, pomona::Image)>& prepare);
  void for_each(const char* label, const std::function<void(const std::string& name, pomona::Image)>& visit);

  /// Runs `write` on another thread, since encoding a picture can take longer than predicting.
  void in_background(std::function<void()> write);
  void add_picture(const std::string& name, pomona::Image photo, std::function<void(pomona::Image&)> draw);

  /// Waits for the writes. `done` says what was done to the photos, as in "Segmented".
  Outcome finish(const std::string& done);

 private:
  void wait_until(std::size_t most_running);

  PhotoArguments arguments_;
  std::vector<Named> photos_;
  std::deque<std::future<void>> writes_;
};

}  // namespace cli
