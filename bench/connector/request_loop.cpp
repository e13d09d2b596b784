#include <muster/bench/connector/request_loop.hpp>

#include <algorithm>

#include <muster/messages/limits.hpp>

namespace muster::bench {
namespace {

constexpr int max_polls_in_flight = 3;

}  // namespace

request_loop::request_loop(script_host& host, const connector_settings& settings,
                           listener& link_listener)
    : host_(host),
      settings_(settings),
      listener_(link_listener),
      poll_limiter_(settings.requests_per_minute / 2),
      post_limiter_(settings.requests_per_minute / 2),
      backoff_(settings.initial_backoff) {
  schedule_on_link<&request_loop::send_open>(0s);
}

template <request_loop::step_method Step>
void request_loop::schedule_on_link(duration delay) {
  host_.schedule_after(delay, [this, epoch = epoch_] {
    if (epoch == epoch_) (this->*Step)();
  });
}

template <request_loop::reply_method OnReply, request_loop::step_method OnRetry>
void request_loop::send_with_retry(link_request&& request, duration timeout) {
  host_.send_request_async(std::move(request), timeout,
                           [this, epoch = epoch_](std::optional<link_reply>&& reply) {
                             if (epoch == epoch_) handle_reply<OnReply, OnRetry>(std::move(reply));
                           });
}

template <request_loop::reply_method OnReply, request_loop::step_method OnRetry>
void request_loop::handle_reply(std::optional<link_reply>&& reply) {
  const auto* error = reply ? std::get_if<link_error>(&*reply) : nullptr;
  if (!reply || (error && *error == link_error::unavailable)) {
    record_failure();
    return schedule_on_link<OnRetry>(next_backoff_delay());
  }
  first_failure_time_.reset();
  if (error) return reset_link();
  backoff_ = settings_.initial_backoff;
  (this->*OnReply)(std::move(*reply));
}

// Opening a link

void request_loop::reset_link() {
  ++epoch_;
  session_ = {};
  poll_start_time_.reset();
  is_hedge_scheduled_ = false;
  schedule_on_link<&request_loop::send_open>(next_backoff_delay());
}

void request_loop::send_open() {
  const server_time now = host_.get_server_time();
  if (const duration delay = post_limiter_.get_delay(now); delay > 0s)
    return schedule_on_link<&request_loop::send_open>(delay);
  post_limiter_.record_request(now);

  link_ = {host_.get_rng().next_uuid()};
  executed_command_count_ = 0;
  acknowledged_event_count_ = 0;
  outbox_.clear();
  post_deadline_ = server_time::max();
  is_posting_ = false;
  send_with_retry<&request_loop::handle_open_reply, &request_loop::send_open>(
      open_link{link_, host_.get_info(), now, listener_.begin_new_link()},
      settings_.request_timeout);
}

void request_loop::handle_open_reply(link_reply&& reply) {
  session_ = std::get<link_opened>(std::move(reply)).session;
  send_poll();
  if (outbox_.empty()) listener_.on_events_acknowledged();
  post_if_due();
}

// Commands

void request_loop::send_poll() {
  const server_time now = host_.get_server_time();
  if (const duration delay = poll_limiter_.get_delay(now); delay > 0s)
    return schedule_on_link<&request_loop::send_poll>(delay);
  poll_limiter_.record_request(now);
  poll_start_time_ = now;
  ++polls_in_flight_;
  // During an outage, a long poll would delay detecting that the backend has recovered.
  const duration wait = first_failure_time_ ? 0s : settings_.poll_wait;
  host_.send_request_async(
      poll_commands{host_.get_info().id, session_, now, executed_command_count_, wait,
                    get_last_due_sequence_number()},
      wait + settings_.request_timeout,
      [this, epoch = epoch_,
       poll_number = ++latest_poll_number_](std::optional<link_reply>&& reply) {
        --polls_in_flight_;
        if (epoch != epoch_) return;
        if (poll_number == latest_poll_number_) {
          poll_start_time_.reset();
          handle_reply<&request_loop::handle_poll_reply, &request_loop::send_poll>(
              std::move(reply));
        } else if (auto* batch = reply ? std::get_if<command_batch>(&*reply) : nullptr) {
          execute_commands(*batch);
        }
      });
  schedule_poll_hedge();
}

void request_loop::handle_poll_reply(link_reply&& reply) {
  const std::uint32_t epoch = epoch_;
  execute_commands(std::get<command_batch>(reply));
  if (epoch == epoch_) send_poll();
}

void request_loop::execute_commands(command_batch& batch) {
  if (batch.link != link_ || batch.first > executed_command_count_ + 1) return reset_link();
  const std::uint32_t epoch = epoch_;  // A command can reset the link.
  for (auto command_index = executed_command_count_ + 1 - batch.first;
       command_index < batch.commands.size() && epoch == epoch_; ++command_index) {
    ++executed_command_count_;
    listener_.handle_command(std::move(batch.commands[command_index]));
  }
}

void request_loop::schedule_poll_hedge() {
  if (is_hedge_scheduled_ || !poll_start_time_ || !listener_.expects_command()) return;
  is_hedge_scheduled_ = true;
  schedule_on_link<&request_loop::hedge_poll>(settings_.poll_hedge_interval);
}

// A lost poll is indistinguishable from one that the backend is holding, and would block commands
// until it timed out. A second poll releases the first if it is held, and receives its commands if
// it was lost.
void request_loop::hedge_poll() {
  if (!poll_start_time_ || !listener_.expects_command()) {
    is_hedge_scheduled_ = false;
    return;
  }
  const duration remaining_delay =
      *poll_start_time_ + settings_.poll_hedge_interval - host_.get_server_time();
  if (remaining_delay > 0s) return schedule_on_link<&request_loop::hedge_poll>(remaining_delay);
  is_hedge_scheduled_ = false;
  if (polls_in_flight_ >= max_polls_in_flight) return schedule_poll_hedge();
  poll_start_time_.reset();
  ++latest_poll_number_;
  send_poll();
}

// Events

void request_loop::report_event(event&& server_event, duration max_delay) {
  const server_time now = host_.get_server_time();
  outbox_.push_back({{std::move(server_event), now}, now + max_delay});
  schedule_post(now + max_delay);
  schedule_poll_hedge();
}

// Returns 0 if no unacknowledged event is due.
std::uint64_t request_loop::get_last_due_sequence_number() const {
  if (!host_.get_info().features.contains(link_feature::ping)) return 0;
  for (std::size_t count = outbox_.size(); count > 0; --count)
    if (outbox_[count - 1].due_time <= host_.get_server_time())
      return acknowledged_event_count_ + count;
  return 0;
}

void request_loop::schedule_post(server_time deadline) {
  if (deadline >= post_deadline_) return;
  post_deadline_ = deadline;
  schedule_on_link<&request_loop::post_if_due>(deadline - host_.get_server_time());
}

void request_loop::post_if_due() {
  if (is_posting_ || session_.empty() || post_deadline_ > host_.get_server_time()) return;
  is_posting_ = true;
  post_events();
}

void request_loop::post_events() {
  const server_time now = host_.get_server_time();
  if (const duration delay = post_limiter_.get_delay(now); delay > 0s)
    return schedule_on_link<&request_loop::post_events>(delay);
  post_limiter_.record_request(now);

  report_events batch{host_.get_info().id, session_, now, acknowledged_event_count_ + 1};
  const std::size_t event_count = std::min(outbox_.size(), limits::max_events_per_request);
  batch.events.reserve(event_count);
  for (const outbox_entry& entry : std::span(outbox_).first(event_count))
    batch.events.push_back(entry.timestamped.make_aged_event(now));
  if (event_count == outbox_.size()) post_deadline_ = server_time::max();
  send_with_retry<&request_loop::handle_post_reply, &request_loop::post_events>(
      std::move(batch), settings_.request_timeout);
}

void request_loop::handle_post_reply(link_reply&& reply) {
  const std::uint64_t ack = std::get<events_applied>(reply).ack;
  if (ack < acknowledged_event_count_ || ack > acknowledged_event_count_ + outbox_.size())
    return reset_link();
  outbox_.erase(outbox_.begin(),
                outbox_.begin() + static_cast<std::ptrdiff_t>(ack - acknowledged_event_count_));
  acknowledged_event_count_ = ack;
  is_posting_ = false;
  if (outbox_.empty()) listener_.on_events_acknowledged();
  post_if_due();
}

// Failures

bool request_loop::is_backend_unavailable() const {
  return first_failure_time_ &&
         host_.get_server_time() - *first_failure_time_ >= settings_.unavailability_threshold;
}

void request_loop::record_failure() {
  if (!first_failure_time_) first_failure_time_ = host_.get_server_time();
  if (!is_availability_check_scheduled_) schedule_availability_check();
}

void request_loop::schedule_availability_check() {
  is_availability_check_scheduled_ = first_failure_time_.has_value();
  if (!is_availability_check_scheduled_) return;
  host_.schedule_after(settings_.initial_backoff, [this] {
    if (is_backend_unavailable()) listener_.on_backend_unavailable();
    schedule_availability_check();
  });
}

duration request_loop::next_backoff_delay() {
  const duration delay = host_.get_rng().next_latency(backoff_);
  backoff_ = std::min(backoff_ * 2, settings_.max_backoff);
  return delay;
}

}  // namespace muster::bench
