#pragma once

#include <csignal>

namespace muster::bench {

/// Blocks SIGINT, SIGTERM, SIGHUP and SIGPIPE on the calling thread during its lifetime. A signal
/// that is still pending on destruction is delivered then.
class termination_signal_blocker {
 public:
  termination_signal_blocker();
  ~termination_signal_blocker();
  termination_signal_blocker(const termination_signal_blocker&) = delete;
  termination_signal_blocker& operator=(const termination_signal_blocker&) = delete;

 private:
  sigset_t previous_signal_mask_{};
};

/// Returns whether a signal that `termination_signal_blocker` blocks is pending.
[[nodiscard]] bool is_interrupt_pending();
/// Like `is_interrupt_pending`, but also consumes the signal, so it no longer terminates the
/// program.
[[nodiscard]] bool consume_interrupt();
/// Throws if `is_interrupt_pending()`. Every wait loop must call this frequently.
void throw_if_interrupted();

}  // namespace muster::bench
