#include <muster/bench/virtual_time/error_log_capture.hpp>

#include <mutex>

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

namespace muster::bench {
namespace {

// Thread-local because spdlog has one default logger and random testing runs one backend per
// thread.
thread_local const error_log_capture::error_callback* thread_error_callback = nullptr;

class error_sink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& log_message) override {
    std::string text{log_message.payload.begin(), log_message.payload.end()};
    if (thread_error_callback && !text.contains(error_log_capture::injected_fault_marker))
      (*thread_error_callback)(std::move(text));
  }
  void flush_() override {}
};

}  // namespace

error_log_capture::error_log_capture(error_callback on_error) : on_error_(std::move(on_error)) {
  static std::once_flag logger_replaced_flag;
  std::call_once(logger_replaced_flag, [] {
    spdlog::set_default_logger(
        std::make_shared<spdlog::logger>("bench", std::make_shared<error_sink>()));
    spdlog::set_level(spdlog::level::err);
  });
  thread_error_callback = &on_error_;
}

error_log_capture::~error_log_capture() {
  thread_error_callback = nullptr;
}

}  // namespace muster::bench
