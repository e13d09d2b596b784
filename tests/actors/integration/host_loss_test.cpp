// A match server that closes or crashes, before and after the start.

#include <ranges>

#include "tests/actors/polling_fixture.hpp"

namespace muster::testing {
namespace {

/// Ann and Bob against Cat and Dan, all on their way to the match.
struct doubles_fixture : polling_fixture {
  doubles_fixture() { lobby->leave(players); }

  const player_list players{ann, bob, cat, dan};
  const teleport_call call = form_match("doubles", {{ann, bob}, {cat, dan}}).front();
};

/// The match has started, and its server has stopped without a word.
struct crashed_match_fixture : doubles_fixture {
  crashed_match_fixture() {
    polling_server& arena = add_match_server(call, players);
    arena.take<match_started>();
    arena.is_silent = true;
    run_for(5s);
  }

  const player_list returned_players =
      players | std::views::transform(make_next_visit) | std::ranges::to<std::vector>();
};

TEST_CASE_METHOD(doubles_fixture,
                 "a new server takes over from one that stopped before anyone arrived") {
  polling_server& first_server = add_match_server(call, {}, "first");
  if (GENERATE(true, false)) {
    first_server.report(server_closing{});
    run_for(1s);
  }
  first_server.is_silent = true;
  polling_server& second_server = add_match_server(call, players, "second");
  run_for(6s);
  CHECK(second_server.take<match_started>().present.size() == 4);
  second_server.expect_no<teleport_call>();
}

TEST_CASE_METHOD(doubles_fixture,
                 "a delayed registration does not take over from a host that is reconnecting") {
  polling_server& host = add_match_server(call, {ann, bob}, "host");
  test_backend.reset();
  start_backend();
  host.is_silent = true;
  lobby->open_new_link();
  add_server(make_match_server_info("stopped", call.order.options.server.value)).is_silent = true;
  run_for(10s);
  host.is_silent = false;
  host.open_new_link();
  host.join({cat, dan});
  run_for(1s);
  CHECK(host.take<match_started>().absent.empty());
}

TEST_CASE("a queue that rejects new searches accepts them once the match's server is silent") {
  polling_fixture fixture{make_settings_with_match_rules({.reject_new_search = true})};
  const auto calls = fixture.form_match("solo", {{ann}});
  fixture.lobby->leave({ann});
  fixture.add_match_server(calls[0], {ann}).is_silent = true;
  fixture.run_for(1s);
  fixture.lobby->join({make_next_visit(ann)});
  fixture.lobby->search("first", "solo", {make_next_visit(ann)});
  fixture.run_for(6s);
  CHECK(fixture.lobby->take<search_ended>().reason == ticket_reason::in_a_match);
  fixture.lobby->search("second", "solo", {make_next_visit(ann)});
  fixture.run_for(1s);
  CHECK(fixture.lobby->take<search_ended>().outcome == ticket_outcome::matched);
}

TEST_CASE_METHOD(doubles_fixture, "a second server does not take over from one that answers") {
  polling_server& first_server = add_match_server(call, {ann, bob}, "first");
  polling_server& second_server = add_match_server(call, {cat}, "second");
  run_for(1s);
  CHECK(second_server.take<teleport_call>().order.options.data ==
        R"({"__MusterReturn":"wrong_server"})");
  CHECK(get_record().hosts == std::vector<server_id>{{"first"}});
  first_server.expect_no<match_ended>();
}

TEST_CASE_METHOD(
    doubles_fixture,
    "players on a server that closes before the start search again, and the others play on") {
  polling_server& first_server = add_match_server(call, {ann, bob}, "first");
  first_server.report(server_closing{});
  run_for(1s);
  CHECK(first_server.take<match_ended>().reason == end_reason::interrupted);
  CHECK(first_server.take<teleport_call>().players == player_list{ann, bob});

  polling_server& second_server = add_match_server(call, {cat, dan}, "second");
  CHECK(second_server.take_all<player_admitted>().size() == 2);
  lobby->join({make_next_visit(ann), make_next_visit(bob)});
  run_for(1s);
  CHECK(lobby->take<player_returned>().reason == return_reason::interrupted);
  CHECK(lobby->take<resume_search>().players.size() == 2);
}

TEST_CASE_METHOD(crashed_match_fixture, "a crashed match costs its players one teleport in all") {
  run_for(GENERATE(0s, 180s));
  // Only half of the players come back, which does not prove the crash.
  const player_list rejoining_players{returned_players[0], returned_players[1]};
  lobby->join(rejoining_players);
  for (const player_ref& player : rejoining_players) lobby->report(ask_match{player});
  run_for(6s);
  const auto answer = lobby->take<running_match>();
  CHECK(answer.match == match);
  lobby->expect_no<running_match>();

  lobby->report(
      handoff_request{.ticket = {"r"}, .match = match, .players = {answer.player}, .rejoin = true});
  run_for(6s);
  const auto rejoin_call = lobby->take<teleport_call>();
  lobby->leave({answer.player});
  polling_server& new_server = add_match_server(rejoin_call, {answer.player}, "new");
  run_for(1s);
  CHECK(new_server.take<teleport_call>().order.options.data ==
        R"({"__MusterReturn":"interrupted"})");
  CHECK(lobby->take<running_match>().match.empty());
  CHECK(get_record().phase == match_phase::ended);
}

TEST_CASE_METHOD(crashed_match_fixture,
                 "a silent match is over once most of its players are elsewhere") {
  lobby->join(returned_players);
  run_for(30s);
  CHECK(get_record().ending == end_reason::abandoned);
  CHECK(lobby->take_all<player_returned>().size() == 4);
  CHECK(lobby->take_all<resume_search>().size() == 2);
  run_for(3min);
  CHECK_FALSE(database->find_record(settings.id, match));
}

TEST_CASE_METHOD(crashed_match_fixture,
                 "a match that may have finished during an outage ends without a notice") {
  test_backend.reset();
  lobby->join(returned_players);
  start_backend();
  lobby->open_new_link();
  run_for(31s);
  lobby->report(ask_match{returned_players[0]});
  run_for(1s);
  CHECK(lobby->take<running_match>().match.empty());
  lobby->expect_no<player_returned>();
}

TEST_CASE_METHOD(doubles_fixture,
                 "a match whose server is only cut off survives one player's departure") {
  polling_server& arena = add_match_server(call, players);
  arena.is_silent = true;
  run_for(1s);
  lobby->join({make_next_visit(ann)});
  run_for(10min);
  CHECK(get_record().phase == match_phase::started);
}

TEST_CASE_METHOD(polling_fixture,
                 "a game's own match is over when a new server appears under its id") {
  match = {"custom"};
  lobby->report(handoff_request{.ticket = {"h"},
                                .match = match,
                                .place = match_place,
                                .teams = {{ann.user}, {bob.user}},
                                .players = {ann, bob}});
  run_for(1s);
  const auto call = lobby->take<teleport_call>();
  lobby->leave({ann, bob});
  add_match_server(call, {ann, bob}, "first").is_silent = true;
  add_match_server(call, {make_next_visit(ann)}, "second");
  run_for(6s);
  CHECK(get_record().phase == match_phase::ended);
}

TEST_CASE_METHOD(doubles_fixture, "a match server that closes for moderation teleports nobody") {
  polling_server& arena = add_match_server(call, players);
  arena.report(server_closing{.moderation = true});
  lobby->report(server_closing{.moderation = true});
  run_for(5s);
  CHECK(arena.take<match_ended>().reason == end_reason::interrupted);
  arena.expect_no<teleport_call>();
  lobby->expect_no<teleport_call>();
}

}  // namespace
}  // namespace muster::testing
