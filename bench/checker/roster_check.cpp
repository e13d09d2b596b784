#include <muster/bench/checker/roster_check.hpp>

#include <algorithm>

#include <boost/container_hash/hash.hpp>

#include <muster/messages/support/invariant.hpp>

namespace muster::bench {
namespace {

std::size_t hash_values(const auto&... values) {
  std::size_t hash = 0;
  (boost::hash_combine(hash, values), ...);
  return hash;
}

std::size_t hash_seat(const seat& match_seat) {
  return hash_values(match_seat.user, match_seat.source.text, match_seat.ticket.text,
                     match_seat.waited.count());
}

std::vector<seated_party> group_seats_by_ticket(const match_record& record,
                                                const std::vector<std::size_t>& previous_digests) {
  std::vector<seated_party> parties;
  for (const seat& match_seat : record.seats) {
    if (match_seat.lost) continue;
    const bool is_new = !std::ranges::contains(previous_digests, hash_seat(match_seat));
    const auto party_it = std::ranges::find_if(parties, [&](const seated_party& party) {
      return party.seats.front()->ticket == match_seat.ticket &&
             party.seats.front()->source == match_seat.source;
    });
    if (party_it == parties.end())
      parties.push_back({{&match_seat}, is_new});
    else
      party_it->seats.push_back(&match_seat);
  }
  return parties;
}

}  // namespace

roster_check::roster_check(const scenario& config, const request_check& requests,
                           violation_log& violations)
    : config_(config),
      requests_(requests),
      violations_(violations),
      players_(config.player_count) {}

// Requests

void roster_check::on_server_started(event_context context, const server_info& info) {
  source_servers_[info.id] = {context.server, info.type, info.pool()};
}

void roster_check::handle_message(event_context context, const search_request& search) {
  simulation_time wait_start = context.time;
  for (const ticket_member& member : search.players)
    wait_start = std::min(wait_start, get_player_state(member.player.user).waiting_since);
  for (const ticket_member& member : search.players) {
    player_state& state = players_[to_index(member.player.user)];
    state.profile_digest = hash_values(member.skill, member.data);
    state.avoid_digest = hash_values(member.avoid);
    state.attributes_digest = hash_values(search.attributes);
    // An automatic search asks only for the role of the lost seat.
    if (state.waiting_since == simulation_time::max()) state.roles = member.roles;
    state.waiting_since = wait_start;
    state.may_lack_return_place =
        state.may_lack_return_place || (member.home && !member.home->place);
  }
}

void roster_check::handle_message(event_context, const handoff_request& handoff) {
  if (handoff.rejoin) return;
  external_match_data_[handoff.match] = handoff.data;
  for (const roster_entry& entry : handoff.facts)
    players_.at(to_index(entry.user)).profile_digest = hash_values(entry.skill, entry.data);
}

// Stored seats

void roster_check::on_match_stored(simulation_time now, const match_record& record) {
  if (record.kind != match_kind::queued) return;
  check_invariant(!record.seats.empty(), "a queued match has a seat");
  stored_match& state = matches_[record.id];
  const bool is_locked = record.seating == seat_policy::locked;
  // The seats in one commit may have been filled under the previous commit's seat policy or under
  // its own. A game can also open its seats and lock them again between two commits.
  state.is_accepting_players = state.is_accepting_players || record.seating == seat_policy::open ||
                               (is_locked && !state.is_locked);
  if (state.seat_digests.empty() || state.seat_digests.back() != hash_seat(record.seats.back())) {
    if (const auto error_message = validate_new_parties(now, record, state))
      violations_.add_violation(invariant::queue_rules_obeyed, now, record.id, *error_message);
    state.seat_digests.clear();
    for (const seat& match_seat : record.seats) state.seat_digests.push_back(hash_seat(match_seat));
  }
  state.is_locked = is_locked;
  state.is_accepting_players =
      record.seating == seat_policy::open ||
      (!is_locked && config_.get_queue().match.backfill && record.phase == match_phase::gathering);
}

std::optional<std::string> roster_check::validate_new_parties(simulation_time now,
                                                              const match_record& record,
                                                              stored_match& state) const {
  if (!state.is_accepting_players) return "accepted new players while backfill was closed";
  const bool is_new_match = state.seat_digests.empty();
  const std::vector<seated_party> parties = group_seats_by_ticket(record, state.seat_digests);
  simulation_time latest_wait_start;
  for (const seated_party& party : parties) {
    if (!party.is_new) continue;
    if (auto error_message = validate_party(record, party, is_new_match)) return error_message;
    const simulation_time wait_start = get_player_state(party.seats.front()->user).waiting_since;
    state.waiting_since = std::min(state.waiting_since, wait_start);
    latest_wait_start = std::max(latest_wait_start, wait_start);
  }
  const bool use_shortest_wait =
      is_new_match && config_.get_queue().relax_by == relax_by::every_ticket;
  return find_rule_violation(config_.get_queue(), record.picks, parties,
                             now - (use_shortest_wait ? latest_wait_start : state.waiting_since),
                             is_new_match);
}

std::optional<std::string> roster_check::validate_party(const match_record& record,
                                                        const seated_party& party,
                                                        bool is_new_match) const {
  const seat& first_seat = *party.seats.front();
  const source_server& source = source_servers_.at(first_seat.source);
  if (source.type != record.type || source.version_key != record.version)
    return "mixes versions or matchmaking types";
  // A backfilled seat can be released again before its commit, so only a new match must contain
  // whole parties.
  const request_check::request_state* ticket =
      requests_.find_request(source.index, first_seat.ticket.text);
  if (is_new_match && ticket && ticket->players.size() > party.seats.size())
    return "has only a part of a party";
  for (const seat* match_seat : party.seats) {
    const player_state& state = get_player_state(match_seat->user);
    if (match_seat->team != first_seat.team || match_seat->party != first_seat.party)
      return "splits a party";
    if (state.profile_digest != hash_values(match_seat->skill, match_seat->data) ||
        state.avoid_digest != hash_values(match_seat->avoid) ||
        state.attributes_digest != hash_values(match_seat->attributes))
      return "has a seat that differs from its ticket";
    if (!match_seat->role.empty() && !state.roles.empty() &&
        !std::ranges::contains(state.roles, match_seat->role))
      return "gives a player a role that they did not ask for";
  }
  for (const seat& other_seat : record.seats)
    if (!other_seat.lost && other_seat.party == first_seat.party &&
        other_seat.team != first_seat.team)
      return "has one party's name on two teams";
  return std::nullopt;
}

// The roster delivered to the match server

void roster_check::handle_message(event_context context, const match_hosted& hosted) {
  const auto external_it = external_match_data_.find(hosted.match);
  const bool is_queued = external_it == external_match_data_.end();
  if (is_queued ? hosted.queue != config_.get_queue().name : hosted.data != external_it->second)
    violations_.add_violation(invariant::queue_rules_obeyed, context, hosted.match,
                              "was delivered with the wrong queue or data");
  for (const auto& team : hosted.teams) {
    for (const user_id user : team) {
      const player_state& expected = get_player_state(user);
      const auto entry = std::ranges::find(hosted.players, user, &roster_entry::user);
      if (entry == hosted.players.end() ||
          expected.profile_digest != hash_values(entry->skill, entry->data) ||
          (is_queued && expected.attributes_digest != hash_values(entry->attributes)))
        violations_.add_violation(invariant::queue_rules_obeyed, context, user,
                                  "has an incorrect roster entry on the match server");
      else if (is_queued && entry->home.place != places::lobby && !expected.may_lack_return_place)
        violations_.add_violation(invariant::queue_rules_obeyed, context, user,
                                  "has the wrong return destination");
    }
  }
}

}  // namespace muster::bench
