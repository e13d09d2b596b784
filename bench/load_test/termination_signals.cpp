#include <muster/bench/load_test/termination_signals.hpp>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace muster::bench {
namespace {

constexpr std::array termination_signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

sigset_t get_unignored_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal_number : termination_signals) {
    struct sigaction action{};
    // Skip ignored signals (as under `nohup`): blocking one would make it appear as pending.
    sigaction(signal_number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal_number);
  }
  return signals;
}

}  // namespace

termination_signal_blocker::termination_signal_blocker() {
  const sigset_t blocked_signals = get_unignored_signals();
  pthread_sigmask(SIG_BLOCK, &blocked_signals, &previous_signal_mask_);
}

termination_signal_blocker::~termination_signal_blocker() {
  pthread_sigmask(SIG_SETMASK, &previous_signal_mask_, nullptr);
}

bool is_interrupt_pending() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(termination_signals, [&](int signal_number) {
    return sigismember(&pending, signal_number) == 1;
  });
}

bool consume_interrupt() {
  const sigset_t blocked_signals = get_unignored_signals();
  const timespec zero_timeout{};
  return sigtimedwait(&blocked_signals, nullptr, &zero_timeout) > 0;
}

void throw_if_interrupted() {
  if (is_interrupt_pending()) throw std::runtime_error("interrupted");
}

}  // namespace muster::bench
