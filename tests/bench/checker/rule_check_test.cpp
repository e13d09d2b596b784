#include <muster/bench/checker/rule_check.hpp>

#include <string>
#include <vector>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

/// A valid duel between two solo players, which each test modifies.
struct rule_check_fixture {
  /// Returns the description of the queue rule that the match violates, or an empty string.
  [[nodiscard]] std::string find_violation(duration wait_time = 0s,
                                           bool is_newly_formed = true) const {
    std::vector<seated_party> parties;
    parties.reserve(seats.size());
    for (const seat& match_seat : seats) parties.push_back({{&match_seat}});
    return find_rule_violation(queue, picks, parties, wait_time, is_newly_formed).value_or("");
  }

  queue_rules queue{.teams = {{}, {}}};
  attributes picks;
  std::vector<seat> seats{{.user = user_id{1}, .team = 0}, {.user = user_id{2}, .team = 1}};
};

TEST_CASE_METHOD(rule_check_fixture, "a skill spread applies until a relaxation widens it") {
  queue.skill_spread = 100;
  queue.relaxations = {{.after = 10s, .skill_spread = 200}};
  seats[1].skill = 150;
  CHECK(find_violation(9s) == "has tickets too far apart in skill");
  CHECK(find_violation(10s).empty());
}

TEST_CASE_METHOD(rule_check_fixture,
                 "a team has its minimum size when it forms, and never more players than seats") {
  seats.pop_back();
  CHECK(find_violation() == "has a team of 0");
  CHECK(find_violation(0s, false).empty());
  seats.push_back(seats.front());
  CHECK(find_violation(0s, false) == "has a team of 2");
}

TEST_CASE_METHOD(rule_check_fixture,
                 "an attribute with an equal rule must match until the rule is dropped") {
  queue.attribute_rules = {{"mode", attribute_rule::test::equal, 5s}};
  seats[0].attributes = {{"mode", {"ranked"}}};
  CHECK(find_violation() == "has tickets that differ in mode");
  CHECK(find_violation(5s).empty());
}

TEST_CASE_METHOD(rule_check_fixture, "a pick must be a value that every ticket requested") {
  queue.attribute_rules = {{"map", attribute_rule::test::common}};
  seats[0].attributes = {{"map", {"dunes", "docks"}}};
  seats[1].attributes = {{"map", {"docks"}}};
  picks = {{"map", {"docks"}}};
  CHECK(find_violation().empty());
  picks = {{"map", {"dunes"}}};
  CHECK(find_violation() == "has a ticket that did not ask for its map");
}

TEST_CASE_METHOD(rule_check_fixture, "each team has its required roles") {
  queue.roles = {{{"tank", 1, 1}}, {}};
  CHECK(find_violation() == "has a team with 0 of the role tank");
  seats[0].role = "tank";
  CHECK(find_violation().empty());
}

TEST_CASE_METHOD(rule_check_fixture, "no player is matched with a player on their avoid list") {
  seats[1].avoid = {seats[0].user};
  CHECK(find_violation() == "has a player whom another avoids");
}

}  // namespace
}  // namespace muster::bench
