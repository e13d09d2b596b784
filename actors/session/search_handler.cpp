#include <muster/actors/session/search_handler.hpp>

#include <algorithm>
#include <format>
#include <ranges>

#include <muster/actors/match/roster_size.hpp>
#include <muster/messages/limits.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

constexpr duration drain_grace_period = 10s;

}  // namespace

void search_handler::handle_search_request(search_request request, time_point sent_at,
                                           const restored_calls& restored) {
  const ticket_id ticket = std::move(request.ticket);
  if (searches_.contains(ticket) || handoffs_.has_ticket(ticket)) return;
  search_state new_search{.players = std::move(request.players),
                          .attributes = std::move(request.attributes),
                          .created_at = sent_at - request.age,
                          .carried_wait = request.waited,
                          .is_restored = !is_restore_finished_,
                          .json_bytes = request.json_bytes};
  if (!request.match.empty()) {
    return handoffs_.start_handoff(ticket, request.match, get_present_players(new_search),
                                   request.sent, restored);
  }
  const universe_ptr latest_universe = get_latest_version(context_.universe);
  const auto& queues = latest_universe->queues;
  const auto queue_it = queues.find({request.queue, context_.server.type});
  search_state& search = searches_[ticket] = std::move(new_search);
  total_json_bytes_ += search.json_bytes;
  if (queue_it == queues.end()) {
    return close_ticket({{ticket, ticket_outcome::failed, ticket_reason::unknown_queue,
                          "there is no queue \"" + request.queue + "\" in the backend's config"}});
  }
  if (!search.attributes.empty()) {
    const auto& all_rules = latest_universe->settings.queues;
    const auto rules = std::ranges::find(all_rules, request.queue, &queue_rules::name);
    check_invariant(rules != all_rules.end(), "a running queue is in the settings");
    if (auto error = check_attribute_bytes(search.attributes, *rules))
      return close_ticket({{ticket, ticket_outcome::failed, ticket_reason::cannot_match, *error}});
  }
  if (is_restore_finished_ && total_json_bytes_ > limits::max_search_bytes_per_server) {
    return close_ticket({{ticket, ticket_outcome::failed, ticket_reason::overloaded,
                          std::format("this server's open searches would exceed {} bytes of JSON",
                                      limits::max_search_bytes_per_server)}});
  }
  const bool is_new = is_restore_finished_ && request.is_first_attempt();
  if (is_closing_) return fail_ticket(ticket, ticket_reason::server_closing);
  if (latest_universe->settings.orders.is_draining(context_.server)) {
    if (is_new) return fail_ticket(ticket, ticket_reason::draining);
    if (drain_check_at_ == never) schedule_drain_check();
  }
  if (request.shed) return fail_ticket(ticket, ticket_reason::overloaded);
  search.ticket_quota = acquire_ticket_quota(is_new);
  if (!search.ticket_quota) return fail_ticket(ticket, ticket_reason::universe_full);
  search.queue = queue_it->second;
  admit_ticket(ticket);
}

/// Returns an empty guard if the universe is full. Requeued and restored searches have already
/// waited, so they get twice the limit and new searches cannot starve them.
usage_counter::guard search_handler::acquire_ticket_quota(bool is_new) const {
  const universe& universe = *context_.universe;
  if (is_new && !universe.has_match_capacity()) return {};
  const std::size_t max_tickets = universe.settings.limits.tickets;
  return universe.open_tickets.try_acquire(is_new ? max_tickets : 2 * max_tickets);
}

void search_handler::admit_ticket(const ticket_id& ticket) {
  search_state& search = searches_.at(ticket);
  const std::vector<player_ref> players = get_present_players(search);
  const ticket_id* blocking_ticket = nullptr;
  for (const player_ref& player : players) {
    if (handoffs_.has_player(player.user))
      return fail_ticket(ticket, ticket_reason::already_teleporting, player.user);
    const auto existing_ticket = tickets_by_user_.find(player.user);
    if (existing_ticket == tickets_by_user_.end()) continue;
    if (!searches_.at(existing_ticket->second).cancel_reason ||
        blocked_tickets_.size() >= limits::max_players_per_server) {
      return fail_ticket(ticket, ticket_reason::already_searching, player.user);
    }
    blocking_ticket = &existing_ticket->second;
  }
  if (blocking_ticket != nullptr) {
    search.blocked_entry = blocked_tickets_.emplace(*blocking_ticket, ticket);
    return;
  }

  // Enqueue the ticket even if a member has left, because a stored match may already contain it.
  if (players.size() < search.players.size()) search.cancel_reason = ticket_reason::player_left;
  search.stage = search_stage::checking_teleports;
  get_pending_players request{context_.get_session(), ticket};
  for (const player_ref& player : players) {
    tickets_by_user_.emplace(player.user, ticket);
    request.players.push_back(player.user);
  }
  tell(context_.get_hub(), std::move(request));
}

void search_handler::handle_pending_players(const pending_players_result& response) {
  search_state& search = searches_.at(response.ticket);
  if (!response.pending.empty()) {
    return handle_ticket_closed(ticket_closed{{.ticket = response.ticket,
                                               .outcome = ticket_outcome::failed,
                                               .reason = ticket_reason::already_teleporting,
                                               .user = response.pending.front()}});
  }
  enqueue_ticket request{.session = context_.get_session(),
                         .link = context_.get_link_number(),
                         .server = context_.server.id,
                         .ticket = response.ticket,
                         .version = context_.server.pool(),
                         .attributes = std::move(search.attributes),
                         .made = search.created_at,
                         .waited = search.carried_wait,
                         .cancel_reason = search.cancel_reason};
  if (search.is_restored) request.restored_at = context_.self.now();
  for (ticket_member& member : search.players) {
    if (!context_.is_present(member.player)) continue;
    if (!member.home) member.home = context_.make_return_destination();
    const time_point joined = context_.get_join_time(member.player.user);
    request.members.push_back({std::exchange(member, {member.player}), joined});
  }
  if (request.members.empty()) {
    return handle_ticket_closed(
        ticket_closed{{response.ticket, ticket_outcome::canceled, search.cancel_reason}});
  }
  search.stage = search_stage::queued;
  tell(search.queue, std::move(request));
}

void search_handler::handle_status_request(const ask_status& request) const {
  const auto it = searches_.find(request.ticket);
  if (it == searches_.end()) return;
  tell(it->second.queue, get_ticket_status{context_.get_link_number(), request.ticket});
}

void search_handler::handle_ready_answer(const ready_answer& response) const {
  const auto it = searches_.find(response.ticket);
  if (it == searches_.end() || !context_.is_present(response.player)) return;
  tell(it->second.queue, ticket_ready{context_.get_link_number(), response});
}

void search_handler::cancel_search_ticket(const ticket_id& ticket, ticket_reason reason) {
  const auto it = searches_.find(ticket);
  if (it == searches_.end()) return;
  search_state& search = it->second;
  // Any other reason overrides `player_left`, and stops the rest of the party from requeuing.
  if (!search.cancel_reason || search.cancel_reason == ticket_reason::player_left)
    search.cancel_reason = reason;
  if (search.stage == search_stage::queued)
    tell(search.queue, cancel_ticket{context_.get_link_number(), ticket, reason});
  if (search.stage == search_stage::blocked)
    close_ticket({{ticket, ticket_outcome::canceled, reason}});
}

void search_handler::cancel_all_searches(ticket_reason reason) {
  for (const ticket_id& ticket : searches_ | std::views::keys | std::ranges::to<std::vector>())
    cancel_search_ticket(ticket, reason);
}

void search_handler::schedule_drain_check() {
  if (searches_.empty()) return;
  drain_check_at_ = context_.self.now() + drain_grace_period;
  context_.self.set_timer(drain_check_at_);
}

void search_handler::check_drain() {
  if (context_.self.now() < drain_check_at_) return context_.self.set_timer(drain_check_at_);
  drain_check_at_ = never;
  if (get_latest_version(context_.universe)->settings.orders.is_draining(context_.server))
    cancel_all_searches(ticket_reason::draining);
}

void search_handler::handle_player_left(const player_ref& player) {
  const auto it = tickets_by_user_.find(player.user);
  if (it != tickets_by_user_.end())
    cancel_search_ticket(ticket_id{it->second}, ticket_reason::player_left);
}

void search_handler::fail_ticket(const ticket_id& ticket, ticket_reason reason,
                                 std::optional<user_id> caused_by) {
  close_ticket(
      {{.ticket = ticket, .outcome = ticket_outcome::failed, .reason = reason, .user = caused_by}});
}

void search_handler::handle_ticket_closed(ticket_closed message) {
  const auto [first, last] = blocked_tickets_.equal_range(message.end.ticket);
  const auto unblocked_tickets =
      std::ranges::subrange{first, last} | std::views::values | std::ranges::to<std::vector>();
  blocked_tickets_.erase(first, last);
  close_ticket(std::move(message));
  for (const ticket_id& ticket : unblocked_tickets) {
    searches_.at(ticket).blocked_entry.reset();
    admit_ticket(ticket);
  }
}

void search_handler::close_ticket(ticket_closed message) {
  search_ended& result = message.end;
  const auto node = searches_.extract(find_existing(searches_, result.ticket));
  const ticket_id& ticket = node.key();
  const search_state& search = node.mapped();
  total_json_bytes_ -= search.json_bytes;
  for (const ticket_member& member : search.players) {
    const auto it = tickets_by_user_.find(member.player.user);
    if (it != tickets_by_user_.end() && it->second == ticket) tickets_by_user_.erase(it);
    if (result.reason == ticket_reason::player_left && !context_.is_present(member.player))
      result.user = member.player.user;
  }
  // A drain ends a waiting ticket as it does a new one.
  if (result.reason == ticket_reason::draining) result.outcome = ticket_outcome::failed;

  const std::vector<player_ref> players = get_present_players(search);
  const bool is_party_incomplete =
      result.reason == ticket_reason::player_left || result.reason == ticket_reason::superseded;
  if (is_party_incomplete &&
      search.cancel_reason.value_or(ticket_reason::player_left) == ticket_reason::player_left) {
    std::ranges::copy_if(players, std::back_inserter(result.again), [&](const player_ref& player) {
      return player.user != message.taken && !handoffs_.has_player(player.user);
    });
  }
  context_.notify_game(result);
  if (result.outcome == ticket_outcome::matched) {
    for (const ticket_member& member : search.players) {
      if (context_.is_present(member.player)) continue;
      handoffs_.free_player_seat(member.player, ticket, result.match, absence_reason::no_show);
    }
    handoffs_.start_handoff(ticket, result.match, players, {}, {});
  }
  if (search.blocked_entry) blocked_tickets_.erase(*search.blocked_entry);
}

std::vector<player_ref> search_handler::get_present_players(const search_state& search) const {
  std::vector<player_ref> players;
  for (const ticket_member& member : search.players) {
    if (context_.is_present(member.player)) players.push_back(member.player);
  }
  return players;
}

}  // namespace muster
