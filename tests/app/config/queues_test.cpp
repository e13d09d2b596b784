#include <cmath>

#include <muster/app/config/config.hpp>

#include "tests/app/temporary_files.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

/// Four lines, so text that a test appends starts on line 5.
const std::string five_player_teams_toml = "[queues.q]\nplace_id = 1\nteams = 2\nteam_size = 5\n";

queue_rules parse_queue(const std::string& text) {
  return parse_config(text, "muster.toml").universes.at(0).queues.at(0);
}

TEST_CASE("each relaxation starts from the previous step's bounds") {
  const auto queue = parse_queue(five_player_teams_toml + R"(
    skill_spread = 100
    roles = { healer = { min = 1, max = 2 }, fighter = 4 }
    gather = "2s"
    relax_by = "every_ticket"
    relax = [{ after = "10s", min_team_size = 4, roles.healer.min = 0 },
             { after = "20s", skill_spread = inf, roles.fighter = 5 }])");
  CHECK(queue.gather == 2s);
  CHECK(queue.relax_by == relax_by::every_ticket);
  CHECK(queue.roles == team_roles(2, {{"healer", 1, 2}, {"fighter", 0, 4}}));
  REQUIRE(queue.relaxations.size() == 2);
  CHECK(queue.relaxations[0].after == 10s);
  CHECK(queue.relaxations[0].skill_spread == 100);
  CHECK(std::isinf(queue.relaxations[1].skill_spread.value()));
  CHECK(queue.relaxations[1].min_sizes == std::vector{4, 4});
  CHECK(queue.relaxations[1].roles == team_roles(2, {{"healer", 0, 2}, {"fighter", 0, 5}}));
}

TEST_CASE("unequal teams have their own roles and relax independently") {
  const auto queue = parse_queue(R"([queues.q]
    place_id = 1
    teams = [{ size = 1, roles.beast = 1 }, { size = 7 }]
    relax = [{ after = "30s", teams = [{}, { min_size = 4 }] }])");
  CHECK(queue.roles == team_roles{{{"beast", 0, 1}}, {}});
  CHECK(queue.relaxations.at(0).min_sizes == std::vector{1, 4});
}

TEST_CASE("an attribute rule is a string, or a table with default and dropped_after") {
  const auto rules = parse_queue(five_player_teams_toml + R"(
    attributes.mode = "equal"
    attributes.maps = { rule = "common", default = ["dune", "port"], dropped_after = "1m" })")
                         .attribute_rules;
  REQUIRE(rules.size() == 2);
  CHECK(rules[0].name == "mode");
  CHECK(rules[0].kind == attribute_rule::test::equal);
  CHECK_FALSE(rules[0].dropped_after);
  CHECK(rules[1].kind == attribute_rule::test::common);
  CHECK(rules[1].default_values == std::vector<std::string>{"dune", "port"});
  CHECK(rules[1].dropped_after == 1min);
}

TEST_CASE("every rule for a formed match can be set") {
  const auto match = parse_queue(five_player_teams_toml + R"(
    attributes.maps = "common"
    ready_check = "15s"
    place_by = "maps"
    places = { dune = 11, port = 12 }
    start_quorum = 8
    start_grace = "3s"
    backfill = false
    overdue_after = "7s"
    keep_seats = "0s"
    new_search = "refused")")
                         .match;
  CHECK(match.ready_check == 15s);
  CHECK(match.place_by == "maps");
  CHECK(match.places == decltype(match.places){{"dune", place_id{11}}, {"port", place_id{12}}});
  CHECK(match.start_quorum == 8);
  CHECK(match.start_grace == 3s);
  CHECK_FALSE(match.backfill);
  CHECK(match.overdue_after == 7s);
  CHECK(match.keep_seats == 0s);
  CHECK(match.reject_new_search);
}

TEST_CASE("a rule that could never be met or used is rejected with its location and the reason") {
  const auto [rule, expected_prefix] = GENERATE(table<std::string, std::string>({
      {"roles = { a = { min = 3 }, b = { min = 3 } }",
       "roles: the queue can never match: the roles need 6 players, on a team of 5"},
      {"roles = { tank = 1, healer = 1 }", "roles: a team can never be full"},
      {"roles.tank = { min = 3, max = 2 }", "roles.tank.min: must be a whole number from 0 to 2"},
      {"roles.tank = { most = 3 }", R"(roles.tank: unknown key "most")"},
      {"roles = { a=1, b=1, c=1, d=1, e=1, f=1, g=1, h=1, i=1 }", "roles: there can be at most 8"},
      {"gather = '10m'", "gather: 10m must be less than ticket_ttl (10m)"},
      {"attributes.mode = 'same'", R"(attributes.mode: must be one of "equal", "common")"},
      {"attributes.mode = { default = 'x' }", "attributes.mode.rule: is missing"},
      {"attributes.mode = { rul = 'equal' }", R"(attributes.mode: unknown key "rul")"},
      {"relax = [{ min_team_size = 4 }]", "relax[1].after: is missing"},
      {"relax = [{ afer = '5s' }]", R"(relax[1]: unknown key "afer")"},
      {"relax = [{ after = '1h' }]", "relax[1].after: 1h must be less than ticket_ttl"},
      {"relax = [{ after = '9s' }, { after = '5s' }]",
       "relax[2].after: must be later than the step before it (9s)"},
      {"relax = [{ after = '5s', skill_spread = 9 }]", "relax[1].skill_spread: cannot widen"},
      {"relax = [{ after = '5s', skill_spread = 9 }]\nskill_spread = 10",
       "relax[1].skill_spread: must be a number from 10 to inf"},
      {"relax = [{ after = '5s', min_team_size = 4 }]\nmin_team_size = 3",
       "relax[1].min_team_size: must be a whole number from 1 to 3"},
      {"relax = [{ after = '5s', roles.tank = 2 }]", "relax[1].roles.tank: is not one of"},
      {"relax = [{ after = '5s', roles.a = 2 }]\nroles = { a = 3, b = 3 }",
       "relax[1].roles.a: must be a whole number from 3 to 5"},
      {"start_quorum = 11", "start_quorum: can never be reached: a match has 10 players at most"},
      {"place_by = 'maps'\nplaces.dune = 2", R"(place_by: no match has a pick for "maps")"},
      {"new_search = true", R"(new_search: must be one of "gives_up_seat", "refused")"},
  }));
  CHECK_THAT(get_error_message<config_error>([&] { parse_queue(five_player_teams_toml + rule); }),
             Catch::Matchers::StartsWith("muster.toml:5: queues.q." + expected_prefix));
}

}  // namespace
}  // namespace muster::testing
