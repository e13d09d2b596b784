#include <sstream>
#include <unordered_map>

#include <muster/app/cli/match_report.hpp>

#include "tests/app/temporary_files.hpp"
#include "tests/catch.hpp"

namespace muster::testing {
namespace {

const std::string first_line = R"({"id":"t1","waited_s":2.5,"players":[{"id":"7","skill":1000}]})";

ticket_file parse_tickets(const std::string& text) {
  std::istringstream input{text};
  return read_tickets(input, "tickets.jsonl");
}

std::string run_matcher_on_text(const queue_rules& rules, const std::string& text, bool explain) {
  std::ostringstream output;
  const auto summary = write_matches(rules, parse_tickets(text), explain, output);
  return output.str() + summary;
}

TEST_CASE("a ticket's skill is the mean of its players' skills, and its age is waited_s") {
  const auto file = parse_tickets(
      R"({"id":"duo","waited_s":2.5,"players":[{"id":"a","skill":10},{"id":"b","skill":21}]})");
  REQUIRE(file.tickets.size() == 1);
  CHECK(file.tickets[0].size == 2);
  CHECK(file.tickets[0].skill == 15.5);
  CHECK(ticket_file_now - file.tickets[0].since == 2'500ms);
}

TEST_CASE("a ticket file may have a byte-order mark, CRLF, blank lines and numbers for ids") {
  const auto file = parse_tickets("\xEF\xBB\xBF" + first_line + "\r\n\r\n \t\n" +
                                  R"({"id":2,"players":[{"id":8.0,"avoid":[7]}]})");
  CHECK(file.ticket_ids[1] == "2");
  CHECK(file.player_ids[1] == "8");
  CHECK(file.tickets.at(1).details->members.at(0).avoid == std::vector{file.players.at(0)});
}

TEST_CASE("a party whose mean skill differs by exactly skill_spread is matched") {
  const queue_rules rules{.teams = {{3, 3}, {1, 1}}, .skill_spread = 200};
  const std::string ticket_lines = R"(
    {"id":"a","players":[{"id":1,"skill":1500},{"id":2,"skill":1574},{"id":3,"skill":1000}]}
    {"id":"b","players":[{"id":4,"skill":1558}]})";
  CHECK_THAT(run_matcher_on_text(rules, ticket_lines, false),
             Catch::Matchers::StartsWith(R"({"teams":[["a"],["b"]]})"));
}

TEST_CASE("a player with no preferences can be avoided and is assigned a role") {
  const queue_rules duel_rules{.teams = {{}, {}}};
  const queue_rules tank_rules{.teams = {{}}, .roles = {{{"tank", 1, 1}}}};
  const std::string other_lines = R"(
    {"id":"t2","players":[{"id":8,"skill":1000,"avoid":[7]}]}
    {"id":"t3","players":[{"id":9,"skill":2000}]})";
  CHECK_THAT(run_matcher_on_text(duel_rules, first_line + other_lines, false),
             Catch::Matchers::StartsWith(R"({"teams":[["t1"],["t3"]]})"));
  CHECK_THAT(run_matcher_on_text(tank_rules, first_line, false),
             Catch::Matchers::StartsWith(R"({"teams":[["t1"]],"roles":{"7":"tank"}})"));
}

TEST_CASE("ids with colliding hashes remain distinct") {
  std::unordered_map<std::uint32_t, std::string> ids_by_hash;
  const auto get_first_id_with_same_hash = [&](const std::string& id) {
    return ids_by_hash.emplace(std::hash<std::string>{}(id), id).first->second;
  };
  int number = 0;
  while (get_first_id_with_same_hash(std::to_string(number)) == std::to_string(number)) ++number;
  const auto make_ticket_line = [](const std::string& id) {
    return R"({"id":)" + id + R"(,"players":[{"id":)" + id + "}]}\n";
  };
  const auto second_line = make_ticket_line(std::to_string(number));
  const auto colliding_lines =
      make_ticket_line(get_first_id_with_same_hash(std::to_string(number))) + second_line;

  CHECK(parse_tickets(colliding_lines).player_ids.size() == 2);
  CHECK_THAT(
      get_error_message<ticket_file_error>([&] { parse_tickets(colliding_lines + second_line); }),
      Catch::Matchers::EndsWith("is already on line 2"));
}

TEST_CASE("an invalid ticket is rejected with its line number and the reason") {
  const auto make_line_with_player = [](const std::string& fields) {
    return R"({"id":"t2","players":[{)" + fields + "}]}";
  };
  const auto [line, expected_reason] = GENERATE_REF(table<std::string, std::string>({
      {first_line, R"(the ticket id "t1" is already on line 1)"},
      {make_line_with_player(R"("id":7)"), R"(the player id "7" is already on line 1)"},
      {make_line_with_player(R"("id":8},{"id":"8")"), R"(the player id "8" is already on line 3)"},
      {make_line_with_player(R"("id":8,"skill":NaN)"), "must be a finite number"},
      {make_line_with_player(R"("id":8,"skill":-Infinity)"), "must be a finite number"},
      {make_line_with_player(R"("id":8,"skill":1e999)"),
       "players[0].skill must be a finite number"},
      {make_line_with_player(R"("id":8,"skill":"high")"), "players[0].skill must be a number"},
      {make_line_with_player(R"("id":8,"skil":1)"), "players[0].skil is not known"},
      {make_line_with_player(R"("skill":1)"), "players[0].id is missing"},
      {R"({"id":"t2","players":[]})", "players must not be empty"},
      {R"({"id":"t2","waited_s":-1,"players":[{"id":8}]})", "waited_s must be from 0 to 31536000"},
      {"[1]", "the line must be an object"},
      {R"({"id":"t2",)", "one whole ticket on each line, in UTF-8"},
      {std::string(2'000'000, ' '), "a line can have at most 1048576 bytes"},
  }));
  const auto message = get_error_message<ticket_file_error>(
      [&] { parse_tickets(first_line + "\n\n" + line + "\n"); });
  CHECK_THAT(message, Catch::Matchers::StartsWith("tickets.jsonl:3: "));
  CHECK_THAT(message, Catch::Matchers::EndsWith(expected_reason));
}

TEST_CASE("the output has one line per match and, with explain, one per unmatched ticket") {
  const queue_rules duel_rules{.teams = {{}, {}}, .skill_spread = 100, .relaxations = {{10s, 200}}};
  const std::string ticket_lines = first_line + R"(
    {"id":"t2","waited_s":2,"players":[{"id":2,"skill":1500}]}
    {"id":"t3","players":[{"id":3,"skill":1040}]}
    {"id":"t4","players":[{"id":4},{"id":5}]}
    {"id":"t5","players":[{"id":6,"skill":1650}]})";
  const std::string expected_match = R"({"teams":[["t1"],["t3"]]})"
                                     "\n";
  const std::string expected_summary =
      "tickets: 5, matches: 1, tickets left: 3, players matched: 33.3%, mean skill spread: 40.0";
  CHECK(run_matcher_on_text(duel_rules, ticket_lines, false) == expected_match + expected_summary);
  CHECK(run_matcher_on_text(duel_rules, ticket_lines, true) ==
        expected_match +
            R"({"ticket":"t2","held_by":"skill","reason":"nobody within 100 skill; widens in 8 s"}
{"ticket":"t4","held_by":"party_sizes","reason":"a party of 2 does not fit: the queue's largest team has 1 seat"}
{"ticket":"t5","held_by":"skill","reason":"nobody within 100 skill; widens in 10 s"}
)" + expected_summary);
}

TEST_CASE("a match's output line contains its selected attribute values and assigned roles") {
  const queue_rules rules{.teams = {{2, 2}},
                          .roles = {{{"healer", 1, 1}, {"tank", 1, 1}}},
                          .attribute_rules = {{"maps", attribute_rule::test::common}}};
  const std::string ticket_lines = R"(
    {"id":"a","players":[{"id":"ann"}],"attributes":{"maps":["dune","port"]}}
    {"id":"b","players":[{"id":"bo","roles":["healer"]}],"attributes":{"maps":"port"}})";
  CHECK_THAT(
      run_matcher_on_text(rules, ticket_lines, false),
      Catch::Matchers::StartsWith(
          R"({"teams":[["a","b"]],"picks":{"maps":["port"]},"roles":{"ann":"tank","bo":"healer"}})"));
}

}  // namespace
}  // namespace muster::testing
