#include <muster/actors/match/destination.hpp>

#include <algorithm>
#include <functional>
#include <list>
#include <map>

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>

#include <muster/actors/match/match_claim.hpp>
#include <muster/actors/match/match_state.hpp>
#include <muster/messages/limits.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

constexpr duration write_retry_delay = 1s;
constexpr duration drain_check_interval = 5s;
constexpr std::size_t max_seats_for_immediate_update = 64;

/// Drives a `match_state` and writes its changes to the store. Outgoing messages are deferred until
/// the revision that caused them is committed.
class destination {
 public:
  using interface = destination_actor;

  destination(actor_context& self, universe_ptr universe)
      : self_(self), universe_(std::move(universe)), state_(universe_->settings) {}

  void on(const match_stored& message) {
    // After a restart, deadlines are suspended for one lease so that connectors can reconnect.
    state_.load_match(*message.record,
                      self_.now() + (message.restored ? universe_->settings.link.lease : 0s));
    if (!message.restored) state_.start_measuring(message.arrivals, self_.now());
    is_studio_ = message.record->is_studio();
    stored_revision_ = message.record->revision;
    flush_effects();
  }

  void on(const join_match_request& request) {
    if (request.rejoin && !request.players.empty()) {
      defer_rejoin(request.players.front(),
                   [this, request](bool is_allowed) { answer_join_request(request, is_allowed); });
    } else {
      answer_join_request(request, true);
    }
  }

  void on(const find_seat& request) {
    defer_rejoin(request.player.user, [this, request](bool is_allowed) {
      tell(
          request.session,
          notify{running_match{request.player, is_allowed ? state_.get_record()->id : match_id{}}});
    });
  }

  void on(const player_sighted& sighting) {
    state_.handle_sighting(sighting.user, sighting.joined, self_.now());
    flush_effects();
  }

  void on(const free_seat& request) {
    if (request.reason != absence_reason::moved_on) {
      state_.handle_source_failure(request.user, request.source, request.ticket, request.reason,
                                   self_.now());
    } else {
      state_.handle_preemption(request.match, request.user, request.source, request.joined,
                               self_.now());
    }
    flush_effects();
  }

  void on(const assign_backfill& request) {
    if (pending_backfill_)
      return tell(request.queue, claim_completed{request.match, claim_result::stale_backfill});
    pending_backfill_ = std::make_unique<pending_backfill>(request, self_.now());
    flush_effects();
  }

  void on(const register_host& request) {
    tell(request.session, host_registered{state_.is_transit()});
    if (!request.host.hosts_matches && !state_.is_transit()) return;
    sessions_.emplace(request.link, request.session);
    links_by_actor_id_.emplace(request.session.id(), request.link);
    self_.watch(request.session);
    linked_servers_[request.link] = {request.host.server, request.place, request.version};
    state_.handle_host_registration(request.link, request.host, self_.now());
    flush_effects();
  }

  void on(const host_player_joined& event) {
    source_sessions_.erase(event.player.user);
    state_.handle_arrival(event.link, event.player, self_.now(), event.is_loading, event.age);
    flush_effects();
  }

  void on(const host_player_loaded& event) {
    state_.handle_player_loaded(event.link, event.user, self_.now());
    flush_effects();
  }

  void on(const host_confirmed& response) {
    state_.handle_confirmation(response.link, response.as_of, self_.now());
    flush_effects();
  }

  void on(const host_player_left& event) {
    state_.handle_departure(event.link, event.player, self_.now());
    flush_effects();
  }

  void on(const host_command& message) {
    state_.handle_host_request(message.link, message.request, self_.now());
    flush_effects();
  }

  void on(const match_written& result) {
    check_invariant(pending_write_.has_value(), "a write is in flight");
    const pending_write write = *std::exchange(pending_write_, std::nullopt);
    if (!result.stored) {
      next_write_at_ = self_.now() + write_retry_delay;
    } else if (write.is_deletion) {
      universe_->claims.tell(state_.get_record()->id, match_deleted{});
      // A host that registered during the deletion may have changed the record. No commit follows,
      // so its notifications must not wait for one.
      stored_revision_ = state_.get_record()->revision;
      state_.clear_match();
    } else {
      stored_revision_ = write.revision;
    }
    for (; !deferred_effects_.empty() && deferred_effects_.front().revision <= stored_revision_;
         deferred_effects_.pop_front())
      deferred_effects_.front().run();
    flush_effects();
  }

  void on_time() {
    state_.process_deadlines(self_.now());
    update_derived_state();
  }

  void on_down(const caf::actor_addr& session) {
    const link_number link = extract_existing(links_by_actor_id_, session.id());
    sessions_.erase(link);
    linked_servers_.erase(link);
    state_.handle_link_loss(link, self_.now());
    flush_effects();
  }

  /// Rebuilds the state from the match record after an exception, as after a restart. The links of
  /// its servers are closed, so the servers register again.
  void recover() {
    const match_state previous_state = std::exchange(state_, match_state{universe_->settings});
    for (const auto& [link, session] : sessions_) close_link(session);
    if (previous_state.get_record() == nullptr) return;
    state_.load_match(*previous_state.get_record(), self_.now() + universe_->settings.link.lease);
    // Any player actor may be waiting for a reply to `free_seat`, so every seat gets one.
    const match_record& match = *state_.get_record();
    for (const seat& player_seat : match.seats) {
      match_state::player_effect reply{player_seat.user, seat_freed{match.id}};
      if (match.is_live(player_seat)) reply.message = seat_release_rejected{match.id};
      send_effect(std::move(reply));
    }
    // The exception may have come before or after the backfill was applied.
    if (pending_backfill_)
      complete_backfill(std::ranges::contains(match.seats, pending_backfill_->request.seats.at(0)));
    flush_effects();
  }

  /// Called after `recover` with the message whose handler threw.
  static void dropped(const join_match_request& request) { close_link(request.session); }
  static void dropped(const find_seat& request) { close_link(request.session); }

  [[nodiscard]] bool idle() const { return state_.get_record() == nullptr && sessions_.empty(); }

 private:
  struct pending_write {
    std::uint64_t revision;
    bool is_deletion;
  };

  /// An action that runs once the store has committed `revision`.
  struct deferred_effect {
    std::uint64_t revision = 0;
    std::move_only_function<void()> run;
  };

  /// A backfill assignment that waits for the host to confirm that the replaced players are absent.
  struct pending_backfill {
    assign_backfill request;
    time_point received_at;
  };

  /// A request to find or rejoin the match that waits for the host to confirm that it is running.
  struct pending_rejoin {
    user_id user{};
    time_point asked_at;
    std::move_only_function<void(bool is_allowed)> answer;
  };

  /// What `server_drain` matches on.
  struct server_identity {
    server_id id;
    place_id place{};
    std::string version;
  };

  void answer_join_request(const join_match_request& request, bool is_allowed) {
    join_match_response response{.match = request.match, .ticket = request.ticket};
    if (const match_record* record = state_.get_record(); record != nullptr && is_allowed) {
      response.place = record->place;
      response.server = record->reservation.get_teleport_target();
      for (const auto* users : {&request.players, &request.teleporting_players}) {
        std::ranges::copy_if(*users, std::back_inserter(response.seated), [&](user_id user) {
          return request.rejoin
                     ? state_.may_rejoin(user, request.type)
                     : state_.confirm_seat(user, request.server, request.ticket, request.home);
        });
      }
      if (!request.players.empty()) state_.record_dispatch(self_.now());
    } else {
      response.refused = ticket_reason::no_seat;
    }
    for (const user_id user : response.seated) source_sessions_[user] = request.session;
    run_after_commit([session = request.session, response = std::move(response)]() mutable {
      tell(session, std::move(response));
    });
  }

  void defer_rejoin(user_id user, std::move_only_function<void(bool)> answer) {
    if (pending_rejoins_.size() >= 2 * limits::max_players_per_match) return answer(false);
    pending_rejoins_.push_back({user, self_.now(), std::move(answer)});
    flush_effects();
  }

  void resolve_rejoins(time_point now) {
    pending_rejoins_.remove_if([&](pending_rejoin& rejoin) {
      const auto decision = state_.decide_rejoin(rejoin.user, rejoin.asked_at, now);
      if (decision == match_state::rejoin_decision::wait) {
        self_.set_timer(rejoin.asked_at + match_state::max_rejoin_wait);
        return false;
      }
      rejoin.answer(decision == match_state::rejoin_decision::allow);
      return true;
    });
  }

  void resolve_backfill(time_point now) {
    if (!pending_backfill_) return;
    const assign_backfill& request = pending_backfill_->request;
    // The queue chose the tickets for one specific backfill request, which must still be current.
    const bool is_current = request.offer == backfill_generation_ && published_backfill_ &&
                            published_backfill_ == get_backfill_request(now);
    // A silent host withdraws the request, so this wait ends with the ping's timeout.
    if (is_current && !state_.get_displaced_users(request.seats, now).empty() &&
        state_.confirm_hosts(pending_backfill_->received_at, now) !=
            match_state::host_status::confirmed)
      return;
    if (is_current) state_.apply_backfill(request.seats, now);
    complete_backfill(is_current);
  }

  /// A drained server gets no backfill. Nothing announces the end of a drain, so a timer checks.
  std::optional<backfill_request> get_backfill_request(time_point now) {
    auto request = state_.get_backfill_request(now);
    if (!request) return request;
    const universe_ptr latest_universe = get_latest_version(universe_);
    if (std::ranges::none_of(linked_servers_, [&](const auto& entry) {
          return latest_universe->settings.orders.is_draining(entry.second);
        }))
      return request;
    self_.set_timer(now + drain_check_interval);
    return std::nullopt;
  }

  void report_arrivals() {
    std::vector<duration> delays = state_.take_arrival_delays();
    if (delays.empty()) return;
    const match_record& match = *state_.get_record();
    if (const auto it = universe_->queues.find({match.queue, match.type});
        it != universe_->queues.end())
      tell(it->second, arrivals_measured{match.place, std::move(delays)});
  }

  const sharded_registry<user_id, player_actor>& get_player_registry() const {
    return universe_->get_players(is_studio_);
  }

  bool is_committed() const {
    return state_.get_record() == nullptr || state_.get_record()->revision <= stored_revision_;
  }

  template <class Action>
  void run_after_commit(Action action) {
    if (is_committed()) return action();
    deferred_effects_.push_back({state_.get_record()->revision, std::move(action)});
  }

  /// An update costs time in proportion to the roster, and one report can have an event for every
  /// seat. A large match is therefore updated once, after the messages that are already enqueued.
  void flush_effects() {
    const match_record* record = state_.get_record();
    if (record == nullptr || record->seats.size() <= max_seats_for_immediate_update)
      return update_derived_state();
    send_pending_effects();
    self_.set_timer(self_.now());
  }

  void send_pending_effects() {
    for (match_state::effect& effect : state_.take_effects())
      std::visit([this](auto& alternative) { send_effect(std::move(alternative)); }, effect);
  }

  /// Sends the pending effects, the roster and the open seats, sets the timer, and starts the next
  /// write if one is due.
  void update_derived_state() {
    const time_point now = self_.now();
    state_.confirm_overdue_players(now);
    resolve_backfill(now);
    resolve_rejoins(now);
    if (!pending_write_) state_.flush_roster();
    send_pending_effects();
    publish_backfill(now);
    report_arrivals();
    const bool is_expired = state_.is_expired(now);
    if (!is_expired) self_.set_timer(state_.get_next_deadline(now));
    if (pending_write_ || (is_committed() && !is_expired)) return;
    if (now < next_write_at_) return self_.set_timer(next_write_at_);
    // Commit the last change before deleting the match, so that its deferred effects are sent.
    pending_write_ = {.revision = state_.get_record()->revision, .is_deletion = is_committed()};
    tell(universe_->store, write_match{self_.handle<match_writer>(), universe_->settings.id,
                                       universe_->load_generation,
                                       std::make_shared<const match_record>(*state_.get_record()),
                                       pending_write_->is_deletion});
  }

  void complete_backfill(bool is_accepted) {
    const auto completed = std::move(pending_backfill_);
    run_after_commit([this, request = std::move(completed->request), is_accepted] {
      for (const seat& player_seat : is_accepted ? request.seats : std::vector<seat>{}) {
        state_.start_arrival_timer(player_seat.user, self_.now());
        get_player_registry().tell(player_seat.user,
                                   make_seat_assigned(*state_.get_record(), player_seat));
      }
      tell(request.queue,
           claim_completed{request.match,
                           is_accepted ? claim_result::claimed : claim_result::stale_backfill});
    });
    published_backfill_.reset();
  }

  /// Sends the match's open seats to its queue if they changed since the last call.
  void publish_backfill(time_point now) {
    std::optional<backfill_request> current_request = get_backfill_request(now);
    if (current_request == published_backfill_) return;
    const match_record& match = *state_.get_record();
    update_backfill update{match.version, ++backfill_generation_,
                           current_request.value_or(backfill_request{.match = match.id})};
    run_after_commit([queue = universe_->queues.at({match.queue, match.type}),
                      update = std::move(update)] { tell(queue, update); });
    published_backfill_ = std::move(current_request);
  }

  void send_effect(match_state::server_effect effect) {
    run_after_commit(
        [session = sessions_.at(effect.link), message = std::move(effect.message)]() mutable {
          std::visit([&](auto& alternative) { tell(session, std::move(alternative)); }, message);
        });
  }

  /// A ping announces no change, so it does not wait for a commit.
  void send_effect(match_state::ping_effect effect) {
    tell(sessions_.at(effect.link), ping_host{effect.as_of});
  }

  void send_effect(match_state::player_effect effect) {
    const auto* freed_seat = std::get_if<seat_freed>(&effect.message);
    if (const auto source = source_sessions_.find(effect.user);
        freed_seat != nullptr && source != source_sessions_.end()) {
      run_after_commit(
          [session = std::move(source->second),
           message = seat_lost{freed_seat->match, effect.user}] { tell(session, message); });
      source_sessions_.erase(source);
    }
    run_after_commit([this, effect = std::move(effect)] {
      std::visit(
          [&](const auto& alternative) { get_player_registry().tell(effect.user, alternative); },
          effect.message);
    });
  }

  actor_context& self_;
  universe_ptr universe_;
  match_state state_;
  boost::container::small_flat_map<link_number, session_actor, 1> sessions_;
  std::map<caf::actor_id, link_number> links_by_actor_id_;
  boost::container::flat_map<link_number, server_identity> linked_servers_;
  /// For each player who has not arrived, the session that is teleporting them.
  user_map<session_actor> source_sessions_;
  bool is_studio_ = false;
  std::uint64_t stored_revision_ = 0;  ///< The latest committed revision.
  std::optional<pending_write> pending_write_;
  time_point next_write_at_;
  std::list<deferred_effect> deferred_effects_;
  std::optional<backfill_request> published_backfill_;
  std::uint64_t backfill_generation_ = 0;
  std::unique_ptr<pending_backfill> pending_backfill_;
  std::list<pending_rejoin> pending_rejoins_;
};

}  // namespace

destination_actor spawn_destination(universe_ptr universe, registry_entry entry) {
  runtime& runtime = universe->actor_runtime;
  return spawn<destination>(runtime, std::move(entry), std::move(universe));
}

}  // namespace muster
