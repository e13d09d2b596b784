// Who may be replaced before the start, and what happens to their teleport.

#include <ranges>

#include "tests/actors/polling_fixture.hpp"

namespace muster::testing {
namespace {

/// Players are overdue after 10 s.
struct fixed_overdue_fixture : polling_fixture {
  fixed_overdue_fixture()
      : polling_fixture(make_settings_with_match_rules({.overdue_after = 10s})) {}
};

/// The default settings, with a queue that measures arrival times.
struct measured_overdue_fixture : polling_fixture {
  /// Plays enough duels for an estimate, with every player arriving after `arrival_time`.
  void record_arrivals(duration arrival_time) {
    for (const auto& pair : make_players(40) | std::views::chunk(2)) {
      const player_list players(pair.begin(), pair.end());
      lobby->join(players);
      const auto calls = form_match("duel", {{players[0]}, {players[1]}});
      lobby->leave(players);
      run_for(arrival_time - 1s);
      polling_server& arena = add_match_server(calls[0], players, match.text);
      arena.take<match_started>();
      arena.is_silent = true;
    }
  }
};

TEST_CASE_METHOD(measured_overdue_fixture, "nobody is overdue before any arrivals are measured") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  lobby->leave({ann, bob});
  polling_server& arena = add_match_server(calls[0], {ann});
  lobby->search("c", "duel", {cat});
  run_for(55s);
  arena.join({bob});
  run_for(1s);
  CHECK(arena.take<match_started>().absent.empty());
  lobby->expect_no<search_ended>();
}

TEST_CASE("with no estimate, a player is overdue beside the match's own arrivals") {
  universe_settings settings = make_default_settings();
  settings.queues.push_back({"squad", match_place, {{6, 6, 6}}});
  polling_fixture fixture{settings};
  const player_list party = make_players(5);
  fixture.lobby->join(party);
  const auto calls = fixture.form_match("squad", {party, {ann}});
  fixture.run_for(4s);
  fixture.add_match_server(calls[0], party);
  fixture.lobby->search("b", "squad", {bob});
  fixture.run_for(12s);
  fixture.lobby->expect_no<search_ended>();
  fixture.run_for(6s);
  CHECK(fixture.lobby->take<search_ended>().match == fixture.match);
}

TEST_CASE_METHOD(measured_overdue_fixture, "the overdue time follows the measured arrival times") {
  const auto [arrival_time, is_replaced] =
      GENERATE(table<duration, bool>({{3s, true}, {18s, false}}));
  record_arrivals(arrival_time);
  const auto calls = form_match("duel", {{ann}, {bob}});
  lobby->leave({ann, bob});
  add_match_server(calls[0], {ann});
  lobby->search("c", "duel", {cat});
  run_for(20s);
  CHECK(lobby->has<search_ended>() == is_replaced);
}

TEST_CASE_METHOD(measured_overdue_fixture, "nobody is overdue while the whole match is slow") {
  record_arrivals(3s);
  const auto calls = form_match("duel", {{ann}, {bob}});
  lobby->leave({ann, bob});
  polling_server& arena = add_match_server(calls[0], {});
  lobby->search("c", "duel", {cat});
  run_for(15s);
  arena.join({ann});
  run_for(15s);
  lobby->expect_no<search_ended>();
}

TEST_CASE_METHOD(fixed_overdue_fixture,
                 "players on a match server that cannot report are not replaced") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  lobby->leave({ann, bob});
  polling_server& arena = add_match_server(calls[0], {ann});
  const bool do_polls_work = GENERATE(false, true);
  (do_polls_work ? arena.is_posting_blocked : arena.is_silent) = true;
  arena.join({bob});
  lobby->search("c", "duel", {cat});
  run_for(23s);
  arena.is_silent = arena.is_posting_blocked = false;
  run_for(2s);
  CHECK(arena.take<match_started>().absent.empty());
  lobby->expect_no<search_ended>();
}

TEST_CASE_METHOD(fixed_overdue_fixture,
                 "a seat on offer is not filled once its server falls silent") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  lobby->leave({ann, bob});
  polling_server& arena = add_match_server(calls[0], {ann});
  run_for(12s);
  arena.is_silent = true;
  arena.join({bob});
  lobby->search("c", "duel", {cat});
  run_for(10s);
  lobby->expect_no<search_ended>();

  // The ticket is free again.
  lobby->search("d", "duel", {dan});
  run_for(1s);
  CHECK(lobby->take<search_ended>().match != match);
}

TEST_CASE_METHOD(
    fixed_overdue_fixture,
    "a connector with no features confirms an absence by polling, and gets no new command") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  lobby->leave({ann, bob});
  polling_server& arena =
      add_server(make_match_server_info("arena", calls[0].order.options.server.value), {ann}, {});
  lobby->search("c", "duel", {cat});
  run_for(12s);
  CHECK(lobby->take<search_ended>().match == match);
  arena.join({bob});
  run_for(1s);
  CHECK(arena.take<teleport_call>().order.options.server.kind == server_kind::any);
  arena.expect_no<ping>();
}

TEST_CASE_METHOD(fixed_overdue_fixture,
                 "a slow player keeps the seat while their party is on the server") {
  const auto calls = form_match("coop", {{ann, bob}});
  lobby->leave({ann, bob});
  polling_server& arena = add_match_server(calls[0], {ann});
  lobby->search("c", "coop", {cat});
  run_for(40s);
  arena.join({bob});
  run_for(1s);
  CHECK(arena.take<match_started>().absent.empty());
  lobby->expect_no<search_ended>();
}

TEST_CASE_METHOD(fixed_overdue_fixture, "an overdue party is replaced whole") {
  const auto calls = form_match("doubles", {{ann, bob}, {cat, dan}});
  lobby->leave({ann, bob, cat, dan});
  polling_server& arena = add_match_server(calls[0], {ann, bob});
  arena.clear();
  lobby->search("e", "doubles", {eve});
  run_for(12s);
  CHECK(arena.take<match_hosted>().absent ==
        absent_player_list{{cat.user, absence_reason::replaced},
                           {dan.user, absence_reason::replaced}});
}

TEST_CASE_METHOD(fixed_overdue_fixture,
                 "the roster tells a slow loader from a player who never came") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  lobby->leave({ann, bob});
  polling_server& arena = add_match_server(calls[0], {ann});
  lobby->search("c", "duel", {cat});
  run_for(12s);
  arena.clear();
  arena.join({bob});
  run_for(1s);
  CHECK(arena.take<match_hosted>().absent ==
        absent_player_list{{bob.user, absence_reason::replaced, true}});
  CHECK(arena.take<teleport_call>().order.options.data == R"({"__MusterReturn":"replaced"})");
}

TEST_CASE_METHOD(fixed_overdue_fixture,
                 "a teleport that a lobby has not received expires when its seat is refilled") {
  polling_server& far_lobby = add_server(make_lobby_info("far"), {make_players(1)});
  far_lobby.search("f", "duel", make_players(1));
  run_for(1s);
  far_lobby.is_silent = true;
  lobby->search("a", "duel", {ann});
  run_for(1s);
  const auto call = lobby->take<teleport_call>();
  lobby->leave({ann});
  add_match_server(call, {ann});
  lobby->search("c", "duel", {cat});
  run_for(15s);

  far_lobby.is_silent = false;
  run_for(1s);
  const auto stale_call = far_lobby.take<teleport_call>();
  CHECK(stale_call.order.expires.value() < server_time{time.now().time_since_epoch()});
  CHECK(far_lobby.take<seat_revoked>().ticket == ticket_id{"f"});

  far_lobby.report(call_refused{stale_call.token, stale_call.players});
  run_for(5s);
  CHECK(far_lobby.take<search_again>().players == stale_call.players);
  far_lobby.expect_no<teleport_call>();
}

TEST_CASE_METHOD(fixed_overdue_fixture, "a teleport to a match that has ended is not retried") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  lobby->leave({ann});
  polling_server& arena = add_match_server(calls[0], {ann});
  // A new link must learn of the lost seat too.
  const bool is_relinked = GENERATE(false, true);
  arena.report(end_match{});
  run_for(1s);
  if (is_relinked) {
    lobby->open_new_link(
        {call_returned{calls[1].token}, search_request{.ticket = {calls[1].order.send.text},
                                                       .queue = "duel",
                                                       .players = {{bob}},
                                                       .match = match,
                                                       .sent = {bob}}},
        {calls[1]});
  }
  lobby->report(teleport_init_failed{bob, calls[1].token, match_place});
  run_for(10s);
  CHECK(lobby->take<search_again>().players == player_list{bob});
  lobby->expect_no<teleport_call>();
}

TEST_CASE_METHOD(polling_fixture,
                 "a match starts when its players have loaded, or at the deadline") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  polling_server& arena = add_match_server(calls[0], {ann});
  arena.join({bob}, true);
  run_for(20s);
  CHECK(arena.take_all<player_admitted>().size() == 2);
  arena.expect_no<match_started>();

  SECTION("the last player loads") {
    arena.report(player_loaded{bob});
    run_for(1s);
  }
  SECTION("the deadline passes") {
    run_for(40s);
  }
  CHECK(arena.take<match_started>().present.size() == 2);
}

TEST_CASE("a queue's own arrival deadline replaces the universe's") {
  polling_fixture fixture{make_settings_with_match_rules({.arrival_deadline = 90s})};
  fixture.form_match("duel", {{ann}, {bob}});
  CHECK(fixture.get_record().arrival_deadline == fixture.get_record().claimed + 90s);
}

TEST_CASE_METHOD(polling_fixture,
                 "a match is not aborted while its server is silent at the deadline") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  polling_server& arena = add_match_server(calls[0], {ann});
  run_for(50s);
  arena.is_silent = true;
  arena.join({bob});
  run_for(20s);
  arena.is_silent = false;
  run_for(1s);
  CHECK(arena.take<match_started>().absent.empty());
}

}  // namespace
}  // namespace muster::testing
