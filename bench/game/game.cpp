#include <muster/bench/game/game.hpp>

#include <algorithm>

#include <muster/messages/support/invariant.hpp>

namespace muster::bench {
namespace {

constexpr int max_attempts_per_player = 4;
const tracker_id portal_tracker{"portal"};
// Placeholder ticket of a player with a pending `ask_match`.
const ticket_id match_query_ticket{"?"};

}  // namespace

game::game(platform& roblox)
    : roblox_(roblox),
      context_(roblox.context),
      search_params_(context_.config),
      players_(context_.config.player_count) {}

// Arrivals

void game::start_arrivals() {
  context_.task_scheduler.schedule_after(0s, [this] { spawn_due_players(); });
}

void game::spawn_due_players() {
  const scenario& config = context_.config;
  while (spawned_count_ < config.player_count) {
    const simulation_time due_time{config.get_arrival_time(spawned_count_)};
    if (due_time > context_.task_scheduler.now())
      return context_.task_scheduler.schedule_after(due_time - context_.task_scheduler.now(),
                                                    [this] { spawn_due_players(); });
    are_arrivals_paused_ = spawned_count_ - completed_count_ >= config.max_online_players;
    if (are_arrivals_paused_) return;
    spawn_group(generate_group());
  }
}

game::player_group game::generate_group() {
  const std::size_t remaining_count = context_.config.player_count - spawned_count_;
  const std::size_t seat_count = context_.config.get_seats_per_match();
  const std::size_t max_team_size =
      std::ranges::max(context_.config.get_queue().teams, {}, &team_rule::max).max;
  player_group group{.first_index = static_cast<std::uint32_t>(spawned_count_)};
  group.is_on_one_lobby =
      remaining_count < seat_count || !context_.rng.next_bool(context_.model.external_matches);
  group.is_external_match =
      !group.is_on_one_lobby || (remaining_count >= seat_count &&
                                 context_.rng.next_bool(context_.model.single_lobby_matches));
  if (group.is_external_match)
    group.size = seat_count;
  else if (context_.rng.next_bool(context_.model.parties))
    group.size =
        std::min<std::size_t>({remaining_count, max_team_size, 2 + context_.rng.next_below(3)});
  return group;
}

void game::spawn_group(player_group group) {
  spawned_count_ += group.size;
  roblox_server& lobby = roblox_.get_random_lobby();
  for (std::size_t index = group.first_index; index < spawned_count_; ++index) {
    // Skill is the sum of two uniform values, so that average skills are the most common.
    const std::uint64_t base_skill = context_.rng.next_below(1'000) + 500;
    players_[index] = {
        .group = group,
        .base_skill = static_cast<double>(base_skill + context_.rng.next_below(1'000)),
        .remaining_attempts = max_attempts_per_player};
    // If the queue limits the skill spread, all group members get the same skill.
    if (context_.config.get_queue().skill_spread)
      players_[index].base_skill = players_[group.first_index].base_skill;
    const bool is_intruder = group.size == 1 &&
                             context_.should_inject_fault(context_.model.intruders) &&
                             roblox_.teleports.send_intruder(get_user_id(index));
    if (!is_intruder)
      roblox_.join_server(
          get_user_id(index),
          group.is_on_one_lobby ? lobby : roblox_.get_random_lobby(lobby.get_info().type));
  }
}

void game::on_player_offline(user_id user) {
  player_state& state = get_player_state(user);
  state.has_dropped_out = std::exchange(state.is_in_match, false) &&
                          context_.should_inject_fault(context_.model.player_returns);
  if (state.has_dropped_out) state.remaining_attempts = 2;
  if (state.remaining_attempts > 0)
    return context_.task_scheduler.schedule_after(
        context_.rng.next_latency(context_.model.rejoin_time),
        [this, user] { roblox_.join_server(user, roblox_.get_random_lobby()); });
  state.stop_trying(state.portal_send.empty() ? exit_reason::disconnected : exit_reason::portal);
  ++completed_count_;
  if (std::exchange(are_arrivals_paused_, false)) start_arrivals();
}

// Player actions

void game::schedule_next_action(user_id user) {
  roblox_.schedule_during_visit(user, context_.rng.next_latency(context_.model.think_time),
                                [this, user] { run_next_action(user); });
}

void game::run_next_action(user_id user) {
  roblox_server& lobby = roblox_.get_player_server(user);
  if (!is_idle_on(lobby, user)) return;
  if (get_player_state(user).remaining_attempts == 0) {
    get_player_state(user).stop_trying(exit_reason::gave_up);
    return roblox_.disconnect_player(user);
  }
  if (std::exchange(get_player_state(user).has_dropped_out, false) && context_.rng.next_bool(0.7))
    return query_running_match(lobby, user);

  const player_group group = get_player_state(user).group;
  const std::vector<player_ref> party = collect_party(user);
  check_invariant(!party.empty(), "an idle player is in their own party");
  if (group.is_external_match && can_submit_handoff(group))
    start_external_handoff(lobby, group, party);
  else
    start_search(lobby, party);
  maybe_schedule_action(user, context_.model.portal_taken,
                        [this, user] { start_portal_teleport(user); });
}

bool game::is_idle_on(const roblox_server& server, user_id user) const {
  const player_state& state = players_[to_index(user)];
  return roblox_.get_location(user).server == &server && state.ticket.empty() &&
         state.portal_send.empty();
}

// Returns the idle members of the group of `user` on the same lobby. Consumes one attempt of each.
std::vector<player_ref> game::collect_party(user_id user) {
  const roblox_server& lobby = roblox_.get_player_server(user);
  const player_group group = get_player_state(user).group;
  std::vector<player_ref> party;
  for (std::uint32_t index = group.first_index; index < group.first_index + group.size; ++index) {
    player_state& member = players_[index];
    if (!is_idle_on(lobby, get_user_id(index)) || member.remaining_attempts == 0 ||
        member.group.size != group.size)
      continue;
    --member.remaining_attempts;
    if (group.is_external_match) member.group = {.first_index = index};
    party.push_back({get_user_id(index), roblox_.get_location(get_user_id(index)).visit});
  }
  return party;
}

search_request game::make_search_request(roblox_server& server,
                                         const std::vector<player_ref>& party) {
  search_request request{.ticket = {server.generate_request_id()},
                         .queue = context_.config.get_queue().name,
                         .attributes = search_params_.generate_attributes(
                             get_player_state(party.front().user).group.first_index)};
  for (const player_ref member : party) {
    ticket_member& ticket_entry = request.players.emplace_back(
        ticket_member{member, get_player_state(member.user).base_skill});
    search_params_.fill_member_params(to_index(member.user), ticket_entry);
    ticket_entry.home = find_return_destination(server, member.user);
  }
  return request;
}

roster_entry game::make_roster_entry(const roblox_server& server, user_id user) {
  return {.user = user,
          .skill = get_player_state(user).base_skill,
          .data = search_params_.generate_player_data(to_index(user)),
          .home = find_return_destination(server, user).value_or(home{})};
}

void game::start_search(roblox_server& lobby, const std::vector<player_ref>& party) {
  const user_id leader = party.front().user;
  maybe_schedule_action(leader, context_.model.search_canceled, [this, leader] {
    const ticket_id& ticket = get_player_state(leader).ticket;
    if (!ticket.empty()) roblox_.get_player_server(leader).raise_event(cancel_search{ticket});
  });
  maybe_schedule_action(leader, context_.model.search_duplicated, [this, leader] {
    roblox_server& server = roblox_.get_player_server(leader);
    server.raise_event(make_search_request(server, {{leader, roblox_.get_location(leader).visit}}));
  });
  lobby.raise_event(make_search_request(lobby, party));
}

// After `entry_window` the backend may have deleted the external match, and would treat a late
// handoff as a new match.
bool game::can_submit_handoff(player_group match_group) {
  simulation_time& first_handoff_time = players_[match_group.first_index].first_handoff_time;
  first_handoff_time = std::min(first_handoff_time, context_.task_scheduler.now());
  return context_.task_scheduler.now() - first_handoff_time <=
         context_.config.backend.handoff.entry_window;
}

void game::start_external_handoff(roblox_server& lobby, player_group match_group,
                                  const std::vector<player_ref>& local_players) {
  const queue_rules& queue = context_.config.get_queue();
  const std::size_t match_number =
      context_.config.batch_index * user_ids_per_batch + match_group.first_index;
  handoff_request request{.match = {"outside-" + std::to_string(match_number)},
                          .place = queue.place,
                          .min_team_size = queue.teams.front().min_to_start,
                          .players = local_players,
                          .data = search_params_.generate_player_data(match_group.first_index)};
  std::size_t next_player_index = match_group.first_index;
  for (const team_rule& rule : queue.teams) {
    auto& team = request.teams.emplace_back();
    for (int seat_index = 0; seat_index < rule.max; ++seat_index)
      team.push_back(get_user_id(next_player_index++));
  }
  submit_handoff(lobby, std::move(request));
}

void game::submit_handoff(roblox_server& server, handoff_request request) {
  request.ticket = {server.generate_request_id()};
  for (const auto& team : request.teams)
    for (const user_id user : team) request.facts.push_back(make_roster_entry(server, user));
  for (const player_ref member : request.players)
    set_pending_ticket(server, member, request.ticket);
  server.raise_event(std::move(request));
}

void game::query_running_match(roblox_server& lobby, user_id user) {
  const player_ref player{user, roblox_.get_location(user).visit};
  set_pending_ticket(lobby, player, match_query_ticket);
  lobby.raise_event(ask_match{player});
}

void game::start_portal_teleport(user_id user) {
  const player_location& location = roblox_.get_location(user);
  roblox_server& lobby = roblox_.get_player_server(user);
  player_state& state = get_player_state(user);
  if (!state.portal_send.empty()) return;

  state.portal_send = {lobby.generate_request_id()};
  send_request request{.tracker = portal_tracker,
                       .send = state.portal_send,
                       .place = places::dungeon,
                       .players = {{user, location.visit}}};
  request.options.data = R"({"Entrance":"north"})";
  // Games use trackers in many ways, so each option is enabled with probability 0.5.
  random_generator& rng = context_.rng;
  if (rng.next_bool(0.5)) request.tracker.text = "portal" + request.send.text;
  if (rng.next_bool(0.5)) request.options.server.kind = server_kind::new_reserved;
  if (rng.next_bool(0.5)) request.policy = policy_name::guide;
  if (rng.next_bool(0.5))
    request.expires = lobby.get_server_time() +
                      rng.next_logarithmic_delay(context_.config.backend.teleports.deadline);
  maybe_schedule_action(
      user, context_.model.portal_canceled,
      [this, user, tracker = request.tracker] { cancel_portal_teleport(user, tracker); });
  if (request.tracker != portal_tracker) {
    lobby.schedule_after(2 * context_.config.backend.teleports.deadline,
                         [this, &lobby, user, tracker = request.tracker] {
                           if (roblox_.get_location(user).server != &lobby)
                             lobby.raise_event(destroy_tracker{tracker});
                         });
  }
  lobby.raise_event(std::move(request));
}

void game::cancel_portal_teleport(user_id user, const tracker_id& tracker) {
  roblox_server& lobby = roblox_.get_player_server(user);
  if (tracker == portal_tracker)
    lobby.raise_event(cancel_send{tracker, {user, roblox_.get_location(user).visit}});
  else
    lobby.raise_event(destroy_tracker{tracker});
  get_player_state(user).portal_send = {};
  schedule_next_action(user);
}

// Events and notifications

void game::on_server_started(event_context origin, const server_info&) {
  servers_.resize(std::max(servers_.size(), to_index(origin.server) + 1));
}

void game::on_server_stopped(event_context origin) {
  servers_[to_index(origin.server)] = {};
}

void game::on_event(event_context origin, const event& server_event) {
  std::visit(
      [&](const auto& payload) { handle_message(roblox_.get_server(origin.server), payload); },
      server_event);
}

void game::on_command(event_context origin, const command& notification) {
  std::visit(
      [&](const auto& payload) { handle_message(roblox_.get_server(origin.server), payload); },
      notification);
}

void game::set_pending_ticket(roblox_server& server, player_ref player, const ticket_id& ticket) {
  player_state& state = get_player_state(player.user);
  if (roblox_.is_on_server(server, player) && state.ticket.empty()) state.ticket = ticket;
}

void game::clear_pending_request(roblox_server& server, player_ref player,
                                 const ticket_id& ticket) {
  if (!roblox_.is_on_server(server, player) || get_player_state(player.user).ticket != ticket)
    return;
  get_player_state(player.user).ticket = {};
  schedule_next_action(player.user);
}

void game::clear_pending_request(roblox_server& server, player_ref player,
                                 const send_id& portal_send) {
  if (!roblox_.is_on_server(server, player) ||
      get_player_state(player.user).portal_send != portal_send)
    return;
  get_player_state(player.user).portal_send = {};
  schedule_next_action(player.user);
}

void game::handle_message(roblox_server& server, const player_joined& joined) {
  const user_id user = joined.player.user;
  get_player_state(user).ticket = {};
  get_player_state(user).portal_send = {};
  get_player_state(user).is_in_match = false;
  if (!server.get_info().is_reserved()) schedule_next_action(user);
  maybe_schedule_action(user, context_.model.player_disconnects,
                        [this, user] { roblox_.disconnect_player(user); });
  maybe_schedule_action(user, context_.model.player_quits, [this, user] {
    get_player_state(user).stop_trying(exit_reason::quit);
    get_player_state(user).is_in_match = false;
    roblox_.disconnect_player(user);
  });
}

void game::handle_message(roblox_server& server, const search_request& search) {
  auto& party = get_server_state(server).tickets[search.ticket];
  for (const ticket_member& member : search.players) {
    party.push_back(member.player);
    set_pending_ticket(server, member.player, search.ticket);
  }
}

void game::handle_message(roblox_server& server, const search_ended& ended) {
  const auto ticket = get_server_state(server).tickets.extract(ended.ticket);
  if (!ticket || ended.outcome == ticket_outcome::matched) return;
  // The shutdown will teleport or disconnect these players.
  if (ended.reason == ticket_reason::server_closing) return;
  const bool is_expired = ended.outcome == ticket_outcome::expired;
  const bool should_stop_searching = is_expired || ended.reason == ticket_reason::overloaded;
  for (const player_ref member : ticket.mapped()) {
    if (should_stop_searching && roblox_.is_on_server(server, member))
      get_player_state(member.user)
          .stop_trying(is_expired ? exit_reason::expired : exit_reason::overloaded);
    clear_pending_request(server, member, ended.ticket);
  }
}

void game::handle_message(roblox_server& server, const search_again& requeue) {
  for (const player_ref member : requeue.players)
    clear_pending_request(server, member, requeue.ticket);
}

void game::handle_message(roblox_server& server, const handoff_failed& failed) {
  clear_pending_request(server, failed.player, failed.ticket);
}

void game::handle_message(roblox_server& server, const send_answered& answered) {
  for (const player_ref skipped : answered.skipped)
    clear_pending_request(server, skipped, answered.send);
}

void game::handle_message(roblox_server& server, const teleport_failed& failed) {
  clear_pending_request(server, failed.player, failed.send);
  // The backend does not retry an eviction that the game vetoed, so the game disconnects the player
  // itself.
  const bool is_eviction =
      failed.tracker != trackers::match && failed.tracker.text.starts_with(trackers::prefix);
  if (is_eviction && failed.reason == failure_reason::held_back &&
      roblox_.is_on_server(server, failed.player))
    roblox_.schedule_during_visit(
        failed.player.user, context_.rng.next_latency(context_.model.think_time),
        [this, user = failed.player.user] { roblox_.disconnect_player(user); });
}

void game::handle_message(roblox_server& server, const ready_check& check) {
  for (const player_ref member : get_server_state(server).tickets[check.ticket]) {
    if (!roblox_.is_on_server(server, member) ||
        context_.should_inject_fault(context_.model.ready_ignored))
      continue;
    const ready_answer answer{check.ticket, check.check, member,
                              !context_.should_inject_fault(context_.model.ready_declined)};
    roblox_.schedule_during_visit(member.user,
                                  context_.rng.next_logarithmic_delay(context_.model.think_time),
                                  [&server, answer] { server.raise_event(answer); });
  }
}

void game::handle_message(roblox_server& server, const running_match& running) {
  if (!roblox_.is_on_server(server, running.player)) return;
  if (running.match.empty())
    return clear_pending_request(server, running.player, match_query_ticket);
  roblox_.schedule_during_visit(running.player.user, 0s, [this, &server, running] {
    player_state& state = get_player_state(running.player.user);
    state.ticket = {};
    submit_handoff(server, {.match = running.match, .players = {running.player}, .rejoin = true});
  });
}

}  // namespace muster::bench
