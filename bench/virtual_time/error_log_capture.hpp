#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace muster::bench {

/// Captures the errors that actors log on this thread during the object's lifetime. The backend
/// recovers from an actor's exception, so the log is the only evidence of such a bug.
///
/// The first instance permanently replaces the process's default logger, which disables log output.
class error_log_capture {
 public:
  /// An error that contains this text was injected on purpose and is ignored.
  static constexpr std::string_view injected_fault_marker = "injected fault";

  using error_callback = std::function<void(std::string)>;

  explicit error_log_capture(error_callback on_error);
  ~error_log_capture();
  error_log_capture(const error_log_capture&) = delete;
  error_log_capture& operator=(const error_log_capture&) = delete;

 private:
  error_callback on_error_;
};

}  // namespace muster::bench
