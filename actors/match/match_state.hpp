#pragma once

#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <muster/actors/match/host_connection.hpp>
#include <muster/actors/match/roster.hpp>
#include <muster/messages/backfill_request.hpp>
#include <muster/messages/hosting.hpp>
#include <muster/messages/returns.hpp>
#include <muster/messages/settings.hpp>

namespace muster {

/// The state machine of a destination: everything under one reserved server id, which has zero or
/// one match and any number of servers. It does no I/O; the caller sends the results of
/// `take_effects`. Each change to the match increments its record's revision.
class match_state {
 public:
  struct server_effect {
    link_number link{};
    std::variant<notify, evict_players> message;
  };

  struct ping_effect {
    link_number link{};
    time_point as_of;
  };

  struct player_effect {
    user_id user{};
    std::variant<seat_freed, seat_release_rejected, match_return> message;
  };

  using effect = std::variant<server_effect, player_effect, ping_effect>;

  enum class host_status { confirmed, pending, silent };
  enum class rejoin_decision { allow, deny, wait };

  explicit match_state(const universe_settings& settings) : settings_(&settings) {}

  /// Loads a stored match. No deadline expires before `deadlines_suspended_until`.
  void load_match(match_record record, time_point deadlines_suspended_until);
  /// Call after `load_match` if the match is newly claimed.
  void start_measuring(std::optional<arrival_estimate> estimate, time_point now);
  /// Call after the match was deleted from the store.
  void clear_match() { roster_.reset(); }

  // Servers, defined in match_hosts.cpp.
  void handle_host_registration(link_number link, const host_state& host, time_point now);
  void handle_link_loss(link_number link, time_point now);
  void handle_confirmation(link_number link, time_point as_of, time_point now);
  /// Handles a report that `user` joined another server at `joined_at`.
  void handle_sighting(user_id user, time_point joined_at, time_point now);
  /// Returns whether a host has confirmed its state as of `as_of`, and pings those that have not.
  host_status confirm_hosts(time_point as_of, time_point now);

  // Admission and the host's requests, defined in match_state.cpp.
  /// `age` is the time since the player joined.
  void handle_arrival(link_number link, const player_ref& player, time_point now,
                      bool is_loading = false, duration age = {});
  void handle_player_loaded(link_number link, user_id user, time_point now);
  void handle_departure(link_number link, const player_ref& player, time_point now);
  void handle_host_request(link_number link, const host_request& request, time_point now);
  /// Sends the roster to the hosts if it has changed. Called once per commit, so that changes that
  /// come together cost one update.
  void flush_roster();

  // Seats, defined in match_seats.cpp.
  /// Returns true if `user` has a live seat that belongs to `ticket` from the server `source`.
  bool confirm_seat(user_id user, const server_id& source, const ticket_id& ticket,
                    const home& return_destination);
  /// Call when a source server begins to teleport players. If an outage delayed that, they get the
  /// full time to arrive.
  void record_dispatch(time_point now);
  [[nodiscard]] bool may_rejoin(user_id user, matchmaking_type type) const;
  /// Decides whether the match is worth a teleport by `user`, who asked at `asked_at`. After
  /// `wait`, ask again on the next event or deadline, and no later than `asked_at +
  /// max_rejoin_wait`.
  rejoin_decision decide_rejoin(user_id user, time_point asked_at, time_point now);
  static constexpr duration max_rejoin_wait = 30s;
  /// Handles a request to free the seat of `user` for another ticket or match. The player is on the
  /// server `source` since `joined_at`. Always emits a reply to the player actor.
  void handle_preemption(const match_id& match, user_id user, const server_id& source,
                         time_point joined_at, time_point now);
  /// Handles a report that the server `source` cannot teleport `user` to the match.
  void handle_source_failure(user_id user, const server_id& source, const ticket_id& ticket,
                             absence_reason reason, time_point now);
  /// Asks the hosts to confirm that the overdue players are absent. Call after a series of events.
  void confirm_overdue_players(time_point now);
  [[nodiscard]] std::optional<backfill_request> get_backfill_request(time_point now) const;
  /// Returns the players who would lose their seats to `seats`, which must fit
  /// `get_backfill_request(now)`.
  [[nodiscard]] std::vector<user_id> get_displaced_users(const std::vector<seat>& seats,
                                                         time_point now) const;
  /// Adds `seats`, which must fit `get_backfill_request(now)`.
  void apply_backfill(const std::vector<seat>& seats, time_point now);
  /// Call once the backfill seat of `user` is committed: the arrival timeout runs from `now`.
  void start_arrival_timer(user_id user, time_point now);
  /// Returns the arrival times that were measured since the last call, or none while more are due.
  std::vector<duration> take_arrival_delays();

  // Start and end, defined in match_lifecycle.cpp.
  /// Acts on every deadline that has passed at `now`.
  void process_deadlines(time_point now);
  /// Returns the next time at which the state changes without an event, or `never`.
  [[nodiscard]] time_point get_next_deadline(time_point now) const;
  /// Returns true if the match record is no longer needed and can be deleted.
  [[nodiscard]] bool is_expired(time_point now) const { return now >= get_expiry_time(); }

  /// Returns null if no match is loaded.
  [[nodiscard]] const match_record* get_record() const {
    return roster_ ? &roster_->get_record() : nullptr;
  }
  [[nodiscard]] bool is_transit() const {
    return roster_ && get_record()->kind == match_kind::transit;
  }
  std::vector<effect> take_effects() { return std::exchange(effects_, {}); }

 private:
  host_connection* find_connection(link_number link);
  host_connection* find_connection(const server_id& server);
  [[nodiscard]] const host_connection* find_first_host() const;
  [[nodiscard]] bool is_host(const server_id& server) const;
  [[nodiscard]] bool is_hosting_in_phase(const host_connection& connection,
                                         match_phase phase) const;
  [[nodiscard]] bool may_change_seats(const host_connection& connection) const;
  [[nodiscard]] bool may_host(const host_connection& connection, const host_state& host) const;
  [[nodiscard]] std::optional<server_id> find_rival_host(const host_connection& connection) const;
  host_status confirm_host(const server_id& server, time_point as_of, time_point now);
  void add_host(const host_connection& connection, time_point now);
  void resolve_takeovers(time_point now);
  void check_for_crashed_host(time_point now);
  void drop_host(const server_id& server, time_point now);
  void forward_transit_players(host_connection& connection, time_point now);
  [[nodiscard]] bool are_all_hosts_disconnected() const;
  void replay_notifications(host_connection& connection, const host_state& host);
  void admit_or_reject(host_connection& connection, const player_ref& player, time_point now,
                       duration age = {});
  void reject_player(const host_connection& connection, const player_ref& player, time_point now);
  void handle_host_request(host_connection& connection, const host_request& request,
                           time_point now);
  void handle_host_request(host_connection& connection, const end_match& request, time_point now);
  void handle_host_request(host_connection& connection, const host_closing& request,
                           time_point now);
  void handle_host_request(host_connection& connection, const start_match& request, time_point now);
  void handle_host_request(host_connection& connection, const release_seat& request,
                           time_point now);
  void handle_host_request(host_connection& connection, const set_seating& request, time_point now);
  void return_players(const host_connection& connection, const user_map<player_ref>& players,
                      return_reason reason);
  void record_return(user_id user, return_reason reason, bool is_evicted);
  void notify_game(const host_connection& connection, notification message);
  void append_notification(const host_connection& connection, notification message);
  [[nodiscard]] const seat* find_user_seat(user_id user) const {
    return roster_ ? roster_->find_user_seat(user) : nullptr;
  }

  void mark_unable_to_arrive(user_id user, absence_reason reason);
  void release_user_seat(user_id user, absence_reason reason,
                         seat_outcome outcome = seat_outcome::neutral);
  [[nodiscard]] bool is_backfilling(time_point now) const;
  [[nodiscard]] time_point get_next_backfill_change(time_point now) const;
  [[nodiscard]] time_point get_seat_expiry(user_id user, time_point absent_since) const;

  [[nodiscard]] presence_summary summarize_presence(const host_connection* connection) const;
  /// Draws every consequence of the last event.
  void advance(time_point now);
  void check_start_conditions(time_point now);
  void start_or_abort(time_point now);
  void begin_match();
  void remove_host(const server_id& server, end_reason reason, time_point now);
  void finish_match(end_reason reason, time_point now);
  void notify_start(const host_connection& connection);
  void notify_end(const host_connection& connection, end_reason reason);
  [[nodiscard]] time_point get_start_deadline() const;
  [[nodiscard]] time_point get_abandon_deadline(time_point disconnected_since) const;
  [[nodiscard]] time_point get_expiry_time() const;

  const universe_settings* settings_;
  const queue_rules* rules_ = nullptr;  ///< Null if the queue is unknown or its team count changed.
  std::optional<roster> roster_;
  std::map<link_number, host_connection> connections_;
  std::map<server_id, link_number> links_by_server_;
  std::map<server_id, time_point> disconnected_hosts_;  ///< With the time of each disconnect.
  boost::container::flat_map<server_id, matchmaking_type> host_types_;  ///< Not stored.
  user_set reported_users_;  ///< On a host, as of its last report.
  user_set sighted_users_;   ///< Those of `reported_users_` who have since been seen elsewhere.

  /// While the hosts are silent, only this player may rejoin, which shows whether the match is
  /// over.
  std::optional<user_id> probing_user_;
  time_point probe_expiry_;

  time_point deadlines_suspended_until_;
  time_point min_start_deadline_;
  time_point grace_deadline_ = never;  ///< Set once the start quorum has arrived.
  time_point transit_deadline_ = never;
  time_point last_activity_at_;
  bool is_restored_ = true;
  /// The record is older than what its host knows, so the match may be running already.
  bool is_record_outdated_ = false;
  bool has_roster_changed_ = false;
  bool has_new_seats_ = false;  ///< Among the changes that the hosts have not been sent.
  std::vector<effect> effects_;
};

}  // namespace muster
