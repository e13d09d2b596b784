#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <muster/actors/matcher/matcher.hpp>

/// A reference implementation of the matching rules by exhaustive search. It shares no logic with
/// the matcher.
namespace muster::brute_force {

using ticket_list = std::vector<candidate>;

int count_players(const ticket_list& tickets);

/// Returns the rules that apply after `wait_time`, with the relaxations applied and the dropped
/// attribute rules removed.
queue_rules get_rules_after_wait(const queue_rules& rules, duration wait_time);
/// Returns the rules that apply at `now` to a match of `tickets`.
queue_rules get_match_rules(const queue_rules& rules, const ticket_list& tickets, time_point now);

/// Returns every subset of `pool` that forms a legal match.
std::vector<ticket_list> find_legal_matches(const queue_rules& rules, const ticket_list& pool,
                                            time_point now);
/// Returns whether all `tickets` accept the attribute values in `picks`.
bool are_picks_accepted(const queue_rules& rules, const attributes& picks,
                        const ticket_list& tickets);

/// Returns the maximum number of players in a match that includes the first party, or 0 if there is
/// no such match.
int get_max_match_size(const std::vector<team_rule>& teams, const std::vector<int>& party_sizes);

/// Lower values are better.
struct split_quality {
  std::pair<int, int> size_imbalance;
  double skill_gap = 0;  ///< Highest minus lowest mean player skill.
};

/// Returns `std::nullopt` if a team violates its size bounds or has no valid role assignment.
std::optional<split_quality> evaluate_split(const queue_rules& queue,
                                            const std::vector<ticket_list>& teams);
std::optional<split_quality> find_best_split(const queue_rules& rules, const ticket_list& tickets);

/// Returns whether the tickets in `teams` can take the open seats of `request`.
bool can_join(const queue_rules& rules, const backfill_request& request,
              const std::vector<ticket_list>& teams, time_point now);
/// Returns the maximum number of players from `pool` who can join the match of `request` together.
int get_max_backfill_size(const queue_rules& rules, const backfill_request& request,
                          const ticket_list& pool, time_point now);

}  // namespace muster::brute_force
