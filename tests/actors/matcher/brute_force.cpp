#include "tests/actors/matcher/brute_force.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <span>

namespace muster::brute_force {
namespace {

using team_sizes = std::vector<int>;
using member_list = std::vector<party_details::member>;

bool contains_item(const auto& items, const auto& item) {
  return std::ranges::find(items, item) != items.end();
}

member_list get_members(const ticket_list& tickets) {
  member_list players;
  for (const auto& ticket : tickets)
    players.insert(players.end(), ticket.details->members.begin(), ticket.details->members.end());
  return players;
}

std::vector<role_rule> get_team_roles(const queue_rules& rules, std::size_t team) {
  return rules.roles.empty() ? std::vector<role_rule>{} : rules.roles[team];
}

int count_unmet_minimums(const std::vector<role_rule>& roles) {
  int unmet_count = 0;
  for (const auto& role : roles) unmet_count += std::max(role.min, 0);
  return unmet_count;
}

void consume_role_seats(role_rule& role, int player_count) {
  role.min -= player_count;
  role.max -= player_count;
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each of a few players.
bool can_assign_roles(std::span<const party_details::member> players, std::vector<role_rule>& roles,
                      int max_unmet_count) {
  if (players.empty()) return count_unmet_minimums(roles) <= max_unmet_count;
  for (auto& role : roles) {
    if (role.max <= 0 || !(players[0].roles.empty() || contains_item(players[0].roles, role.name)))
      continue;
    consume_role_seats(role, 1);
    const bool is_assigned = can_assign_roles(players.subspan(1), roles, max_unmet_count);
    consume_role_seats(role, -1);
    if (is_assigned) return true;
  }
  return false;
}

std::set<std::string> get_value_set(const attributes& ticket_attributes,
                                    const attribute_rule& rule) {
  const auto& values =
      ticket_attributes.contains(rule.name) ? ticket_attributes.at(rule.name) : rule.default_values;
  return {values.begin(), values.end()};
}

bool satisfies_attribute_rule(const attribute_rule& rule, const attributes& reference_attributes,
                              const ticket_list& tickets) {
  auto shared_values = get_value_set(reference_attributes, rule);
  for (const auto& ticket : tickets) {
    const auto values = get_value_set(ticket.details->attributes, rule);
    if (rule.kind == attribute_rule::test::equal && values != shared_values) return false;
    std::erase_if(shared_values, [&](const std::string& value) { return !values.contains(value); });
  }
  return rule.kind == attribute_rule::test::equal || !shared_values.empty();
}

bool has_conflict(const member_list& lhs_members, const member_list& rhs_members) {
  for (const auto& lhs : lhs_members)
    for (const auto& rhs : rhs_members)
      if (contains_item(lhs.avoid, rhs.user) || contains_item(rhs.avoid, lhs.user)) return true;
  return false;
}

/// Returns whether the skill spread and the avoid lists allow the two tickets in one match.
bool are_compatible(const queue_rules& rules, const candidate& lhs, const candidate& rhs) {
  if (rules.skill_spread && std::abs(lhs.skill - rhs.skill) > *rules.skill_spread) return false;
  return !lhs.details || !rhs.details || !has_conflict(lhs.details->members, rhs.details->members);
}

bool are_all_compatible(const queue_rules& rules, const ticket_list& tickets) {
  for (std::size_t i = 0; i < tickets.size(); ++i)
    for (std::size_t j = 0; j < i; ++j)
      if (!are_compatible(rules, tickets[i], tickets[j])) return false;
  return true;
}

/// Returns every legal combination of team sizes. The first `required_count` parties must be
/// included; the others are optional.
std::vector<team_sizes> find_legal_team_sizes(const std::vector<team_rule>& teams,
                                              const std::vector<int>& party_sizes,
                                              std::size_t required_count) {
  std::set<team_sizes> reachable_sizes{team_sizes(teams.size())};
  for (std::size_t party_index = 0; party_index < party_sizes.size(); ++party_index) {
    auto next_sizes = party_index < required_count ? std::set<team_sizes>{} : reachable_sizes;
    for (const auto& previous_sizes : reachable_sizes) {
      for (std::size_t team = 0; team < teams.size(); ++team) {
        auto new_sizes = previous_sizes;
        new_sizes[team] += party_sizes[party_index];
        if (new_sizes[team] <= teams[team].max) next_sizes.insert(new_sizes);
      }
    }
    reachable_sizes = std::move(next_sizes);
  }
  std::erase_if(reachable_sizes, [&](const team_sizes& sizes) {
    return !std::ranges::equal(sizes, teams, std::greater_equal{}, {}, &team_rule::min);
  });
  return {reachable_sizes.begin(), reachable_sizes.end()};
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each of a few tickets.
void try_splits(const queue_rules& rules, ticket_list& remaining_tickets,
                std::vector<ticket_list>& teams, std::optional<split_quality>& best_quality) {
  if (remaining_tickets.empty()) {
    const auto quality = evaluate_split(rules, teams);
    const auto get_sort_key = [](const split_quality& split) {
      return std::pair{split.size_imbalance, split.skill_gap};
    };
    if (quality && (!best_quality || get_sort_key(*quality) < get_sort_key(*best_quality)))
      best_quality = quality;
    return;
  }
  const auto ticket = remaining_tickets.back();
  remaining_tickets.pop_back();
  for (std::size_t team = 0; team < teams.size(); ++team) {
    const bool mirrors_previous = team > 0 && teams[team - 1].empty() && teams[team].empty() &&
                                  rules.teams[team - 1].min == rules.teams[team].min &&
                                  rules.teams[team - 1].max == rules.teams[team].max &&
                                  get_team_roles(rules, team - 1) == get_team_roles(rules, team);
    if (mirrors_previous) continue;
    teams[team].push_back(ticket);
    if (count_players(teams[team]) <= rules.teams[team].max)
      try_splits(rules, remaining_tickets, teams, best_quality);
    teams[team].pop_back();
  }
  remaining_tickets.push_back(ticket);
}

bool can_assign_backfill_roles(const queue_rules& rules, const backfill_request& request, int team,
                               const ticket_list& joining_tickets) {
  auto roles = get_team_roles(rules, team);
  if (roles.empty() || joining_tickets.empty()) return true;
  for (const auto& player : request.seated_players)
    for (auto& role : roles)
      if (player.team == team && player.role == role.name && !player.overdue)
        consume_role_seats(role, 1);
  return can_assign_roles(get_members(joining_tickets), roles,
                          request.open[team] - count_players(joining_tickets));
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each of a few tickets.
int search_backfills(const queue_rules& rules, const backfill_request& request,
                     std::span<const candidate> remaining_tickets, std::vector<ticket_list>& teams,
                     time_point now) {
  int max_players = 0;
  for (std::size_t ticket_index = 0; ticket_index < remaining_tickets.size(); ++ticket_index) {
    for (std::size_t team = 0; team < teams.size(); ++team) {
      teams[team].push_back(remaining_tickets[ticket_index]);
      if (can_join(rules, request, teams, now))
        max_players =
            std::max(max_players,
                     remaining_tickets[ticket_index].size +
                         search_backfills(rules, request,
                                          remaining_tickets.subspan(ticket_index + 1), teams, now));
      teams[team].pop_back();
    }
  }
  return max_players;
}

}  // namespace

int count_players(const ticket_list& tickets) {
  int player_count = 0;
  for (const auto& ticket : tickets) player_count += ticket.size;
  return player_count;
}

queue_rules get_rules_after_wait(const queue_rules& rules, duration wait_time) {
  queue_rules relaxed_rules{
      .teams = rules.teams, .skill_spread = rules.skill_spread, .roles = rules.roles};
  for (const auto& step : rules.relaxations) {
    if (wait_time < step.after) continue;
    if (step.skill_spread) relaxed_rules.skill_spread = step.skill_spread;
    if (!step.roles.empty()) relaxed_rules.roles = step.roles;
    for (std::size_t team = 0; team < step.min_sizes.size(); ++team)
      relaxed_rules.teams[team].min = step.min_sizes[team];
  }
  for (const auto& rule : rules.attribute_rules)
    if (!rule.dropped_after || wait_time < *rule.dropped_after)
      relaxed_rules.attribute_rules.push_back(rule);
  return relaxed_rules;
}

queue_rules get_match_rules(const queue_rules& rules, const ticket_list& tickets, time_point now) {
  const auto [oldest, youngest] = std::ranges::minmax_element(tickets, {}, &candidate::since);
  return get_rules_after_wait(
      rules, now - (rules.relax_by == relax_by::every_ticket ? youngest : oldest)->since);
}

bool are_picks_accepted(const queue_rules& rules, const attributes& picks,
                        const ticket_list& tickets) {
  return std::ranges::all_of(rules.attribute_rules, [&](const attribute_rule& rule) {
    return satisfies_attribute_rule(rule, picks, tickets);
  });
}

std::vector<ticket_list> find_legal_matches(const queue_rules& rules, const ticket_list& pool,
                                            time_point now) {
  const auto loosest_rules = get_rules_after_wait(rules, duration::max());
  int seat_count = 0;
  for (const auto& team : rules.teams) seat_count += team.max;
  std::vector<ticket_list> subsets{{}};
  for (const auto& ticket : pool) {
    const auto is_compatible = [&](const candidate& other) {
      return are_compatible(loosest_rules, ticket, other);
    };
    for (auto i = subsets.size(); i-- > 0;) {
      if (count_players(subsets[i]) + ticket.size > seat_count ||
          !std::ranges::all_of(subsets[i], is_compatible))
        continue;
      subsets.push_back(subsets[i]);
      subsets.back().push_back(ticket);
    }
  }
  std::erase_if(subsets, [&](const ticket_list& tickets) {
    if (std::ssize(tickets) < rules.min_tickets || tickets.size() < rules.teams.size()) return true;
    const auto longest_wait = now - std::ranges::min_element(tickets, {}, &candidate::since)->since;
    if (rules.gather > 0s && longest_wait < rules.gather) return true;
    const auto effective_rules = get_match_rules(rules, tickets, now);
    return !are_all_compatible(effective_rules, tickets) ||
           !are_picks_accepted(effective_rules, tickets[0].details->attributes, tickets) ||
           !find_best_split(effective_rules, tickets);
  });
  return subsets;
}

bool can_join(const queue_rules& rules, const backfill_request& request,
              const std::vector<ticket_list>& teams, time_point now) {
  ticket_list joining_tickets;
  for (std::size_t team = 0; team < teams.size(); ++team) {
    if (count_players(teams[team]) > request.open[team]) return false;
    joining_tickets.insert(joining_tickets.end(), teams[team].begin(), teams[team].end());
  }
  const auto [earlier_start, later_start] =
      std::minmax({request.since, std::ranges::max(joining_tickets, {}, &candidate::since).since});
  const auto effective_rules = get_rules_after_wait(
      rules, now - (rules.relax_by == relax_by::every_ticket ? later_start : earlier_start));
  if (!are_picks_accepted(effective_rules, request.picks, joining_tickets) ||
      !are_all_compatible(effective_rules, joining_tickets))
    return false;

  std::vector<double> skills;
  member_list seated_members{{.avoid = request.excluded_users}};
  for (const auto& ticket : joining_tickets) skills.push_back(ticket.skill);
  for (const auto& player : request.seated_players) {
    skills.push_back(player.ticket_skill);
    seated_members.push_back({.user = player.user, .avoid = player.avoid});
    seated_members[0].avoid.push_back(player.user);
  }
  const double skill_spread = std::ranges::max(skills) - std::ranges::min(skills);
  if (skill_spread > effective_rules.skill_spread.value_or(skill_spread) ||
      has_conflict(seated_members, get_members(joining_tickets)))
    return false;
  for (int team = 0; team < std::ssize(teams); ++team)
    if (!can_assign_backfill_roles(effective_rules, request, team, teams[team])) return false;
  return true;
}

int get_max_backfill_size(const queue_rules& rules, const backfill_request& request,
                          const ticket_list& pool, time_point now) {
  std::vector<ticket_list> teams(rules.teams.size());
  return search_backfills(rules, request, pool, teams, now);
}

int get_max_match_size(const std::vector<team_rule>& teams, const std::vector<int>& party_sizes) {
  int max_players = 0;
  for (const auto& sizes : find_legal_team_sizes(teams, party_sizes, 1))
    max_players = std::max(max_players, std::reduce(sizes.begin(), sizes.end()));
  return max_players;
}

std::optional<split_quality> evaluate_split(const queue_rules& queue,
                                            const std::vector<ticket_list>& teams) {
  const auto& rules = queue.teams;
  int max_empty_seats = 0;
  // Only over teams that are above their minimum size.
  int min_empty_seats = std::numeric_limits<int>::max();
  std::vector<double> means;
  for (std::size_t team = 0; team < rules.size(); ++team) {
    const int player_count = count_players(teams.at(team));
    if (player_count < rules[team].min || player_count > rules[team].max) return std::nullopt;
    if (auto roles = get_team_roles(queue, team);
        !roles.empty() && !can_assign_roles(get_members(teams[team]), roles, 0))
      return std::nullopt;
    max_empty_seats = std::max(max_empty_seats, rules[team].max - player_count);
    if (player_count > rules[team].min)
      min_empty_seats = std::min(min_empty_seats, rules[team].max - player_count);
    double skill_sum = 0;
    for (const auto& ticket : teams[team]) skill_sum += ticket.size * ticket.skill;
    means.push_back(skill_sum / player_count);
  }
  return split_quality{{max_empty_seats, -std::min(min_empty_seats, max_empty_seats)},
                       std::ranges::max(means) - std::ranges::min(means)};
}

std::optional<split_quality> find_best_split(const queue_rules& rules, const ticket_list& tickets) {
  auto remaining_tickets = tickets;
  std::vector<ticket_list> teams(rules.teams.size());
  std::optional<split_quality> best_quality;
  try_splits(rules, remaining_tickets, teams, best_quality);
  return best_quality;
}

}  // namespace muster::brute_force
