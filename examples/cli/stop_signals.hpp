// Puts off Ctrl-C and SIGTERM until training has saved its checkpoint.
#pragma once

#include <atomic>
#include <csignal>
#include <ctime>

namespace cli {

class StopSignals {
 public:
  StopSignals() {
    // A signal that is ignored stays so, as for a shell's background job.
    for (const int signal : signals) {
      if (std::signal(signal, note) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
    // A limit on file size then acts like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals() { restore(); }

  static bool received() { return first_ != 0; }

  /// Ends the program by the signal that came, if any did, so that a shell or scheduler knows why.
  static void pass_on() {
    restore();
    if (received()) std::raise(first_);
  }

 private:
  static constexpr int signals[] = {SIGINT, SIGTERM};

  static void restore() {
    for (const int signal : signals) {
      if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
  }

  /// A later Ctrl-C ends the program at once. One that follows closely is an echo: `timeout` sends two.
  static void note(int signal) {
    const std::time_t now = std::time(nullptr);
    if (!received()) {
      first_time_ = now;
      first_ = signal;
    } else if (signal == SIGINT && now - first_time_ > 1) {
      std::signal(signal, SIG_DFL);
      std::raise(signal);
    }
  }

  static inline std::atomic<int> first_ = 0;
  static inline std::atomic<std::time_t> first_time_ = 0;
};

}  // namespace cli
