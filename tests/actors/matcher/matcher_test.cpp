#include <muster/actors/matcher/matcher.hpp>

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "tests/actors/matcher/brute_force.hpp"
#include "tests/actors/matcher/matcher_fixture.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

TEST_CASE("a ticket that stays unmatched for 100 passes is matched once an opponent is added") {
  matcher_fixture fixture{make_uniform_rules(2, 1, 1, 100)};
  fixture.add_party(1);
  for (int i = 0; i < 100; ++i) REQUIRE(fixture.run_pass().empty());
  fixture.add_party(1);
  CHECK(fixture.run_pass() == make_single_match({{0}, {1}}));
}

TEST_CASE("a solo does not block two full parties") {
  matcher_fixture fixture{make_uniform_rules(2, 4, 4)};
  fixture.add_parties({4, 1, 4});
  CHECK(fixture.run_pass() == make_single_match({{0}, {2}}));
  fixture.add_parties({3, 4});
  CHECK(fixture.run_pass() == make_single_match({{1, 3}, {4}}));
}

TEST_CASE("a party as large as the match is matched immediately, or is rejected with a reason") {
  auto rules = make_uniform_rules(1, 2, 2);
  matcher_fixture fixture{rules};
  fixture.add_party(2);
  CHECK(fixture.run_pass() == make_single_match({std::set{0}}));
  CHECK_FALSE(get_unmatchable_reason(rules, {.size = 2}));

  rules.min_tickets = 2;
  CHECK(get_unmatchable_reason(rules, {.size = 2}) ==
        "a party of 2 would fill the match alone, and the queue asks for two tickets");
  CHECK(get_unmatchable_reason(make_uniform_rules(2, 1, 1), {.size = 2}) ==
        "a party of 2 does not fit: the queue's largest team has 1 seat");
}

TEST_CASE("a party is rejected if and only if no other tickets could complete a match with it") {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    CAPTURE(seed);
    random_generator rng{seed};
    const queue_rules rules{.teams = rng.generate_teams(2, 4), .min_tickets = rng.next_int(1, 2)};
    const int party_size = rng.next_int(1, 5);
    matcher_fixture fixture{rules};
    fixture.add_parties({party_size, 1, 1, 1, 1, 1, 1, 1});
    const auto matches = fixture.run_pass();
    const bool is_matched = !matches.empty() && matches[0].begin()->contains(0);
    CHECK(is_matched == !get_unmatchable_reason(rules, {.size = party_size}));
  }
}

TEST_CASE("equal solos are paired in order of arrival, with bounded work in each pass") {
  const auto ticket_count = GENERATE(32U, 10'000U);
  matcher_fixture fixture{make_uniform_rules(2, 1, 1, 100)};
  for (auto i = 0U; i < ticket_count; ++i) fixture.add_party(1);

  constexpr std::size_t work_limit = 50;
  std::vector<ticket_key> matched_keys;
  std::size_t pass_count = 0;
  std::size_t max_matches_per_pass = 0;
  for (bool is_unfinished = true; is_unfinished; ++pass_count) {
    const auto result = fixture.pool->pass({}, work_limit);
    for (const auto& match : result.matches)
      matched_keys.insert(matched_keys.end(), {match.teams[0][0], match.teams[1][0]});
    max_matches_per_pass = std::max(max_matches_per_pass, result.matches.size());
    is_unfinished = result.unfinished;
  }
  CHECK(matched_keys.size() == ticket_count);
  CHECK(std::ranges::is_sorted(matched_keys));
  CHECK(max_matches_per_pass <= work_limit / 2);
  // A small pool's first search also builds its buckets.
  CHECK((pass_count - 1) * work_limit <= 5UL * ticket_count);
}

TEST_CASE("the oldest ticket gets the nearest skill, and a tie goes to the older ticket") {
  matcher_fixture fixture{make_uniform_rules(2, 1, 1, 100)};
  fixture.add_solos({1'000, 1'090, 970, 1'030, 970});
  CHECK(fixture.run_pass() == match_list{team_sets{{0}, {2}}, team_sets{{1}, {3}}});
}

TEST_CASE(
    "a new ticket is matched with the oldest compatible ticket, even if another is nearer in "
    "skill") {
  matcher_fixture fixture{make_uniform_rules(2, 1, 1, 100)};
  fixture.add_solos({900, 1'010});
  REQUIRE(fixture.run_pass().empty());
  fixture.add_solos({1'000});
  CHECK(fixture.run_pass() == make_single_match({{0}, {2}}));
}

TEST_CASE("the spread bounds the whole match, not each ticket's distance from the oldest") {
  matcher_fixture fixture{make_uniform_rules(1, 3, 3, 100)};
  fixture.add_solos({1'000, 940, 1'060});
  REQUIRE(fixture.run_pass().empty());
  fixture.add_solos({1'100});
  CHECK(fixture.run_pass() == make_single_match({std::set{0, 2, 3}}));
}

TEST_CASE("a match that is not full prefers equal team sizes to equal mean skills") {
  matcher_fixture fixture{make_uniform_rules(2, 1, 3)};
  fixture.add_solos({1'000, 900, 950, 1'150});
  CHECK(fixture.run_pass() == make_single_match({{0, 2}, {1, 3}}));
}

TEST_CASE("teams are listed in the queue's order") {
  matcher_fixture fixture{{.teams = {{.min = 3, .max = 3}, {.min = 1, .max = 1}}}};
  fixture.add_parties({1, 3});
  CHECK(fixture.propose_matches().at(0).teams ==
        decltype(match_proposal::teams){{ticket_key{1}}, {ticket_key{0}}});
}

TEST_CASE("in a large pool without matches, a pass does work only for new tickets") {
  matcher_fixture fixture{make_uniform_rules(2, 5, 5, 200)};
  for (int i = 0; i < 4'000; ++i) fixture.add_party(3 + i % 2, 1'000 + i / 40.0);
  REQUIRE(fixture.run_pass().empty());
  CHECK_FALSE(fixture.pool->pass({}, 0).unfinished);

  fixture.add_solos({1'100, 1'100});
  const auto result = fixture.pool->pass({}, 400);
  CHECK_FALSE(result.unfinished);
  REQUIRE(result.matches.size() == 1);
  const auto anchor_team = std::ranges::min(result.matches[0].teams, {}, std::ranges::min);
  CHECK(std::ranges::min(anchor_team) == ticket_key{1});  // The oldest party of four.
}

TEST_CASE("at least 99% of the players in a random pool with parties are matched") {
  matcher_fixture fixture{make_uniform_rules(2, 5, 5, 200)};
  fixture.add_random_parties(5'000, 5);
  CHECK(fixture.propose_matches().size() * 10 * 100 >=
        brute_force::count_players(fixture.tickets) * 99UL);
}

TEST_CASE("large matches are legal and closely balanced") {
  const auto [team_count, team_size, max_party_size, max_skill_gap] =
      GENERATE(table<int, int, int, double>(
          {{2, 50, 5, 0.5}, {2, 12, 1, 1}, {5, 20, 4, 5}, {25, 4, 1, 60}}));
  CAPTURE(team_count, team_size);
  const auto rules = make_uniform_rules(team_count, team_size, team_size);
  matcher_fixture fixture{rules};
  fixture.add_random_parties(team_count * team_size, max_party_size);
  const auto split = brute_force::evaluate_split(
      rules, get_team_tickets(fixture.propose_matches().at(0), fixture.tickets));
  REQUIRE(split);
  CHECK(split->skill_gap < max_skill_gap);
}

TEST_CASE("a match of 25 teams of four forms as soon as a solo completes the last trio") {
  matcher_fixture fixture{make_uniform_rules(25, 4, 4)};
  for (int i = 0; i < 60; ++i) fixture.add_party(3);
  for (int i = 0; i < 8; ++i) fixture.add_parties({4, 2, 2, 1});
  fixture.add_party(2);
  REQUIRE(fixture.run_pass().empty());
  fixture.add_party(1);
  CHECK(fixture.run_pass().size() == 1);
}

TEST_CASE("the matches depend on neither the insertion order nor the work limit") {
  const auto rules = make_uniform_rules(2, 3, 5, 20);
  matcher_fixture fixture{rules};
  fixture.add_random_parties(20'000, 5);
  const auto reversed_matcher = make_matcher(rules);
  for (auto i = fixture.tickets.size(); i-- > 0;) reversed_matcher->add(fixture.tickets[i]);

  std::vector<match_proposal> matches;
  for (pass_result result{.unfinished = true}; result.unfinished;) {
    result = reversed_matcher->pass({}, 0);
    matches.insert(matches.end(), result.matches.begin(), result.matches.end());
  }
  CHECK(matches.size() > 1'000);
  CHECK(std::ranges::equal(matches, fixture.propose_matches(), {}, &match_proposal::teams,
                           &match_proposal::teams));
}

TEST_CASE("skills whose sums overflow still give legal matches") {
  const int team_count = GENERATE(2, 25);
  const auto rules = make_uniform_rules(team_count, 4, 4);
  matcher_fixture fixture{rules};
  for (int i = 0; i < team_count * 2; ++i) fixture.add_party(2, i % 3 == 0 ? 1e308 : -1e308);
  CHECK(brute_force::evaluate_split(
      rules, get_team_tickets(fixture.propose_matches().at(0), fixture.tickets)));
}

TEST_CASE("an invalid ticket or rule throws and leaves the pool unchanged") {
  matcher_fixture fixture{make_uniform_rules(2, 1, 1)};
  fixture.add_party(1);
  CHECK_THROWS_AS(fixture.pool->add(fixture.tickets[0]), std::invalid_argument);
  CHECK_THROWS_AS(fixture.pool->add({ticket_key{9}, 1, std::nan("")}), std::invalid_argument);
  CHECK_THROWS_AS(fixture.pool->add({ticket_key{9}, 0}), std::invalid_argument);
  CHECK_THROWS_AS(make_matcher(make_uniform_rules(0, 1, 1)), std::invalid_argument);
  CHECK_THROWS_AS(make_matcher(make_uniform_rules(2, 3, 2)), std::invalid_argument);
  fixture.add_party(1);
  CHECK(fixture.run_pass() == make_single_match({{0}, {1}}));
}

}  // namespace
}  // namespace muster::testing
