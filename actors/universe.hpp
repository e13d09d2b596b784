#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <muster/actors/runtime/sharded_registry.hpp>
#include <muster/messages/interfaces.hpp>
#include <muster/messages/settings.hpp>
#include <muster/messages/support/usage_counter.hpp>

namespace muster {

/// One Roblox universe's settings and the handles of its actors. Immutable once the actors run: a
/// change of queues or operator overrides creates a new version, and a match keeps the version that
/// it started with.
struct universe {
  runtime& actor_runtime;
  universe_settings settings;
  store_actor store;
  muster::load_generation load_generation{};
  sharded_registry<server_id, game_server_actor> servers;
  sharded_registry<user_id, player_actor> players;
  sharded_registry<match_id, match_claim_actor> claims;
  sharded_registry<reserved_id, destination_actor> destinations;
  std::map<std::pair<std::string, matchmaking_type>, queue_actor> queues;
  usage_counter linked_servers;
  usage_counter open_tickets;
  usage_counter claimed_matches;
  std::vector<telemetry_actor> telemetry_shards;  ///< Empty unless `settings.telemetry_enabled`.
  time_point loaded_at;
  /// Shared by all versions. May be null if no other version will be created.
  std::shared_ptr<std::atomic<std::weak_ptr<const universe>>> latest_version;

  /// A developer in Studio has their live user id, but must not affect their live ticket or seat.
  sharded_registry<user_id, player_actor> studio_players;

  [[nodiscard]] const sharded_registry<user_id, player_actor>& get_players(bool is_studio) const {
    return is_studio ? studio_players : players;
  }

  /// Returns how many reserved servers may link beyond `limits.servers`. A full universe still
  /// accepts them because players are already teleporting to them.
  [[nodiscard]] std::size_t get_reserved_server_headroom() const {
    return (static_cast<std::size_t>(settings.limits.servers) + 3) / 4;
  }

  /// Returns true if a new match may form. Half of the headroom is left for the matches of players
  /// who are already waiting or teleporting.
  [[nodiscard]] bool has_match_capacity() const {
    return std::cmp_less(claimed_matches.get_total(), settings.limits.matches) &&
           linked_servers.get_total() <
               settings.limits.servers + (get_reserved_server_headroom() + 1) / 2;
  }
};

using universe_ptr = std::shared_ptr<const universe>;

inline universe_ptr get_latest_version(const universe_ptr& base_version) {
  if (!base_version->latest_version) return base_version;
  if (universe_ptr latest = base_version->latest_version->load().lock()) return latest;
  return base_version;
}

/// Stops `session`. The game server then opens a new link, whose snapshot restores all open state.
inline void close_link(const session_actor& session) {
  caf::anon_send_exit(session, caf::exit_reason::user_shutdown);
}

}  // namespace muster
