#pragma once

#include <map>
#include <optional>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/actors/universe.hpp>
#include <muster/messages/link.hpp>

namespace muster {

/// State shared by the handlers of one server session: the server's metadata, its present players,
/// and the hub and trackers that teleport them.
class session_context {
 public:
  session_context(actor_context& session_self, universe_ptr owning_universe, engine_actor engine,
                  server_info info, game_server_actor link_actor);

  actor_context& self;
  const universe_ptr universe;
  const server_info server;
  const game_server_actor link;  ///< Null for an engine in this process.

  [[nodiscard]] session_actor get_session() const { return self.handle<session_actor>(); }
  /// Increases with each new link, because session actor ids increase.
  [[nodiscard]] link_number get_link_number() const { return link_number{self.id()}; }
  [[nodiscard]] const hub_actor& get_hub() const { return *hub_; }

  [[nodiscard]] const sharded_registry<user_id, player_actor>& get_player_registry() const {
    return universe->get_players(server.studio);
  }
  [[nodiscard]] bool has_feature(link_feature feature) const {
    return server.features.contains(feature);
  }

  /// Returns where this server's players go after a match. Empty for a reserved server.
  [[nodiscard]] home make_return_destination() const;
  [[nodiscard]] std::optional<place_id> get_lobby_place() const;

  void add_player(const player_ref& player, time_point joined_at);
  void remove_player(const player_ref& player);
  [[nodiscard]] std::optional<player_ref> find_player(user_id user) const;
  [[nodiscard]] bool is_present(const player_ref& player) const {
    return find_player(player.user) == player;
  }
  [[nodiscard]] time_point get_join_time(user_id user) const { return visits_.at(user).joined_at; }
  [[nodiscard]] std::vector<player_ref> get_players() const;
  [[nodiscard]] std::size_t get_player_count() const { return visits_.size(); }

  template <class Command>
  void send_command(Command message) const {
    self.send_with_sender(engine_, std::move(message));
  }
  void notify_game(notification message) const { send_command(notify{std::move(message)}); }

  /// Returns teleport parameters with the default deadline.
  [[nodiscard]] teleport_params make_teleport_params(tracker_id tracker, send_id send,
                                                     place_id place) const;
  void start_teleport(teleport_params params, std::vector<player_ref> players);

  /// Returns the tracker `id`, and spawns it on first use. Returns null if it was destroyed or the
  /// server is at its tracker limit.
  tracker_actor get_or_spawn_tracker(const tracker_id& id);
  void cancel_teleport(const cancel_send& request) const;
  void remove_tracker(const tracker_id& id);

 private:
  struct visit_entry {
    visit_id id{};
    time_point joined_at;
  };

  engine_actor engine_;
  owned<hub_actor> hub_;
  boost::unordered_flat_map<user_id, visit_entry> visits_;
  /// A tracker is never sent an exit message: it terminates when its last handle is released, after
  /// it has replied to every request. A destroyed tracker keeps a null entry, until the limit needs
  /// the slot, so that later sends are answered with `destroyed`.
  std::map<tracker_id, tracker_actor> trackers_;
};

}  // namespace muster
