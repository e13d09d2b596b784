#pragma once

// The link protocol between a game server and the backend: three requests and their replies.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <muster/messages/commands.hpp>
#include <muster/messages/events.hpp>
#include <muster/messages/features.hpp>

namespace muster {

inline constexpr int protocol_version = 1;

struct server_info {
  server_id id;
  place_id place{};
  std::string private_server;  ///< `PrivateServerId`, in Roblox's original letter case.
  bool vip = false;            ///< `PrivateServerOwnerId` is not 0.
  matchmaking_type type = matchmaking_type::standard;
  bool hosts_matches = false;
  std::optional<place_id> lobby_place;  ///< Overrides the universe's lobby place.
  std::string version;                  ///< Tickets match only within one version.
  bool studio = false;
  feature_set features;  ///< The protocol extensions that the server's connector knows.

  [[nodiscard]] bool is_reserved() const { return !private_server.empty() && !vip; }
  /// Returns the key that partitions tickets: `version` with a `studio/` or `live/` prefix.
  [[nodiscard]] std::string pool() const {
    return std::string{studio ? studio_pool_prefix : "live/"} + version;
  }
};

/// All open state of a game server. A new link is built from this alone.
struct snapshot {
  std::vector<player_joined> players;
  /// Each present player's last teleport command, unless its failure was reported.
  std::vector<teleport_call> teleports;
  /// In their original order: the events of `teleports`, the open requests and their cancellations,
  /// any `server_closing` and `restart_scheduled`, and the game's requests about the match that
  /// this server hosts.
  std::vector<event> events;
};

/// An event of a lenient request that failed to decode. It has no effect.
struct rejected_event {
  std::size_t index = 0;  ///< In the request's list of events, as it was sent.
  std::string code;
  std::string message;
  std::string field;
};

struct open_link {
  link_id link;
  server_info server;
  server_time clock;
  muster::snapshot snapshot;
  std::vector<rejected_event> rejected_events;  ///< Omitted from `snapshot` by the decoder.
};

struct link_opened {
  /// Identifies the link in later requests. The link id is not enough: after a backend restart, a
  /// delayed duplicate of `open_link` would reopen the link with a stale snapshot.
  session_id session;
  duration lease{};
  std::vector<std::string> queues;
  feature_set features;  ///< The extensions that both sides know.
  std::vector<rejected_event> rejected_events;
};

struct poll_commands {
  server_id server;
  session_id session;
  server_time clock;
  std::uint64_t ack = 0;  ///< The sequence number of the last executed command. Numbers start at 1.
  duration wait{};        ///< How long the backend may hold the poll while it has no commands.
  /// The sequence number of the last event that the connector is sending. Until that event is
  /// applied, the backend's view of the server is out of date.
  std::uint64_t due_events = 0;
  bool lenient = false;  ///< The decoder ignores unknown fields.
};

struct command_batch {
  link_id link;
  std::uint64_t first = 1;  ///< The sequence number of `commands[0]`; the rest are consecutive.
  std::vector<command> commands;
};

struct report_events {
  server_id server;
  session_id session;
  server_time clock;
  std::uint64_t first = 1;  ///< The sequence number of the first event. Numbers start at 1.
  std::vector<event> events;
  bool lenient = false;  ///< The decoder ignores unknown fields, and rejects events individually.
  /// Omitted from `events` by the decoder, in index order. Each still has a sequence number.
  std::vector<rejected_event> rejected_events;
};

struct events_applied {
  std::uint64_t ack = 0;  ///< The sequence number of the last applied event.
  std::vector<rejected_event> rejected_events;
};

enum class link_error {
  unknown_link,      ///< The connector must open a new link.
  stale_link,        ///< The server has opened a later link.
  out_of_sequence,   ///< Events are missing, or a command was acknowledged that was never sent.
  unavailable,       ///< The universe is starting or stopping. Retry.
  too_many_servers,  ///< The universe is at its server limit. Retry.
  too_many_players,  ///< This server exceeded the player limit, and its link was closed.
  duplicate_server,  ///< Another connector is linked with this server id. Retry.
};

using link_request = std::variant<open_link, poll_commands, report_events>;
using link_reply = std::variant<link_opened, command_batch, events_applied, link_error>;

}  // namespace muster
