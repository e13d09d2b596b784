#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

TEST_CASE_METHOD(two_lobby_fixture,
                 "players from different servers are sent to one reserved server") {
  const match_calls calls = form_doubles_match();
  CHECK(calls.east.players == player_list{ann, cat});
  CHECK(calls.west.players == player_list{bob, dan});
  CHECK(calls.east.order.place == match_place);
  CHECK(calls.east.order.options.server.kind == server_kind::reserved);
  CHECK(calls.east.order.options.server == calls.west.order.options.server);
  CHECK(calls.east.order.options.server.value != calls.match.text);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture, "no reserved server serves two matches") {
  east_lobby.search("a", "solo", {ann});
  east_lobby.search("c", "solo", {cat});
  CHECK(east_lobby.wait_for<teleport_call>().order.options !=
        east_lobby.wait_for<teleport_call>().order.options);
}

TEST_CASE_METHOD(two_lobby_fixture, "a match is not announced before its commit") {
  time.set_disk_latency([] { return 3s; });
  east_lobby.search("a", "solo", {ann});
  time.advance(3s - 1ms);
  east_lobby.expect_nothing();
  time.advance(1ms);
  CHECK(east_lobby.expect<search_ended>().match == get_stored_matches().at(0).id);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a failed commit results in one match whether or not it took effect") {
  const auto fault = GENERATE(commit_fault::before_effect, commit_fault::after_effect);
  database->fail_commits(3, fault);
  database->fail_reads(2);
  const match_calls calls = form_duel_match();
  time.advance(10s);
  REQUIRE(get_stored_matches().size() == 1);
  CHECK(get_stored_matches()[0].id == calls.match);
  east_lobby.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a party is teleported even if a member left after the match formed") {
  time.set_disk_latency([] { return 10ms; });
  east_lobby.search("t", "coop", {ann, cat});
  time.advance(5ms);
  east_lobby.leave({ann});
  const auto search_result = east_lobby.wait_for<search_ended>();
  CHECK(search_result.outcome == ticket_outcome::matched);
  CHECK(search_result.again.empty());
  CHECK(east_lobby.wait_for<teleport_call>().players == player_list{cat});
  CHECK(get_seat(ann, search_result.match).lost == absence_reason::no_show);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a player whose teleport fails loses the seat and keeps their waiting time") {
  east_lobby.script({fails_late{}});
  east_lobby.search("a", "duel", {ann});
  time.advance(40s);
  west_lobby.search("b", "duel", {bob});
  const match_calls calls = wait_for_match();

  CHECK(east_lobby.wait_for<teleport_failed>().reason == failure_reason::teleport_failed);
  CHECK(east_lobby.take<search_again>().players == player_list{ann});
  CHECK(get_seat(ann, calls.match).lost == absence_reason::teleport_failed);
  CHECK_FALSE(get_seat(bob, calls.match).lost);

  east_lobby.search("again", "solo", {ann});
  CHECK(get_seat(ann, east_lobby.take<search_ended>().match).waited == 40s);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "members of a party who fail at different times search again together") {
  const match_calls calls = form_doubles_match();
  east_lobby.fail(calls.east, ann, teleport_result::game_full);
  time.advance(5s);
  east_lobby.expect_no<search_again>();
  SECTION("both members") {
    east_lobby.fail(calls.east, cat, teleport_result::game_full);
    CHECK(east_lobby.take<search_again>().players == player_list{ann, cat});
  }
  SECTION("except a member who left") {
    east_lobby.leave({cat});
    CHECK(east_lobby.take<search_again>().players == player_list{ann});
  }
  SECTION("except a member who is stuck") {
    CHECK(east_lobby.wait_for<search_again>().players == player_list{ann});
    CHECK(east_lobby.take<teleport_stuck>().player == cat);
  }
}

TEST_CASE_METHOD(two_lobby_fixture, "a teleport in progress causes no second call and no requeue") {
  east_lobby.script({fails_late{teleport_result::is_teleporting}});
  const match_calls calls = form_duel_match();
  time.advance(45s);
  east_lobby.expect<teleport_stuck>();
  east_lobby.expect_nothing();
  CHECK_FALSE(get_seat(ann, calls.match).lost);
}

TEST_CASE_METHOD(two_lobby_fixture, "the search fails after three requeues even across servers") {
  east_lobby.script({fails_late{teleport_result::game_not_found}});
  for (const char* ticket : {"first", "requeue-1", "requeue-2"}) {
    east_lobby.search(ticket, "solo", {ann});
    east_lobby.wait_for<search_again>();
  }
  east_lobby.leave({ann});
  west_lobby.join({ann_second_visit});
  west_lobby.script({fails_late{teleport_result::game_not_found}});
  west_lobby.search("requeue-3", "solo", {ann_second_visit});
  west_lobby.wait_for<search_again>();
  west_lobby.clear();

  west_lobby.search("requeue-4", "solo", {ann_second_visit});
  const auto search_result = west_lobby.expect<search_ended>();
  CHECK(search_result.outcome == ticket_outcome::failed);
  CHECK(search_result.reason == ticket_reason::too_many_requeues);
}

TEST_CASE_METHOD(two_lobby_fixture, "a player who is sent back every time stops being requeued") {
  for (int round = 0; round < 4; ++round) {
    east_lobby.search("round-" + std::to_string(round), "solo", {ann});
    server_info wrong_type_info = make_target_server_info(east_lobby.wait_for<teleport_call>());
    wrong_type_info.type = matchmaking_type::playstation_only;
    east_lobby.leave({ann});
    scripted_server wrong_type_server{time, game(), wrong_type_info, {ann}};
    CHECK(wrong_type_server.expect<teleport_call>().order.place == lobby_place);
    east_lobby.join({ann});
  }
  east_lobby.clear();
  east_lobby.search("last", "solo", {ann});
  CHECK(east_lobby.expect<search_ended>().reason == ticket_reason::too_many_requeues);
}

TEST_CASE_METHOD(two_lobby_fixture, "a match does not take over a portal's teleport") {
  east_lobby.search("a", "duel", {ann});
  time.run_until_idle();
  east_lobby.send("portal", dungeon_place, {ann});
  west_lobby.search("b", "duel", {bob});
  const match_id match = east_lobby.wait_for<search_ended>().match;
  CHECK(east_lobby.take<handoff_failed>().reason == ticket_reason::already_teleporting);
  CHECK(east_lobby.calls().size() == 1);
  CHECK(get_seat(ann, match).lost == absence_reason::already_teleporting);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "an earlier match's late failure and deadline do not affect the next match") {
  const match_calls first_calls = form_duel_match();
  time.advance(20s);
  west_lobby.join({ann_second_visit});
  west_lobby.search("next", "solo", {ann_second_visit});
  const match_id second_match = west_lobby.wait_for<search_ended>().match;
  scripted_server match_server{
      time, game(), make_target_server_info(west_lobby.take<teleport_call>()), {ann}};
  match_server.clear();

  east_lobby.fail(first_calls.east, ann, teleport_result::game_ended);
  east_lobby.take<search_again>();
  east_lobby.search("stale requeue", "solo", {ann});
  CHECK(east_lobby.take<search_ended>().reason == ticket_reason::superseded);
  time.advance(1min);
  CHECK(get_record(first_calls.match).ending == end_reason::aborted);
  CHECK(get_record(second_match).is_live(get_seat(ann, second_match)));
  match_server.expect_nothing();
}

struct guide_policy_fixture : two_lobby_fixture {
  guide_policy_fixture() : two_lobby_fixture(make_guide_settings()) {}

  static universe_settings make_guide_settings() {
    universe_settings settings = make_default_settings();
    settings.teleports.match_policy = policy_name::guide;
    return settings;
  }
};

TEST_CASE_METHOD(guide_policy_fixture, "match teleports can use the guide retry policy") {
  east_lobby.script({throws{}});
  form_duel_match();
  east_lobby.wait_for<search_again>();
  CHECK(east_lobby.get_call_times() == duration_list{0s, 2s, 6s, 14s});
}

TEST_CASE_METHOD(access_code_fixture,
                 "with access codes, one source reserves the server and all sources use its code") {
  east_lobby.search("a", "duel", {ann});
  west_lobby.search("b", "duel", {bob});
  scripted_server& reserving_lobby = east_lobby.has<reserve_call>() ? east_lobby : west_lobby;
  reserving_lobby.report(
      server_reserved{reserving_lobby.expect<reserve_call>().match, {{"ABC-1"}, "secret"}});
  const match_calls calls = wait_for_match();
  CHECK(calls.east.order.options.server == teleport_target{server_kind::access_code, "secret"});
  CHECK(calls.west.order.options.server == calls.east.order.options.server);
  east_lobby.expect_nothing();
  west_lobby.expect_nothing();

  scripted_server match_server{time, game(), make_match_server_info("arena", "abc-1"), {ann}};
  CHECK(match_server.take<player_admitted>().match == calls.match);
}

TEST_CASE_METHOD(access_code_fixture, "players search again when all reserve calls fail") {
  east_lobby.search("a", "solo", {ann});
  match_id failed_match;
  for (int i = 0; i < 4; ++i) {
    const auto call = east_lobby.wait_for<reserve_call>();
    east_lobby.report(reserve_failed{call.match, call.number});
    failed_match = call.match;
  }
  const match_id next_match = east_lobby.wait_for<reserve_call>().match;
  CHECK(next_match != failed_match);
  east_lobby.report(server_reserved{next_match, {{"R"}, "secret"}});
  CHECK(east_lobby.expect<search_ended>().match == next_match);
  CHECK(get_stored_matches().size() == 1);
}

}  // namespace
}  // namespace muster::testing
