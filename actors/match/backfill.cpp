#include <muster/actors/match/backfill.hpp>

#include <algorithm>
#include <map>
#include <utility>

#include <muster/actors/match/overdue.hpp>

namespace muster {
namespace {

// Backfill stops at least this long before the arrival deadline.
constexpr duration min_backfill_cutoff = 10s;

bool is_excluded_from_backfill(const match_record& match, const seat& player_seat) {
  const bool left_voluntarily =
      player_seat.lost == absence_reason::moved_on || player_seat.lost == absence_reason::left;
  return player_seat.lost == absence_reason::released ||
         (left_voluntarily && match.phase == match_phase::started);
}

void add_seated_players(backfill_request& request, const roster& match_roster,
                        const auto& is_overdue) {
  const match_record& match = match_roster.get_record();
  std::map<std::string, std::pair<double, int>> party_totals;
  for (const seat& player_seat : match.seats) {
    party_totals[player_seat.party].first += player_seat.skill;
    ++party_totals[player_seat.party].second;
  }
  for (const seat& player_seat : match.seats) {
    if (is_excluded_from_backfill(match, player_seat))
      request.excluded_users.push_back(player_seat.user);
    if (player_seat.lost) continue;
    const auto [party_skill_sum, party_size] = party_totals[player_seat.party];
    request.seated_players.push_back({player_seat.user, player_seat.team, player_seat.skill,
                                      party_skill_sum / party_size, player_seat.role,
                                      player_seat.avoid, is_overdue(player_seat.user)});
  }
}

/// Returns how many more players with the role of `player_seat` its team needs, assuming that all
/// seated players arrive.
int get_role_shortfall(const seat& player_seat, const backfill_request& request,
                       const team_roles& roles) {
  if (std::cmp_greater_equal(player_seat.team, roles.size())) return 0;
  const auto rule = std::ranges::find(roles[player_seat.team], player_seat.role, &role_rule::name);
  if (rule == roles[player_seat.team].end()) return 0;
  return rule->min -
         static_cast<int>(std::ranges::count_if(request.seated_players, [&](const auto& other) {
           return other.team == player_seat.team && other.role == player_seat.role;
         }));
}

}  // namespace

bool accepts_backfill(const match_record& match, const queue_rules& rules) {
  if (match.phase == match_phase::ended) return false;
  if (match.seating != seat_policy::refill) return match.seating == seat_policy::open;
  return rules.match.backfill && match.phase == match_phase::gathering;
}

time_point get_backfill_deadline(const roster& match_roster) {
  const match_record& match = match_roster.get_record();
  if (match.phase != match_phase::gathering || !match.arrival_deadline) return never;
  duration cutoff = std::min(min_backfill_cutoff, (*match.arrival_deadline - match.claimed) / 4);
  if (const auto& estimate = match_roster.get_arrival_estimate()) {
    cutoff = std::max(cutoff, estimate->usual);
  } else if (const auto& delays = match_roster.get_arrival_delays(); !delays.empty()) {
    cutoff = std::max(cutoff, delays[delays.size() / 2]);
  }
  return *match.arrival_deadline - cutoff;
}

std::optional<backfill_request> make_backfill_request(const roster& match_roster,
                                                      const queue_rules& rules,
                                                      time_point confirmed_at) {
  const match_record& match = match_roster.get_record();
  // The usual case: the host was never pinged, so nobody is overdue.
  const auto overdue_times = confirmed_at == time_point::min()
                                 ? user_map<time_point>{}
                                 : get_overdue_times(match_roster, rules.match);
  const auto is_overdue = [&](user_id user) {
    const auto it = overdue_times.find(user);
    return it != overdue_times.end() && it->second <= confirmed_at;
  };

  backfill_request request{.since = match.formed - match.longest_wait, .open = match.team_sizes};
  if (match.seating == seat_policy::open) {
    std::ranges::transform(rules.teams, request.open.begin(), &team_rule::max);
  }
  for (const seat& player_seat : match.seats) {
    int& open_count = request.open.at(player_seat.team);
    if (!player_seat.lost && open_count > 0 && !is_overdue(player_seat.user)) --open_count;
  }
  if (std::ranges::max(request.open) == 0) return std::nullopt;
  request.match = match.id;
  request.picks = match.picks;
  add_seated_players(request, match_roster, is_overdue);
  return request;
}

std::vector<user_id> find_displaced_players(const std::vector<seat>& new_seats,
                                            const backfill_request& request,
                                            const team_roles& roles) {
  std::vector<backfill_request::seated_player> overdue_players;
  std::vector<int> empty_seat_counts = request.open;
  for (const auto& seated : request.seated_players) {
    if (!seated.overdue) continue;
    overdue_players.push_back(seated);
    --empty_seat_counts.at(seated.team);
  }
  std::vector<user_id> displaced_users;
  const auto displace_first_if = [&](const auto& predicate) {
    const auto it = std::ranges::find_if(overdue_players, predicate);
    if (it == overdue_players.end()) return;
    ++empty_seat_counts.at(it->team);
    displaced_users.push_back(it->user);
    overdue_players.erase(it);
  };
  // Displace by role first, so that no team ends up with too many players in one role.
  std::map<std::pair<int, std::string>, int> role_counts;
  for (const seat& player_seat : new_seats) {
    if (player_seat.role.empty() || ++role_counts[{player_seat.team, player_seat.role}] <=
                                        get_role_shortfall(player_seat, request, roles))
      continue;
    displace_first_if([&](const auto& candidate) {
      return candidate.team == player_seat.team && candidate.role == player_seat.role;
    });
  }
  for (const seat& player_seat : new_seats) {
    if (--empty_seat_counts.at(player_seat.team) < 0)
      displace_first_if([&](const auto& candidate) { return candidate.team == player_seat.team; });
  }
  return displaced_users;
}

}  // namespace muster
