// A progress bar with the time left, on standard error. In a log file it is a line every few seconds instead.
#pragma once

#include <unistd.h>

#include <chrono>
#include <iomanip>
#include <iostream>
#include <string>

#include "pomona/core/error.hpp"
#include "pomona/core/portable.hpp"

namespace cli {

inline std::string decimals(double value, int places) {
  return pomona::text(std::fixed, std::setprecision(places), value);
}

class Progress {
 public:
  explicit Progress(std::string label) : label_(std::move(label)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { end_line(); }

  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// This much was done before, so it says nothing of the pace.
  void start_from(pomona::Index done) { done_before_ = done; }

  void update(pomona::Index done, pomona::Index total, const std::string& note = "") {
    const double now = seconds();
    const bool finished = done == total;
    if (finished ? last_shown_ == 0 : now - last_shown_ < (terminal_ ? 0.2 : 5)) return;
    last_shown_ = now;
    constexpr int width = 24;
    const auto filled = static_cast<std::size_t>(width * done / total);
    const double left = now * static_cast<double>(total - done) / static_cast<double>(done - done_before_);
    std::cerr << pomona::text(terminal_ ? "\r\033[K" : "", label_, " [", std::string(filled, '#'),
                              std::string(width - filled, '.'), "] ", done, '/', total, note.empty() ? "" : "  ", note,
                              "  ", clock_time(finished ? now : left), finished ? "" : " left", terminal_ ? "" : "\n");
    line_open_ = terminal_;
  }

  /// Call before printing anything else.
  void end_line() {
    if (line_open_) std::cerr << '\n';
    line_open_ = false;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static std::string clock_time(double seconds) {
    const auto whole = static_cast<long>(seconds);
    const auto two_digits = [](long value) { return pomona::text(std::setfill('0'), std::setw(2), value); };
    if (whole < 3600) return pomona::text(whole / 60, ':', two_digits(whole % 60));
    return pomona::text(whole / 3600, ':', two_digits(whole / 60 % 60), ':', two_digits(whole % 60));
  }

  std::string label_;
  Clock::time_point start_ = Clock::now();
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  pomona::Index done_before_ = 0;
  double last_shown_ = 0;
  bool line_open_ = false;
};

}  // namespace cli
