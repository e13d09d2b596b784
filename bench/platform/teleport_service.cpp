#include <muster/bench/platform/teleport_service.hpp>

#include <algorithm>

#include <muster/bench/platform/platform.hpp>

namespace muster::bench {
namespace {

constexpr std::size_t max_players_per_teleport_call = 50;
constexpr std::size_t max_recent_match_routes = 32;

}  // namespace

teleport_service::teleport_service(platform& roblox)
    : roblox_(roblox), context_(roblox.context), teleport_states_(context_.config.player_count) {}

void teleport_service::teleport_players(roblox_server& source_server, const teleport_call& call) {
  const fault_model& model = context_.model;
  const duration return_delay =
      context_.generate_latency(model.call_time, model.call_hangs, model.hang_limit);
  if (auto message = generate_call_error(source_server, call)) {
    source_server.schedule_after(return_delay,
                                 [&source_server, threw = call_threw{call.token, *message}] {
                                   source_server.raise_event(threw);
                                 });
    return;
  }
  const resolved_target target = resolve_target(source_server, call);
  for (const player_ref player : call.players)
    if (roblox_.is_on_server(source_server, player))
      start_teleport(player, call, target, return_delay);
  source_server.schedule_after(return_delay, [&source_server, token = call.token]() mutable {
    source_server.raise_event(call_returned{std::move(token)});
  });
}

std::optional<std::string> teleport_service::generate_call_error(const roblox_server& source_server,
                                                                 const teleport_call& call) {
  if (source_server.are_teleports_disabled()) return "Teleports are disabled on this server";
  if (call.order.place < place_id{0}) return "Invalid place id";
  if (call.players.empty() || call.players.size() > max_players_per_teleport_call)
    return "Invalid number of players";
  if (!std::ranges::all_of(
          call.players, [&](player_ref player) { return source_server.is_player_listed(player); }))
    return "Invalid player to teleport";
  if (context_.should_inject_fault(context_.model.call_throws))
    return "HTTP 500 (Internal Server Error)";
  if (context_.should_inject_fault(context_.model.call_throttled))
    return "Teleport is already in progress or throttled";
  return std::nullopt;
}

std::optional<teleport_result> teleport_service::generate_failure_result() {
  const fault_model& model = context_.model;
  if (context_.should_inject_fault(model.result_failure)) return teleport_result::failure;
  if (context_.should_inject_fault(model.result_flooded)) return teleport_result::flooded;
  if (context_.should_inject_fault(model.result_game_full)) return teleport_result::game_full;
  if (context_.should_inject_fault(model.result_game_ended)) return teleport_result::game_ended;
  if (context_.should_inject_fault(model.result_game_not_found))
    return teleport_result::game_not_found;
  if (context_.should_inject_fault(model.result_unauthorized)) return teleport_result::unauthorized;
  return std::nullopt;
}

teleport_service::resolved_target teleport_service::resolve_target(
    const roblox_server& source_server, const teleport_call& call) {
  const place_id place = call.order.place;
  resolved_target target{.route = {.type = source_server.get_info().type},
                         .reported_server = call.order.options.server};
  switch (target.reported_server.kind) {
    case server_kind::any:
    case server_kind::force_public:  // The same, because no simulated player has a VIP server.
      if (place != places::lobby) break;
      target.route.server = &roblox_.get_random_lobby(target.route.type);
      // The other players of the call are teleporting to that lobby, so a retry must target the
      // same server.
      if (call.players.size() > 1)
        target.reported_server = {server_kind::instance, target.route.server->get_info().id.text};
      break;
    case server_kind::instance:
      target.route.server = roblox_.find_lobby({target.reported_server.value});
      if (!target.route.server) target.forced_failure = teleport_result::game_ended;
      break;
    case server_kind::new_reserved:
      target.reported_server = {server_kind::reserved, context_.rng.next_uuid()};
      [[fallthrough]];
    case server_kind::reserved:
      target.route.reserved = get_reservation(place, target.reported_server.value);
      break;
    case server_kind::access_code:
      if (const auto it = ids_by_access_code_.find(target.reported_server.value);
          it != ids_by_access_code_.end())
        target.route.reserved = get_reservation(place, it->second);
      else
        target.forced_failure = teleport_result::unauthorized;
      break;
    case server_kind::vip:
      target.forced_failure = teleport_result::game_not_found;
      break;
  }
  return target;
}

teleport_service::reservation_state* teleport_service::get_reservation(place_id place,
                                                                       const small_string& id) {
  if (place != places::lobby && place != places::arena) return nullptr;
  const auto [it, is_new] = reservations_.try_emplace(id);
  if (is_new) it->second = {id, place};
  return &it->second;
}

void teleport_service::start_teleport(player_ref player, const teleport_call& call,
                                      const resolved_target& target, duration return_delay) {
  const fault_model& model = context_.model;
  const user_id user = player.user;
  const auto report_failure = [&](teleport_result result) {
    schedule_failure(
        {player, call.token, call.order.place, result, "Simulated result", target.reported_server},
        return_delay);
  };

  teleport_state& state = teleport_states_[to_index(user)];
  const std::uint32_t visit_generation = roblox_.get_location(user).visit_scope.get_generation();
  if (state.visit_generation == visit_generation)
    return report_failure(teleport_result::is_teleporting);
  state = {target.route, visit_generation, call.order.options.data};

  if (context_.should_inject_fault(model.result_is_teleporting))
    report_failure(teleport_result::is_teleporting);
  if (const auto failure =
          target.forced_failure ? target.forced_failure : generate_failure_result())
    return report_failure(*failure);
  if (context_.should_inject_fault(model.teleport_silent))
    return roblox_.schedule_during_visit(user, context_.rng.next_latency(model.stuck_timeout),
                                         [this, user] { roblox_.disconnect_player(user); });
  roblox_.schedule_during_visit(
      user,
      context_.generate_latency(model.departure_time, model.departure_late, model.departure_limit),
      [this, user] { depart_player(user); });
}

void teleport_service::schedule_failure(const teleport_init_failed& failure,
                                        duration return_delay) {
  const fault_model& model = context_.model;
  const user_id user = failure.player.user;
  const auto raise_failure = [this, failure] {
    roblox_.get_player_server(failure.player.user).raise_event(failure);
  };
  const duration delay =
      context_.should_inject_fault(model.result_early)
          ? context_.rng.next_duration(return_delay)
          : context_.generate_latency(model.departure_time, model.result_late, model.result_limit);
  if (failure.result != teleport_result::is_teleporting)
    roblox_.schedule_during_visit(
        user, delay, [this, user] { teleport_states_[to_index(user)].visit_generation.reset(); });
  roblox_.schedule_during_visit(user, delay, raise_failure);
  if (context_.should_inject_fault(model.result_twice))
    roblox_.schedule_during_visit(
        user, delay + context_.rng.next_logarithmic_delay(model.result_limit), raise_failure);
}

void teleport_service::depart_player(user_id user) {
  teleport_route& route = teleport_states_[to_index(user)].route;
  if (!route.reserved && !route.server) return roblox_.disconnect_player(user);
  if (route.reserved && context_.should_inject_fault(context_.model.crossplay_split))
    route.type = route.type == matchmaking_type::standard ? matchmaking_type::xbox_only
                                                          : matchmaking_type::standard;
  roblox_.leave_server(user);
  start_loading(user);
}

bool teleport_service::send_intruder(user_id user) {
  if (recent_match_routes_.empty()) return false;
  teleport_states_[to_index(user)] = {
      recent_match_routes_[context_.rng.next_below(recent_match_routes_.size())]};
  start_loading(user);
  return true;
}

void teleport_service::start_loading(user_id user) {
  const fault_model& model = context_.model;
  teleport_route& route = teleport_states_[to_index(user)].route;
  route.server = &get_or_boot_server(route);
  route.server->add_incoming_player();
  context_.task_scheduler.schedule_after(
      context_.generate_latency(model.loading_time, model.loading_slow, model.loading_limit),
      [this, user] { finish_loading(user); });
}

void teleport_service::finish_loading(user_id user) {
  const teleport_route route = teleport_states_[to_index(user)].route;
  if (context_.should_inject_fault(context_.model.never_arrives))
    roblox_.disconnect_player(user);
  else
    roblox_.join_server(user, get_or_boot_server(route),
                        std::move(teleport_states_[to_index(user)].data));
  route.server->remove_incoming_player();
}

roblox_server& teleport_service::get_or_boot_server(const teleport_route& route) {
  if (route.server && route.server->is_accepting_players()) return *route.server;
  if (!route.reserved) return roblox_.get_random_lobby(route.type);

  roblox_server*& latest_server =
      route.reserved->latest_servers.at(static_cast<std::size_t>(route.type));
  if (latest_server && latest_server->is_accepting_players()) return *latest_server;
  const bool hosts_matches = route.reserved->place == places::arena;
  latest_server = &roblox_.boot_server({.place = route.reserved->place,
                                        .private_server = route.reserved->id,
                                        .type = route.type,
                                        .hosts_matches = hosts_matches});
  if (hosts_matches)
    recent_match_routes_.push_back({.reserved = route.reserved, .type = route.type});
  if (recent_match_routes_.size() > max_recent_match_routes) recent_match_routes_.pop_front();
  return *latest_server;
}

void teleport_service::reserve_server(roblox_server& source_server, const reserve_call& call) {
  const fault_model& model = context_.model;
  event outcome = reserve_failed{call.match, call.number, "HTTP 500 (Internal Server Error)"};
  if (!context_.should_inject_fault(model.reserve_fails)) {
    const reservation new_reservation{{context_.rng.next_uuid()}, context_.rng.next_uuid()};
    ids_by_access_code_.emplace(new_reservation.access_code, new_reservation.id.text);
    outcome = server_reserved{call.match, new_reservation};
  }
  source_server.schedule_after(
      context_.generate_latency(model.reserve_time, model.reserve_hangs, model.hang_limit),
      [&source_server, outcome] { source_server.raise_event(outcome); });
}

}  // namespace muster::bench
