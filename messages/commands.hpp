#pragma once

// Commands from the backend to a game server: calls for its engine, and notifications for its game.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <muster/messages/events.hpp>
#include <muster/messages/ids.hpp>
#include <muster/messages/match.hpp>
#include <muster/messages/teleport.hpp>
#include <muster/messages/time.hpp>

namespace muster {

/// The ids of the backend's built-in trackers. A game's tracker id must not begin with `prefix`.
namespace trackers {
inline constexpr std::string_view prefix = "muster.";
inline const tracker_id match{"muster.match"};  ///< Its send ids are ticket ids.
/// Teleports players from a closing lobby to a temporary (transit) server.
inline const tracker_id shutdown{"muster.shutdown"};
/// Teleports players from a transit server to a new lobby.
inline const tracker_id transit{"muster.transit"};
/// Teleports players who are not on the roster off a match server.
inline const tracker_id send_back{"muster.send_back"};
/// Teleports players to their return destination after a match.
inline const tracker_id home{"muster.home"};
}  // namespace trackers

/// Call `ReserveServerAsync`, and report `server_reserved` or `reserve_failed`.
struct reserve_call {
  match_id match;
  place_id place{};
  /// The attempt number, counted from 1.
  int number = 1;
};

struct kick_player {
  player_ref player;
  std::string message;
};

enum class ticket_outcome { matched, canceled, expired, failed };

/// Why a ticket was canceled or failed, or why a player was dropped from a handoff.
enum class ticket_reason {
  requested,
  player_left,
  superseded,  ///< A player joined another server, or entered another match.
  server_closing,
  already_searching,
  already_teleporting,
  unknown_queue,
  cannot_match,
  too_many_requeues,
  claim_failed,
  handoff_expired,
  no_seat,
  teleport_failed,
  /// The game vetoed the player's teleport.
  held_back,
  declined,       ///< A party member declined a ready check.
  not_ready,      ///< A party member did not answer a ready check.
  in_a_match,     ///< A player has a seat in a running match whose queue rejects new searches.
  overloaded,     ///< The backend is shedding load. Retry later.
  universe_full,  ///< The universe is at its limit of tickets, matches or servers. Retry later.
  draining,       ///< An operator is draining this server. Search from another server.
};

/// The final outcome of a ticket. Each ticket ends exactly once.
struct search_ended {
  ticket_id ticket;
  ticket_outcome outcome = ticket_outcome::matched;
  std::optional<ticket_reason> reason;
  std::string detail;  ///< A human-readable explanation, if `reason` is not enough.
  match_id match;
  time_point formed;     ///< When the match formed. Not serialized.
  duration match_age{};  ///< The time since `formed`, set by the link when it sends this.
  /// The remaining members of a party that lost a player, to search for on a new ticket.
  std::vector<player_ref> again;
  std::optional<user_id> user;  ///< The party member who caused `reason`, if one did.
};

enum class wait_reason_kind {
  nothing,  ///< The ticket is about to be matched.
  players,
  skill,
  attribute,
  role,
  avoid,
  party_sizes,
  gathering,  ///< The ticket is younger than the queue's minimum wait, `queue_rules::gather`.
  paused,     ///< An operator has paused the queue.
};

/// Why a ticket has not been matched yet.
struct wait_reason {
  wait_reason_kind kind = wait_reason_kind::nothing;
  std::string text;  ///< Such as "3 more players needed".
};

struct search_status {
  ticket_id ticket;
  /// Remaining wait. Empty until the queue has formed matches.
  std::optional<duration> estimated_wait;
  wait_reason held_by;
};

/// Asks the ticket's players to accept a proposed match within `wait`. Afterwards the ticket either
/// ends, or receives `ready_check_off` and keeps waiting.
struct ready_check {
  ticket_id ticket;
  /// Identifies this ready check in a `ready_answer`.
  std::uint64_t check = 0;
  duration wait{};
};

/// The ready check was canceled, and the ticket keeps waiting.
struct ready_check_off {
  ticket_id ticket;
};

/// The response to `ask_match`.
struct running_match {
  player_ref player;
  match_id match;  ///< Empty if the player has no seat.
};

/// These players of a matched ticket could not be teleported. The connector searches for them again
/// on a new ticket.
struct search_again {
  ticket_id ticket;
  std::vector<player_ref> players;
};

/// The player's handoff failed, and no new search follows.
struct handoff_failed {
  ticket_id ticket;
  player_ref player;
  ticket_reason reason = ticket_reason::teleport_failed;
};

/// The response to a `send_request`.
struct send_answered {
  tracker_id tracker;
  send_id send;
  send_answer answer = send_answer::sent;
  std::vector<player_ref> players;  ///< Each will leave, or be reported as failed or stuck.
  std::vector<player_ref> skipped;  ///< These players already had a pending teleport.
};

/// The teleport failed and will not be retried: the player stays on the server and is no longer
/// pending.
struct teleport_failed {
  tracker_id tracker;
  send_id send;
  player_ref player;
  failure_reason reason = failure_reason::teleport_failed;
  std::optional<teleport_result> result;
  std::string message;
};

/// The deadline passed with no result from the engine. The player stays pending until they leave or
/// the teleport fails.
struct teleport_stuck {
  tracker_id tracker;
  send_id send;
  player_ref player;
  std::optional<teleport_result> result;
  std::string message;
};

/// This server hosts the match. Sent again when the roster changes. Each new link repeats
/// it, as it does `match_started` and `match_ended`.
struct match_hosted {
  match_id match;
  std::string queue;
  std::vector<std::vector<user_id>> teams;
  std::vector<roster_entry> players;
  /// The attribute values chosen for the match.
  attributes picks;
  std::string data;
  std::string version;                ///< Of the match's tickets. This server may run another.
  std::vector<absent_player> absent;  ///< The players who have lost their seats.
};

struct player_admitted {
  match_id match;
  player_ref player;
  int team = 0;
};

struct match_started {
  match_id match;
  std::vector<user_id> present;
  std::vector<absent_player> absent;
};

struct match_ended {
  match_id match;  ///< Empty if the backend no longer knows the match.
  end_reason reason = end_reason::finished;
  std::vector<user_id> present;
  std::vector<absent_player> absent;
};

/// Has no effect. Its acknowledgment proves that the server was running after it was sent.
struct ping {};

/// The seat or match that `ticket` was teleporting `player` to is gone. A teleport call that is
/// still in preparation must be rejected.
struct seat_revoked {
  ticket_id ticket;
  player_ref player;
};

/// Why `player` has come back from `match` without finishing it. A new link may repeat this.
struct player_returned {
  player_ref player;
  match_id match;
  return_reason reason = return_reason::interrupted;
};

/// These returned players lost their match through no fault of their own. The connector opens a new
/// ticket for those who have not searched since.
struct resume_search {
  std::string queue;
  std::vector<ticket_member> players;
  muster::attributes attributes;
  duration waited{};  ///< The time that they waited for the lost match.
};

using command = std::variant<teleport_call, reserve_call, kick_player, search_ended, search_again,
                             handoff_failed, send_answered, teleport_failed, teleport_stuck,
                             match_hosted, player_admitted, match_started, match_ended,
                             search_status, ready_check, ready_check_off, running_match, ping,
                             seat_revoked, player_returned, resume_search>;

}  // namespace muster
