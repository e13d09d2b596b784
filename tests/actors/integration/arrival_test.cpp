#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

TEST_CASE_METHOD(
    two_lobby_fixture,
    "a match starts when all players have arrived, even before their departures are reported") {
  const match_calls calls = form_duel_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east)};
  const auto hosted_notification = match_server.expect<match_hosted>();
  CHECK(hosted_notification.match == calls.match);
  CHECK(hosted_notification.queue == "duel");

  match_server.join({ann});
  const auto admission = match_server.expect<player_admitted>();
  CHECK(hosted_notification.teams.at(admission.team) == user_list{ann.user});
  match_server.expect_nothing();

  match_server.join({bob});
  CHECK(match_server.expect<player_admitted>().team != admission.team);
  const auto started_notification = match_server.expect<match_started>();
  CHECK(make_sorted(started_notification.present) == user_list{ann.user, bob.user});
  CHECK(started_notification.absent.empty());
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "players who joined before the connector started are also admitted or rejected") {
  scripted_server match_server{
      time, game(), make_target_server_info(form_duel_match().east), {ann, eve}};
  CHECK(match_server.take<player_admitted>().player == ann);
  CHECK(match_server.take<teleport_call>().players == player_list{eve});
  match_server.expect_no<player_admitted>();
}

TEST_CASE_METHOD(two_lobby_fixture, "a departure from the lobby does not count as an arrival") {
  const match_calls calls = form_duel_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east), {ann}};
  east_lobby.leave({ann});
  west_lobby.leave({bob});
  CHECK(match_server.wait_for<match_ended>().absent ==
        absent_player_list{{bob.user, absence_reason::no_show}});
}

TEST_CASE_METHOD(two_lobby_fixture, "an arrival that is reported twice takes one seat") {
  scripted_server match_server{time, game(), make_target_server_info(form_duel_match().east)};
  match_server.join({ann, ann});
  CHECK(match_server.take_all<player_admitted>().size() == 1);
  SECTION("under the same visit") {}
  SECTION("under a new visit") {
    match_server.join({ann_second_visit});
    CHECK(match_server.take<player_admitted>().player == ann_second_visit);
  }
  match_server.expect_no<match_started>();
  match_server.join({bob});
  CHECK(match_server.take<player_admitted>().player == bob);
  CHECK(match_server.take<match_started>().present.size() == 2);
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a server with no roster sends everyone back to the lobby place") {
  form_duel_match();
  scripted_server match_server{
      time, game(), make_match_server_info("arena", GENERATE("UNKNOWN", "")), {ann}};
  const auto call = match_server.expect<teleport_call>();
  CHECK(call.order.place == lobby_place);
  CHECK(call.order.options.server.kind == server_kind::any);
  match_server.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture, "a reserved server that hosts no matches keeps its players") {
  server_info dungeon_info = make_match_server_info("own", "OWN");
  dungeon_info.hosts_matches = false;
  scripted_server dungeon_server{time, game(), dungeon_info, {eve}};
  dungeon_server.join({ann});
  time.advance(1h);
  dungeon_server.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a second server with a match's reserved id sends its players back") {
  const match_calls calls = form_duel_match();
  scripted_server first_server{time, game(), make_target_server_info(calls.east, "first"), {ann}};
  first_server.take<match_hosted>();
  scripted_server second_server{time, game(), make_target_server_info(calls.east, "second"), {bob}};
  CHECK(second_server.expect<teleport_call>().order.tracker == trackers::send_back);
  second_server.expect_nothing();
  CHECK(first_server.wait_for<match_ended>().absent ==
        absent_player_list{{bob.user, absence_reason::wrong_server}});
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a new server with an ended match's reserved id does not restart the match") {
  const match_calls calls = form_duel_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east), {ann, bob}};
  match_server.report(end_match{});
  match_server.unlink();
  time.advance(GENERATE(as<duration>{}, 1s, 1h));
  scripted_server restarted_server{
      time, game(), make_target_server_info(calls.east, "revived"), {ann}};
  CHECK(restarted_server.expect<teleport_call>().order.tracker == trackers::send_back);
  restarted_server.expect_nothing();
}

TEST_CASE_METHOD(two_lobby_fixture, "a match whose server disconnects ends as abandoned") {
  const match_calls calls = form_duel_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east), {ann}};
  match_server.take<player_admitted>();
  match_server.unlink();
  time.advance(2min);
  CHECK(get_record(calls.match).phase == match_phase::ended);
  CHECK(get_record(calls.match).ending == end_reason::abandoned);

  // The server was only disconnected, which is no reason to evict its players.
  match_server.relink(game());
  CHECK(match_server.take<match_ended>().reason == end_reason::abandoned);
  time.advance(1h);
  match_server.expect_no<teleport_call>();
  match_server.report(end_match{});
  CHECK(match_server.take<teleport_call>().players == player_list{ann});
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a match starts incomplete at the deadline and lists the absent players") {
  const match_calls calls = form_doubles_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east), {ann, bob}};
  east_lobby.leave({ann});
  east_lobby.fail(calls.east, cat, teleport_result::unauthorized);
  auto started_notification = match_server.wait_for<match_started>();
  CHECK(time.now() == get_record(calls.match).claimed + 60s);
  CHECK(make_sorted(started_notification.present) == user_list{ann.user, bob.user});
  std::ranges::sort(started_notification.absent, {}, &absent_player::user);
  CHECK(started_notification.absent ==
        absent_player_list{{cat.user, absence_reason::teleport_failed},
                           {dan.user, absence_reason::no_show}});

  match_server.clear();
  match_server.join({dan, cat});
  CHECK(match_server.take<player_admitted>().player == dan);
  CHECK(match_server.take<teleport_call>().players == player_list{cat});
}

TEST_CASE_METHOD(
    two_lobby_fixture,
    "with too few players at the deadline, all are sent back and keep their waiting time") {
  east_lobby.search("a", "duel", {ann});
  time.advance(40s);
  west_lobby.search("b", "duel", {bob});
  scripted_server match_server{time, game(), make_target_server_info(wait_for_match().east), {ann}};
  east_lobby.leave({ann});
  CHECK(match_server.wait_for<match_ended>().reason == end_reason::aborted);
  CHECK(match_server.take<teleport_call>().order.place == lobby_place);
  match_server.expect_no<match_started>();

  east_lobby.join({ann_second_visit});
  east_lobby.search("next", "solo", {ann_second_visit});
  CHECK(get_seat(ann, east_lobby.take<search_ended>().match).waited == 40s);
}

TEST_CASE(
    "a large match waits for late players and then starts or aborts according to its minimum") {
  const int start_minimum = GENERATE(28, 29);
  integration_fixture fixture{
      {.lobby_place = lobby_place, .queues = {{"royale", match_place, {{30, 30, start_minimum}}}}}};
  const player_list all_players = make_players(30);
  scripted_server lobby_server{fixture.time, fixture.game(), make_lobby_info("hall"), all_players};
  lobby_server.search("t", "royale", all_players);
  scripted_server match_server{fixture.time, fixture.game(),
                               make_target_server_info(lobby_server.take<teleport_call>())};
  fixture.time.advance(5s);
  match_server.join({all_players.begin(), all_players.begin() + 26});
  fixture.time.advance(15s);
  match_server.join({all_players[26], all_players[27]});
  fixture.time.advance(39s);
  match_server.expect_no<match_started>();
  match_server.expect_no<match_ended>();

  fixture.time.advance(1s);
  const absent_player_list expected_absent{{all_players[28].user}, {all_players[29].user}};
  if (start_minimum == 28) {
    const auto started_notification = match_server.take<match_started>();
    CHECK(started_notification.present.size() == 28);
    CHECK(started_notification.absent == expected_absent);
  } else {
    CHECK(match_server.take<match_ended>().absent == expected_absent);
  }
}

}  // namespace
}  // namespace muster::testing
