#include <muster/actors/matcher/role_packer.hpp>

#include <algorithm>
#include <bit>

namespace muster {
namespace {

constexpr std::size_t role_checks_per_step = 6;
constexpr std::size_t skipped_groups_per_step = 32;

}  // namespace

role_packer::ranked_party::ranked_party(const party& input_party) : source_party(&input_party) {
  constexpr std::size_t players_in_sort_key = 4;
  std::uint64_t accepted_role_count = 0;
  for (const role_set player_roles : input_party.roles)
    accepted_role_count += std::popcount(unsigned{player_roles});
  sort_key = (limits::max_players_per_match - input_party.ticket.party_size) << 48U |
             accepted_role_count << 32U;
  const auto first_roles = input_party.roles.substr(0, players_in_sort_key);
  std::uint32_t packed_roles = 0;
  for (const role_set player_roles : first_roles) packed_roles = packed_roles << 8U | player_roles;
  sort_key |= packed_roles;
  remaining_roles = input_party.roles.substr(first_roles.size());
}

bool role_packer::pack(const match_format& format, std::span<const team_rule> teams,
                       std::span<const party> parties, int min_players, std::size_t max_steps,
                       std::vector<party>& match) {
  format_ = &format;
  teams_ = teams;
  anchor_roles_ = parties.front().roles;
  tallies_by_team_.resize(teams.size());
  assignments_.clear();
  sort_into_groups(parties.subspan(1));
  find_team_runs();
  available_players_.reset(format.roles.get_all_roles());
  for (const party& input_party : parties) available_players_.add(input_party.roles);
  step_count_ +=
      format.roles.get_check_steps(parties.size() + available_players_.get_player_count());
  step_limit_ = step_count_ + max_steps;
  int max_empty_seats = -min_players;
  for (const team_rule& team : teams) max_empty_seats += team.max;

  for (anchor_team_ = 0; anchor_team_ < teams.size() && step_count_ <= step_limit_;
       ++anchor_team_) {
    if (anchor_team_ > 0 &&
        (anchor_roles_.empty() || are_teams_equivalent(anchor_team_, anchor_team_ - 1)))
      continue;
    if (std::ssize(anchor_roles_) > teams[anchor_team_].max) continue;
    if (!format.roles.allows_players(anchor_team_, anchor_roles_) ||
        !begin_team(0, 0, max_empty_seats))
      continue;
    match.assign(1, parties.front());
    match.back().team = anchor_team_;
    for (const party_assignment& assignment : assignments_)
      match.emplace_back(*assignment.assigned_party).team = assignment.team;
    return true;
  }
  return false;
}

void role_packer::sort_into_groups(std::span<const party> other_parties) {
  sorted_parties_.clear();
  for (const party& input_party : other_parties) sorted_parties_.emplace_back(input_party);
  std::ranges::sort(sorted_parties_);
  groups_.clear();
  for (std::size_t i = 0; i < sorted_parties_.size(); ++i) {
    const auto& [sort_key, remaining_roles, source_party] = sorted_parties_[i];
    if (i == 0 || sort_key != sorted_parties_[i - 1].sort_key ||
        remaining_roles != sorted_parties_[i - 1].remaining_roles)
      groups_.push_back({source_party->roles, i, i});
    ++groups_.back().end;
  }
  // The sort takes a few comparisons per party and step.
  step_count_ += other_parties.size() * (1 + std::bit_width(other_parties.size()) / 4);
}

void role_packer::find_team_runs() {
  runs_.clear();
  run_index_by_team_.clear();
  for (std::size_t team = 0; team < teams_.size(); ++team) {
    if (team == 0 || !are_teams_equivalent(team, team - 1)) runs_.push_back({team});
    ++runs_.back().unfilled_count;
    run_index_by_team_.push_back(runs_.size() - 1);
  }
}

bool role_packer::are_teams_equivalent(std::size_t team_a, std::size_t team_b) const {
  return teams_[team_a].min == teams_[team_b].min && teams_[team_a].max == teams_[team_b].max &&
         format_->roles.are_equivalent(team_a, team_b);
}

/// Maps a position in the fill order to a team. The anchor's team is filled first, because it is
/// the most constrained.
std::size_t role_packer::get_team_index(std::size_t fill_order) const {
  if (fill_order == 0) return anchor_team_;
  return fill_order <= anchor_team_ ? fill_order - 1 : fill_order;
}

// NOLINTBEGIN(misc-no-recursion): the depth is bounded by a match's teams and parties.

bool role_packer::begin_team(std::size_t fill_order, std::size_t first_group, int max_empty_seats) {
  if (fill_order == teams_.size()) return std::ssize(assignments_) + 1 >= format_->min_tickets;
  const team_frame frame{fill_order, max_empty_seats, assignments_.size()};
  role_tally& assigned_players = tallies_by_team_[get_team_index(fill_order)];
  assigned_players.reset(format_->roles.get_all_roles());
  if (fill_order == 0) assigned_players.add(anchor_roles_);
  return has_enough_eligible_players(frame) && fill_team(frame, first_group);
}

bool role_packer::fill_team(const team_frame& frame, std::size_t first_group) {
  const auto team = get_team_index(frame.fill_order);
  role_tally& assigned_players = tallies_by_team_[team];
  const int free_seats = teams_[team].max - assigned_players.get_player_count();
  for (auto index = first_group; free_seats > 0 && index < groups_.size(); ++index) {
    party_group& group = groups_[index];
    if (group.next == group.end || std::ssize(group.roles) > free_seats) {
      step_count_ += (index + 1) % skipped_groups_per_step == 0 ? 1 : 0;
      continue;
    }
    const std::size_t check_steps = format_->roles.get_check_steps(group.roles.size());
    step_count_ += 1 + check_steps;
    if (step_count_ > step_limit_) return false;
    if (!format_->roles.allows_players(team, group.roles, &assigned_players)) continue;
    step_count_ += 1 + 4 * check_steps;
    assigned_players.add(group.roles);
    assignments_.push_back({index, team, sorted_parties_[group.next++].source_party});
    if (fill_team(frame, index)) return true;
    assignments_.pop_back();
    --group.next;
    assigned_players.remove(group.roles);
  }
  return finish_team(frame);
}

bool role_packer::finish_team(const team_frame& frame) {
  const auto team = get_team_index(frame.fill_order);
  const role_tally& assigned_players = tallies_by_team_[team];
  const int player_count = assigned_players.get_player_count();
  const int free_seats = teams_[team].max - player_count;
  if (free_seats > frame.max_empty_seats || player_count < teams_[team].min) return false;
  if (!format_->roles.is_complete_team(team, {}, &assigned_players)) return false;
  // Symmetry breaking: equivalent teams are interchangeable, so only one of their orders is tried.
  const auto next_order = frame.fill_order + 1;
  const bool is_symmetric = frame.fill_order > 0 && player_count > 0 &&
                            next_order < teams_.size() &&
                            are_teams_equivalent(team, get_team_index(next_order));
  int& unfilled_count = runs_[run_index_by_team_[team]].unfilled_count;
  --unfilled_count;
  available_players_.remove(assigned_players);
  if (begin_team(next_order, is_symmetric ? assignments_[frame.first_assignment].group_index : 0,
                 frame.max_empty_seats - free_seats))
    return true;
  available_players_.add(assigned_players);
  ++unfilled_count;
  return false;
}

// NOLINTEND(misc-no-recursion)

/// Returns whether, for every set of roles, enough eligible players remain for this team and all
/// later teams.
bool role_packer::has_enough_eligible_players(const team_frame& frame) {
  const role_constraints& constraints = format_->roles;
  step_count_ += 1 + runs_.size() * constraints.get_all_roles() / role_checks_per_step;
  if (step_count_ > step_limit_) return false;
  for (std::size_t roles = 1; roles <= constraints.get_all_roles(); ++roles) {
    int required_count = 0;
    for (const auto& [team, unfilled_count] : runs_)
      required_count += unfilled_count *
                        constraints.get_required_count(
                            team, static_cast<role_set>(roles),
                            std::max(teams_[team].min, teams_[team].max - frame.max_empty_seats));
    if (available_players_.get_eligible_count(roles) < required_count) return false;
  }
  return true;
}

}  // namespace muster
