#include <muster/actors/queue/ticket.hpp>

#include <algorithm>
#include <format>
#include <utility>

namespace muster {
namespace {

place_id select_match_place(const queue_rules& rules, const attributes& picks) {
  const auto pick_it = picks.find(rules.match.place_by);
  if (pick_it == picks.end() || pick_it->second.empty()) return rules.place;
  const auto place_it = rules.match.places.find(pick_it->second.front());
  return place_it == rules.match.places.end() ? rules.place : place_it->second;
}

}  // namespace

candidate make_candidate(const enqueue_ticket& ticket, ticket_key key) {
  candidate result{.key = key,
                   .size = static_cast<int>(ticket.members.size()),
                   .since = ticket.made - ticket.waited};
  party_details details{.attributes = ticket.attributes};
  for (const auto& [member, join_time] : ticket.members) {
    result.skill += member.skill;
    details.members.push_back({member.player.user, member.roles, member.avoid});
  }
  result.skill /= result.size;
  result.details = std::make_shared<const party_details>(std::move(details));
  return result;
}

void append_ticket_seats(const enqueue_ticket& ticket, int team, const match_proposal& proposal,
                         time_point now, std::vector<seat>& seats) {
  // The party id is the first member's user id, which is unique in the match. A ticket id may not
  // be.
  auto party_id = std::to_string(std::to_underlying(ticket.members.at(0).who.player.user));
  // In a backfill, that member may have been in the match before, with a party that is still
  // seated.
  if (!proposal.fills.empty()) party_id += std::format("@{}", now.time_since_epoch().count());
  for (const auto& [member, join_time] : ticket.members) {
    const auto role_it = proposal.roles.find(member.player.user);
    seats.push_back({.user = member.player.user,
                     .team = team,
                     .skill = member.skill,
                     .source = ticket.server,
                     .ticket = ticket.ticket,
                     .joined = join_time,
                     .waited = ticket.waited + (now - ticket.made),
                     .home = member.home.value_or(home{}),
                     .party = party_id,
                     .role = role_it == proposal.roles.end() ? "" : role_it->second,
                     .avoid = member.avoid,
                     .attributes = ticket.attributes,
                     .data = member.data});
  }
}

match_record make_match_record(const queue_rules& rules, const match_proposal& proposal,
                               std::vector<seat> seats) {
  match_record record{.queue = rules.name,
                      .place = select_match_place(rules, proposal.picks),
                      .seats = std::move(seats),
                      .team_sizes = std::vector<int>(rules.teams.size()),
                      .picks = proposal.picks};
  for (const seat& match_seat : record.seats) {
    ++record.team_sizes.at(match_seat.team);
    record.longest_wait = std::max(record.longest_wait, match_seat.waited);
  }
  // A team that formed with fewer than `min_to_start` players must still be able to start.
  for (std::size_t team = 0; team < rules.teams.size(); ++team) {
    record.start_minimums.push_back(
        std::min(rules.teams[team].min_to_start, record.team_sizes[team]));
  }
  return record;
}

}  // namespace muster
