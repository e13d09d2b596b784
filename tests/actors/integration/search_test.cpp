#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

TEST_CASE_METHOD(two_lobby_fixture,
                 "a search that can never match fails immediately with the reason") {
  SECTION("no such queue") {
    east_lobby.search("t", "chess", {ann});
    CHECK(east_lobby.expect<search_ended>().reason == ticket_reason::unknown_queue);
  }
  SECTION("a party that would be split, or that fills a match that requires two tickets") {
    east_lobby.search("t", GENERATE("duel", "strangers"), {ann, cat});
    const auto search_result = east_lobby.expect<search_ended>();
    CHECK(search_result.outcome == ticket_outcome::failed);
    CHECK(search_result.reason == ticket_reason::cannot_match);
    CHECK_FALSE(search_result.detail.empty());
  }
}

TEST_CASE_METHOD(two_lobby_fixture, "a full party plays a one-team queue alone") {
  east_lobby.search("t", "coop", {ann, cat});
  CHECK(east_lobby.expect<search_ended>().outcome == ticket_outcome::matched);
  CHECK(east_lobby.expect<teleport_call>().players == player_list{ann, cat});
}

TEST_CASE_METHOD(two_lobby_fixture, "a player who is submitted twice has one ticket and no match") {
  east_lobby.search("first", "duel", {ann});
  east_lobby.search("first", "duel", {ann});
  east_lobby.search("second", "duel", {ann});
  time.advance(5s);
  const auto rejection = east_lobby.expect<search_ended>();
  CHECK(rejection.ticket == ticket_id{"second"});
  CHECK(rejection.reason == ticket_reason::already_searching);
  east_lobby.expect_nothing();

  west_lobby.search("b", "duel", {bob});
  CHECK(east_lobby.wait_for<search_ended>().ticket == ticket_id{"first"});
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a party that lists a player twice never gives them two seats") {
  east_lobby.search("t", "coop", {ann, ann});
  CHECK(east_lobby.expect<search_ended>().outcome != ticket_outcome::matched);
  CHECK(get_stored_matches().empty());
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a search immediately after a cancel replaces the canceled search") {
  east_lobby.search("first", "duel", {ann});
  east_lobby.report(cancel_search{{"first"}});
  east_lobby.search("second", "solo", {ann});
  CHECK(east_lobby.expect<search_ended>().reason == ticket_reason::requested);
  CHECK(east_lobby.expect<search_ended>().outcome == ticket_outcome::matched);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "when a cancel races a match, exactly one wins and the game is notified") {
  time.set_disk_latency([] { return 10ms; });
  east_lobby.search("a", "duel", {ann});
  west_lobby.search("b", "duel", {bob});
  const auto cancel_delay = GENERATE(as<std::optional<duration>>{}, std::nullopt, 5ms, 15ms);
  if (cancel_delay) time.advance(*cancel_delay);
  east_lobby.report(cancel_search{{"a"}});
  time.advance(1s);

  const auto search_results = east_lobby.take_all<search_ended>();
  REQUIRE(search_results.size() == 1);
  const bool is_matched = cancel_delay.has_value();
  CHECK(search_results[0].outcome ==
        (is_matched ? ticket_outcome::matched : ticket_outcome::canceled));
  CHECK(east_lobby.has<teleport_call>() == is_matched);
  CHECK(west_lobby.has<search_ended>() == is_matched);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a search is canceled when a player leaves and the rest search again") {
  east_lobby.search("t", "doubles", {ann, cat});
  if (GENERATE(false, true)) time.advance(5s);
  east_lobby.leave({ann});
  const auto search_result = east_lobby.expect<search_ended>();
  CHECK(search_result.outcome == ticket_outcome::canceled);
  CHECK(search_result.reason == ticket_reason::player_left);
  CHECK(search_result.again == player_list{cat});
}

TEST_CASE_METHOD(two_lobby_fixture, "a party that the game canceled does not search again") {
  east_lobby.search("t", "doubles", {ann, cat});
  east_lobby.leave({ann});
  east_lobby.report(cancel_search{{"t"}});
  CHECK(east_lobby.expect<search_ended>().again.empty());
}

TEST_CASE_METHOD(two_lobby_fixture, "a ticket includes its party's earlier waiting time") {
  east_lobby.report(search_request{
      .ticket = {"a"}, .queue = "solo", .players = {{ann}}, .age = 2s, .waited = 40s});
  CHECK(get_seat(ann, east_lobby.expect<search_ended>().match).waited == 42s);
}

TEST_CASE_METHOD(two_lobby_fixture, "a player with a pending teleport cannot search") {
  east_lobby.send("portal", dungeon_place, {ann});
  time.advance(1h);
  east_lobby.search("t", "doubles", {ann, cat});
  CHECK(east_lobby.take<search_ended>().reason == ticket_reason::already_teleporting);

  east_lobby.fail(east_lobby.take<teleport_call>(), ann);
  east_lobby.take<teleport_failed>();
  east_lobby.search("u", "solo", {ann});
  CHECK(east_lobby.take<search_ended>().outcome == ticket_outcome::matched);
}

TEST_CASE_METHOD(two_lobby_fixture, "a player who is teleporting to a match cannot search") {
  form_duel_match();
  east_lobby.search("t", "solo", {ann});
  CHECK(east_lobby.expect<search_ended>().reason == ticket_reason::already_teleporting);
}

TEST_CASE_METHOD(two_lobby_fixture, "a ticket expires after ten minutes and releases its player") {
  east_lobby.search("a", "duel", {ann});
  CHECK(east_lobby.wait_for<search_ended>().outcome == ticket_outcome::expired);
  CHECK(time.now() == start_time + 10min);
  CHECK(running<player_actor>().empty());
}

TEST_CASE_METHOD(two_lobby_fixture, "players of two matchmaking types are never matched") {
  server_info console_info = make_lobby_info("consoles");
  console_info.type = matchmaking_type::xbox_only;
  scripted_server xbox_lobby{time, game(), console_info, {eve}};
  xbox_lobby.search("e", "duel", {eve});
  east_lobby.search("a", "duel", {ann});
  time.advance(1min);
  CHECK(get_stored_matches().empty());
}

TEST_CASE_METHOD(two_lobby_fixture, "the server that a player joined last takes precedence") {
  time.advance(10s);
  west_lobby.join({ann_second_visit});
  const bool is_old_server_first = GENERATE(true, false);
  if (is_old_server_first) east_lobby.search("old", "doubles", {ann, cat});
  time.run_until_idle();
  west_lobby.search("new", "duel", {ann_second_visit});
  if (!is_old_server_first) east_lobby.search("old", "doubles", {ann, cat});

  const auto search_result = east_lobby.expect<search_ended>();
  CHECK(search_result.reason == ticket_reason::superseded);
  CHECK(search_result.again == player_list{cat});

  // Late events from the old server have no effect.
  east_lobby.report(cancel_search{{"old"}});
  east_lobby.leave({ann});
  west_lobby.search("b", "duel", {bob});
  CHECK(west_lobby.wait_for<search_ended>().outcome == ticket_outcome::matched);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "precedence depends on a visit's age, not on when the visit is reported") {
  east_lobby.search("current", "duel", {ann});
  time.advance(10s);
  west_lobby.join({ann_second_visit}, 1min);
  west_lobby.search("stale", "duel", {ann_second_visit});
  CHECK(west_lobby.expect<search_ended>().reason == ticket_reason::superseded);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture, "a new search frees the player's seat in a running match") {
  const match_calls first_calls = form_duel_match();
  scripted_server match_server{time, game(), make_target_server_info(first_calls.east)};
  move_players(first_calls, match_server);
  match_server.leave({ann});
  east_lobby.join({ann_second_visit});
  east_lobby.search("next", "solo", {ann_second_visit});

  CHECK(east_lobby.wait_for<search_ended>().outcome == ticket_outcome::matched);
  CHECK(get_seat(ann, first_calls.match).lost == absence_reason::moved_on);
  CHECK(get_record(first_calls.match).phase == match_phase::started);
}

TEST_CASE_METHOD(two_lobby_fixture, "a search whose players have all left ends as canceled") {
  east_lobby.search("t", "solo", {ann_second_visit});
  CHECK(east_lobby.expect<search_ended>().reason == ticket_reason::player_left);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a search that is blocked by a pending cancel can itself be canceled") {
  time.set_disk_latency([] { return 1s; });
  east_lobby.search("frozen", "solo", {ann});
  time.run_until_idle();
  east_lobby.report(cancel_search{{"frozen"}});
  east_lobby.search("waiting", "solo", {ann});
  east_lobby.expect_nothing();
  east_lobby.report(cancel_search{{"waiting"}});
  CHECK(east_lobby.expect<search_ended>().ticket == ticket_id{"waiting"});
  CHECK(east_lobby.wait_for<search_ended>().outcome == ticket_outcome::matched);
  east_lobby.expect_no<search_ended>();
}

}  // namespace
}  // namespace muster::testing
