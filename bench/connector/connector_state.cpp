#include <muster/bench/connector/connector_state.hpp>

#include <algorithm>
#include <ranges>

#include <boost/range/algorithm_ext/erase.hpp>

#include <muster/messages/support/invariant.hpp>

namespace muster::bench {
namespace {

bool is_game_tracker(const tracker_id& tracker) {
  return !tracker.text.starts_with(trackers::prefix);
}

bool is_seat_release(const event& server_event, user_id user) {
  const auto* release = std::get_if<release_seat>(&server_event);
  return release && release->user == user;
}

}  // namespace

event timestamped_event::make_aged_event(server_time now) const {
  event aged_event = payload;
  std::visit(
      [&](auto& message) {
        if constexpr (requires { message.age; }) message.age = now - timestamp;
      },
      aged_event);
  return aged_event;
}

// Events

void connector_state::record_event(const event& server_event, server_time now) {
  ++last_sequence_number_;
  std::visit([&](const auto& payload) { apply_event(payload, now); }, server_event);
}

void connector_state::apply_event(const player_joined& joined, server_time now) {
  players_.try_emplace(joined.player, player_state{.join_time = now, .is_loading = joined.loading});
}

void connector_state::apply_event(const player_loaded& loaded, server_time) {
  players_.at(loaded.player).is_loading = false;
}

void connector_state::apply_event(const player_left& left, server_time) {
  const auto player_it = players_.find(left.player);
  if (player_it == players_.end()) return;
  const auto request_ids = std::move(player_it->second.request_ids);
  players_.erase(player_it);
  for (const small_string& id : request_ids) {
    const auto request_it = requests_.find(id);
    if (request_it != requests_.end() && request_it->second.is_answered)
      release_from_request(id, left.player);
  }
}

template <class Action>
void connector_state::end_call(const token_id& token, Action action) {
  const auto call_node = active_calls_.extract(token);
  if (!call_node) return;
  for (const player_ref player : call_node.mapped()) {
    if (teleport_state* teleport = find_teleport(player, token)) {
      teleport->is_in_progress = false;
      action(*teleport);
    }
  }
}

void connector_state::apply_event(const call_returned& returned, server_time) {
  end_call(returned.token, [&](teleport_state& teleport) {
    teleport.return_sequence_number = last_sequence_number_;
  });
}

void connector_state::apply_event(const call_threw& threw, server_time now) {
  end_call(threw.token, [&](teleport_state& teleport) {
    if (!teleport.failure)
      teleport.failure = {.kind = failure_kind::thrown, .message = threw.message};
    teleport.failure_events.push_back({last_sequence_number_, {threw, now}});
  });
}

void connector_state::apply_event(const teleport_init_failed& failed, server_time now) {
  if (teleport_state* teleport = find_teleport(failed.player, failed.token)) {
    if (teleport->failure) return;
    if (failed.result != teleport_result::is_teleporting &&
        failed.place == teleport->call->order.place)
      teleport->failure = {.result = failed.result, .message = failed.message};
    // Roblox can repeat this event any number of times, so a snapshot has only one.
    std::erase_if(teleport->failure_events, [](const sequenced_event& earlier) {
      return std::holds_alternative<teleport_init_failed>(earlier.timestamped.payload);
    });
    teleport->failure_events.push_back({last_sequence_number_, {failed, now}});
  }
}

void connector_state::apply_event(const search_request& search, server_time now) {
  auto party = search.players | std::views::transform(&ticket_member::player) |
               std::ranges::to<std::vector>();
  add_request(search.ticket.text, search, std::move(party), now);
  set_progress(search.ticket, std::make_shared<search_progress>());
}

void connector_state::apply_event(const cancel_search& cancel, server_time) {
  requests_.at(cancel.ticket.text).cancel_sequence_number = last_sequence_number_;
}

void connector_state::apply_event(const handoff_request& handoff, server_time now) {
  add_request(handoff.ticket.text, handoff, handoff.players, now);
  mark_answered(handoff.ticket.text, handoff.players);
}

void connector_state::apply_event(const send_request& send, server_time now) {
  add_request(send.send.text, send, send.players, now);
}

void connector_state::apply_event(const cancel_send& cancel, server_time) {
  for (const small_string& id : get_send_ids(cancel.player, cancel.tracker))
    release_from_request(id, cancel.player);
}

void connector_state::persist_event(event server_event, server_time now) {
  std::erase_if(persistent_events_, [&](const sequenced_event& persisted) {
    return persisted.timestamped.payload.index() == server_event.index();
  });
  persistent_events_.push_back({last_sequence_number_, {std::move(server_event), now}});
}

void connector_state::apply_event(const end_match& end, server_time now) {
  for (auto& [player, state] : players_)
    if (end.send_home && state.admission) state.should_return_home = true;
  persist_event(end, now);
}

void connector_state::apply_event(const release_seat& release, server_time now) {
  for (auto& [player, state] : players_)
    if (player.user == release.user) state.should_return_home = state.admission.has_value();
  std::erase_if(persistent_events_, [&](const sequenced_event& persisted) {
    return is_seat_release(persisted.timestamped.payload, release.user);
  });
  persistent_events_.push_back({last_sequence_number_, {release, now}});
}

void connector_state::prune_seat_releases(std::span<const roster_entry> seats) {
  std::erase_if(persistent_events_, [&](const sequenced_event& persisted) {
    const auto* release = std::get_if<release_seat>(&persisted.timestamped.payload);
    return release && !is_user_present(release->user) &&
           !std::ranges::contains(seats, release->user, &roster_entry::user);
  });
}

void connector_state::apply_event(const ask_match& query, server_time) {
  players_.at(query.player).query_sequence_number = last_sequence_number_;
}

bool connector_state::record_answer(const running_match& answered) {
  const auto player_it = players_.find(answered.player);
  return player_it != players_.end() &&
         std::exchange(player_it->second.query_sequence_number, 0) != 0;
}

// Requests

void connector_state::add_request(const small_string& id, event request,
                                  std::vector<player_ref> players, server_time now) {
  for (const player_ref player : players) {
    const auto player_it = players_.find(player);
    if (player_it == players_.end()) continue;
    player_it->second.request_ids.push_back(id);
    if (!std::holds_alternative<send_request>(request)) player_it->second.latest_ticket = {id};
  }
  requests_[id] = {{last_sequence_number_, {std::move(request), now}}, std::move(players)};
}

void connector_state::mark_answered(const small_string& id,
                                    std::vector<player_ref> remaining_players) {
  const auto request_it = find_existing(requests_, id);
  std::erase_if(remaining_players, [&](player_ref player) { return !is_present(player); });
  request_it->second.is_answered = true;
  request_it->second.players = std::move(remaining_players);
  if (request_it->second.players.empty()) requests_.erase(request_it);
}

void connector_state::release_from_request(const small_string& request_id, player_ref player) {
  if (const auto request_it = requests_.find(request_id); request_it != requests_.end()) {
    std::erase(request_it->second.players, player);
    if (request_it->second.is_answered && request_it->second.players.empty())
      requests_.erase(request_it);
  }
  if (const auto player_it = players_.find(player); player_it != players_.end())
    boost::range::remove_erase(player_it->second.request_ids, request_id);
}

bool connector_state::is_player_in_request(const small_string& id, player_ref player) const {
  const auto request_it = requests_.find(id);
  return request_it != requests_.end() && std::ranges::contains(request_it->second.players, player);
}

bool connector_state::is_still_requested(const teleport_params& params, player_ref player) const {
  return !is_game_tracker(params.tracker) || is_player_in_request(params.send.text, player);
}

small_vector<small_string> connector_state::get_send_ids(player_ref player,
                                                         const tracker_id& tracker) const {
  small_vector<small_string> send_ids;
  const auto player_it = players_.find(player);
  if (player_it == players_.end()) return send_ids;
  for (const small_string& id : player_it->second.request_ids) {
    const auto* send = std::get_if<send_request>(&requests_.at(id).request.timestamped.payload);
    if (send && send->tracker == tracker) send_ids.push_back(id);
  }
  return send_ids;
}

std::shared_ptr<search_progress> connector_state::find_progress(const ticket_id& ticket) const {
  const auto request_it = requests_.find(ticket.text);
  return request_it == requests_.end() ? nullptr : request_it->second.progress;
}

void connector_state::set_progress(const ticket_id& ticket,
                                   std::shared_ptr<search_progress> progress) {
  requests_.at(ticket.text).progress = std::move(progress);
}

void connector_state::end_search(const search_ended& ended) {
  const small_string& id = ended.ticket.text;
  const auto request_it = requests_.find(id);
  if (request_it == requests_.end()) return;
  open_request& ticket = request_it->second;
  auto* search = std::get_if<search_request>(&ticket.request.timestamped.payload);
  if (search && ended.outcome == ticket_outcome::matched) {
    search->match = ended.match;
    ticket.cancel_sequence_number = 0;
    return mark_answered(id, std::move(ticket.players));
  }
  const auto removed_node = requests_.extract(request_it);
  for (const player_ref player : removed_node.mapped().players) release_from_request(id, player);
}

std::optional<search_request> connector_state::make_requeue_request(
    const ticket_id& ticket, std::span<const player_ref> players, server_time now) const {
  const auto request_it = requests_.find(ticket.text);
  if (request_it == requests_.end()) return std::nullopt;
  const timestamped_event& original_event = request_it->second.request.timestamped;
  const auto* original_search = std::get_if<search_request>(&original_event.payload);
  if (!original_search || request_it->second.progress->is_canceled) return std::nullopt;

  search_request requeue_request{
      .queue = original_search->queue,
      .waited = original_search->waited + (now - original_event.timestamp),
      .attributes = original_search->attributes};
  for (const ticket_member& member : original_search->players)
    if (std::ranges::contains(players, member.player) &&
        find_active_ticket(member.player) == ticket)
      requeue_request.players.push_back(member);
  return requeue_request.players.empty() ? std::nullopt : std::optional{std::move(requeue_request)};
}

bool connector_state::record_answer(const send_answered& answered) {
  const small_string& id = answered.send.text;
  const auto request_it = requests_.find(id);
  if (request_it == requests_.end() || request_it->second.is_answered) return false;
  for (const player_ref player : std::vector(request_it->second.players))
    if (!std::ranges::contains(answered.players, player)) release_from_request(id, player);
  mark_answered(id, std::move(request_it->second.players));
  return true;
}

// Teleports

void connector_state::begin_call(const teleport_call& call) {
  const teleport_params& params = call.order;
  const auto shared_call = std::make_shared<const teleport_call>(call);
  const auto request_it = requests_.find(params.send.text);
  const bool has_request = request_it != requests_.end() &&
                           (is_game_tracker(params.tracker) || params.tracker == trackers::match);
  for (const player_ref player : call.players) {
    const auto player_it = players_.find(player);
    if (player_it == players_.end()) continue;
    teleport_state& teleport = player_it->second.teleport;
    const bool is_prepared =
        teleport.is_prepared && teleport.belongs_to(params.tracker, params.send);
    teleport = {{.call = shared_call, .is_in_progress = true}};
    teleport.is_prepared = is_prepared;
    if (params.tracker == trackers::home) player_it->second.should_return_home = false;
    if (has_request && !std::ranges::contains(request_it->second.teleported_players, player))
      request_it->second.teleported_players.push_back(player);
  }
}

bool connector_state::begin_preparation(player_ref player) {
  return !std::exchange(players_.at(player).teleport.is_prepared, true);
}

std::vector<call_refused> connector_state::filter_call_players(
    teleport_call& call, std::span<const player_ref> vetoed_players, server_time now) {
  const teleport_params& params = call.order;
  const auto get_rejection_reason = [&](player_ref player) -> std::optional<call_rejection_reason> {
    if (!is_present(player)) return call_rejection_reason::visit_ended;
    // A retry is not prepared again, so no other reason may hide a veto.
    if (std::ranges::contains(vetoed_players, player)) return call_rejection_reason::held_back;
    if (params.expires && *params.expires <= now) return call_rejection_reason::expired;
    const teleport_state* teleport = find_teleport(player, call.token);
    if (is_closing_for_moderation_ || (teleport && teleport->is_revoked) ||
        !is_still_requested(params, player))
      return call_rejection_reason::canceled;
    return std::nullopt;
  };
  std::map<call_rejection_reason, std::vector<player_ref>> rejected_by_reason;
  std::erase_if(call.players, [&](player_ref player) {
    const auto reason = get_rejection_reason(player);
    if (reason) rejected_by_reason[*reason].push_back(player);
    return reason.has_value();
  });
  if (call.players.empty())
    active_calls_.erase(call.token);
  else
    active_calls_[call.token].assign(call.players.begin(), call.players.end());

  std::vector<call_refused> rejections;
  for (auto& [reason, players] : rejected_by_reason) {
    const call_refused& rejection =
        rejections.emplace_back(call_refused{call.token, players, reason});
    ++last_sequence_number_;
    for (const player_ref player : players) {
      if (teleport_state* teleport = find_teleport(player, call.token)) {
        const bool is_vetoed = reason == call_rejection_reason::held_back;
        teleport->is_in_progress = false;
        teleport->failure = {.kind = is_vetoed ? failure_kind::held_back : failure_kind::refused};
        teleport->failure_events.push_back({last_sequence_number_, {rejection, now}});
      }
    }
  }
  return rejections;
}

bool connector_state::record_teleport_failure(const teleport_failed& failed) {
  const auto player_it = players_.find(failed.player);
  if (player_it == players_.end()) return false;
  player_state& state = player_it->second;
  if (state.teleport.belongs_to(failed.tracker, failed.send)) state.teleport = {};
  state.is_excluded_from_shutdown =
      failed.tracker == trackers::shutdown && failed.reason == failure_reason::held_back;
  if (!is_game_tracker(failed.tracker)) return true;
  if (!is_player_in_request(failed.send.text, failed.player)) return false;
  release_from_request(failed.send.text, failed.player);
  return true;
}

bool connector_state::record_stuck_teleport(const teleport_stuck& stuck) {
  const auto player_it = players_.find(stuck.player);
  if (player_it == players_.end()) return false;
  teleport_state& teleport = player_it->second.teleport;
  return teleport.belongs_to(stuck.tracker, stuck.send) &&
         !std::exchange(teleport.is_stuck, true) &&
         is_still_requested(teleport.call->order, stuck.player);
}

connector_state::teleport_state* connector_state::find_teleport(player_ref player,
                                                                const token_id& token) {
  return is_last_call(player, token) ? &players_.at(player).teleport : nullptr;
}

bool connector_state::admit_player(player_ref player, admission details) {
  const auto player_it = players_.find(player);
  if (player_it == players_.end() || player_it->second.admission) return false;
  const end_match* match_end = find_match_end();
  player_it->second.admission = std::move(details);
  player_it->second.should_return_home = match_end && match_end->send_home;
  return true;
}

void connector_state::revoke_admission(player_ref player) {
  players_.at(player).admission.reset();
}

void connector_state::revoke_call(const seat_revoked& revocation) {
  const auto player_it = players_.find(revocation.player);
  if (player_it == players_.end()) return;
  teleport_state& teleport = player_it->second.teleport;
  if (teleport.belongs_to(trackers::match, {revocation.ticket.text})) teleport.is_revoked = true;
}

// The backend cannot tell a crash from a finish that it never heard of, so `finished` is final.
bool connector_state::record_return_reason(player_ref player, return_reason reason) {
  const auto player_it = players_.find(player);
  if (player_it == players_.end()) return false;
  std::optional<return_reason>& shown_reason = player_it->second.shown_return_reason;
  return shown_reason != return_reason::finished && std::exchange(shown_reason, reason) != reason;
}

// Queries

std::size_t connector_state::get_loading_count() const {
  return std::ranges::count_if(players_, [](const auto& entry) { return entry.second.is_loading; });
}

bool connector_state::is_user_present(user_id user) const {
  return std::ranges::any_of(players_, [&](const auto& entry) { return entry.first.user == user; });
}

bool connector_state::has_players_to_evict() const {
  return std::ranges::any_of(
      players_, [](const auto& entry) { return !entry.second.is_excluded_from_shutdown; });
}

void connector_state::record_match_start(server_time now) {
  if (std::ranges::none_of(persistent_events_, [](const sequenced_event& persisted) {
        return std::holds_alternative<start_match>(persisted.timestamped.payload);
      }))
    record_event(start_match{}, now);
}

const end_match* connector_state::find_match_end() const {
  for (const sequenced_event& persisted : persistent_events_)
    if (const auto* end = std::get_if<end_match>(&persisted.timestamped.payload)) return end;
  return nullptr;
}

bool connector_state::is_seat_released(user_id user) const {
  return std::ranges::any_of(persistent_events_, [&](const sequenced_event& persisted) {
    return is_seat_release(persisted.timestamped.payload, user);
  });
}

bool connector_state::may_resume_search(player_ref player) const {
  const auto player_it = players_.find(player);
  return player_it != players_.end() && player_it->second.latest_ticket.empty() &&
         player_it->second.shown_return_reason != return_reason::finished;
}

bool connector_state::is_teleport_pending(player_ref player) const {
  const teleport_state& teleport = players_.at(player).teleport;
  return teleport.call &&
         (!teleport.has_failed() || is_still_requested(teleport.call->order, player));
}

bool connector_state::is_last_call(player_ref player, const token_id& token) const {
  const auto player_it = players_.find(player);
  if (player_it == players_.end()) return false;
  const teleport_state& teleport = player_it->second.teleport;
  return teleport.call && teleport.call->token == token;
}

bool connector_state::has_open_send(player_ref player, const tracker_id& tracker) const {
  return !get_send_ids(player, tracker).empty();
}

std::optional<ticket_id> connector_state::find_active_ticket(player_ref player) const {
  const auto player_it = players_.find(player);
  if (player_it == players_.end()) return std::nullopt;
  const ticket_id& ticket = player_it->second.latest_ticket;
  const bool is_active = is_player_in_request(ticket.text, player) &&
                         requests_.at(ticket.text).cancel_sequence_number == 0;
  return is_active ? std::optional{ticket} : std::nullopt;
}

bool connector_state::is_ticket_waiting(const ticket_id& ticket) const {
  const auto request_it = requests_.find(ticket.text);
  return request_it != requests_.end() && !request_it->second.is_answered &&
         request_it->second.cancel_sequence_number == 0;
}

const admission* connector_state::find_admission(player_ref player) const {
  const std::optional<admission>& details = players_.at(player).admission;
  return details ? &*details : nullptr;
}

bool connector_state::has_unanswered_request(player_ref player) const {
  return std::ranges::any_of(players_.at(player).request_ids, [&](const small_string& id) {
    const auto request_it = requests_.find(id);
    return request_it != requests_.end() && !request_it->second.is_answered;
  });
}

bool connector_state::expects_command() const {
  const auto is_awaiting_command = [this](player_ref player) {
    return is_present(player) && !players_.at(player).teleport.is_active();
  };
  return std::ranges::any_of(requests_, [&](const auto& request_entry) {
    return !request_entry.second.is_answered ||
           std::ranges::any_of(request_entry.second.players, is_awaiting_command);
  });
}

bool connector_state::expects_host_command() const {
  return std::ranges::any_of(players_, [](const auto& entry) {
    const player_state& state = entry.second;
    return (!state.admission || state.should_return_home) && !state.teleport.is_active();
  });
}

bool connector_state::has_call_failed(const token_id& token) const {
  const auto call_it = active_calls_.find(token);
  return call_it != active_calls_.end() &&
         std::ranges::any_of(call_it->second, [&](player_ref player) {
           const auto player_it = players_.find(player);
           return player_it != players_.end() && player_it->second.teleport.failure;
         });
}

std::vector<ticket_id> connector_state::get_unanswered_tickets() const {
  std::vector<ticket_id> tickets;
  for (const auto& [id, pending] : requests_)
    if (!pending.is_answered &&
        std::holds_alternative<search_request>(pending.request.timestamped.payload))
      tickets.push_back({id});
  return tickets;
}

std::vector<send_request> connector_state::get_unanswered_sends() const {
  std::map<std::uint64_t, send_request> sends_by_sequence_number;
  for (const auto& [id, pending] : requests_)
    if (!pending.is_answered &&
        std::holds_alternative<send_request>(pending.request.timestamped.payload))
      sends_by_sequence_number.emplace(pending.request.sequence_number,
                                       std::get<send_request>(make_snapshot_event(pending, {})));
  return sends_by_sequence_number | std::views::values | std::ranges::to<std::vector>();
}

std::vector<player_ref> connector_state::get_players() const {
  auto players = players_ | std::views::keys | std::ranges::to<std::vector>();
  std::ranges::sort(players, {}, &player_ref::visit);
  return players;
}

// Snapshots

event connector_state::make_snapshot_event(const open_request& pending, server_time now) {
  event request = pending.request.timestamped.make_aged_event(now);
  if (auto* search = std::get_if<search_request>(&request)) {
    std::erase_if(search->players, [&](const ticket_member& member) {
      return !std::ranges::contains(pending.players, member.player);
    });
    search->sent = pending.teleported_players;
  } else if (auto* handoff = std::get_if<handoff_request>(&request)) {
    handoff->players = pending.players;
    handoff->sent = pending.teleported_players;
  } else if (auto* send = std::get_if<send_request>(&request)) {
    send->players = pending.players;
    send->sent = pending.teleported_players;
  }
  return request;
}

snapshot connector_state::make_snapshot(server_time now) const {
  snapshot result;
  // Keyed by sequence number, which also deduplicates an event shared by several players.
  std::map<std::uint64_t, event> events;
  for (const auto& [player, state] : players_) {
    result.players.push_back(
        {player, now - state.join_time, state.admission.has_value(), state.is_loading});
    if (state.query_sequence_number != 0)
      events.emplace(state.query_sequence_number, ask_match{player});
    const teleport_state& teleport = state.teleport;
    if (!teleport.call) continue;
    result.teleports.push_back(
        {teleport.call->order, {player}, teleport.call->number, teleport.call->token});
    if (is_game_tracker(teleport.call->order.tracker))
      result.teleports.back().order.options.data.clear();
    if (teleport.return_sequence_number != 0)
      events.emplace(teleport.return_sequence_number, call_returned{teleport.call->token});
    for (const sequenced_event& failure_event : teleport.failure_events)
      events.emplace(failure_event.sequence_number, failure_event.timestamped.payload);
  }
  for (const auto& [id, pending] : requests_) {
    events.emplace(pending.request.sequence_number, make_snapshot_event(pending, now));
    if (pending.cancel_sequence_number != 0)
      events.emplace(pending.cancel_sequence_number, cancel_search{{id}});
  }
  for (const sequenced_event& persisted : persistent_events_)
    events.emplace(persisted.sequence_number, persisted.timestamped.make_aged_event(now));
  for (auto& event_entry : events) result.events.push_back(std::move(event_entry.second));
  return result;
}

}  // namespace muster::bench
