#include <muster/actors/matcher/ticket_validation.hpp>

#include <algorithm>
#include <format>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <muster/actors/matcher/attribute_combinations.hpp>

namespace muster {
namespace {

std::optional<wait_reason> validate_party_size(std::span<const team_rule> teams, int min_tickets,
                                               int party_size) {
  int max_team_size = 0;
  for (const team_rule& team : teams) max_team_size = std::max(max_team_size, team.max);
  if (party_size < 1)
    return wait_reason{wait_reason_kind::party_sizes, "a party needs at least one player"};
  if (party_size > max_team_size)
    return wait_reason{
        wait_reason_kind::party_sizes,
        std::format("a party of {} does not fit: the queue's largest team has {} seat{}",
                    party_size, max_team_size, max_team_size == 1 ? "" : "s")};
  if (party_size == max_team_size && teams.size() == 1 && min_tickets > 1)
    return wait_reason{
        wait_reason_kind::party_sizes,
        std::format("a party of {} would fill the match alone, and the queue asks for two tickets",
                    party_size)};
  return std::nullopt;
}

std::optional<wait_reason> validate_party_roles(const compiled_rules& rules,
                                                const candidate& ticket) {
  if (rules.can_assign_roles(rules.get_role_sets(ticket))) return std::nullopt;
  if (ticket.details)
    for (const auto& member : ticket.details->members)
      for (const std::string& role : member.roles)
        if (parse_role_set({&role, 1}, rules.role_names) == 0)
          return wait_reason{wait_reason_kind::role,
                             fmt::format("the queue has no role {:?}; its roles are {}", role,
                                         fmt::join(rules.role_names, ", "))};
  return wait_reason{wait_reason_kind::role,
                     "no team has room for the roles that the party asks for"};
}

std::optional<wait_reason> validate_ticket_attributes(const compiled_rules& rules,
                                                      const attributes& ticket_attributes) {
  for (const attribute_rule& rule : rules.attribute_rules)
    if (rule.kind == attribute_rule::test::common && !rule.dropped_after &&
        get_rule_values(rule, ticket_attributes).empty())
      return wait_reason{wait_reason_kind::attribute,
                         std::format("the queue needs at least one value for {:?}", rule.name)};
  if (!count_value_combinations(rules, ticket_attributes))
    return wait_reason{wait_reason_kind::attribute,
                       std::format("the attributes' values can be combined in more than {} ways",
                                   limits::max_attribute_combinations)};
  return std::nullopt;
}

}  // namespace

std::optional<wait_reason> validate_candidate(const compiled_rules& rules,
                                              const candidate& ticket) {
  const match_format& format = rules.stages.back().format;
  if (auto rejection = validate_party_size(format.teams, format.min_tickets, ticket.size))
    return rejection;
  if (auto rejection = validate_party_roles(rules, ticket)) return rejection;
  return validate_ticket_attributes(rules, get_attributes(ticket.details.get()));
}

std::optional<std::string> get_unmatchable_reason(const queue_rules& rules,
                                                  const candidate& ticket) {
  // This runs for every ticket, so avoid compiling the rules if only the party size matters, as in
  // most queues.
  const bool has_only_size_rules = rules.attribute_rules.empty() && get_role_names(rules).empty();
  auto rejection = has_only_size_rules
                       ? validate_party_size(rules.teams, rules.min_tickets, ticket.size)
                       : validate_candidate(compiled_rules{rules}, ticket);
  return rejection ? std::optional{std::move(rejection->text)} : std::nullopt;
}

}  // namespace muster
