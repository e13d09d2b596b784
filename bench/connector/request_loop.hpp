#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <muster/bench/connector/connector_state.hpp>
#include <muster/bench/connector/rate_limiter.hpp>
#include <muster/bench/platform/strategy.hpp>
#include <muster/bench/simulation/scenario.hpp>

namespace muster::bench {

/// The connector's side of the link protocol. It opens a link, long-polls for commands, and posts
/// numbered events until they are acknowledged. After a protocol error it opens a new link.
class request_loop {
 public:
  class listener {
   public:
    virtual ~listener() = default;

    /// Called when a new link is opened. Returns the snapshot to send.
    virtual snapshot begin_new_link() = 0;
    /// Called once for each command, in order.
    virtual void handle_command(command&& server_command) = 0;
    /// Returns whether the server is waiting for a command from the backend.
    [[nodiscard]] virtual bool expects_command() const = 0;
    /// Called when the backend has acknowledged every event so far.
    virtual void on_events_acknowledged() = 0;
    /// Called periodically while the backend is unavailable.
    virtual void on_backend_unavailable() = 0;
  };

  request_loop(script_host& host, const connector_settings& settings, listener& link_listener);

  /// Sends `server_event` within `max_delay`, or later if the rate limit requires it.
  void report_event(event&& server_event, duration max_delay);

  /// Ignores all further commands of the current link and opens a new link.
  void reset_link();

  /// Returns whether the link is open and the backend has acknowledged every event.
  [[nodiscard]] bool is_flushed() const { return !session_.empty() && outbox_.empty(); }

 private:
  struct outbox_entry {
    timestamped_event timestamped;
    server_time due_time;  ///< When its maximum delay has passed.
  };

  using step_method = void (request_loop::*)();
  using reply_method = void (request_loop::*)(link_reply&&);

  template <step_method Step>
  void schedule_on_link(duration delay);
  template <reply_method OnReply, step_method OnRetry>
  void send_with_retry(link_request&& request, duration timeout);
  template <reply_method OnReply, step_method OnRetry>
  void handle_reply(std::optional<link_reply>&& reply);

  void send_open();
  void handle_open_reply(link_reply&& reply);
  void send_poll();
  void handle_poll_reply(link_reply&& reply);
  void execute_commands(command_batch& batch);
  void schedule_poll_hedge();
  void hedge_poll();
  [[nodiscard]] std::uint64_t get_last_due_sequence_number() const;
  void schedule_post(server_time deadline);
  void post_if_due();
  void post_events();
  void handle_post_reply(link_reply&& reply);

  [[nodiscard]] bool is_backend_unavailable() const;
  void record_failure();
  void schedule_availability_check();
  duration next_backoff_delay();

  script_host& host_;
  const connector_settings& settings_;
  listener& listener_;
  rate_limiter poll_limiter_;
  rate_limiter post_limiter_;  ///< Also limits requests that open a link.

  /// Increases with each reset. Timers and replies of an earlier epoch are ignored.
  std::uint32_t epoch_ = 0;
  link_id link_;
  session_id session_;  ///< Empty until the link is open.
  std::uint64_t executed_command_count_ = 0;
  /// Only the completion of this poll starts the next poll.
  std::uint64_t latest_poll_number_ = 0;
  std::optional<server_time> poll_start_time_;
  int polls_in_flight_ = 0;
  bool is_hedge_scheduled_ = false;
  std::uint64_t acknowledged_event_count_ = 0;
  std::vector<outbox_entry> outbox_;
  server_time post_deadline_ = server_time::max();
  bool is_posting_ = false;

  std::optional<server_time> first_failure_time_;
  duration backoff_;
  bool is_availability_check_scheduled_ = false;
};

}  // namespace muster::bench
