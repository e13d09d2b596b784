#include <algorithm>

#include "tests/actors/matcher/matcher_fixture.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

using attribute_test = attribute_rule::test;

queue_rules add_spread_relaxation(queue_rules rules, duration wait_time, double max_spread) {
  rules.relaxations.push_back({wait_time, max_spread});
  return rules;
}

queue_rules add_attribute_rule(queue_rules rules, const attribute_rule& rule) {
  rules.attribute_rules.push_back(rule);
  return rules;
}

/// Returns rules for two teams, each with one healer and `fighter_count` fighters.
queue_rules make_healer_rules(int fighter_count, std::optional<double> max_spread = {}) {
  auto rules = make_uniform_rules(2, fighter_count + 1, fighter_count + 1, max_spread);
  rules.roles.assign(2, {{"healer", 0, 1}, {"fighter", 0, fighter_count}});
  return rules;
}

ticket_spec make_attribute_ticket(const std::string& name, const std::vector<std::string>& values) {
  return {.attributes = {{name, values}}};
}

ticket_spec make_role_ticket(const std::vector<std::string>& roles, double skill = 1'000) {
  return {.skill = skill, .roles = {roles}};
}

/// Returns a backfill request for a match with one seated player per team, whose skills are
/// `skills`.
backfill_request make_backfill_request(const std::string& match, std::vector<int> open_seats,
                                       const std::vector<double>& skills) {
  backfill_request request{.match = {match}, .open = std::move(open_seats)};
  for (int team = 0; team < std::ssize(skills); ++team)
    request.seated_players.push_back({user_id{-1 - team}, team, skills[team], skills[team]});
  return request;
}

// -- Relaxation and minimum wait ------------------------------------------------------------------

TEST_CASE("relaxation uses a ticket's total wait time, even if no pass ran during the wait") {
  matcher_fixture fixture{add_spread_relaxation(
      add_spread_relaxation(make_uniform_rules(2, 2, 2, 50), 30s, 100), 60s, 300)};
  for (const double skill : {1'000, 1'100, 1'200}) fixture.add_ticket({skill});
  REQUIRE(fixture.run_pass().empty());
  fixture.now += 60s;
  fixture.add_ticket({1'300});
  CHECK(fixture.run_pass() == make_single_match({{0, 3}, {1, 2}}));
}

TEST_CASE("next_change reports the time at which relaxation makes a match possible") {
  auto rules = add_spread_relaxation(make_uniform_rules(2, 1, 1, 100), 10s, 200);
  const auto [relax_mode, expected_match_time] = GENERATE(
      table<relax_by, duration>({{relax_by::longest_wait, 10s}, {relax_by::every_ticket, 14s}}));
  rules.relax_by = relax_mode;
  matcher_fixture fixture{rules};
  fixture.add_ticket({1'000});
  fixture.now += 4s;
  fixture.add_ticket({1'200});
  for (auto result = fixture.pool->pass(fixture.now, no_work_limit); result.matches.empty();
       result = fixture.pool->pass(fixture.now, no_work_limit)) {
    REQUIRE(result.next_change != never);
    fixture.now = result.next_change;
  }
  CHECK(fixture.now == time_point{expected_match_time});
  CHECK(fixture.pool->pass(fixture.now, no_work_limit).next_change == never);
}

TEST_CASE("a queue with a minimum wait finds the closer match that arrived later") {
  auto rules = make_uniform_rules(2, 1, 1, 100);
  rules.gather = 3s;
  matcher_fixture fixture{rules};
  fixture.add_ticket({1'000});
  fixture.add_ticket({1'090});
  REQUIRE(fixture.run_pass().empty());
  fixture.now += 2s;
  fixture.add_ticket({1'010});
  REQUIRE(fixture.run_pass().empty());
  CHECK(fixture.get_wait_reason_text(0) == "gathering tickets for a closer match; ends in 1 s");
  fixture.now += 1s;
  CHECK(fixture.run_pass() == make_single_match({{0}, {2}}));
}

// -- Attributes, roles and avoid lists ------------------------------------------------------------

TEST_CASE("a common value must be in every ticket's list, not only in each pair's") {
  matcher_fixture fixture{
      add_attribute_rule(make_uniform_rules(1, 3, 3), {"maps", attribute_test::common})};
  fixture.add_ticket(make_attribute_ticket("maps", {"dune", "port"}));
  fixture.add_ticket(make_attribute_ticket("maps", {"port", "mine"}));
  fixture.add_ticket(make_attribute_ticket("maps", {"mine", "dune"}));
  REQUIRE(fixture.run_pass().empty());
  CHECK(fixture.get_wait_reason_text(0) == "1 more player needed with maps in common");
  fixture.add_ticket(make_attribute_ticket("maps", {"mine", "mine"}));
  CHECK(fixture.propose_matches().at(0).picks == attributes{{"maps", {"mine"}}});
}

TEST_CASE("an equal rule ignores the order of values and does not concatenate them") {
  matcher_fixture fixture{add_attribute_rule(make_uniform_rules(2, 1, 1), {"tags"})};
  fixture.add_ticket(make_attribute_ticket("tags", {"a", "b"}));
  fixture.add_ticket(make_attribute_ticket("tags", {"ab"}));
  fixture.add_ticket({});
  fixture.add_ticket(make_attribute_ticket("tags", {""}));
  fixture.add_ticket(make_attribute_ticket("tags", {"b", "a"}));
  CHECK(fixture.run_pass() == make_single_match({{0}, {4}}));
}

TEST_CASE("matches of parties that accept any map are distributed over all maps") {
  matcher_fixture fixture{add_attribute_rule(make_uniform_rules(2, 1, 1),
                                             {.name = "maps",
                                              .kind = attribute_test::common,
                                              .default_values = {"dune", "port", "mine"}})};
  for (int i = 0; i < 600; ++i) fixture.add_ticket({});
  std::map<std::string, int> match_counts;
  for (const match_proposal& match : fixture.propose_matches())
    ++match_counts[match.picks.at("maps").at(0)];
  for (const char* map : {"dune", "port", "mine"}) CHECK(match_counts[map] > 70);
}

TEST_CASE("once a rule is dropped, the pick is the value that most players requested") {
  matcher_fixture fixture{
      add_attribute_rule(make_uniform_rules(1, 3, 3), {"language", attribute_test::equal, 20s})};
  for (const char* language : {"fr", "pt", "pt"})
    fixture.add_ticket(make_attribute_ticket("language", {language}));
  REQUIRE(fixture.run_pass().empty());
  CHECK(fixture.get_wait_reason_text(0) ==
        "nobody else with the same language; a rule is dropped in 20 s");
  fixture.now += 20s;
  CHECK(fixture.propose_matches().at(0).picks == attributes{{"language", {"pt"}}});
}

TEST_CASE("a player gets their first role, unless the team needs their second") {
  matcher_fixture fixture{make_healer_rules(1)};
  fixture.add_ticket({.roles = {{"fighter", "healer"}, {"fighter"}}});
  fixture.add_ticket({.roles = {{"fighter", "healer"}, {}}});
  CHECK(fixture.propose_matches().at(0).roles ==
        std::map<user_id, std::string>{{user_id{0}, "healer"},
                                       {user_id{1}, "fighter"},
                                       {user_id{10}, "fighter"},
                                       {user_id{11}, "healer"}});
}

TEST_CASE(
    "in a large pool without healers, two new healers are matched with the oldest compatible "
    "ticket in bounded work") {
  matcher_fixture fixture{make_healer_rules(4, 200)};
  for (int i = 0; i < 4'000; ++i)
    fixture.add_ticket(make_role_ticket({"fighter"}, 1'000 + i % 100));
  REQUIRE(fixture.run_pass().empty());
  CHECK(fixture.get_wait_reason_text(7) == "2 more players needed as healer");
  fixture.add_ticket(make_role_ticket({"healer"}, 1'150));
  CHECK_FALSE(fixture.pool->pass(fixture.now, 20).unfinished);
  fixture.add_ticket(make_role_ticket({"healer"}, 1'250));
  const auto result = fixture.pool->pass(fixture.now, 1'000);
  CHECK_FALSE(result.unfinished);
  const auto& teams = result.matches.at(0).teams;
  CHECK(std::ranges::min(std::ranges::min(teams, {}, std::ranges::min)) == ticket_key{50});
}

TEST_CASE("large matches keep their roles through balancing") {
  auto rules = make_uniform_rules(25, 4, 4);
  rules.roles.assign(25, {{"healer", 1, 1}, {"fighter", 0, 3}});
  matcher_fixture fixture{rules};
  for (int i = 0; i < 100; ++i)
    fixture.add_ticket(make_role_ticket({i < 25 ? "healer" : "fighter"}, 1'000 + i * i));
  const auto matches = fixture.propose_matches();
  for (const auto& team : matches.at(0).teams)
    CHECK(std::ranges::count_if(team, [](ticket_key key) { return key < ticket_key{25}; }) == 1);
}

TEST_CASE("a player who avoids the 100 nearest tickets is matched with the next nearest") {
  matcher_fixture fixture{make_uniform_rules(2, 1, 1)};
  ticket_spec avoiding_ticket;
  for (int i = 1; i <= 100; ++i) avoiding_ticket.avoid.push_back(i);
  fixture.add_ticket(avoiding_ticket);
  for (int i = 1; i <= 101; ++i) fixture.add_ticket({1'000.0 + i});
  CHECK(fixture.run_pass().at(0) == team_sets{{0}, {101}});
}

TEST_CASE("a hundred-player match forms without conflicts when many players avoid each other") {
  matcher_fixture fixture{make_uniform_rules(25, 4, 4)};
  for (int i = 0; i < 170; ++i)
    fixture.add_ticket({.skill = 1'000.0 + i, .avoid = {i < 120 ? i ^ 1 : i}});
  const auto matches = fixture.run_pass();
  std::set<int> matched_tickets;
  for (const auto& team : matches.at(0)) matched_tickets.insert(team.begin(), team.end());
  CHECK(matched_tickets.size() == 100);
  CHECK(std::ranges::none_of(matched_tickets,
                             [&](int i) { return i < 120 && matched_tickets.contains(i ^ 1); }));
}

TEST_CASE("a ticket that can never be matched is rejected with a reason") {
  const auto rules = add_attribute_rule(
      add_attribute_rule(make_healer_rules(2), {"maps", attribute_test::common}),
      {.name = "regions", .kind = attribute_test::common, .default_values = {"eu"}});
  const std::vector<std::string> many_values(17, "x");
  const auto [spec, expected_reason] = GENERATE_COPY(table<ticket_spec, std::string>({
      {make_role_ticket({"heeler"}),
       R"(the queue has no role "heeler"; its roles are healer, fighter)"},
      {ticket_spec{.roles = {{"healer"}, {"healer"}}},
       "no team has room for the roles that the party asks for"},
      {ticket_spec{}, R"(the queue needs at least one value for "maps")"},
      {ticket_spec{.attributes = {{"maps", many_values}, {"regions", many_values}}},
       "the attributes' values can be combined in more than 256 ways"},
  }));
  matcher_fixture fixture{rules};
  fixture.add_ticket(spec);
  fixture.add_ticket(make_attribute_ticket("maps", {"dune"}));
  CHECK(get_unmatchable_reason(rules, fixture.tickets[0]) == expected_reason);
  CHECK(fixture.get_wait_reason_text(0) == expected_reason);
  CHECK_FALSE(get_unmatchable_reason(rules, fixture.tickets[1]));
}

// -- Backfill -------------------------------------------------------------------------------------

TEST_CASE("backfill precedes new matches and puts the stronger player on the weaker team") {
  matcher_fixture fixture{make_uniform_rules(2, 1, 2, 500)};
  fixture.add_ticket({1'000});
  fixture.add_ticket({1'200});
  const bool first_is_weaker = GENERATE(true, false);
  fixture.pool->offer(
      make_backfill_request("m", {1, 1}, {first_is_weaker ? 900.0 : 1'300.0, 1'100}));
  const auto matches = fixture.propose_matches();
  REQUIRE(matches.size() == 1);
  CHECK(matches[0].fills.text == "m");
  CHECK(matches[0].teams[0] == std::vector{ticket_key{first_is_weaker ? 1U : 0U}});
}

TEST_CASE("backfill never exceeds a team's maximum, whatever open seat count is requested") {
  matcher_fixture fixture{make_uniform_rules(2, 2, 2)};
  fixture.pool->offer(
      make_backfill_request("m", {std::numeric_limits<int>::max(), 0}, {1'000, 1'000}));
  fixture.add_parties({1, 1, 1});
  CHECK(fixture.propose_matches().at(0).teams.at(0).size() == 1);
}

TEST_CASE("a new ticket finds the compatible backfill request among thousands in bounded work") {
  matcher_fixture fixture{make_uniform_rules(2, 2, 2, 100)};
  for (int i = 0; i < 3'000; ++i)
    fixture.pool->offer(
        make_backfill_request(std::to_string(i), {1, 0}, {1'000, i == 2'500 ? 1'050.0 : 1'090.0}));
  REQUIRE(fixture.run_pass().empty());
  fixture.add_ticket({960});
  const auto result = fixture.pool->pass(fixture.now, 50);
  CHECK_FALSE(result.unfinished);
  CHECK(result.matches.at(0).fills.text == "2500");
}

// -- Wait reasons ---------------------------------------------------------------------------------

TEST_CASE("the wait reason of two solos in a three-player queue is one missing player") {
  auto rules = make_uniform_rules(1, 3, 4);
  rules.relaxations = {{.after = 30s, .min_sizes = {2}}};
  matcher_fixture fixture{rules};
  fixture.add_ticket({});
  fixture.add_ticket({});
  fixture.now += 1'500ms;
  CHECK(fixture.get_wait_reason_text(0) == "1 more player needed; the minimum drops in 29 s");
  fixture.add_ticket({});
  CHECK(fixture.pool->explain(ticket_key{0}, fixture.now).kind == wait_reason_kind::nothing);
}

TEST_CASE("the wait reason states the skill spread and when it widens") {
  auto rules = add_spread_relaxation(make_uniform_rules(1, 3, 3, 200), 10s, 400);
  rules.relax_by = relax_by::every_ticket;
  matcher_fixture fixture{rules};
  fixture.add_ticket({1'000});
  fixture.now += 2s;
  fixture.add_ticket({1'300});
  fixture.add_ticket({1'350});
  CHECK(fixture.get_wait_reason_text(0) == "nobody within 200 skill; widens in 8 s");
  CHECK(fixture.get_wait_reason_text(1) == "1 more player needed within 200 skill; widens in 10 s");
  fixture.now += 8s;
  REQUIRE(fixture.run_pass().empty());
  CHECK(fixture.get_wait_reason_text(0) ==
        "nobody within 200 skill; the others' bounds relax as they wait");
}

TEST_CASE("the wait reason is party sizes or avoid lists when no other rule prevents a match") {
  matcher_fixture trio_fixture{make_uniform_rules(2, 5, 5, 200)};
  for (int i = 0; i < 9; ++i) trio_fixture.add_party(3);
  CHECK(trio_fixture.pool->explain(ticket_key{0}, {}).kind == wait_reason_kind::party_sizes);

  matcher_fixture avoid_fixture{make_uniform_rules(2, 1, 1)};
  avoid_fixture.add_ticket({});
  avoid_fixture.add_ticket({.avoid = {0}});
  CHECK(avoid_fixture.pool->explain(ticket_key{0}, {}).kind == wait_reason_kind::avoid);
}

}  // namespace
}  // namespace muster::testing
