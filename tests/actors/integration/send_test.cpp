#include <muster/messages/limits.hpp>

#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

TEST_CASE_METHOD(
    two_lobby_fixture,
    "a game's send times out after 30 s, or at a custom deadline on the server's clock") {
  send_request request{
      {"portal"}, {"s"}, dungeon_place, {ann}, {.data = R"({"Entrance":"north"})"}};
  const bool has_custom_deadline = GENERATE(false, true);
  if (has_custom_deadline) request.expires = east_lobby.get_server_time() + 12s;
  east_lobby.report(request);
  CHECK(east_lobby.take<teleport_call>().order.options == request.options);
  CHECK(east_lobby.expect<send_answered>().answer == send_answer::sent);
  CHECK(east_lobby.wait_for<teleport_stuck>().send == request.send);
  CHECK(time.now() == start_time + (has_custom_deadline ? 12s : 30s));
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a portal send skips a player who has a pending match teleport") {
  form_duel_match();
  east_lobby.send("portal", dungeon_place, {ann, cat});
  CHECK(east_lobby.take<send_answered>().skipped == player_list{ann});
  CHECK(east_lobby.expect<teleport_call>().players == player_list{cat});
}

TEST_CASE_METHOD(two_lobby_fixture, "a game's cancel and destroy reach its tracker") {
  east_lobby.script({throws{}});
  east_lobby.send("portal", dungeon_place, {ann, cat});
  east_lobby.clear();
  east_lobby.report(cancel_send{{"portal"}, ann});
  CHECK(east_lobby.wait_for<teleport_call>().players == player_list{cat});

  east_lobby.report(destroy_tracker{{"portal"}});
  time.advance(1min);
  east_lobby.expect_nothing();
  east_lobby.send("portal", dungeon_place, {ann});
  CHECK(east_lobby.expect<send_answered>().answer == send_answer::destroyed);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a send over the tracker limit is rejected and matches still work") {
  for (std::size_t i = 0; i < limits::max_trackers_per_server; ++i) {
    east_lobby.send("portal-" + std::to_string(i), dungeon_place, {});
  }
  east_lobby.clear();
  east_lobby.send("one too many", dungeon_place, {ann});
  CHECK(east_lobby.expect<send_answered>().answer == send_answer::destroyed);
  CHECK(form_duel_match().east.players == player_list{ann});
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "every send is answered even if its tracker is destroyed and replaced") {
  const std::size_t send_count = 2 * limits::max_trackers_per_server;
  for (std::size_t i = 0; i < send_count; ++i) {
    east_lobby.report(
        destroy_tracker{east_lobby.send("portal-" + std::to_string(i), dungeon_place, {}).tracker});
  }
  const auto answers = east_lobby.take_all<send_answered>();
  CHECK(std::cmp_equal(std::ranges::count(answers, send_answer::no_players, &send_answered::answer),
                       send_count));
  CHECK(answers.size() == send_count);
  CHECK(running<tracker_actor>().size() <= limits::max_trackers_per_server);
}

}  // namespace
}  // namespace muster::testing
