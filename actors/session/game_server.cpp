#include <muster/actors/session/game_server.hpp>

#include <algorithm>
#include <string>

#include <spdlog/spdlog.h>

#include <muster/actors/session/command_log.hpp>
#include <muster/actors/session/duplicate_detector.hpp>
#include <muster/actors/session/event_slices.hpp>
#include <muster/actors/session/ping_state.hpp>
#include <muster/actors/session/player_limit_checker.hpp>
#include <muster/actors/session/server_session.hpp>
#include <muster/actors/telemetry/server_reporter.hpp>
#include <muster/messages/limits.hpp>
#include <muster/messages/log_fields.hpp>

namespace muster {
namespace {

// One event often causes several commands from different actors. Delaying the poll reply lets it
// carry all of them.
constexpr duration reply_batch_delay = 1ms;

class game_server {
 public:
  using interface = game_server_actor;

  game_server(actor_context& self, universe_ptr universe)
      : self_(self), universe_(std::move(universe)) {}
  void on(link_call&& call) {
    std::visit([&](auto& request) { this->handle_request(std::move(request), call.caller); },
               call.request);
    confirm_ping();
    flush_report();
  }

  void on(teleport_call&& call) { enqueue_command(std::move(call)); }
  void on(reserve_call call) { enqueue_command(std::move(call)); }
  void on(kick_player call) { enqueue_command(std::move(call)); }

  void on(notify&& message) {
    std::visit([this](auto& alternative) { enqueue_command(std::move(alternative)); },
               message.what);
  }

  void on(const ping_host& request) {
    if (!is_from_current_link()) return;
    if (link_->features.contains(link_feature::ping)) {
      link_->ping.start_ping(request.as_of, link_->commands.get_last_sequence_number() + 1);
      return enqueue_command(ping{});
    }
    // The next poll is the best evidence that this connector can give.
    link_->ping.start_ping(request.as_of, 0);
    if (link_->pending_poll) reply_to_poll();
  }

  void on(const expire_teleports& request) {
    if (is_from_current_link())
      link_->commands.expire_teleport_calls(request.ticket, request.player, self_.now() - 1s);
  }

  void on_time() {
    const time_point now = self_.now();
    if (now >= lease_deadline_) return handle_lease_expiry();
    if (link_ && link_->pending_poll && now >= link_->poll_deadline) reply_to_poll();
    self_.set_timer(link_ && link_->pending_poll ? std::min(link_->poll_deadline, lease_deadline_)
                                                 : lease_deadline_);
    flush_report();
  }

  /// Drops the link if its session actor terminated. The connector's next snapshot rebuilds the
  /// session's state.
  void on_down(const caf::actor_addr& terminated_actor) {
    if (link_ && *link_->session_handle == terminated_actor) drop_link();
  }

  /// The reporter outlives a dropped link, so that it can deduplicate what the next link repeats.
  [[nodiscard]] bool idle() const { return !link_ && !reporter_.is_active(); }

 private:
  struct link_state {
    link_id id;
    session_id session;
    server_time opened_at;
    clock_sample clock;
    owned<session_actor> session_handle;
    command_log commands;
    std::uint64_t applied_event_count = 0;
    responder pending_poll;
    time_point poll_deadline;
    player_limit_checker player_limit;
    usage_counter::guard server_quota;
    feature_set features;
    ping_state ping;
  };

  void handle_request(open_link request, responder& caller) {
    if (const auto error = check_link_replacement(request)) return caller.send_reply(*error);
    std::vector<rejected_event> rejected_events = std::move(request.rejected_events);
    if (!link_ || link_->id != request.link) {
      if (const auto error = start_link(std::move(request))) return caller.send_reply(*error);
    }
    renew_lease();
    link_opened response{.session = link_->session,
                         .lease = universe_->settings.link.lease,
                         .features = link_->features,
                         .rejected_events = std::move(rejected_events)};
    const universe_ptr latest_universe = get_latest_version(universe_);
    for (const queue_rules& rules : latest_universe->settings.queues)
      response.queues.push_back(rules.name);
    caller.send_reply(std::move(response));
  }

  void handle_request(const poll_commands& request, responder& caller) {
    if (!validate_and_renew_session(request.session, request.clock, caller)) return;
    if (!link_->commands.acknowledge_through(request.ack))
      return caller.send_reply(link_error::out_of_sequence);
    // The connector has abandoned its previous poll, so complete that one before holding the new
    // one.
    if (link_->pending_poll) reply_to_poll();
    link_->clock = {request.clock, self_.now()};
    link_->ping.record_poll(request);
    link_->pending_poll = std::move(caller);
    if (link_->commands.size() > 0 || request.wait <= 0s) return reply_to_poll();
    link_->poll_deadline =
        self_.now() + std::min(request.wait, universe_->settings.link.max_poll_wait);
    self_.set_timer(link_->poll_deadline);
  }

  void handle_request(report_events&& request, responder& caller) {
    if (!validate_and_renew_session(request.session, request.clock, caller)) return;
    std::uint64_t& applied_count = link_->applied_event_count;
    if (request.first > applied_count + 1) return caller.send_reply(link_error::out_of_sequence);
    std::vector<event> events = take_next_slice(request, applied_count);
    if (!link_->player_limit.apply_events(events)) {
      drop_link();
      return caller.send_reply(link_error::too_many_players);
    }
    reporter_.record_events(events);
    if (!events.empty()) {
      // The clock sample of the last poll reveals whether this request was delayed in transit.
      const time_point sent_at = std::min(self_.now(), link_->clock.to_backend_time(request.clock));
      tell(*link_->session_handle, server_events{std::move(events), sent_at, request.clock});
    }
    if (applied_count < get_last_sequence_number(request))
      return tell(self_.handle<game_server_actor>(),
                  link_call{std::move(request), std::move(caller)});
    caller.send_reply(events_applied{applied_count, std::move(request.rejected_events)});
  }

  bool validate_and_renew_session(const session_id& session, server_time clock, responder& caller) {
    if (!link_ || link_->session != session) {
      duplicate_detector_.record_unknown_session(session, clock, self_.now());
      caller.send_reply(link_error::unknown_link);
      return false;
    }
    duplicate_detector_.record_current_session(self_.now());
    renew_lease();
    return true;
  }

  /// Returns the error to reply with if `request` must not replace the current link.
  std::optional<link_error> check_link_replacement(const open_link& request) {
    if (!link_ || link_->id == request.link) return std::nullopt;
    const time_point now = self_.now();
    if (request.clock < link_->opened_at) {
      duplicate_detector_.record_stale_open(now);
      if (!duplicate_detector_.has_conflict(now)) return link_error::stale_link;
    } else if (duplicate_detector_.try_replace_link(now)) {
      return std::nullopt;
    } else if (link_->pending_poll) {
      reply_to_poll();
    }
    if (duplicate_detector_.try_acquire_log_permit(now)) {
      std::string line = "two connectors use one server id; rejecting the one that is not linked";
      add_log_field(line, "universe", universe_->settings.id.text);
      add_log_field(line, "server", request.server.id.text);
      spdlog::warn("{}", line);
    }
    return link_error::duplicate_server;
  }

  std::optional<link_error> start_link(open_link request) {
    usage_counter::guard server_quota =
        link_ ? std::move(link_->server_quota) : acquire_server_quota(request.server);
    duplicate_detector_.record_link_open(link_ ? link_->session : session_id{}, request.clock,
                                         self_.now());
    // An empty batch instead of `unknown_link`: a second connector with this server id then polls
    // the replaced session again, which `duplicate_detector` recognizes.
    if (link_) {
      const command_log& commands = link_->commands;
      link_->pending_poll.send_reply(
          command_batch{link_->id, commands.get_last_sequence_number() + 1 - commands.size()});
    }
    drop_link();
    if (!server_quota) return link_error::too_many_servers;
    player_limit_checker player_limit;
    if (!player_limit.apply_snapshot(request.snapshot)) return link_error::too_many_players;
    const clock_sample clock{request.clock, self_.now()};
    reporter_.record_link_open(request, universe_->telemetry_shards);
    const feature_set features = request.server.features;
    link_.emplace(link_state{
        .id = std::move(request.link),
        .session = {self_.host().random_uuid()},
        .opened_at = request.clock,
        .clock = clock,
        .session_handle = owned{spawn_session(
            universe_, self_.handle<engine_actor>(), std::move(request.server),
            std::move(request.snapshot), request.clock, self_.handle<game_server_actor>())},
        .player_limit = std::move(player_limit),
        .server_quota = std::move(server_quota),
        .features = features});
    self_.watch(*link_->session_handle);
    return std::nullopt;
  }

  usage_counter::guard acquire_server_quota(const server_info& server) const {
    const std::size_t extra_capacity =
        server.is_reserved() ? universe_->get_reserved_server_headroom() : 0;
    return universe_->linked_servers.try_acquire(universe_->settings.limits.servers +
                                                 extra_capacity);
  }

  void handle_lease_expiry() {
    drop_link();
    reporter_.report_server_loss();
  }

  /// Called only after a request or a timer, so that one report carries several events.
  void flush_report() {
    reporter_.flush_report(link_ ? link_->player_limit.get_player_count() : 0);
  }

  void drop_link() {
    if (link_) link_->pending_poll.send_reply(link_error::unknown_link);
    link_.reset();
  }

  void renew_lease() {
    lease_deadline_ = self_.now() + universe_->settings.link.lease;
    self_.set_timer(lease_deadline_);
  }

  /// A previous link's session and hub may still send messages while they terminate. Their actor
  /// ids are lower than this link's session's, and the snapshot has made their messages obsolete.
  [[nodiscard]] bool is_from_current_link() const {
    return link_ && self_.get_sender_id() >= link_->session_handle->id();
  }

  void confirm_ping() {
    if (!link_) return;
    if (const auto as_of = link_->ping.take_answer(link_->applied_event_count))
      tell(*link_->session_handle, host_confirmed{.as_of = *as_of});
  }

  void enqueue_command(command&& new_command) {
    if (!is_from_current_link()) return;
    if (link_->commands.is_full()) {
      spdlog::warn("dropped a link that left {} commands unacknowledged", link_->commands.size());
      return drop_link();
    }
    reporter_.record_command(new_command);
    link_->commands.append_command(std::move(new_command));
    if (!link_->pending_poll) return;
    link_->poll_deadline = std::min(link_->poll_deadline, self_.now() + reply_batch_delay);
    self_.set_timer(link_->poll_deadline);
  }

  void reply_to_poll() {
    link_->pending_poll.send_reply(
        link_->commands.make_batch(link_->id, link_->clock, self_.now()));
  }

  actor_context& self_;
  universe_ptr universe_;
  std::optional<link_state> link_;
  time_point lease_deadline_;
  duplicate_detector duplicate_detector_;
  server_reporter reporter_{self_};
};

}  // namespace

game_server_actor spawn_game_server(universe_ptr universe, registry_entry entry) {
  runtime& runtime = universe->actor_runtime;
  return spawn<game_server>(runtime, std::move(entry), std::move(universe));
}

}  // namespace muster
