#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <muster/messages/ids.hpp>
#include <muster/messages/teleport.hpp>
#include <muster/messages/time.hpp>

namespace muster {

/// Roblox's `game.MatchmakingType`. Players of two types never share a server.
enum class matchmaking_type { standard, xbox_only, playstation_only };

/// A player's return destination: where they are teleported after a match.
struct home {
  std::optional<place_id> place;  ///< Empty: the lobby place.
  std::string vip_server;

  friend auto operator<=>(const home&, const home&) = default;
};

/// A party's search attributes by name, such as a mode or the acceptable maps. A single value is
/// stored as a list of one.
using attributes = std::map<std::string, std::vector<std::string>>;

/// Trusted data about one player on a match's roster, for the match server.
struct roster_entry {
  user_id user{};
  std::string party;  ///< A party id, equal for all members of one party.
  double skill = 0;
  std::string role;
  muster::attributes attributes;  ///< From the party's search.
  std::string data;               ///< The game's JSON object, serialized; empty for none.
  muster::home home;

  friend bool operator==(const roster_entry&, const roster_entry&) = default;
};

/// Why a player on the roster is not on the match server.
enum class absence_reason {
  no_show,
  left,  ///< Arrived, and then left.
  teleport_failed,
  already_teleporting,
  wrong_server,  ///< Arrived at another server with the same `PrivateServerId`.
  moved_on,      ///< Started a new search, or joined another match.
  held_back,     ///< The game vetoed the teleport on the source server.
  replaced,      ///< Was overdue, and the seat was backfilled.
  released,      ///< The game freed the seat.
};

struct absent_player {
  user_id user{};
  absence_reason reason = absence_reason::no_show;
  bool late = false;  ///< The player was replaced, and then did arrive.

  friend bool operator==(const absent_player&, const absent_player&) = default;
};

struct seat {
  user_id user{};
  int team = 0;
  double skill = 0;
  server_id source;  ///< With `ticket`, identifies the request that gave the player this seat.
  ticket_id ticket;
  time_point joined;  ///< When the player joined `source`.
  duration waited{};
  muster::home home;
  /// Why the seat was released. Empty while the player still holds it.
  std::optional<absence_reason> lost;
  std::string party;
  std::string role;
  std::vector<user_id> avoid;
  muster::attributes attributes;
  std::string data;
  bool came = false;           ///< True once the player has arrived on the match server.
  std::string unknown_fields;  ///< See `match_record::unknown_fields`.

  friend bool operator==(const seat&, const seat&) = default;
};

struct reservation {
  reserved_id id;
  std::string access_code;  ///< Empty if the backend chose the id. Never logged.

  [[nodiscard]] teleport_target get_teleport_target() const {
    if (access_code.empty()) return {server_kind::reserved, id.text};
    return {server_kind::access_code, access_code};
  }

  friend bool operator==(const reservation&, const reservation&) = default;
};

enum class match_kind {
  queued,    ///< Formed by one of Muster's queues.
  external,  ///< Formed by another matchmaker or by the game.
  transit,   ///< Not a match: a server that a closing lobby's players pass through.
};

/// In the `gathering` phase, the match is waiting for its players to arrive.
enum class match_phase { gathering, started, ended };

enum class end_reason {
  finished,     ///< The game ended it.
  aborted,      ///< Too few players arrived.
  interrupted,  ///< The match server had to shut down.
  abandoned,    ///< The match server disconnected or became empty.
};

/// Why a player is teleported off a match server, or has come back from one.
enum class return_reason {
  finished,
  aborted,
  interrupted,  ///< The match server shut down or crashed.
  replaced,
  released,
  wrong_server,
  no_seat,  ///< The player is not on the roster, or the server has no match.
};

/// The key in the teleport data of a returning player that holds the `return_reason`.
inline constexpr std::string_view return_reason_key = "__MusterReturn";

/// Begins the version key of tickets and matches from Roblox Studio.
inline constexpr std::string_view studio_pool_prefix = "studio/";

/// Which seats of a queue's match are backfilled.
enum class seat_policy {
  refill,  ///< Seats that are released before the start.
  open,    ///< All empty seats, up to each team's maximum, even after the start.
  locked,
};

/// The persistent state of a match: its claim, its roster and its phase.
struct match_record {
  match_id id;
  std::uint64_t revision = 0;  ///< Incremented with each change.
  match_kind kind = match_kind::queued;
  std::string queue;
  matchmaking_type type = matchmaking_type::standard;
  place_id place{};
  muster::reservation reservation;
  std::vector<int> start_minimums;  ///< Per team: the minimum player count to start.
  std::vector<seat> seats;
  time_point formed;
  time_point claimed;
  std::optional<time_point> arrival_deadline;
  std::vector<server_id> hosts;  ///< At most one, unless the match is external.
  match_phase phase = match_phase::gathering;
  end_reason ending = end_reason::finished;  ///< Valid only in the `ended` phase.
  std::string version;          ///< The version key of its tickets, from `server_info::pool`.
  std::vector<int> team_sizes;  ///< When the match formed.
  duration longest_wait{};      ///< Among its tickets, when the match formed.
  seat_policy seating = seat_policy::refill;
  attributes picks;  ///< The value chosen for each attribute that the players must share.
  std::string data;  ///< The game's JSON object, serialized; empty for none.
  /// The stored fields that only a newer version knows, as a JSON object; empty for none.
  std::string unknown_fields;

  [[nodiscard]] bool is_studio() const { return version.starts_with(studio_pool_prefix); }

  /// True if `match_seat` is still held. A player may have at most one live seat per universe.
  [[nodiscard]] bool is_live(const seat& match_seat) const {
    return phase != match_phase::ended && !match_seat.lost;
  }

  friend bool operator==(const match_record&, const match_record&) = default;
};

}  // namespace muster
