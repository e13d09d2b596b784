#include <muster/actors/matcher/size_packer.hpp>

#include <algorithm>

namespace muster {
namespace {

/// A loop over this many teams or party sizes counts as one step.
constexpr int items_per_step = 12;

bool have_equal_bounds(const auto& lhs, const auto& rhs) {
  return lhs.min == rhs.min && lhs.max == rhs.max;
}

}  // namespace

bool size_packer::pack(std::span<const team_rule> teams, int min_tickets, int anchor_size,
                       const party_counts& other_parties, int min_players, std::size_t max_steps) {
  min_tickets_ = min_tickets;
  remaining_parties_ = other_parties;
  step_limit_ = step_count_ + max_steps;
  for (std::size_t team = 0; team < teams.size() && step_count_ <= step_limit_; ++team) {
    if (team > 0 && (anchor_size == 0 || have_equal_bounds(teams[team], teams[team - 1]))) continue;
    if (!pack_with_anchor_team(team, teams, anchor_size, min_players)) continue;
    result_.anchor_team = team;
    result_.allocations = allocations_;
    return true;
  }
  return false;
}

bool size_packer::pack_with_anchor_team(std::size_t team, std::span<const team_rule> teams,
                                        int anchor_size, int min_players) {
  const int min_other_players = std::max(min_tickets_ - static_cast<int>(teams.size()), 0);
  const team_rule anchor_team_bounds{
      .min = std::max(teams[team].min - anchor_size, min_other_players),
      .max = teams[team].max - anchor_size};
  if (anchor_team_bounds.min > anchor_team_bounds.max) return false;

  teams_.resize(teams.size());
  step_count_ += teams.size() / items_per_step;
  team_bounds later_bounds;
  for (auto i = teams.size(); i-- > 0;) {
    const auto& rule = i == team ? anchor_team_bounds : teams[i];
    later_bounds = teams_[i] = {
        .min = rule.min,
        .max = rule.max,
        .total_min = later_bounds.total_min + rule.min,
        .total_max = later_bounds.total_max + rule.max,
        .max_of_mins = std::max(later_bounds.max_of_mins, rule.min),
        .are_later_teams_equal = i + 1 == teams.size() || (later_bounds.are_later_teams_equal &&
                                                           have_equal_bounds(rule, later_bounds))};
  }
  allocations_.clear();
  if (!failed_states_.empty()) failed_states_ = {};
  const int max_empty_seats = later_bounds.total_max + anchor_size - min_players;
  return max_empty_seats >= 0 &&
         begin_team(0, static_cast<int>(remaining_parties_.size()) - 1, max_empty_seats);
}

// NOLINTBEGIN(misc-no-recursion): the depth is bounded by a match's teams and parties.

bool size_packer::begin_team(std::size_t team, int max_party_size, int max_empty_seats) {
  if (team == teams_.size()) return true;
  const team_frame frame{team, max_party_size, max_empty_seats, allocations_.size()};
  step_count_ += 2 * max_party_size / items_per_step;
  if (!has_enough_players(frame)) return false;
  if (!failed_states_.empty()) {
    const auto it = failed_states_.find(encode_state(frame));
    if (it != failed_states_.end() && it->second >= max_empty_seats) return false;
  }
  if (fill_team(frame, max_party_size, teams_[team].max)) return true;
  // The same state can be reached in two ways only after at least two teams.
  if (team >= 2) failed_states_[encode_state(frame)] = max_empty_seats;
  return false;
}

bool size_packer::fill_team(const team_frame& frame, int max_party_size, int free_seats) {
  step_count_ += 1 + std::min(max_party_size, free_seats) / items_per_step;
  if (step_count_ > step_limit_) return false;
  const auto& team = teams_[frame.team];
  const int required_players = free_seats - std::min(frame.max_empty_seats, team.max - team.min);
  int available_players = 0;
  for (int party_size = std::min(max_party_size, free_seats); party_size > 0; --party_size)
    available_players += remaining_parties_[party_size] * party_size;
  for (int party_size = std::min(max_party_size, free_seats);
       party_size > 0 && available_players >= required_players; --party_size) {
    available_players -= remaining_parties_[party_size] * party_size;
    for (int party_count = get_max_useful_count(frame, party_size, free_seats); party_count > 0;
         --party_count) {
      remaining_parties_[party_size] -= party_count;
      allocations_.push_back({frame.team, party_size, party_count});
      if (fill_team(frame, party_size - 1, free_seats - party_size * party_count)) return true;
      allocations_.pop_back();
      remaining_parties_[party_size] += party_count;
      if (step_count_ > step_limit_) return false;
      // If the later teams have equal bounds, a party that fills the whole team is an optimal
      // choice, so no alternative can succeed.
      if (party_size == team.max && team.are_later_teams_equal) return false;
    }
  }
  return finish_team(frame, free_seats);
}

bool size_packer::finish_team(const team_frame& frame, int free_seats) {
  const auto& team = teams_[frame.team];
  if (free_seats > frame.max_empty_seats || team.max - free_seats < team.min) return false;
  // Symmetry breaking: teams with equal bounds are interchangeable, so only the order with the
  // largest parties first is tried.
  const bool is_symmetric = team.are_later_teams_equal && free_seats < team.max;
  return begin_team(
      frame.team + 1,
      is_symmetric ? allocations_[frame.first_allocation].party_size : frame.max_party_size,
      frame.max_empty_seats - free_seats);
}

// NOLINTEND(misc-no-recursion)

bool size_packer::has_enough_players(const team_frame& frame) const {
  const auto& team = teams_[frame.team];
  int player_count = 0;
  int players_towards_minimums = 0;
  for (int party_size = 1; party_size <= frame.max_party_size; ++party_size) {
    player_count += remaining_parties_[party_size] * party_size;
    players_towards_minimums +=
        remaining_parties_[party_size] * std::min(party_size, team.max_of_mins);
  }
  return player_count >= team.total_max - frame.max_empty_seats &&
         players_towards_minimums >= team.total_min;
}

/// Returns how many parties of `party_size` are worth trying on this team. Two parties never need
/// to share a team while a party of their combined size remains, because the pair and that party
/// are interchangeable.
int size_packer::get_max_useful_count(const team_frame& frame, int party_size,
                                      int free_seats) const {
  if (remaining_parties_[party_size] == 0) return 0;
  const auto has_remaining_party = [&](int combined_size) {
    return combined_size <= frame.max_party_size && remaining_parties_[combined_size] > 0;
  };
  for (const auto& allocation : std::span{allocations_}.subspan(frame.first_allocation))
    if (has_remaining_party(allocation.party_size + party_size)) return 0;
  return has_remaining_party(2 * party_size)
             ? 1
             : std::min(remaining_parties_[party_size], free_seats / party_size);
}

std::u16string size_packer::encode_state(const team_frame& frame) const {
  std::u16string state(1, static_cast<char16_t>(frame.team));
  for (int party_size = 1; party_size <= frame.max_party_size; ++party_size)
    state += static_cast<char16_t>(
        std::min(remaining_parties_[party_size], teams_[frame.team].total_max / party_size));
  return state;
}

}  // namespace muster
