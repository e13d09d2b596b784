#pragma once

#include <cstddef>

namespace muster::limits {

inline constexpr std::size_t max_players_per_call = 50;  // Roblox's limit for `TeleportAsync`.
inline constexpr std::size_t max_players_per_server = 1'000;
inline constexpr std::size_t max_players_per_match = 700;
inline constexpr std::size_t max_trackers_per_server = 256;
inline constexpr std::size_t max_external_matches_per_minute = 1'000;  // Per server.
inline constexpr std::size_t max_servers_per_match = 16;
inline constexpr std::size_t max_events_per_request = 8'000;
inline constexpr std::size_t max_commands_per_reply = 1'000;
inline constexpr std::size_t max_reply_bytes = 1'048'576;  // A larger command is sent alone.
inline constexpr std::size_t max_unacknowledged_commands = 10'000;
inline constexpr std::size_t max_unacknowledged_bytes = 33'554'432;
inline constexpr std::size_t max_id_bytes = 128;
inline constexpr std::size_t max_message_bytes = 1'024;
inline constexpr std::size_t max_teleport_data_bytes = 16'384;
inline constexpr std::size_t max_teleport_data_depth = 16;
inline constexpr std::size_t max_json_depth = 32;  // Fits teleport data nested in a snapshot.
inline constexpr std::size_t max_request_bytes = 4'194'304;
/// The JSON of a server's open searches. The rest of `max_request_bytes` is for the other contents
/// of its snapshot.
inline constexpr std::size_t max_search_bytes_per_server = 2'621'440;
inline constexpr std::size_t max_match_data_bytes = 16'384;
inline constexpr std::size_t max_player_data_bytes = 1'024;
inline constexpr std::size_t max_attributes_per_ticket = 16;
inline constexpr std::size_t max_values_per_attribute = 64;
inline constexpr std::size_t max_attribute_bytes_per_roster = 1'048'576;
inline constexpr std::size_t max_roles_per_player = 16;
inline constexpr std::size_t max_avoided_per_player = 100;
inline constexpr std::size_t max_attribute_combinations = 256;  // Per ticket, of `common` values.
inline constexpr std::size_t max_roles_per_queue = 8;
inline constexpr std::size_t max_relaxations_per_queue = 16;

}  // namespace muster::limits
