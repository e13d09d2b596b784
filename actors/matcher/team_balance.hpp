#pragma once

#include <cstddef>
#include <span>

#include <muster/actors/matcher/party.hpp>

namespace muster {

/// The player count and the total skill of a team or a party.
struct team_totals {
  int player_count = 0;
  double skill_sum = 0;

  double get_mean_skill() const { return skill_sum / player_count; }
  team_totals operator+(team_totals other) const {
    return {player_count + other.player_count, skill_sum + other.skill_sum};
  }
  team_totals operator-(team_totals other) const {
    return {player_count - other.player_count, skill_sum - other.skill_sum};
  }
  bool operator==(const team_totals&) const = default;
};

/// For matches of up to this many tickets, `balance_teams` finds the optimal split, unless it
/// reaches its step limit.
inline constexpr std::size_t max_exactly_balanced_tickets = 16;

/// Reassigns the parties of a legal `match` between teams, within the teams' size and role bounds,
/// to minimize the gap between the highest and the lowest mean player skill. `seated_totals` is
/// empty for a new match; for a backfill it describes the players already on each team. Returns the
/// number of search steps.
std::size_t balance_teams(std::span<party> match, std::span<const team_rule> teams,
                          const role_constraints& roles,
                          std::span<const team_totals> seated_totals);

}  // namespace muster
