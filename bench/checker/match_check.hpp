#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/checker/request_check.hpp>

namespace muster::bench {

/// Checks that each match has exactly one reserved server, that only its roster is admitted there,
/// and that no match is lost.
class match_check {
 public:
  match_check(const scenario& config, const request_check& requests, violation_log& violations);

  void on_server_started(event_context context, const server_info& info);
  void on_server_stopped(event_context context);
  void on_local_admission(event_context context, player_ref player);
  void handle_message(event_context context, const player_joined& joined);
  void handle_message(event_context context, const player_left& left);
  void handle_message(event_context context, const server_reserved& reserved);
  void handle_message(event_context context, const server_closing& closing);
  void handle_message(event_context context, const end_match& end);
  void handle_message(event_context context, const release_seat& release);
  void handle_message(event_context context, const handoff_request& handoff);
  void handle_message(event_context context, const teleport_call& call);
  void handle_message(event_context context, const match_hosted& hosted);
  void handle_message(event_context context, const player_admitted& admitted);
  void handle_message(event_context context, const match_started& started);
  void handle_message(event_context context, const match_ended& ended);
  static void handle_message(event_context, const auto&) {}
  void on_match_stored(const match_record& record);

  /// Reports each player who is still on a reserved server with no teleport in progress.
  void check_final_state(simulation_time now, const teleport_check& teleports);

 private:
  /// A player whom a teleport call for one of the match's tickets sent to its reserved server.
  struct sent_player {
    user_id user{};
    simulation_time ticket_created_at;  ///< Of the first such ticket.
  };

  /// Observed state of one `PrivateServerId`.
  struct reservation_state {
    match_id match;
    bool is_transit = false;
    std::vector<sent_player> sent_players;
    matchmaking_type type = matchmaking_type::standard;  ///< Of the source servers.
    int server_count = 0;

    [[nodiscard]] const sent_player* find_sent_player(user_id user) const;
  };

  struct observed_match {
    reservation_state* bound_reservation = nullptr;
    std::vector<std::size_t> team_sizes;  ///< Empty unless the match is external.
    std::optional<server_index> host;     ///< The server on which the backend admits players.
    std::optional<server_index> started_on;
    /// After a lost seat, the match may be older than every ticket of the arriving players.
    bool has_lost_seat = false;
    /// By team, across all servers of the match. A user may appear twice if a server has not yet
    /// noticed the departure.
    std::vector<std::vector<user_id>> seated_users;
  };

  struct present_player {
    player_ref player;
    std::optional<std::size_t> team;  ///< Set while the player is admitted and has a seat.
    /// Admitted by the connector during an outage. The next roster confirms or revokes that.
    bool is_provisional = false;
  };

  struct server_state {
    reservation_state* reservation = nullptr;  ///< Null for a public or stopped server.
    observed_match* hosted_match = nullptr;
    std::vector<std::vector<user_id>> teams;
    std::vector<present_player> players;
    std::vector<user_id> released_users;
    simulation_time start_time;
    matchmaking_type type = matchmaking_type::standard;
    std::size_t sent_player_arrival_count = 0;
    std::size_t admitted_departure_count = 0;
    bool has_rejected_sent_player = false;
    bool is_playing = false;
    bool is_shutting_down = false;  ///< The server is closing, or the game ended the match.
  };

  server_state& get_server(event_context context) { return servers_.at(to_index(context.server)); }
  /// Returns null unless `target` is a reserved id or a known access code.
  reservation_state* resolve_target(const teleport_target& target);
  reservation_state& get_reservation(const small_string& id);
  void bind_match(event_context context, const match_id& id, reservation_state& reservation);
  void handle_match_call(event_context context, const teleport_call& call);
  void check_single_host(event_context context, const match_id& id, observed_match& match);
  void check_match_not_lost(event_context context, server_state& server);
  [[nodiscard]] std::size_t get_seat_count(const observed_match& match, std::size_t team) const;
  [[nodiscard]] bool may_have_lost_seat(const server_state& server, user_id user) const;
  static void unseat_player(server_state& server, present_player& player);

  const scenario& config_;
  const request_check& requests_;
  violation_log& violations_;
  std::deque<server_state> servers_;
  std::deque<reservation_state> reservations_;
  boost::unordered_flat_map<small_string, reservation_state*> reservations_by_id_;
  std::unordered_map<std::string, reservation_state*> reservations_by_access_code_;
  std::unordered_map<match_id, observed_match> matches_;
};

}  // namespace muster::bench
