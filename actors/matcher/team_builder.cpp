#include <muster/actors/matcher/team_builder.hpp>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>

namespace muster {
namespace {

using slot_list = std::vector<ticket_slot>;

constexpr std::size_t lookups_per_step = 2;
/// Enough for a match of the maximum size whose avoid lists are all full.
constexpr std::size_t max_greedy_lookups = 200'000;

/// Returns `teams` narrowed so that each team has `min_empty` to `max_empty` empty seats, as far as
/// its own bounds allow.
std::vector<team_rule> limit_empty_seats(std::vector<team_rule> teams, int min_empty,
                                         int max_empty) {
  for (auto& team : teams) {
    team.min = std::max(team.min, team.max - max_empty);
    team.max = std::max(team.min, team.max - min_empty);
  }
  return teams;
}

std::vector<party> exclude_parties(std::span<const party> parties, slot_list excluded_slots) {
  std::ranges::sort(excluded_slots);
  std::vector<party> remaining_parties{parties.front()};
  for (const party& match_party : parties.subspan(1))
    if (!std::ranges::binary_search(excluded_slots, match_party.ticket.slot))
      remaining_parties.push_back(match_party);
  return remaining_parties;
}

/// Returns the party with the most conflicts, and the parties that it conflicts with. One of the
/// two lists must be excluded from the match.
std::pair<slot_list, slot_list> find_most_conflicted(std::span<const party> match,
                                                     const auto& conflicts) {
  std::vector<int> conflict_counts(match.size());
  for (const auto& [first_index, second_index] : conflicts) {
    ++conflict_counts[first_index];
    ++conflict_counts[second_index];
  }
  // A tie selects the later party, because earlier parties are preferred in the match.
  const std::size_t most_conflicted_index =
      conflict_counts.rend() - std::ranges::max_element(conflict_counts | std::views::reverse) - 1;
  slot_list conflicting_slots;
  for (const auto& [first_index, second_index] : conflicts)
    if (first_index == most_conflicted_index || second_index == most_conflicted_index)
      conflicting_slots.push_back(
          match[first_index + second_index - most_conflicted_index].ticket.slot);
  return {{match[most_conflicted_index].ticket.slot}, conflicting_slots};
}

/// Returns the value nearest to `best_value` that `try_value` accepts, by bisection.
/// `accepted_value` is taken as accepted without a call. The last accepted call, if any, is for the
/// result.
int find_nearest_accepted(int best_value, int accepted_value, const auto& try_value) {
  if (best_value == accepted_value || try_value(best_value)) return best_value;
  for (int rejected_value = best_value; std::abs(accepted_value - rejected_value) > 1;) {
    const int value = std::midpoint(accepted_value, rejected_value);
    (try_value(value) ? accepted_value : rejected_value) = value;
  }
  return accepted_value;
}

}  // namespace

bool team_builder::build_teams(const match_format& format, std::span<const party> parties,
                               int min_players, std::size_t max_steps, std::vector<party>& match) {
  step_limit_ = get_step_count() + max_steps;
  did_sizes_fit_ = false;
  const bool is_packed = pack_parties(format, format.teams, parties, min_players, match);
  if (is_packed && resolve_conflicts(format, parties, min_players, match)) return true;
  was_cut_off_ = get_remaining_steps() == 0;
  if (!is_packed || !was_cut_off_) return false;
  const auto compatible_parties = select_compatible_parties(parties, match);
  step_limit_ = get_step_count() + max_steps;
  return pack_parties(format, format.teams, compatible_parties, min_players, match);
}

/// Repacks `match`, a packing of `parties`, until it has no conflict. On failure, `match` is the
/// last packing that was found.
// NOLINTNEXTLINE(misc-no-recursion): each call has fewer parties.
bool team_builder::resolve_conflicts(const match_format& format, std::span<const party> parties,
                                     int min_players, std::vector<party>& match) {
  const auto conflicts = find_conflicts(match);
  if (conflicts.empty()) return true;
  const auto [most_conflicted_slot, conflicting_slots] = find_most_conflicted(match, conflicts);
  for (const slot_list* excluded_slots : {&most_conflicted_slot, &conflicting_slots}) {
    if (get_remaining_steps() == 0) break;
    const auto remaining_parties = exclude_parties(parties, *excluded_slots);
    if (pack_parties(format, format.teams, remaining_parties, min_players, match) &&
        resolve_conflicts(format, remaining_parties, min_players, match))
      return true;
  }
  return false;
}

/// Returns a subset of `parties` that has no conflict, selected greedily: first from
/// `preferred_parties`, then from the others.
std::vector<party> team_builder::select_compatible_parties(
    std::span<const party> parties, std::span<const party> preferred_parties) {
  const std::size_t initial_count = selected_players_.get_lookup_count();
  selected_players_.clear();
  slot_list excluded_slots;
  const auto select_from = [&](std::span<const party> candidates) {
    slot_list candidate_slots;
    for (const party& candidate_party : candidates.subspan(1)) {
      const auto slot = candidate_slots.emplace_back(candidate_party.ticket.slot);
      const party_details* details = pool_[slot].details.get();
      if (!details) continue;
      if (selected_players_.get_lookup_count() - initial_count > max_greedy_lookups ||
          selected_players_.has_conflict(*details)) {
        excluded_slots.push_back(slot);
      } else {
        selected_players_.add(*details);
      }
    }
    return candidate_slots;
  };
  select_from(exclude_parties(parties, select_from(preferred_parties)));
  step_count_ += 4 * parties.size() +
                 (selected_players_.get_lookup_count() - initial_count) / lookups_per_step;
  return exclude_parties(parties, std::move(excluded_slots));
}

/// This function and `find_conflicts` skip the anchor, because the search has already excluded
/// parties that conflict with it.
bool team_builder::may_have_conflicts(std::span<const party> match) const {
  if (!match.back().checks_avoid_lists) return false;
  avoid_filter combined_filter;
  for (const party& match_party : match.subspan(1)) {
    const avoid_filter& filter = pool_.get_avoid_filter(match_party.ticket.slot);
    if (combined_filter.may_conflict(filter)) return true;
    combined_filter.merge(filter);
  }
  return false;
}

std::vector<team_builder::avoid_conflict> team_builder::find_conflicts(
    std::span<const party> match) {
  std::vector<avoid_conflict> conflicts;
  if (!may_have_conflicts(match)) return conflicts;
  const auto for_each_player = [&](const auto& callback) {
    for (std::size_t party_index = 1; party_index < match.size(); ++party_index)
      if (const auto& details = pool_[match[party_index].ticket.slot].details)
        for (const auto& member : details->members) callback(party_index, member);
  };
  party_index_by_user_.clear();
  for_each_player([&](std::size_t party_index, const auto& member) {
    party_index_by_user_[member.user] = party_index;
  });
  for_each_player([&](std::size_t party_index, const auto& member) {
    step_count_ += 2 + member.avoid.size() / lookups_per_step;
    for (const user_id avoided_user : member.avoid)
      if (const auto it = party_index_by_user_.find(avoided_user);
          it != party_index_by_user_.end() && it->second != party_index)
        conflicts.emplace_back(party_index, it->second);
  });
  return conflicts;
}

/// Writes `match` only on success.
bool team_builder::pack_parties(const match_format& format, std::span<const team_rule> teams,
                                std::span<const party> parties, int min_players,
                                std::vector<party>& match) {
  count_party_sizes(format, parties.subspan(1));
  if (!size_packer_.pack(teams, format.min_tickets, parties.front().ticket.party_size,
                         party_counts_, min_players, get_remaining_steps()))
    return false;
  did_sizes_fit_ = true;
  if (!parties.back().roles.empty())
    return role_packer_.pack(format, teams, parties, min_players, get_remaining_steps(), match);
  assign_teams(parties, match);
  return true;
}

void team_builder::count_party_sizes(const match_format& format, std::span<const party> parties) {
  int max_party_size = 1;
  for (const party& match_party : parties)
    max_party_size = std::max(max_party_size, match_party.ticket.party_size);
  party_counts_.assign(max_party_size + 1, 0);
  for (const party& match_party : parties) ++party_counts_[match_party.ticket.party_size];
  step_count_ += parties.size() + format.teams.size();
}

/// Applies the size packer's result to the first parties of each size.
void team_builder::assign_teams(std::span<const party> parties, std::vector<party>& match) {
  match.assign(1, parties.front());
  match.back().team = size_packer_.get_result().anchor_team;
  if (unfilled_teams_by_size_.size() < party_counts_.size())
    unfilled_teams_by_size_.resize(party_counts_.size());
  for (const auto& [team, party_size, party_count] :
       size_packer_.get_result().allocations | std::views::reverse)
    for (int i = 0; i < party_count; ++i) unfilled_teams_by_size_[party_size].push_back(team);
  for (const party& match_party : parties.subspan(1)) {
    auto& unfilled_teams = unfilled_teams_by_size_[match_party.ticket.party_size];
    if (unfilled_teams.empty()) continue;
    match.emplace_back(match_party).team = unfilled_teams.back();
    unfilled_teams.pop_back();
  }
}

bool team_builder::can_pack_party_size(const match_format& format, std::span<const party> parties,
                                       int party_size) {
  count_party_sizes(format, parties);
  return party_size < std::ssize(party_counts_) && party_counts_[party_size]-- > 0 &&
         size_packer_.pack(format.teams, format.min_tickets, party_size, party_counts_,
                           format.min_players);
}

std::span<const team_rule> team_builder::equalize_team_sizes(const match_format& format,
                                                             std::vector<party>& match) {
  const int player_count = count_players(match);
  const int empty_seats = format.max_players - player_count;
  if (empty_seats == 0 || format.teams.size() == 1) return format.teams;

  const auto parties = match;
  const std::size_t max_steps = get_max_packing_steps(format);
  const std::size_t total_step_limit = get_step_count() + 2 * max_steps;
  const auto try_pack = [&](int min_empty_seats, int max_empty_seats) {
    step_limit_ = std::min(get_step_count() + max_steps, total_step_limit);
    return get_remaining_steps() > 0 &&
           pack_parties(format, limit_empty_seats(format.teams, min_empty_seats, max_empty_seats),
                        parties, player_count, match);
  };
  const int max_empty =
      find_nearest_accepted(empty_seats / static_cast<int>(format.teams.size()),
                            std::min(empty_seats, format.get_max_team_size()) + 1,
                            [&](int max_empty_seats) { return try_pack(0, max_empty_seats); });
  const int min_empty = find_nearest_accepted(
      max_empty, 0, [&](int min_empty_seats) { return try_pack(min_empty_seats, max_empty); });
  equalized_teams_ = limit_empty_seats(format.teams, min_empty, max_empty);
  return equalized_teams_;
}

}  // namespace muster
