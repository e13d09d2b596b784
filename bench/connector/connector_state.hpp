#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/platform/indices.hpp>
#include <muster/messages/link.hpp>

namespace muster::bench {

/// An event and the time at which it occurred. Its `age` field is computed each time it is sent.
struct timestamped_event {
  event payload;
  server_time timestamp;

  [[nodiscard]] event make_aged_event(server_time now) const;
};

/// What the connector retains of an admitted player's roster entry, which a later roster may omit.
struct admission {
  std::string party;
  muster::home home;
};

/// A player's last teleport command and its outcome.
struct call_status {
  std::shared_ptr<const teleport_call> call;  ///< Null if the player has no teleport command.
  std::optional<call_failure> failure;        ///< The first one.
  bool is_in_progress = false;

  /// Returns whether the call has ended and cannot teleport the player.
  [[nodiscard]] bool has_failed() const { return failure && !is_in_progress; }
};

/// The state that a search shares with the tickets that requeue its players.
struct search_progress {
  bool is_automatic = false;  ///< Started by `resume_search`, not by the game.
  bool is_canceled = false;
};

/// The connector's record of the players, requests and teleports that are open on its server, from
/// which it builds snapshots. It contains no policy.
class connector_state {
 public:
  void record_event(const event& server_event, server_time now);
  /// Adds `start_match` to every snapshot, for a store that is restored from a backup.
  void record_match_start(server_time now);
  [[nodiscard]] snapshot make_snapshot(server_time now) const;

  /// Records `call` as the latest teleport command of each of its players.
  void begin_call(const teleport_call& call);
  /// Removes from `call` the players who must not be teleported now. Records and returns one
  /// `call_refused` event for each reason.
  std::vector<call_refused> filter_call_players(teleport_call& call,
                                                std::span<const player_ref> vetoed_players,
                                                server_time now);
  /// Returns false if the game has already prepared `player` for the send of their last call.
  bool begin_preparation(player_ref player);

  /// Keeps a matched ticket open for its players; erases a ticket with any other outcome.
  void end_search(const search_ended& ended);
  /// Returns a new search, with no ticket id, for those of `players` who are present and whose
  /// active ticket is `ticket`. Returns `std::nullopt` if there are none, or if the game has
  /// canceled the search.
  [[nodiscard]] std::optional<search_request> make_requeue_request(
      const ticket_id& ticket, std::span<const player_ref> players, server_time now) const;
  /// Returns null if `ticket` is not open.
  [[nodiscard]] std::shared_ptr<search_progress> find_progress(const ticket_id& ticket) const;
  void set_progress(const ticket_id& ticket, std::shared_ptr<search_progress> progress);
  /// Returns false if the send is unknown or was already answered.
  bool record_answer(const send_answered& answered);
  /// Returns false if the player has no pending `ask_match`.
  bool record_answer(const running_match& answered);
  /// Erases the `release_seat` events of absent users who are not in `seats`. Otherwise a later
  /// snapshot would release a new seat of the same user.
  void prune_seat_releases(std::span<const roster_entry> seats);
  /// Returns false if the game must not be told: the player has left, or the send was canceled.
  bool record_teleport_failure(const teleport_failed& failed);
  /// Likewise, and returns false if the call is already known to be stuck.
  bool record_stuck_teleport(const teleport_stuck& stuck);
  /// Removes `player` from the request `request_id`.
  void release_from_request(const small_string& request_id, player_ref player);
  /// Returns false if the visit has ended or the player was already admitted.
  bool admit_player(player_ref player, admission details);
  /// Lets the backend decide again about a player who was admitted during an outage.
  void revoke_admission(player_ref player);
  /// Rejects the player's call for the revoked ticket, if that call is still in preparation.
  void revoke_call(const seat_revoked& revocation);
  /// Returns false if the visit has ended, or if `reason` is already shown or comes too late.
  bool record_return_reason(player_ref player, return_reason reason);

  [[nodiscard]] bool is_present(player_ref player) const { return players_.contains(player); }
  [[nodiscard]] bool is_user_present(user_id user) const;
  [[nodiscard]] std::size_t get_loading_count() const;
  /// Returns whether a player is present whose shutdown teleport the game has not vetoed.
  [[nodiscard]] bool has_players_to_evict() const;
  /// Returns the game's latest `end_match`, or null if it has not ended its match.
  [[nodiscard]] const end_match* find_match_end() const;
  [[nodiscard]] bool is_closing_for_moderation() const { return is_closing_for_moderation_; }
  [[nodiscard]] bool is_seat_released(user_id user) const;
  /// Returns whether `player` is present, has had no ticket during this visit, and did not come
  /// from a finished match.
  [[nodiscard]] bool may_resume_search(player_ref player) const;
  /// Returns whether the last call may still teleport `player`, or the backend may retry it.
  [[nodiscard]] bool is_teleport_pending(player_ref player) const;
  /// The status has no call once `teleport_failed` has arrived for it.
  [[nodiscard]] const call_status& get_call_status(player_ref player) const {
    return players_.at(player).teleport;
  }
  [[nodiscard]] bool is_last_call(player_ref player, const token_id& token) const;
  [[nodiscard]] bool has_open_send(player_ref player, const tracker_id& tracker) const;
  /// Returns the latest ticket of `player`, unless they have left it or it is being canceled.
  [[nodiscard]] std::optional<ticket_id> find_active_ticket(player_ref player) const;
  /// Returns whether `ticket` is an open search that is neither matched nor being canceled.
  [[nodiscard]] bool is_ticket_waiting(const ticket_id& ticket) const;
  /// Returns null if `player` is not admitted.
  [[nodiscard]] const admission* find_admission(player_ref player) const;
  [[nodiscard]] bool should_return_home(player_ref player) const {
    return players_.at(player).should_return_home;
  }
  /// Returns whether `player` is in a request that the backend has not answered.
  [[nodiscard]] bool has_unanswered_request(player_ref player) const;
  /// Returns whether a request is unanswered, or contains a player with no active call.
  [[nodiscard]] bool expects_command() const;
  /// Returns whether a player with no active call is unadmitted, or must return home.
  [[nodiscard]] bool expects_host_command() const;
  /// Returns whether the call `token` is known to have failed for any of its players.
  [[nodiscard]] bool has_call_failed(const token_id& token) const;

  [[nodiscard]] std::vector<ticket_id> get_unanswered_tickets() const;
  /// Returns the game's unanswered sends as a snapshot lists them, oldest first.
  [[nodiscard]] std::vector<send_request> get_unanswered_sends() const;
  /// Returns the players in join order.
  [[nodiscard]] std::vector<player_ref> get_players() const;
  [[nodiscard]] server_time get_join_time(player_ref player) const {
    return players_.at(player).join_time;
  }

 private:
  /// The sequence number lets a snapshot list events in their original order.
  struct sequenced_event {
    std::uint64_t sequence_number = 0;
    timestamped_event timestamped;
  };

  struct teleport_state : call_status {
    /// Of the `call_returned` event; 0 if there is none.
    std::uint64_t return_sequence_number = 0;
    std::vector<sequenced_event> failure_events;  ///< Exceptions, failures and rejections.
    bool is_prepared = false;  ///< For this call, or an earlier one of the same send.
    bool is_revoked = false;
    bool is_stuck = false;

    [[nodiscard]] bool is_active() const { return call && !has_failed(); }
    [[nodiscard]] bool belongs_to(const tracker_id& tracker, const send_id& send) const {
      return call && call->order.tracker == tracker && call->order.send == send;
    }
  };

  struct player_state {
    server_time join_time;
    bool is_loading = false;
    bool should_return_home = false;
    bool is_excluded_from_shutdown = false;
    ticket_id latest_ticket;  ///< It may have ended.
    std::optional<return_reason> shown_return_reason;
    std::optional<bench::admission> admission;
    /// Of the pending `ask_match` event; 0 if there is none.
    std::uint64_t query_sequence_number = 0;
    teleport_state teleport;
    small_vector<small_string> request_ids;
  };

  /// A search, a handoff or a send.
  struct open_request {
    sequenced_event request;
    std::vector<player_ref> players;  ///< Players who are still in the request.
    std::vector<player_ref> teleported_players;
    bool is_answered = false;  ///< An answered request is erased when `players` is empty.
    /// Of the `cancel_search` event; 0 if there is none.
    std::uint64_t cancel_sequence_number = 0;
    std::shared_ptr<search_progress> progress;  ///< Null unless this is a search.
  };

  void apply_event(const player_joined& joined, server_time now);
  void apply_event(const player_loaded& loaded, server_time now);
  void apply_event(const player_left& left, server_time now);
  void apply_event(const call_returned& returned, server_time now);
  void apply_event(const call_threw& threw, server_time now);
  void apply_event(const teleport_init_failed& failed, server_time now);
  void apply_event(const search_request& search, server_time now);
  void apply_event(const cancel_search& cancel, server_time now);
  void apply_event(const handoff_request& handoff, server_time now);
  void apply_event(const send_request& send, server_time now);
  void apply_event(const cancel_send& cancel, server_time now);
  void apply_event(const server_closing& closing, server_time now) {
    is_closing_for_moderation_ = closing.moderation;
    persist_event(closing, now);
  }
  void apply_event(const restart_scheduled& restart, server_time now) {
    persist_event(restart, now);
  }
  void apply_event(const end_match& end, server_time now);
  void apply_event(const start_match& start, server_time now) { persist_event(start, now); }
  void apply_event(const set_seating& seating, server_time now) { persist_event(seating, now); }
  void apply_event(const release_seat& release, server_time now);
  void apply_event(const ask_match& query, server_time now);
  static void apply_event(const auto&, server_time) {}

  /// Replaces any persistent event of the same type.
  void persist_event(event server_event, server_time now);
  void add_request(const small_string& id, event request, std::vector<player_ref> players,
                   server_time now);
  void mark_answered(const small_string& id, std::vector<player_ref> remaining_players);
  [[nodiscard]] bool is_player_in_request(const small_string& id, player_ref player) const;
  /// Returns false if the game has removed `player` from the send that `params` belongs to.
  [[nodiscard]] bool is_still_requested(const teleport_params& params, player_ref player) const;
  [[nodiscard]] small_vector<small_string> get_send_ids(player_ref player,
                                                        const tracker_id& tracker) const;
  teleport_state* find_teleport(player_ref player, const token_id& token);
  template <class Action>
  void end_call(const token_id& token, Action action);
  [[nodiscard]] static event make_snapshot_event(const open_request& pending, server_time now);

  std::uint64_t last_sequence_number_ = 0;
  bool is_closing_for_moderation_ = false;
  boost::unordered_flat_map<player_ref, player_state> players_;
  std::map<small_string, open_request> requests_;
  std::map<token_id, small_vector<player_ref>> active_calls_;  ///< Calls that have not returned.
  std::vector<sequenced_event> persistent_events_;             ///< Repeated in every snapshot.
};

}  // namespace muster::bench
