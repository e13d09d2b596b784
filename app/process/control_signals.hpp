#pragma once

#include <csignal>

namespace muster {

/// Blocks SIGHUP, SIGTERM and SIGINT in the calling thread and in threads that it starts later, so
/// that `wait_for_reload` can receive them.
class control_signals {
 public:
  control_signals() {
    sigemptyset(&stop_signals_);
    sigaddset(&stop_signals_, SIGTERM);
    sigaddset(&stop_signals_, SIGINT);
    all_signals_ = stop_signals_;
    sigaddset(&all_signals_, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &all_signals_, nullptr);
  }

  /// Waits for a signal. Returns true for SIGHUP, and false for SIGTERM or SIGINT, after which a
  /// second stop signal terminates the process immediately.
  [[nodiscard]] bool wait_for_reload() const {
    int signal_number = 0;
    sigwait(&all_signals_, &signal_number);
    if (signal_number == SIGHUP) return true;
    pthread_sigmask(SIG_UNBLOCK, &stop_signals_, nullptr);
    return false;
  }

 private:
  sigset_t stop_signals_{};
  sigset_t all_signals_{};
};

}  // namespace muster
