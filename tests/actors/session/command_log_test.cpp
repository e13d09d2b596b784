#include <muster/actors/session/command_log.hpp>

#include <muster/actors/session/command_size.hpp>
#include <muster/messages/limits.hpp>
#include <muster/messages/wire/link.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

std::string make_json_object(std::size_t text_bytes) {
  return R"({"text":")" + std::string(text_bytes, 'x') + R"("})";
}

match_hosted make_large_roster(int player_count) {
  match_hosted roster{.match = {"M"}, .teams = {get_user_ids(make_players(player_count))}};
  for (const user_id user : roster.teams.front()) {
    roster.players.push_back({.user = user,
                              .party = "party",
                              .attributes = {{"maps", {std::string(128, 'a'), "b"}}},
                              .data = make_json_object(1'000)});
  }
  return roster;
}

teleport_call make_large_call() {
  return {.order = {.tracker = {"portal"},
                    .send = {"trip"},
                    .place = dungeon_place,
                    .options = {.data = make_json_object(16'000)}},
          .players = make_players(50),
          .token = {"token"}};
}

command_batch make_next_batch(command_log& log) {
  return log.make_batch({"link"}, {}, {});
}

TEST_CASE("the estimated size of a large command is within a factor of two above its JSON") {
  const command message =
      GENERATE(command{make_large_roster(700)}, command{make_large_call()},
               command{resume_search{.queue = "duel",
                                     .players = std::vector<ticket_member>(
                                         100, {.player = ann, .data = make_json_object(1'000)})}});
  command_log log;
  log.append_command(message);
  const std::size_t json_bytes = wire::encode_reply(make_next_batch(log)).size();
  CHECK(estimate_command_bytes(message) >= json_bytes);
  CHECK(estimate_command_bytes(message) <= 2 * json_bytes);
}

TEST_CASE("large commands are delivered in replies within the byte limit, and none is lost") {
  command_log log;
  for (int i = 0; i < 500; ++i) log.append_command(make_large_call());
  std::uint64_t delivered_count = 0;
  while (log.size() > 0) {
    const command_batch batch = make_next_batch(log);
    CHECK(wire::encode_reply(batch).size() <= limits::max_reply_bytes);
    REQUIRE(batch.first == delivered_count + 1);
    delivered_count += batch.commands.size();
    REQUIRE(log.acknowledge_through(delivered_count));
  }
  CHECK(delivered_count == 500);
}

TEST_CASE("a command above the reply limit is sent alone") {
  command_log log;
  log.append_command(make_large_roster(2'000));
  log.append_command(ping{});
  CHECK(make_next_batch(log).commands.size() == 1);
}

TEST_CASE("a roster replaces an unsent one, unless an admission refers to that one") {
  command_log log;
  log.append_command(make_large_roster(3));
  log.append_command(ping{});
  log.append_command(make_large_roster(2));
  const command_batch batch = make_next_batch(log);
  REQUIRE(batch.commands.size() == 2);
  CHECK(std::get<match_hosted>(batch.commands.front()).players.size() == 2);

  log.append_command(make_large_roster(4));
  CHECK(log.size() == 3);
  log.append_command(player_admitted{});
  log.append_command(make_large_roster(1));
  CHECK(log.size() == 5);
}

TEST_CASE("a log is full at its byte limit, until its commands are acknowledged") {
  command_log log;
  while (!log.is_full()) log.append_command(make_large_call());
  CHECK(log.size() < limits::max_unacknowledged_bytes / 16'000);
  REQUIRE(log.acknowledge_through(make_next_batch(log).commands.size()));
  CHECK_FALSE(log.is_full());
}

}  // namespace
}  // namespace muster::testing
