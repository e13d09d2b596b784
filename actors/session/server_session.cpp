#include <muster/actors/session/server_session.hpp>

#include <algorithm>
#include <span>

#include <muster/actors/session/event_slices.hpp>
#include <muster/actors/session/eviction_handler.hpp>
#include <muster/actors/session/handoff_handler.hpp>
#include <muster/actors/session/host_handler.hpp>
#include <muster/actors/session/restored_calls.hpp>
#include <muster/actors/session/return_handler.hpp>
#include <muster/actors/session/search_handler.hpp>
#include <muster/actors/session/session_context.hpp>
#include <muster/actors/session/shutdown_handler.hpp>

namespace muster {
namespace {

template <class Event>
concept teleport_call_event =
    std::same_as<Event, call_returned> || std::same_as<Event, call_threw> ||
    std::same_as<Event, call_refused> || std::same_as<Event, teleport_init_failed>;

bool is_teleport_call_event(const event& candidate) {
  return std::visit([]<class Event>(const Event&) { return teleport_call_event<Event>; },
                    candidate);
}

/// The per-link actor. Dispatches each event and message to the responsible handler.
class server_session {
 public:
  using interface = session_actor;

  server_session(actor_context& self, universe_ptr universe, engine_actor engine,
                 server_info server, snapshot state, server_time server_clock,
                 game_server_actor link)
      : context_(self, std::move(universe), std::move(engine), std::move(server), std::move(link)),
        batch_time_{server_clock, self.now()} {
    // Replay the call events first: the hub must know each call's outcome before a tracker resumes
    // it.
    const std::span<event> requests{
        std::ranges::stable_partition(state.events, is_teleport_call_event)};
    // Enqueue every later slice now, so that no response to a request can come between two.
    for (auto rest = requests.subspan(get_slice_size(requests)); !rest.empty();
         rest = rest.subspan(get_slice_size(rest)))
      tell(context_.get_session(), continue_restore{});

    for (const player_joined& joined_event : state.players) apply_event(joined_event);
    restored_calls_ = restored_calls{context_, state, server_clock};
    apply_events(std::span{state.events}.first(state.events.size() - requests.size()));
    for (const auto& [player, params] : restored_calls_.get_params_by_player()) {
      if (eviction_handler::owns_tracker(params.tracker))
        evictions_.start_eviction(params, {player});
    }
    pending_restore_ = std::make_unique<pending_restore>(std::move(state), requests);
    on(continue_restore{});
  }

  void on(continue_restore) {
    std::span<event>& requests = pending_restore_->requests;
    const std::size_t slice_size = get_slice_size(requests);
    apply_events(requests.first(slice_size));
    requests = requests.subspan(slice_size);
    if (!requests.empty()) return;
    restored_calls_ = {};
    searches_.finish_restore();
    hosting_.register_server(pending_restore_->state.players);
    pending_restore_.reset();
  }

  void on(server_events batch) {
    batch_time_ = {batch.clock, batch.sent};
    apply_events(batch.events);
  }

  void on(const pending_players_result& response) { searches_.handle_pending_players(response); }
  void on(ticket_closed closed) { searches_.handle_ticket_closed(std::move(closed)); }
  void on(reserve_call call) { context_.send_command(std::move(call)); }
  void on(notify message) { context_.send_command(std::move(message)); }
  void on(const evict_players& request) { evictions_.handle_eviction_request(request); }

  void on(const ping_host& request) { hosting_.handle_ping(request); }
  void on(const host_confirmed& response) { hosting_.confirm_ping(response.as_of); }
  void on(const seat_lost& message) { handoffs_.handle_seat_loss(message); }
  void on(returning_player message) { returns_.handle_returning_player(std::move(message)); }
  void on(overrides_changed) { searches_.schedule_drain_check(); }

  void on(const join_match_response& response) {
    if (!shutdown_.try_handle_join_response(response)) handoffs_.handle_join_response(response);
  }

  void on(const host_registered& response) {
    hosting_.handle_registration_result(response);
    shutdown_.start_if_ready(hosting_.get_role());
  }

  void on(send_answered response) {
    if (response.tracker == trackers::match) return handoffs_.handle_send_result(response);
    if (eviction_handler::owns_tracker(response.tracker))
      return evictions_.handle_send_result(response);
    context_.notify_game(std::move(response));
  }

  void on(const teleport_failed& report) {
    if (!context_.is_present(report.player)) return;
    // Kick before notifying: if the link ends between the two, the next link repeats the failure.
    if (eviction_handler::owns_tracker(report.tracker)) evictions_.handle_teleport_failure(report);
    if (report.reason == failure_reason::held_back) hosting_.allow_repeated_end();
    context_.notify_game(report);
    if (report.tracker == trackers::match) handoffs_.handle_teleport_failure(report);
  }

  void on(const teleport_stuck& report) {
    if (!context_.is_present(report.player)) return;
    context_.notify_game(report);
    if (report.tracker == trackers::match) handoffs_.handle_teleport_stuck(report);
  }

  void on_time() {
    evictions_.retry_skipped_players();
    returns_.resume_due_searches();
    searches_.check_drain();
  }

  /// Any tracker failure ends the session, because even a destroyed tracker may have owed a reply.
  void on_death() const { context_.self.fail("the session's hub or one of its trackers failed"); }

 private:
  struct pending_restore {
    snapshot state;
    std::span<event> requests;  ///< The events of `state` that are still to be applied.
  };

  void apply_events(std::span<event> events) {
    for (event& next_event : events)
      std::visit([this](auto& alternative) { apply_event(std::move(alternative)); }, next_event);
  }

  void apply_event(const player_joined& event) {
    if (context_.is_present(event.player)) return;
    if (const auto previous_visit = context_.find_player(event.player.user))
      apply_event(player_left{*previous_visit});
    context_.add_player(event.player, batch_time_.backend_timestamp - event.age);
    hosting_.handle_player_joined(event);
    returns_.handle_player_joined(event.player);
    shutdown_.handle_player_joined(event.player);
    shutdown_.start_if_ready(hosting_.get_role());
  }

  void apply_event(const player_loaded& event) {
    if (context_.is_present(event.player)) hosting_.handle_player_loaded(event.player);
  }

  void apply_event(const player_left& event) {
    if (!context_.is_present(event.player)) return;
    context_.remove_player(event.player);
    searches_.handle_player_left(event.player);
    handoffs_.handle_player_left(event.player);
    evictions_.handle_player_left(event.player);
    hosting_.handle_player_left(event.player);
  }

  template <teleport_call_event Event>
  void apply_event(Event event) {
    tell(context_.get_hub(), std::move(event));
  }

  void apply_event(const server_reserved& event) {
    context_.universe->claims.tell(event.match, event);
  }
  void apply_event(const reserve_failed& event) {
    context_.universe->claims.tell(event.match, event);
  }

  void apply_event(const server_closing& event) {
    if (event.moderation) evictions_.disable_evictions();
    if (std::exchange(is_closing_, true)) return;
    searches_.reject_new_searches();
    searches_.cancel_all_searches(ticket_reason::server_closing);
    hosting_.forward_host_request(host_closing{});
    if (event.moderation) return;
    shutdown_.handle_server_closing(batch_time_.backend_timestamp - event.age);
    shutdown_.start_if_ready(hosting_.get_role());
  }

  void apply_event(restart_scheduled) { searches_.reject_new_searches(); }
  void apply_event(const host_request& request) { hosting_.forward_host_request(request); }

  void apply_event(search_request request) {
    searches_.handle_search_request(std::move(request), batch_time_.backend_timestamp,
                                    restored_calls_);
  }
  void apply_event(const cancel_search& request) {
    searches_.cancel_search_ticket(request.ticket, ticket_reason::requested);
  }
  void apply_event(const ask_status& request) { searches_.handle_status_request(request); }
  void apply_event(const ready_answer& response) { searches_.handle_ready_answer(response); }

  void apply_event(const ask_match& request) {
    context_.get_player_registry().tell(request.player.user,
                                        find_seat{context_.get_session(), request.player});
  }

  void apply_event(handoff_request request) {
    // A search frees the player's seat, so a rejoining player would be rejected on arrival.
    std::erase_if(request.players, [&](const player_ref& player) {
      if (!request.rejoin || !searches_.has_player(player.user)) return false;
      context_.notify_game(
          handoff_failed{request.ticket, player, ticket_reason::already_searching});
      return true;
    });
    handoffs_.handle_handoff_request(request, restored_calls_);
  }

  void apply_event(send_request request) {
    auto progress = restored_calls_.get_progress(context_, request.tracker, request.send,
                                                 request.players, request.sent);
    for (const player_ref& player : progress.failed) {
      context_.notify_game(teleport_failed{request.tracker, request.send, player});
    }
    if (!progress.params) {
      progress.params = context_.make_teleport_params(request.tracker, request.send, request.place);
      progress.params->policy = request.policy;
      progress.params->expires = request.expires;
      if (request.expires)
        progress.params->deadline = batch_time_.to_backend_time(*request.expires);
    }
    progress.params->options = std::move(request.options);
    progress.in_flight.append_range(progress.unsent);
    context_.start_teleport(std::move(*progress.params), std::move(progress.in_flight));
  }

  void apply_event(const cancel_send& request) { context_.cancel_teleport(request); }
  void apply_event(const destroy_tracker& request) { context_.remove_tracker(request.tracker); }

  session_context context_;
  clock_sample batch_time_;        ///< When the current batch of events was sent.
  restored_calls restored_calls_;  ///< Empty after the snapshot is applied.
  std::unique_ptr<pending_restore> pending_restore_;
  bool is_closing_ = false;
  eviction_handler evictions_{context_};
  handoff_handler handoffs_{context_};
  search_handler searches_{context_, handoffs_};
  host_handler hosting_{context_};
  shutdown_handler shutdown_{context_, evictions_, handoffs_};
  return_handler returns_{context_};
};

}  // namespace

session_actor spawn_session(universe_ptr universe, engine_actor engine, server_info server,
                            snapshot state, server_time server_clock, game_server_actor link) {
  runtime& runtime = universe->actor_runtime;
  return spawn<server_session>(runtime, {}, std::move(universe), std::move(engine),
                               std::move(server), std::move(state), server_clock, std::move(link));
}

}  // namespace muster
