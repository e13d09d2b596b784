#include <muster/bench/checker/rule_check.hpp>

#include <algorithm>
#include <cmath>
#include <format>

namespace muster::bench {
namespace {

using rule_violation = std::optional<std::string>;

/// Returns `queue` with all relaxations applied that are due after `wait_time`.
queue_rules apply_relaxations(queue_rules queue, duration wait_time) {
  for (const relaxation& step : queue.relaxations) {
    if (step.after > wait_time) break;
    if (step.skill_spread) queue.skill_spread = step.skill_spread;
    if (!step.roles.empty()) queue.roles = step.roles;
    for (std::size_t team = 0; team < step.min_sizes.size(); ++team)
      queue.teams.at(team).min = step.min_sizes[team];
  }
  std::erase_if(queue.attribute_rules, [&](const attribute_rule& rule) {
    return rule.dropped_after && *rule.dropped_after <= wait_time;
  });
  return queue;
}

double get_mean_skill(const seated_party& party) {
  double skill_sum = 0;
  for (const seat* match_seat : party.seats) skill_sum += match_seat->skill;
  return skill_sum / static_cast<double>(party.seats.size());
}

std::vector<std::string> get_attribute_values(const seated_party& party,
                                              const attribute_rule& rule) {
  const attributes& party_attributes = party.seats.front()->attributes;
  const auto it = party_attributes.find(rule.name);
  return it == party_attributes.end() ? rule.default_values : it->second;
}

bool is_avoiding(const seated_party& avoiding, const seated_party& avoided) {
  for (const seat* match_seat : avoiding.seats)
    for (const seat* other_seat : avoided.seats)
      if (std::ranges::contains(match_seat->avoid, other_seat->user)) return true;
  return false;
}

rule_violation validate_party_pair(const queue_rules& rules, const seated_party& party,
                                   const seated_party& other_party) {
  constexpr double skill_tolerance = 1e-6;
  if (rules.skill_spread && std::abs(get_mean_skill(party) - get_mean_skill(other_party)) >
                                *rules.skill_spread + skill_tolerance)
    return "has tickets too far apart in skill";
  if (is_avoiding(party, other_party) || is_avoiding(other_party, party))
    return "has a player whom another avoids";
  for (const attribute_rule& rule : rules.attribute_rules)
    if (rule.kind == attribute_rule::test::equal &&
        !std::ranges::is_permutation(get_attribute_values(party, rule),
                                     get_attribute_values(other_party, rule)))
      return "has tickets that differ in " + rule.name;
  return std::nullopt;
}

rule_violation validate_picks(const queue_rules& rules, const attributes& picks,
                              const seated_party& party) {
  for (const attribute_rule& rule : rules.attribute_rules) {
    const std::vector<std::string> requested_values = get_attribute_values(party, rule);
    if (rule.kind != attribute_rule::test::common || requested_values.empty()) continue;
    const auto pick = picks.find(rule.name);
    if (pick == picks.end() || pick->second.size() != 1 ||
        !std::ranges::contains(requested_values, pick->second.front()))
      return "has a ticket that did not ask for its " + rule.name;
  }
  return std::nullopt;
}

rule_violation validate_team(const queue_rules& rules, std::span<const seated_party> parties,
                             int team, bool is_new_match) {
  std::vector<std::string> assigned_roles;
  for (const seated_party& party : parties)
    for (const seat* match_seat : party.seats)
      if (match_seat->team == team) assigned_roles.push_back(match_seat->role);
  const team_rule& size_rule = rules.teams.at(team);
  if (std::ssize(assigned_roles) > size_rule.max ||
      (is_new_match && std::ssize(assigned_roles) < size_rule.min))
    return "has a team of " + std::to_string(assigned_roles.size());
  if (rules.roles.empty() || rules.roles.at(team).empty()) return std::nullopt;

  for (const role_rule& role : rules.roles[team]) {
    const auto role_count = static_cast<int>(std::erase(assigned_roles, role.name));
    if (role_count > role.max || (is_new_match && role_count < role.min))
      return std::format("has a team with {} of the role {}", role_count, role.name);
  }
  return assigned_roles.empty() ? rule_violation{} : "has a player with none of the team's roles";
}

}  // namespace

rule_violation find_rule_violation(const queue_rules& queue, const attributes& picks,
                                   std::span<const seated_party> parties, duration wait_time,
                                   bool is_new_match) {
  const queue_rules rules = apply_relaxations(queue, wait_time);
  if (is_new_match && std::ssize(parties) < rules.min_tickets) return "has too few tickets";
  for (int team = 0; team < std::ssize(rules.teams); ++team)
    if (rule_violation error_message = validate_team(rules, parties, team, is_new_match))
      return error_message;
  for (const seated_party& party : parties) {
    if (!party.is_new) continue;
    if (rule_violation error_message = validate_picks(rules, picks, party)) return error_message;
    for (const seated_party& other_party : parties)
      if (rule_violation error_message = &other_party == &party
                                             ? rule_violation{}
                                             : validate_party_pair(rules, party, other_party))
        return error_message;
  }
  return std::nullopt;
}

}  // namespace muster::bench
