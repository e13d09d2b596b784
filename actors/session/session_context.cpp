#include <muster/actors/session/session_context.hpp>

#include <algorithm>

#include <muster/actors/teleport/hub.hpp>
#include <muster/actors/teleport/tracker.hpp>
#include <muster/messages/limits.hpp>

namespace muster {

session_context::session_context(actor_context& session_self, universe_ptr owning_universe,
                                 engine_actor engine, server_info info,
                                 game_server_actor link_actor)
    : self(session_self),
      universe(std::move(owning_universe)),
      server(std::move(info)),
      link(std::move(link_actor)),
      engine_(std::move(engine)),
      hub_(spawn_hub(session_self.host(), engine_)) {
  self.watch(get_hub());
  // A hub terminates with its last tracker, so spawn one that the game cannot destroy.
  get_or_spawn_tracker(server.hosts_matches ? trackers::home : trackers::match);
}

home session_context::make_return_destination() const {
  if (server.is_reserved()) return {};
  return {server.place, server.private_server};
}

std::optional<place_id> session_context::get_lobby_place() const {
  return server.lobby_place ? server.lobby_place : universe->settings.lobby_place;
}

void session_context::add_player(const player_ref& player, time_point joined_at) {
  visits_[player.user] = {player.visit, joined_at};
  tell(get_hub(), player_joined{player});
}

void session_context::remove_player(const player_ref& player) {
  visits_.erase(player.user);
  tell(get_hub(), player_left{player});
}

std::optional<player_ref> session_context::find_player(user_id user) const {
  const auto it = visits_.find(user);
  if (it == visits_.end()) return std::nullopt;
  return player_ref{user, it->second.id};
}

std::vector<player_ref> session_context::get_players() const {
  std::vector<player_ref> players;
  for (const auto& [user, entry] : visits_) players.push_back({user, entry.id});
  std::ranges::sort(players);
  return players;
}

teleport_params session_context::make_teleport_params(tracker_id tracker, send_id send,
                                                      place_id place) const {
  return {.tracker = std::move(tracker),
          .send = std::move(send),
          .place = place,
          .deadline = self.now() + universe->settings.teleports.deadline,
          .prepare = universe->settings.teleports.prepare};
}

void session_context::start_teleport(teleport_params params, std::vector<player_ref> players) {
  const tracker_actor tracker_handle = get_or_spawn_tracker(params.tracker);
  if (!tracker_handle)
    return notify_game(send_answered{params.tracker, params.send, send_answer::destroyed});
  tell(tracker_handle, send_players{std::move(params), std::move(players)});
}

tracker_actor session_context::get_or_spawn_tracker(const tracker_id& id) {
  if (const auto it = trackers_.find(id); it != trackers_.end()) return it->second;
  if (trackers_.size() >= limits::max_trackers_per_server &&
      !id.text.starts_with(trackers::prefix)) {
    const auto destroyed_entry =
        std::ranges::find_if(trackers_, [](const auto& entry) { return !entry.second; });
    if (destroyed_entry == trackers_.end()) return {};
    trackers_.erase(destroyed_entry);
  }
  tracker_actor new_tracker = spawn_tracker(self.host(), {universe, &universe->settings.teleports},
                                            get_hub(), get_session());
  self.watch(new_tracker);
  trackers_.emplace(id, new_tracker);
  return new_tracker;
}

void session_context::cancel_teleport(const cancel_send& request) const {
  const auto it = trackers_.find(request.tracker);
  if (it != trackers_.end()) tell(it->second, request);
}

void session_context::remove_tracker(const tracker_id& id) {
  const tracker_actor tracker_handle = get_or_spawn_tracker(id);
  if (!tracker_handle) return;
  tell(tracker_handle, destroy_tracker{id});
  trackers_.at(id) = nullptr;
}

}  // namespace muster
