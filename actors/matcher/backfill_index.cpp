#include <muster/actors/matcher/backfill_index.hpp>

#include <algorithm>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <utility>

#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

/// Returns the bounds in `roles`, reduced by the seated players who hold each role. Overdue players
/// hold no role.
team_roles get_remaining_roles(team_roles roles, const backfill_request& request) {
  for (const auto& player : request.seated_players) {
    if (player.overdue || std::cmp_greater_equal(player.team, roles.size())) continue;
    auto& role_rules = roles[player.team];
    const auto rule = std::ranges::find(role_rules, player.role, &role_rule::name);
    if (rule == role_rules.end()) continue;
    rule->min = std::max(rule->min - 1, 0);
    rule->max = std::max(rule->max - 1, 0);
  }
  return roles;
}

match_format make_backfill_format(const backfill_request& request,
                                  std::span<const team_totals> seated_totals,
                                  const relaxation_stage& stage_rules,
                                  const compiled_rules& rules) {
  std::vector<team_rule> open_teams(stage_rules.format.teams.size(), {.min = 0, .max = 0});
  for (std::size_t team = 0; team < std::min(open_teams.size(), request.open.size()); ++team) {
    const int empty_seats = stage_rules.format.teams[team].max - seated_totals[team].player_count;
    open_teams[team].max = std::max(std::min(request.open[team], empty_seats), 0);
  }
  team_roles remaining_roles = get_remaining_roles(stage_rules.roles, request);
  // Nobody joins a full team, so it needs no role tables.
  for (std::size_t team = 0; team < remaining_roles.size(); ++team)
    if (open_teams[team].max == 0) remaining_roles[team].clear();
  role_constraints constraints{rules.role_names, remaining_roles, open_teams, true};
  return make_match_format(std::move(open_teams), std::move(constraints),
                           stage_rules.format.max_spread, 1);
}

role_set get_open_roles(const match_format& format) {
  role_set open_roles = 0;
  for (std::size_t team = 0; team < format.teams.size(); ++team) {
    for (std::size_t role = 0; role < limits::max_roles_per_queue; ++role) {
      const role_set joining_role = make_role_set(role);
      if (format.teams[team].max > 0 && (open_roles & joining_role) == 0 &&
          format.roles.allows_players(team, {&joining_role, 1}))
        open_roles |= joining_role;
    }
  }
  return open_roles;
}

/// Includes overdue players, because they may still arrive.
party_details make_seated_party(const backfill_request& request) {
  party_details seated_players;
  for (const auto& player : request.seated_players) {
    seated_players.members.push_back({.user = player.user, .avoid = player.avoid});
    seated_players.members.back().avoid.push_back(player.user);
  }
  check_invariant(!seated_players.members.empty(), "the request has a seated player");
  seated_players.members.front().avoid.append_range(request.excluded_users);
  return seated_players;
}

std::vector<team_totals> compute_seated_totals(const backfill_request& request,
                                               std::size_t team_count) {
  std::vector<team_totals> seated_totals(team_count);
  for (const auto& player : request.seated_players)
    if (!player.overdue && std::cmp_less(player.team, team_count))
      seated_totals[player.team] = seated_totals[player.team] + team_totals{1, player.skill};
  return seated_totals;
}

}  // namespace

search_anchor backfill_entry::make_anchor() const {
  const index_entry midpoint_entry{.skill =
                                       std::midpoint(min_skill_entry.skill, max_skill_entry.skill)};
  return {{.ticket = midpoint_entry},
          min_skill_entry.skill,
          max_skill_entry.skill,
          &seated_players,
          true,
          &seated_filter};
}

const backfill_entry* backfill_index::add(const backfill_request& request) {
  if (request.seated_players.empty()) return nullptr;
  const ticket_key key{++last_key_};
  if (!keys_by_match_.emplace(request.match, key).second)
    throw std::invalid_argument{"the match already has a backfill request in the pool"};
  const auto [min_skill_player, max_skill_player] = std::ranges::minmax_element(
      request.seated_players, {}, &backfill_request::seated_player::ticket_skill);
  backfill_entry& backfill = entries_by_key_[key];
  backfill.id = request.match;
  backfill.picks = request.picks;
  backfill.min_skill_entry = {min_skill_player->ticket_skill, request.since, key};
  backfill.max_skill_entry = {max_skill_player->ticket_skill, request.since, key};
  backfill.seated_players = make_seated_party(request);
  backfill.seated_filter = avoid_filter{backfill.seated_players};
  backfill.seated_totals =
      compute_seated_totals(request, rules_.stages.front().format.teams.size());
  backfill.partitions = partitions_.acquire(request.picks);
  role_set open_roles = 0;
  for (const relaxation_stage& stage_rules : rules_.stages) {
    if (stage_rules.changes_roles) {
      backfill.formats.push_back(
          make_backfill_format(request, backfill.seated_totals, stage_rules, rules_));
      open_roles = get_open_roles(backfill.formats.back());
    } else {
      backfill.formats.push_back(backfill.formats.back());
    }
    match_format& format = backfill.formats.back();
    format.max_spread = stage_rules.format.max_spread;
    const bool exceeds_spread =
        backfill.max_skill_entry.skill - backfill.min_skill_entry.skill > format.max_spread;
    backfill.bucket_id.open_roles_by_stage += exceeds_spread ? role_set{} : open_roles;
    backfill.bucket_id.max_party_size = format.get_max_team_size();
  }
  return &backfill;
}

void backfill_index::remove(const match_id& match) {
  const auto key_node = keys_by_match_.extract(match);
  if (!key_node) return;
  activate(key_node.mapped());
  partitions_.release(extract_existing(entries_by_key_, key_node.mapped()).partitions);
}

const backfill_entry* backfill_index::find(ticket_key key) const {
  const auto it = entries_by_key_.find(key);
  return it == entries_by_key_.end() ? nullptr : &it->second;
}

const backfill_entry* backfill_index::find(const match_id& match) const {
  const auto it = keys_by_match_.find(match);
  return it == keys_by_match_.end() ? nullptr : find(it->second);
}

void backfill_index::deactivate(ticket_key key, std::size_t stage_index) {
  backfill_entry& backfill = entries_by_key_.at(key);
  backfill.is_inactive = true;
  backfill.bucket_id.stage_index = stage_index;
  for (attribute_partition* partition : backfill.partitions) {
    if (!partition->backfill_buckets)
      partition->backfill_buckets = std::make_unique<attribute_partition::backfill_table>();
    backfill_bucket& bucket = (*partition->backfill_buckets)[backfill.bucket_id];
    bucket.by_min_skill.insert(backfill.min_skill_entry);
    bucket.by_max_skill.insert(backfill.max_skill_entry);
  }
}

void backfill_index::activate(ticket_key key) {
  backfill_entry& backfill = entries_by_key_.at(key);
  if (!std::exchange(backfill.is_inactive, false)) return;
  for (attribute_partition* partition : backfill.partitions) {
    const auto bucket_it = find_existing(*partition->backfill_buckets, backfill.bucket_id);
    bucket_it->second.by_min_skill.erase(backfill.min_skill_entry);
    bucket_it->second.by_max_skill.erase(backfill.max_skill_entry);
    if (bucket_it->second.by_min_skill.empty()) partition->backfill_buckets->erase(bucket_it);
    if (partition->backfill_buckets->empty()) partition->backfill_buckets.reset();
  }
}

}  // namespace muster
