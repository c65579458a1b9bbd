// Tiny data for `pomona train`, and runs of it that a test can signal.
#pragma once

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "support/program.hpp"

namespace pomona::test {

inline void sleep_for_ms(double ms) { std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(ms)); }

/// A shell command in the background.
class Child {
 public:
  explicit Child(const std::string& command) : id_(fork()) {
    REQUIRE(id_ >= 0);
    if (id_ != 0) return;
    std::signal(SIGINT, SIG_DFL);
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(127);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { end_with(SIGTERM); }

  bool running() { return !(ended_ = ended_ || waitpid(id_, &status_, WNOHANG) == id_); }

  /// Returns the status, as waitpid() gives it. Signal 0 only waits.
  int end_with(int signal) {
    if (running() && kill(id_, signal) == 0) ended_ = waitpid(id_, &status_, 0) == id_;
    return status_;
  }

 private:
  pid_t id_;
  int status_ = 0;
  bool ended_ = false;
};

inline bool died_of(int status, int signal) { return WIFSIGNALED(status) && WTERMSIG(status) == signal; }

struct Trainings : Program {
  Trainings();

  /// The start of a command that trains this model.
  static std::string train(const std::string& model) {
    return "train --model " + model +
           (model.starts_with("tree") ? " --data trees " : " --data orchard/via.json --point-box 28 ");
  }

  Child start(const std::string& arguments) const {
    return Child(text("cd ", path(), " && exec env ", environment, ' ', Path(POMONA_PROGRAM), ' ', arguments,
                      " --device cpu >child.txt 2>&1"));
  }

  Index logged_steps(const Path& folder) const {
    std::ifstream log(path() / folder / "log.csv");
    return std::max<Index>(std::count(std::istreambuf_iterator(log), {}, '\n') - 1, 0);
  }

  void await_step(Child& child, const Path& folder, Index step) const {
    while (child.running() && logged_steps(folder) < step) sleep_for_ms(5);
  }

  void check_same_files(const Path& folder, const Path& expected) const {
    for (const char* name : {"model.safetensors", "checkpoint.safetensors", "log.csv", "report.html"}) {
      INFO((folder / name));
      CHECK((read(folder / name) == read(expected / name)));
    }
  }
};

}  // namespace pomona::test
