#include <muster/actors/matcher/compiled_rules.hpp>

#include <algorithm>
#include <limits>
#include <set>
#include <stdexcept>
#include <utility>

namespace muster {
namespace {

void validate_rule(bool condition, const char* error_message) {
  if (!condition) throw std::invalid_argument{error_message};
}

std::set<duration> get_stage_start_times(const queue_rules& queue) {
  validate_rule(queue.relaxations.size() <= limits::max_relaxations_per_queue,
                "the number of relaxations exceeds limits::max_relaxations_per_queue");
  validate_rule(queue.attribute_rules.size() <= limits::max_attributes_per_ticket,
                "the number of attribute_rules exceeds limits::max_attributes_per_ticket");
  std::set<duration> start_times{0s};
  for (const relaxation& step : queue.relaxations) start_times.insert(step.after);
  for (const attribute_rule& rule : queue.attribute_rules)
    start_times.insert(rule.dropped_after.value_or(0s));
  validate_rule(*start_times.begin() == 0s,
                "relaxation::after and attribute_rule::dropped_after must not be negative");
  return start_times;
}

relaxation_stage make_relaxation_stage(duration wait_time, const queue_rules& queue,
                                       std::span<const std::string> role_names) {
  relaxation_stage result{.start_after = wait_time};
  const team_roles* roles = &queue.roles;
  auto teams = queue.teams;
  double max_spread = queue.skill_spread.value_or(std::numeric_limits<double>::infinity());
  for (const relaxation& step : queue.relaxations) {
    if (step.after > wait_time) break;
    max_spread = step.skill_spread.value_or(max_spread);
    if (!step.roles.empty()) roles = &step.roles;
    validate_rule(step.min_sizes.size() <= teams.size(),
                  "relaxation::min_sizes must have at most one entry per team");
    for (std::size_t team = 0; team < step.min_sizes.size(); ++team)
      teams[team].min = step.min_sizes[team];
  }
  const auto is_valid = [](const team_rule& team) {
    return 1 <= team.min && team.min <= team.max &&
           std::cmp_less_equal(team.max, limits::max_players_per_match);
  };
  validate_rule(
      !teams.empty() && std::ranges::all_of(teams, is_valid),
      "teams must not be empty, and each needs 1 <= min <= max <= limits::max_players_per_match");
  for (std::size_t i = 0; i < queue.attribute_rules.size(); ++i)
    if (wait_time < queue.attribute_rules[i].dropped_after.value_or(duration::max()))
      result.rule_mask |= 1U << i;
  result.roles = *roles;
  role_constraints constraints{role_names, result.roles, teams, false};
  result.format =
      make_match_format(std::move(teams), std::move(constraints), max_spread, queue.min_tickets);
  return result;
}

}  // namespace

std::vector<std::string> get_role_names(const queue_rules& queue) {
  std::vector<std::string> role_names;
  const auto add_role_names = [&](const team_roles& roles) {
    validate_rule(roles.empty() || roles.size() == queue.teams.size(),
                  "roles must be empty or have one entry per team");
    for (const auto& team : roles)
      for (const role_rule& role : team)
        if (!std::ranges::contains(role_names, role.name)) role_names.push_back(role.name);
  };
  add_role_names(queue.roles);
  for (const relaxation& step : queue.relaxations) add_role_names(step.roles);
  validate_rule(role_names.size() <= limits::max_roles_per_queue,
                "the number of role names exceeds limits::max_roles_per_queue");
  return role_names;
}

match_format make_match_format(std::vector<team_rule> teams, role_constraints roles,
                               double max_spread, int min_tickets) {
  match_format format{std::move(teams), std::move(roles), max_spread, min_tickets};
  for (std::size_t team_index = 0; team_index < format.teams.size(); ++team_index) {
    const team_rule& team = format.teams[team_index];
    format.min_players += team.min;
    format.max_players += team.max;
    format.max_parties_by_size.resize(std::max(format.get_max_team_size(), team.max) + 1);
    for (int size = 1; size <= team.max; ++size)
      format.max_parties_by_size[size] += team.max / size;
    for (std::size_t role = 0; (1U << role) <= format.roles.get_all_roles(); ++role)
      format.min_players_by_role[role] +=
          format.roles.get_required_count(team_index, make_role_set(role), team.min);
  }
  format.min_players = std::max(format.min_players, 1);
  return format;
}

compiled_rules::compiled_rules(const queue_rules& queue)
    : attribute_rules(queue.attribute_rules),
      role_names(get_role_names(queue)),
      relax_by_every_ticket(queue.relax_by == relax_by::every_ticket),
      min_wait(queue.gather) {
  for (const duration start_time : get_stage_start_times(queue)) {
    stages.push_back(make_relaxation_stage(start_time, queue, role_names));
    if (stages.size() > 1)
      stages.back().changes_roles = stages.back().roles != stages[stages.size() - 2].roles;
    if (!std::ranges::contains(rule_masks, stages.back().rule_mask))
      rule_masks.push_back(stages.back().rule_mask);
  }
}

std::size_t compiled_rules::get_stage_index(duration wait_time) const {
  std::size_t stage_index = 0;
  while (stage_index + 1 < stages.size() && stages[stage_index + 1].start_after <= wait_time)
    ++stage_index;
  return stage_index;
}

role_sets compiled_rules::get_role_sets(const candidate& ticket) const {
  if (role_names.empty()) return {};
  role_sets roles;
  if (ticket.details)
    for (const auto& member : ticket.details->members)
      roles += parse_role_set(member.roles, role_names);
  roles.resize(ticket.size, parse_role_set({}, role_names));
  std::ranges::sort(roles);
  return roles;
}

bool compiled_rules::can_assign_roles(role_sets_view party_roles) const {
  if (party_roles.empty()) return true;
  if (party_roles.front() == 0) return false;
  const match_format& loosest_format = stages.back().format;
  for (std::size_t team = 0; team < loosest_format.teams.size(); ++team)
    if (std::ssize(party_roles) <= loosest_format.teams[team].max &&
        loosest_format.roles.allows_players(team, party_roles))
      return true;
  return false;
}

}  // namespace muster
