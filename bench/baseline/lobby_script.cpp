#include <muster/bench/baseline/lobby_script.hpp>

#include <utility>

#include <muster/bench/baseline/handoff_guide.hpp>
#include <muster/bench/baseline/server_claim.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::bench::baseline {

lobby_script::lobby_script(script_context& server)
    : server_(server),
      matchmaking_(server.host, server.context.model.baseline_heartbeat_interval,
                   std::bind_front(&lobby_script::handle_search_ended, this)) {}

// Searches

void lobby_script::handle_event(const search_request& search) {
  if (const auto reason = validate_search(search))
    return server_.host.execute_command(
        search_ended{search.ticket, ticket_outcome::failed, reason});
  for (const ticket_member& member : search.players) {
    player_state& state = server_.get_player(member.player);
    state.search_member = member;
    state.queue = search.queue;
    state.search_attributes = search.attributes;
    state.search_ticket = search.ticket;
  }
  matchmaking_.start_search(search);
}

// The handoff guide leaves search validation to the game; this models a game that validates
// correctly.
std::optional<ticket_reason> lobby_script::validate_search(const search_request& search) {
  if (is_closing_) return ticket_reason::server_closing;
  for (const ticket_member& member : search.players) {
    const player_state* state = server_.find_player(member.player);
    if (!state) return ticket_reason::player_left;
    if (!state->search_ticket.empty()) return ticket_reason::already_searching;
    if (state->is_teleporting()) return ticket_reason::already_teleporting;
  }
  return std::nullopt;
}

void lobby_script::restart_search(const std::vector<player_ref>& party) {
  check_invariant(!party.empty(), "a restarted search has a player");
  const player_state& leader = server_.get_player(party.front());
  search_request search{.ticket = {server_.host.generate_request_id()},
                        .queue = leader.queue,
                        .attributes = leader.search_attributes};
  for (const player_ref member : party)
    search.players.push_back(server_.get_player(member).search_member);
  server_.host.announce_search(search);
  handle_event(search);
}

void lobby_script::handle_event(const cancel_search& cancel) {
  matchmaking_.cancel_ticket(cancel.ticket, ticket_reason::requested);
}

void lobby_script::handle_event(const player_left& left) {
  players_in_handoff_.erase(left.player);
  matchmaking_.cancel_ticket(server_.get_player(left.player).search_ticket,
                             ticket_reason::player_left);
}

void lobby_script::handle_event(const ask_match& request) {
  server_.host.execute_command(running_match{request.player});
}

void lobby_script::handle_search_ended(const search_request& search, search_ended result,
                                       const published_match& match) {
  std::vector<player_ref> party;
  for (const ticket_member& member : search.players) {
    player_state* state = server_.find_player(member.player);
    if (!state) continue;
    state->search_ticket = {};
    party.push_back(member.player);
  }
  if (result.reason == ticket_reason::player_left) result.again = party;
  server_.host.execute_command(result);
  if (result.outcome == ticket_outcome::matched) start_handoff(search.ticket, match, party);
  if (!result.again.empty()) restart_search(party);
}

// Handoffs

void lobby_script::handle_event(const handoff_request& handoff) {
  if (handoff.rejoin) {
    for (const player_ref player : handoff.players)
      server_.host.execute_command(handoff_failed{handoff.ticket, player, ticket_reason::no_seat});
    return;
  }
  external_tickets_.insert(handoff.ticket);
  start_handoff(
      handoff.ticket,
      {.id = handoff.match, .teams = handoff.teams, .min_team_size = handoff.min_team_size},
      server_.filter_present_players(handoff.players));
}

void lobby_script::start_handoff(const ticket_id& ticket, const published_match& match,
                                 const std::vector<player_ref>& party) {
  std::vector<player_ref> available_players;
  for (const player_ref player : party) {
    player_state& state = server_.get_player(player);
    if (state.is_teleporting()) {
      server_.host.execute_command(
          handoff_failed{ticket, player, ticket_reason::already_teleporting});
      continue;
    }
    state.handoff_ticket = ticket;
    players_in_handoff_.insert(player);
    available_players.push_back(player);
  }
  claim_server(server_, match,
               [this, ticket, available_players](const std::optional<std::string>& access_code) {
                 if (!access_code) return requeue_players(ticket, available_players);
                 const teleport_params params{
                     .tracker = trackers::match,
                     .send = {ticket.text},
                     .policy = policy_name::guide,
                     .place = places::arena,
                     .options = {{server_kind::access_code, *access_code}}};
                 for (std::vector<player_ref>& batch : split_into_batches(available_players))
                   teleport_batch(params, std::move(batch), 1);
               });
}

void lobby_script::teleport_batch(const teleport_params& params, std::vector<player_ref> batch,
                                  int attempt) {
  batch = server_.filter_present_players(std::move(batch));
  if (batch.empty()) return;
  server_.start_teleport(
      params, batch, attempt, [this, params, batch, attempt](bool call_succeeded) {
        if (call_succeeded) return;
        if (attempt == handoff_guide::max_attempts)
          return requeue_players({params.send.text}, batch);
        server_.host.schedule_after(
            handoff_guide::get_backoff_delay(attempt),
            [this, params, batch, attempt] { teleport_batch(params, batch, attempt + 1); });
      });
}

// The handoff guide cannot tell which call a failure event belongs to, so a duplicate or late event
// counts as a new failure.
void lobby_script::handle_event(const teleport_init_failed& failure) {
  const teleport_call* call = server_.find_failed_call(failure);
  if (!call || call->order.tracker != trackers::match ||
      failure.result == teleport_result::is_teleporting)
    return;
  const bool is_flooded = failure.result == teleport_result::flooded;
  const int failure_count = ++server_.get_player(failure.player).init_failure_count;
  if ((!is_flooded && failure.result != teleport_result::failure) ||
      failure_count > handoff_guide::max_attempts)
    return abandon_teleport({call->order.send.text}, failure.player);
  server_.host.schedule_after(
      is_flooded ? handoff_guide::flood_retry_delay : handoff_guide::failure_retry_delay,
      [this, params = call->order, player = failure.player, call_number = call->number + 1] {
        retry_teleport(params, player, call_number);
      });
}

void lobby_script::retry_teleport(const teleport_params& params, player_ref player,
                                  int call_number) {
  if (!server_.find_player(player)) return;
  server_.start_teleport(params, {player}, call_number,
                         [this, params, player](bool call_succeeded) {
                           if (!call_succeeded) abandon_teleport({params.send.text}, player);
                         });
}

void lobby_script::abandon_teleport(const ticket_id& ticket, player_ref player) {
  if (player_state* state = server_.find_player(player)) state->init_failure_count = 0;
  requeue_players(ticket, {player});
}

void lobby_script::requeue_players(const ticket_id& ticket,
                                   const std::vector<player_ref>& failed_players) {
  std::vector<player_ref> party;
  for (const player_ref player : server_.filter_present_players(failed_players)) {
    player_state& state = server_.get_player(player);
    const bool is_external = external_tickets_.contains(ticket);
    const bool can_requeue = !is_external && ++state.requeue_count <= handoff_guide::max_requeues;
    // After a stale failure event, this ticket is empty or belongs to a later handoff than the
    // failed one.
    const ticket_id handoff_ticket = std::exchange(state.handoff_ticket, {});
    players_in_handoff_.erase(player);
    if (can_requeue && state.search_ticket.empty()) party.push_back(player);
    if (handoff_ticket.empty()) continue;
    if (can_requeue)
      server_.host.execute_command(search_again{handoff_ticket, {player}});
    else
      server_.host.execute_command(handoff_failed{
          handoff_ticket, player,
          is_external ? ticket_reason::teleport_failed : ticket_reason::too_many_requeues});
  }
  if (!party.empty()) restart_search(party);
}

// Shutdown

// The handoff guide does not cover shutdown. This minimal handling keeps a closing server from
// breaking a match.
void lobby_script::handle_event(const server_closing&) {
  is_closing_ = true;
  matchmaking_.cancel_all_tickets(ticket_reason::server_closing);
  close_when_idle();
}

void lobby_script::close_when_idle() {
  if (!matchmaking_.has_open_searches() && players_in_handoff_.empty())
    return server_.host.finish_closing();
  server_.host.schedule_after(100ms, [this] { close_when_idle(); });
}

}  // namespace muster::bench::baseline
