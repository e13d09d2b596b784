// The simulated game's behavior on a server that hosts a match.

#include <algorithm>

#include <muster/bench/game/game.hpp>

namespace muster::bench {

void game::maybe_schedule_request(roblox_server& server, double probability, duration delay,
                                  event request) {
  if (context_.should_inject_fault(probability))
    server.schedule_after(delay,
                          [&server, request = std::move(request)] { server.raise_event(request); });
}

std::optional<home> game::find_return_destination(const roblox_server& server, user_id user) {
  for (const auto& [entry_user, return_location] : get_server_state(server).return_destinations)
    if (entry_user == user) return return_location;
  return std::nullopt;
}

void game::handle_message(roblox_server& server, const match_hosted& hosted) {
  const fault_model& model = context_.model;
  server_state& match = get_server_state(server);
  const bool is_first_roster = std::exchange(match.teams, hosted.teams).empty();
  for (const roster_entry& entry : hosted.players) {
    if (find_return_destination(server, entry.user)) continue;
    match.return_destinations.emplace_back(entry.user, entry.home);
    maybe_schedule_request(server, model.seat_released,
                           context_.rng.next_logarithmic_delay(model.match_length),
                           release_seat{entry.user});
  }
  if (!is_first_roster) return;
  const duration open_seats_delay = context_.rng.next_logarithmic_delay(model.max_action_delay);
  maybe_schedule_request(server, model.start_called,
                         context_.rng.next_logarithmic_delay(model.max_action_delay),
                         start_match{});
  maybe_schedule_request(server, model.seats_opened, open_seats_delay, set_seating{true});
  maybe_schedule_request(server, model.seats_locked,
                         open_seats_delay + context_.rng.next_logarithmic_delay(model.match_length),
                         set_seating{false});
}

void game::handle_message(roblox_server& server, const player_admitted& admitted) {
  server_state& match = get_server_state(server);
  const user_id user = admitted.player.user;
  match.admitted_players.push_back(admitted.player);
  if (match.has_ended)
    server.schedule_after(0s, [&server, user] { server.raise_event(release_seat{user}); });
  if (!roblox_.is_on_server(server, admitted.player)) return;
  get_player_state(user).is_in_match = true;
  if (context_.should_inject_fault(context_.model.player_drops_out))
    roblox_.schedule_during_visit(user, context_.rng.next_duration(context_.model.match_length),
                                  [this, user] { roblox_.disconnect_player(user); });
  if (match.is_playing) get_player_state(user).remaining_attempts = 0;
}

void game::handle_message(roblox_server& server, const match_started& started) {
  get_server_state(server).is_playing = true;
  for (const user_id user : started.present)
    if (!get_player_state(user).has_dropped_out) get_player_state(user).remaining_attempts = 0;
  server.schedule_after(context_.rng.next_latency(context_.model.match_length),
                        [this, &server] { finish_match(server); });
}

void game::handle_message(roblox_server& server, const match_ended& ended) {
  if (ended.reason == end_reason::abandoned)
    server.schedule_after(0s, [this, &server] { finish_match(server); });
}

void game::finish_match(roblox_server& server) {
  server_state& match = get_server_state(server);
  if (std::exchange(match.has_ended, true)) return;
  if (!context_.should_inject_fault(context_.model.players_stay))
    return server.raise_event(end_match{});

  server.raise_event(end_match{.send_home = false});
  std::erase_if(match.admitted_players,
                [&](player_ref player) { return !roblox_.is_on_server(server, player); });
  for (const player_ref player : match.admitted_players)
    get_player_state(player.user).is_in_match = false;
  if (context_.should_inject_fault(context_.model.rematch))
    start_rematch(server);
  else
    requeue_match_players(server);
  // With probability 0.5, the game later sends all remaining players home, even those who are
  // searching.
  maybe_schedule_request(
      server, 0.5, context_.rng.next_logarithmic_delay(context_.model.match_length), end_match{});
}

void game::requeue_match_players(roblox_server& server) {
  for (const player_ref player : get_server_state(server).admitted_players) {
    if (context_.rng.next_bool(0.25)) {
      server.raise_event(release_seat{player.user});
    } else {
      get_player_state(player.user).remaining_attempts = 2;
      schedule_next_action(player.user);
    }
  }
}

void game::start_rematch(roblox_server& server) {
  const server_state& match = get_server_state(server);
  handoff_request request{
      .match = {context_.rng.next_uuid()},
      .place = server.get_info().place,
      .teams = match.teams,
      .data = search_params_.generate_player_data(to_index(server.get_index()))};
  for (auto& team : request.teams) {
    std::erase_if(team, [&](user_id user) {
      return !std::ranges::contains(match.admitted_players, user, &player_ref::user);
    });
  }
  std::erase_if(request.teams, [](const auto& team) { return team.empty(); });
  for (const player_ref player : match.admitted_players) {
    const auto contains_player = [&](const auto& team) {
      return std::ranges::contains(team, player.user);
    };
    if (std::ranges::any_of(request.teams, contains_player))
      request.players.push_back(player);
    else
      server.raise_event(release_seat{player.user});
  }
  if (!request.players.empty()) submit_handoff(server, std::move(request));
}

}  // namespace muster::bench
