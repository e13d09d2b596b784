#include <algorithm>
#include <cmath>
#include <functional>

#include <muster/actors/matcher/matcher.hpp>
#include <muster/actors/matcher/role_constraints.hpp>
#include <muster/actors/matcher/size_packer.hpp>
#include <muster/actors/matcher/skill_index.hpp>

#include "tests/actors/matcher/brute_force.hpp"
#include "tests/actors/matcher/random_pools.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

using brute_force::ticket_list;

auto get_entry_age(const index_entry& ticket) {
  return std::pair{ticket.wait_start, ticket.key};
}

TEST_CASE("matches of up to sixteen tickets get the optimal team split") {
  const auto teams = GENERATE(make_uniform_rules(2, 8, 8).teams, make_uniform_rules(2, 6, 12).teams,
                              make_uniform_rules(3, 3, 4).teams, make_uniform_rules(6, 2, 2).teams,
                              std::vector<team_rule>{{3, 3}, {13, 13}});
  random_generator rng{teams.size()};
  for (int round = 0; round < 6; ++round) {
    const int max_party_size = 1 + round % 2;
    int seat_count = 0;
    for (const auto& team : teams) seat_count += team.max;
    const auto pool = make_matcher({.teams = teams});
    ticket_list tickets;
    for (int remaining = teams.size() == 2 ? 16 : seat_count; remaining > 0;
         remaining -= tickets.back().size) {
      tickets.push_back({static_cast<ticket_key>(tickets.size()),
                         remaining > 6 ? rng.next_int(1, max_party_size) : 1,
                         rng.next_int(0, 30'000) / 10.0});
      pool->add(tickets.back());
    }
    const auto matches = pool->pass({}, no_work_limit).matches;
    REQUIRE(matches.size() == 1);
    const auto split =
        brute_force::evaluate_split({.teams = teams}, get_team_tickets(matches[0], tickets));
    REQUIRE(split);
    CHECK(split->skill_gap <=
          brute_force::find_best_split({.teams = teams}, tickets)->skill_gap + 1e-6);
  }
}

TEST_CASE("the size packer finds the largest feasible packing for up to five teams") {
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    CAPTURE(seed);
    random_generator rng{seed};
    const auto teams = rng.generate_teams(5, 6);
    const int min_party_size = rng.next_int(1, 3);
    std::vector<int> party_sizes(rng.next_int(1, 14));
    party_counts other_parties(7);
    for (auto& size : party_sizes) ++other_parties[size = rng.next_int(min_party_size, 5)];
    --other_parties[party_sizes[0]];

    const int max_players = brute_force::get_max_match_size(teams, party_sizes);
    size_packer packer;
    REQUIRE_FALSE(packer.pack(teams, 1, party_sizes[0], other_parties, max_players + 1));
    if (max_players > 0) REQUIRE(packer.pack(teams, 1, party_sizes[0], other_parties, max_players));
  }
}

// NOLINTNEXTLINE(misc-no-recursion): one call for each player.
bool has_role_assignment(role_sets_view players, std::vector<role_rule> roles) {
  if (players.empty()) return std::ranges::max(roles, {}, &role_rule::min).min <= 0;
  for (std::size_t role = 0; role < roles.size(); ++role) {
    if ((players.front() & make_role_set(role)) == 0 || roles[role].max == 0) continue;
    auto remaining_roles = roles;
    --remaining_roles[role].min;
    --remaining_roles[role].max;
    if (has_role_assignment(players.substr(1), std::move(remaining_roles))) return true;
  }
  return false;
}

TEST_CASE(
    "players form a complete team if and only if a role assignment exists, for up to eight roles") {
  int complete_team_count = 0;
  for (std::uint64_t seed = 1; seed <= 500; ++seed) {
    CAPTURE(seed);
    random_generator rng{seed};
    std::vector<std::string> role_names;
    std::vector<role_rule> roles;
    for (int remaining = rng.next_int(1, 8); remaining > 0; --remaining) {
      role_names.push_back(std::to_string(remaining));
      roles.push_back({role_names.back(), rng.next_bool_one_in(3) ? 1 : 0,
                       rng.next_bool_one_in(9) ? 100'000 : 1});
    }
    role_sets players(rng.next_int(1, 4), role_set{});
    for (role_set& player : players) player = rng.next_int(1, (1 << roles.size()) - 1);

    const role_constraints constraints{
        role_names, {roles}, make_uniform_rules(1, 1, 4).teams, false};
    REQUIRE(constraints.is_complete_team(0, players) == has_role_assignment(players, roles));
    complete_team_count += constraints.is_complete_team(0, players) ? 1 : 0;
  }
  CHECK(complete_team_count > 100);
}

using entry_list = std::vector<index_entry>;

void check_cursor(skill_index::cursor cursor, entry_list expected, double start_skill) {
  std::ranges::sort(expected, {}, [&](const index_entry& ticket) {
    return std::pair{std::abs(ticket.skill - start_skill), get_entry_age(ticket)};
  });
  const auto consume_entry = [&](const index_entry& ticket) {
    if (!cursor.get_entry() || cursor.get_entry()->key != ticket.key) return false;
    cursor.advance();
    return true;
  };
  REQUIRE(std::ranges::all_of(expected, consume_entry));
  REQUIRE_FALSE(cursor.get_entry());
}

void check_lookups(const skill_index& index, const entry_list& entries, double skill,
                   double max_spread) {
  entry_list entries_below;
  entry_list entries_above;
  entry_list entries_in_range;
  for (const auto& ticket : entries) {
    (ticket.skill < skill ? entries_below : entries_above).push_back(ticket);
    if (std::abs(ticket.skill - skill) <= max_spread) entries_in_range.push_back(ticket);
  }
  const auto [descending_cursor, ascending_cursor] = index.make_cursors(skill);
  check_cursor(descending_cursor, entries_below, skill);
  check_cursor(ascending_cursor, entries_above, skill);

  const auto range = skill_range::make_compatible(skill, skill, max_spread);
  REQUIRE(index.has_entry_in(range));
  std::ranges::sort(entries_in_range, {}, get_entry_age);
  entries_in_range.resize(std::min<std::size_t>(entries_in_range.size(), 5));
  std::optional<index_entry> previous_entry;
  for (const auto& ticket : entries_in_range) {
    previous_entry = index.find_oldest(range, previous_entry);
    REQUIRE(previous_entry.value().key == ticket.key);
  }
}

TEST_CASE("the skill index agrees with a reference vector under random inserts and erases") {
  const int max_skill = GENERATE(3, 100, 100'000);
  random_generator rng{7};
  auto generate_entry = [&, key = 0]() mutable {
    return index_entry{1.0 * rng.next_int(1, max_skill), time_point{} + 1s * rng.next_int(0, 500),
                       static_cast<ticket_key>(++key)};
  };
  entry_list entries(GENERATE(0, 1'500));
  std::ranges::generate(entries, std::ref(generate_entry));
  skill_index index;
  index.insert_all(entries);
  for (int step = 0; step < 3'000 || !entries.empty(); ++step) {
    if (entries.empty() || (step < 3'000 && !rng.next_bool_one_in(4))) {
      index.insert(entries.emplace_back(generate_entry()));
      continue;
    }
    std::swap(entries[rng.next_int(0, static_cast<int>(entries.size()) - 1)], entries.back());
    if (rng.next_bool_one_in(100))
      check_lookups(index, entries, entries.back().skill, rng.next_int(0, max_skill));
    if (rng.next_bool_one_in(3)) index.prefetch(entries.back().skill);
    index.erase(entries.back());
    entries.pop_back();
  }
  CHECK(index.empty());
}

}  // namespace
}  // namespace muster::testing
