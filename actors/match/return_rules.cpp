#include <muster/actors/match/return_rules.hpp>

#include <algorithm>

namespace muster {
namespace {

resumable_search make_resumable_search(const match_record& match, const seat& player_seat) {
  // Members who lost their seats in another way are not coming back with this one.
  const auto party_size = std::ranges::count_if(match.seats, [&](const seat& other) {
    return other.party == player_seat.party && other.lost == player_seat.lost;
  });
  resumable_search search{
      .queue = match.queue,
      .party = player_seat.party,
      .party_size = static_cast<int>(party_size),
      .member = {.skill = player_seat.skill, .avoid = player_seat.avoid, .data = player_seat.data},
      .attributes = player_seat.attributes,
      .waited = player_seat.waited};
  if (!player_seat.role.empty()) search.member.roles = {player_seat.role};
  return search;
}

}  // namespace

return_reason to_return_reason(end_reason reason) {
  if (reason == end_reason::finished) return return_reason::finished;
  return reason == end_reason::aborted ? return_reason::aborted : return_reason::interrupted;
}

return_reason get_rejection_reason(const match_record& match, const seat* player_seat,
                                   bool is_host) {
  if (player_seat == nullptr) return return_reason::no_seat;
  if (player_seat->lost == absence_reason::replaced) return return_reason::replaced;
  if (player_seat->lost == absence_reason::released) return return_reason::released;
  if (player_seat->lost == absence_reason::wrong_server) return return_reason::wrong_server;
  if (player_seat->lost) return return_reason::no_seat;
  if (match.phase == match_phase::ended) {
    const bool has_missed_match = match.ending == end_reason::finished && !player_seat->came;
    return has_missed_match ? return_reason::no_seat : to_return_reason(match.ending);
  }
  return is_host ? return_reason::no_seat : return_reason::wrong_server;
}

std::optional<match_return> make_match_return(const match_record& match, const seat& player_seat,
                                              return_reason reason) {
  const bool had_lost_seat = reason == return_reason::no_seat && player_seat.lost;
  if (had_lost_seat || reason == return_reason::released || reason == return_reason::finished)
    return std::nullopt;
  match_return details{match.id, reason};
  if (match.kind == match_kind::queued) details.search = make_resumable_search(match, player_seat);
  return details;
}

}  // namespace muster
