#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include <muster/messages/time.hpp>

namespace muster::bench {

/// A child process that is killed when this object is destroyed, or when the thread that created it
/// exits or is killed.
class child_process {
 public:
  /// `arguments[0]` is the executable's path. Standard output and standard error are appended to
  /// `log_file`.
  child_process(std::vector<std::string> arguments, const std::filesystem::path& log_file);
  ~child_process();
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;

  /// Returns `nullopt` while the process runs. If a signal terminated it, returns 128 plus the
  /// signal number, as a shell does.
  [[nodiscard]] std::optional<int> poll_exit_status();
  /// Whether all threads of the process have stopped. SIGSTOP takes effect asynchronously.
  [[nodiscard]] bool is_stopped() const;
  /// Peak resident set size. 0 until `poll_exit_status` has returned a status.
  [[nodiscard]] std::size_t get_peak_memory_bytes() const { return peak_memory_bytes_; }

  /// This function and the getters below are thread-safe.
  void send_signal(int signal_number) const;

  /// Returns the user and system CPU time of all threads.
  [[nodiscard]] duration get_cpu_time() const;
  /// Sorted in descending order.
  [[nodiscard]] std::vector<duration> get_thread_cpu_times() const;
  /// Returns the resident anonymous memory (heap and stacks). Excludes code and kernel socket
  /// buffers.
  [[nodiscard]] std::size_t get_memory_bytes() const;

 private:
  pid_t pid_ = 0;
  std::optional<int> exit_status_;
  std::size_t peak_memory_bytes_ = 0;
  std::atomic<bool> is_reaped_ = false;  ///< Once reaped, `pid_` may be reused by another process.
};

}  // namespace muster::bench
