#include <muster/actors/matcher/proposal_builder.hpp>

#include <algorithm>
#include <compare>
#include <map>

#include <boost/container/small_vector.hpp>

#include <muster/actors/matcher/prefetch.hpp>

namespace muster {
namespace {

std::vector<party> sort_parties_by_age(std::span<const party> match) {
  std::vector<party> parties{match.begin(), match.end()};
  std::ranges::sort(parties, is_older, &party::ticket);
  return parties;
}

struct team_players {
  /// An element is null if the ticket has no details for that player.
  boost::container::small_vector<const party_details::member*, 8> players;
  role_sets roles;
};

/// Gives each player, in order, their most preferred role that still leaves a valid assignment for
/// the remaining players.
void assign_roles(team_players& members, std::size_t team, const role_constraints& constraints,
                  std::span<const std::string> role_names, match_proposal& proposal) {
  role_tally teammates;
  teammates.reset(constraints.get_all_roles());
  teammates.add(members.roles);
  for (std::size_t i = 0; i < members.players.size(); ++i) {
    const auto* player = members.players[i];
    if (!player) continue;
    if (player->roles.size() == 1) {
      proposal.roles.emplace(player->user, player->roles.front());
      continue;
    }
    const role_sets_view player_roles{&members.roles[i], 1};
    teammates.remove(player_roles);
    for (const std::string& name : player->roles.empty() ? role_names : std::span{player->roles}) {
      members.roles[i] = parse_role_set({&name, 1}, role_names);
      if (!constraints.is_complete_team(team, player_roles, &teammates)) continue;
      proposal.roles.emplace(player->user, name);
      break;
    }
    teammates.add(player_roles);
  }
}

/// Prefetches one level of indirection at a time, so that the tickets' cache misses overlap.
void prefetch_roles(std::span<const party> match, const ticket_pool& pool) {
  const auto for_each_details = [&](const auto& callback) {
    for (const party& match_party : match)
      if (const auto& details = pool[match_party.ticket.slot].details) callback(*details);
  };
  for_each_details([](const party_details& details) { prefetch_object(details.members); });
  for_each_details([](const party_details& details) {
    for (const auto& member : details.members) prefetch_object(member);
  });
  for_each_details([](const party_details& details) {
    for (const auto& member : details.members)
      for (const std::string& role : member.roles) prefetch_object(role);
  });
}

std::vector<team_players> group_players_by_team(std::span<const party> match,
                                                std::size_t team_count, const ticket_pool& pool,
                                                std::span<const std::string> role_names) {
  std::vector<team_players> players_by_team(team_count);
  for (const party& match_party : sort_parties_by_age(match)) {
    const party_details* details = pool[match_party.ticket.slot].details.get();
    for (int i = 0; i < match_party.ticket.party_size; ++i) {
      const auto* player =
          details && i < std::ssize(details->members) ? &details->members[i] : nullptr;
      players_by_team[match_party.team].players.push_back(player);
      players_by_team[match_party.team].roles +=
          player ? parse_role_set(player->roles, role_names) : parse_role_set({}, role_names);
    }
  }
  return players_by_team;
}

/// Returns the value for `rule` that the most players request. A tie goes to the oldest ticket's
/// value.
std::vector<std::string> select_most_requested(const attribute_rule& rule,
                                               std::span<const party> match,
                                               const ticket_pool& pool) {
  using value_list = std::span<const std::string>;
  using value_order = decltype([](value_list lhs, value_list rhs) {
    return std::is_lt(
        std::lexicographical_compare_three_way(lhs.begin(), lhs.end(), rhs.begin(), rhs.end()));
  });
  std::map<value_list, std::pair<int, int>, value_order> vote_counts;
  const auto add_votes = [&](value_list choice, int player_count) {
    const int tie_breaker = -static_cast<int>(vote_counts.size());
    vote_counts.try_emplace(choice, 0, tie_breaker).first->second.first += player_count;
  };
  for (const party& voter : sort_parties_by_age(match)) {
    const auto values =
        get_rule_values(rule, get_attributes(pool[voter.ticket.slot].details.get()));
    if (rule.kind == attribute_rule::test::common) {
      for (const std::string& value : values) add_votes({&value, 1}, voter.ticket.party_size);
    } else if (!values.empty()) {
      add_votes(values, voter.ticket.party_size);
    }
  }
  if (vote_counts.empty()) return {};
  const value_list pick =
      std::ranges::max_element(vote_counts, {}, &decltype(vote_counts)::value_type::second)->first;
  return {pick.begin(), pick.end()};
}

}  // namespace

match_proposal make_match_proposal(std::span<const party> match, const match_format& format,
                                   const ticket_pool& pool, const compiled_rules& rules) {
  const auto team_count = format.teams.size();
  match_proposal result;
  result.teams.resize(team_count);
  for (auto& team : result.teams) team.reserve((match.size() + team_count - 1) / team_count);
  for (const party& match_party : match)
    result.teams[match_party.team].push_back(match_party.ticket.key);
  if (format.roles.empty()) return result;
  prefetch_roles(match, pool);
  auto players_by_team = group_players_by_team(match, team_count, pool, rules.role_names);
  for (std::size_t team = 0; team < team_count; ++team)
    if (format.roles.has_roles(team))
      assign_roles(players_by_team[team], team, format.roles, rules.role_names, result);
  return result;
}

attributes select_picks(std::span<const party> match, const attribute_partition& partition,
                        const ticket_pool& pool, const compiled_rules& rules) {
  if (rules.attribute_rules.empty()) return {};
  attributes picks = partition.table ? partition.table->picks : attributes{};
  if (picks.empty()) {
    const party_details* anchor_details = pool[match.front().ticket.slot].details.get();
    picks = attribute_combinations{rules, get_attributes(anchor_details)}.get_picks(
        partition.rule_mask, partition.key);
    if (partition.table) partition.table->picks = picks;
  }
  for (std::size_t rule_index = 0; rule_index < rules.attribute_rules.size(); ++rule_index) {
    if (contains_rule(partition.rule_mask, rule_index)) continue;
    const attribute_rule& rule = rules.attribute_rules[rule_index];
    if (auto pick = select_most_requested(rule, match, pool); !pick.empty())
      picks[rule.name] = std::move(pick);
  }
  return picks;
}

}  // namespace muster
