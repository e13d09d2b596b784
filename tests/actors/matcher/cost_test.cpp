// Bounds on the work and memory of legal but costly pools, as counts.

#include <algorithm>
#include <format>

#include <malloc.h>

#include <muster/actors/matcher/oldest_first_matcher.hpp>
#include <muster/actors/matcher/wait_reason.hpp>

#include "tests/actors/matcher/matcher_fixture.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

std::int64_t get_allocated_bytes() {
  const auto heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

queue_rules add_two_common_rules(queue_rules rules) {
  rules.attribute_rules = {{"maps", attribute_rule::test::common},
                           {"modes", attribute_rule::test::common}};
  return rules;
}

/// Returns 16 values of 128 bytes for each of two attributes. Only equal `group`s share values.
attributes make_wide_attributes(int group) {
  attributes result;
  for (const char* name : {"maps", "modes"})
    for (int value = 0; value < 16; ++value)
      result[name].push_back(std::format("{:0128}", 16 * group + value));
  return result;
}

/// The matcher's parts, whose work count is visible.
struct search_fixture {
  explicit search_fixture(const queue_rules& queue) : rules(queue) {}

  void add_party(party_details party, double skill) {
    const auto size = static_cast<int>(party.members.size());
    pool.add({ticket_key{ticket_count++},
              size,
              skill,
              {},
              std::make_shared<party_details>(std::move(party))});
  }

  /// Adds 1,000 parties of 2 to 5 players, of whom 3% are healers.
  void add_parties_with_few_healers() {
    random_generator rng{1};
    for (std::int64_t user = 0; ticket_count < 1'000;) {
      party_details party;
      for (int remaining = rng.next_int(2, 5); remaining > 0; --remaining)
        party.members.push_back(
            {user_id{++user},
             {rules.role_names[rng.next_int(1, 100) <= 3 ? 0 : rng.next_int(1, 3)]}});
      add_party(std::move(party), rng.next_int(0, 3'000));
    }
  }

  std::size_t measure_work(const auto& operation) {
    pool.index_new_tickets({}, no_work_limit);
    const std::size_t initial_work = finder.get_work_count();
    operation();
    return finder.get_work_count() - initial_work;
  }

  bool find_match(ticket_slot slot) {
    search_cursor cursor;
    cursor.start_slice(no_work_limit);
    return finder.find_match(pool[slot], cursor);
  }

  compiled_rules rules;
  partition_index partitions{rules};
  ticket_pool pool{rules, partitions};
  backfill_index backfills{rules, partitions};
  match_finder finder{rules, pool, backfills};
  std::uint64_t ticket_count = 0;
};

TEST_CASE("a ticket with 256 attribute combinations takes under 40 KB, and returns them") {
  constexpr int ticket_count = 400;
  const int tickets_per_group = GENERATE(1, 2, 20);
  CAPTURE(tickets_per_group);
  const auto pool = make_matcher(add_two_common_rules(make_uniform_rules(2, 1, 1, 0)));
  const std::int64_t initial_bytes = get_allocated_bytes();
  for (int index = 0; index < ticket_count; ++index) {
    const party_details party{.attributes = make_wide_attributes(index / tickets_per_group)};
    pool->add({static_cast<ticket_key>(index),
               1,
               1.0 * index,
               {},
               std::make_shared<party_details>(party)});
  }
  REQUIRE(pool->pass({}, no_work_limit).matches.empty());
  const std::int64_t ticket_bytes = (get_allocated_bytes() - initial_bytes) / ticket_count;
  CHECK(ticket_bytes < 40'000);

  for (int index = 1; index < ticket_count; ++index) pool->remove(static_cast<ticket_key>(index));
  CHECK((get_allocated_bytes() - initial_bytes) / ticket_count < 2'000);
}

TEST_CASE(
    "beyond the bucket budget, an arrival is still matched with the oldest compatible ticket") {
  matcher_fixture fixture{add_two_common_rules(make_uniform_rules(2, 1, 1, 10))};
  for (int index = 0; index < 20; ++index)
    fixture.add_ticket({.skill = 15.0 * index, .attributes = make_wide_attributes(index / 2)});
  REQUIRE(fixture.run_pass().empty());
  CHECK(fixture.get_wait_reason_text(19) == "nobody within 10 skill");
  attributes picks = make_wide_attributes(9);
  for (auto& [name, values] : picks) values = {values[5]};
  fixture.add_ticket({.skill = 15.0 * 19 - 6, .attributes = picks});
  const auto matches = fixture.propose_matches();
  REQUIRE(matches.size() == 1);
  CHECK(std::ranges::min(matches[0].teams) == std::vector{ticket_key{18}});
  CHECK(matches[0].picks == picks);
}

TEST_CASE("the wait reason of a ticket that lacks a scarce role takes bounded work") {
  auto rules = make_uniform_rules(2, 20, 20);
  rules.roles.assign(2, {{"healer", 5, 5}, {"tank", 5, 5}, {"archer", 5, 5}, {"mage", 5, 5}});
  search_fixture fixture{rules};
  fixture.add_parties_with_few_healers();
  const bool is_pool_searched = GENERATE(false, true);
  int unmatched_count = 0;
  for (ticket_slot slot = 0; slot < 1'000 && unmatched_count < 20; ++slot) {
    if (fixture.pool[slot].state == ticket_state::removed) continue;
    bool has_match = false;
    CHECK(fixture.measure_work([&] { has_match = fixture.find_match(slot); }) <
          3 * max_search_work);
    if (has_match) {
      fixture.pool.remove(fixture.finder.get_search().finalize_teams());
      continue;
    }
    ++unmatched_count;
    fixture.pool.set_state(slot, ticket_state::inactive);
    wait_reason reason;
    const std::size_t work = fixture.measure_work([&] {
      reason = get_wait_reason(fixture.pool[slot], {}, is_pool_searched, fixture.rules,
                               fixture.pool, fixture.finder);
    });
    CHECK(work < (is_pool_searched ? 1'000U : 6'000U));
    CHECK(reason.kind == wait_reason_kind::role);
  }
  CHECK(unmatched_count == 20);
}

TEST_CASE("a search takes bounded work when nearly all players avoid each other") {
  search_fixture fixture{make_uniform_rules(2, 350, 350)};
  for (std::int64_t user = 0; user < 2'000; ++user) {
    party_details party{.members = {{user_id{user}}}};
    for (std::int64_t offset = 1; offset <= 100; ++offset)
      party.members[0].avoid.push_back(user_id{user + offset});
    fixture.add_party(std::move(party), 1.0 * static_cast<double>(user));
  }
  CHECK(fixture.measure_work([&] { CHECK_FALSE(fixture.find_match(0)); }) < 5 * max_search_work);
}

TEST_CASE("a match of 700 seats with eight roles forms, and is balanced, in bounded work") {
  const int team_count = GENERATE(2, 70);
  const int team_size = 700 / team_count;
  auto rules = make_uniform_rules(team_count, team_size, team_size);
  std::vector<role_rule> roles;
  roles.reserve(8);
  for (int role = 0; role < 8; ++role)
    roles.push_back({std::to_string(role), team_size / 8, team_size / 8 + 1});
  rules.roles.assign(team_count, roles);
  search_fixture fixture{rules};
  random_generator rng{1};
  for (std::int64_t user = 0; user < 1'500; ++user)
    fixture.add_party({.members = {{user_id{user}, {std::to_string(user % 8)}}}},
                      rng.next_int(0, 3'000));
  const std::size_t work = fixture.measure_work([&] {
    REQUIRE(fixture.find_match(0));
    CHECK(fixture.finder.get_search().finalize_teams().size() == 700);
  });
  CHECK(work < 5 * max_search_work);
}

TEST_CASE("a match with a low minimum takes all of 650 waiting players") {
  matcher_fixture fixture{make_uniform_rules(2, 1, 350)};
  fixture.add_random_parties(650, 1);
  const auto matches = fixture.propose_matches();
  REQUIRE(matches.size() == 1);
  for (const auto& team : matches[0].teams) CHECK(team.size() == 325);
}

TEST_CASE("a search that exceeds the work of one step resumes before any younger ticket's") {
  int max_pass_count = 0;
  for (int compatible_value = 0; compatible_value < 16; compatible_value += 5) {
    matcher_fixture fixture{add_two_common_rules(make_uniform_rules(2, 5, 5))};
    attributes picks = make_wide_attributes(0);
    for (auto& [name, values] : picks) values = {values[compatible_value]};
    const auto add_party = [&](std::size_t size, double skill, const attributes& party_attributes) {
      fixture.add_ticket({skill, std::vector<std::vector<std::string>>(size), party_attributes});
    };
    // Only one of the 256 partitions has a match.
    add_party(5, 2'000, make_wide_attributes(0));
    for (int index = 0; index < 100; ++index) add_party(4, 1'000, make_wide_attributes(0));
    add_party(5, 1'000, picks);
    pass_result result{.unfinished = true};
    int pass_count = 0;
    for (; result.unfinished && result.matches.empty(); ++pass_count)
      result = fixture.pool->pass({}, 0);
    CHECK(std::ranges::min(result.matches.at(0).teams) == std::vector{ticket_key{0}});
    CHECK(result.matches.at(0).picks == picks);
    max_pass_count = std::max(max_pass_count, pass_count);
  }
  CHECK(max_pass_count > 1);
  CHECK(max_pass_count < 10);
}

TEST_CASE("the limits of a pass divide indexing and matching, but do not change the matches") {
  const auto rules = make_uniform_rules(2, 3, 5, 20);
  matcher_fixture fixture{rules};
  fixture.add_random_parties(2'000, 5);
  const auto limited_matcher =
      make_oldest_first_matcher(std::make_shared<compiled_rules>(rules),
                                {.max_indexing_work = 400, .max_matched_players = 50});
  for (const candidate& ticket : fixture.tickets) limited_matcher->add(ticket);
  CHECK(limited_matcher->explain(ticket_key{0}, {}).text == make_search_pending_reason().text);

  std::vector<match_proposal> matches;
  int indexing_pass_count = 0;
  for (pass_result result{.unfinished = true}; result.unfinished;) {
    result = limited_matcher->pass({}, no_work_limit);
    CHECK(result.matches.size() <= 9);
    matches.append_range(result.matches);
    indexing_pass_count += matches.empty() ? 1 : 0;
  }
  CHECK(indexing_pass_count >= 15);
  CHECK(std::ranges::equal(matches, fixture.propose_matches(), {}, &match_proposal::teams,
                           &match_proposal::teams));
}

TEST_CASE("a matched ticket can be added again before its deferred removal") {
  matcher_fixture fixture{add_two_common_rules(make_uniform_rules(2, 1, 1))};
  for (int index = 0; index < 2; ++index)
    fixture.add_ticket({.attributes = make_wide_attributes(0)});
  const pass_result result = fixture.pool->pass({}, 0);
  REQUIRE(result.matches.size() == 1);
  CHECK(result.unfinished);
  fixture.pool->add(fixture.tickets[0]);
  CHECK(fixture.run_pass().empty());
  fixture.pool->add(fixture.tickets[1]);
  CHECK(fixture.run_pass() == make_single_match({{0}, {1}}));
}

}  // namespace
}  // namespace muster::testing
