// Searches and seats across outages, drains, new links and Studio sessions.

#include "tests/actors/polling_fixture.hpp"

namespace muster::testing {
namespace {

TEST_CASE_METHOD(polling_fixture, "an outage does not use up a ticket's time to live") {
  test_backend.reset();
  time.advance(15min);
  start_backend();
  lobby->open_new_link(
      {search_request{.ticket = {"a"}, .queue = "duel", .players = {{ann}}, .age = 16min}});
  run_for(9min);
  lobby->expect_no<search_ended>();
  run_for(61s);
  CHECK(lobby->take<search_ended>().outcome == ticket_outcome::expired);
}

TEST_CASE_METHOD(polling_fixture,
                 "players whom an outage kept in the lobby get the full time to arrive") {
  const auto calls = form_match("solo", {{ann}});
  test_backend.reset();
  time.advance(70s);
  start_backend();
  lobby->open_new_link({search_request{
      .ticket = {calls[0].order.send.text}, .queue = "solo", .players = {{ann}}, .match = match}});
  run_for(1s);
  const auto call = lobby->take<teleport_call>();
  lobby->leave({ann});
  run_for(45s);
  CHECK(add_match_server(call, {ann}).take<match_started>().present == user_list{ann.user});
}

TEST_CASE("a canceled ticket in a snapshot does not give up its successor's seat") {
  polling_fixture fixture{make_settings_with_match_rules({.backfill = false})};
  const auto calls = fixture.form_match("duel", {{ann}, {bob}});
  const auto make_search = [](ticket_id ticket) {
    return search_request{.ticket = std::move(ticket), .queue = "duel", .players = {{ann}}};
  };
  fixture.lobby->open_new_link(
      {make_search({"old"}), cancel_search{{"old"}}, make_search({calls[0].order.send.text})});
  fixture.run_for(1s);
  CHECK(fixture.lobby->take<search_ended>().outcome == ticket_outcome::canceled);
  CHECK(fixture.lobby->take<search_ended>().match == fixture.match);
  CHECK(std::ranges::none_of(fixture.get_record().seats,
                             [](const seat& player_seat) { return player_seat.lost.has_value(); }));
}

TEST_CASE_METHOD(polling_fixture,
                 "a search from Studio leaves the same user's live ticket and seat alone") {
  const auto calls = form_match("solo", {{ann}});
  lobby->search("b", "duel", {bob});
  run_for(1s);

  server_info studio_info = make_lobby_info("studio");
  studio_info.studio = true;
  polling_server& studio = add_server(studio_info, {ann, bob});
  studio.search("a", "duel", {ann});
  studio.search("b", "duel", {bob});
  run_for(1s);
  CHECK(studio.take<search_ended>().outcome == ticket_outcome::matched);
  CHECK_FALSE(get_record().seats.front().lost);
  lobby->expect_nothing();
}

TEST_CASE_METHOD(polling_fixture, "a rejected party learns which member caused it") {
  lobby->search("b", "duel", {bob});
  lobby->search("ab", "doubles", {ann, bob});
  run_for(1s);
  const auto result = lobby->take<search_ended>();
  CHECK(result.reason == ticket_reason::already_searching);
  CHECK(result.user == bob.user);
}

TEST_CASE_METHOD(polling_fixture, "a drained lobby's waiting tickets fail after a short time") {
  lobby->search("a", "duel", {ann});
  run_for(1s);
  settings.orders.add_override(server_drain{.server = server_id{"lobby"}});
  test_backend->reconfigure({settings});
  run_for(9s);
  lobby->expect_nothing();
  run_for(2s);
  const auto result = lobby->take<search_ended>();
  CHECK(result.outcome == ticket_outcome::failed);
  CHECK(result.reason == ticket_reason::draining);
}

TEST_CASE_METHOD(polling_fixture, "a match server gets no backfill while it is drained") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  add_match_server(calls[0], {ann});
  lobby->report(
      teleport_init_failed{bob, calls[1].token, match_place, teleport_result::unauthorized});
  run_for(1s);
  settings.orders.add_override(server_drain{.server = server_id{"arena"}});
  test_backend->reconfigure({settings});
  lobby->search("c", "duel", {cat});
  run_for(10s);
  lobby->expect_no<search_ended>();

  settings.orders = {};
  test_backend->reconfigure({settings});
  run_for(6s);
  CHECK(lobby->take<search_ended>().match == match);
}

TEST_CASE_METHOD(polling_fixture, "the roster gives the version of the match's tickets") {
  server_info lobby_info = make_lobby_info("updated");
  lobby_info.version = "2.1/beta";
  polling_server& updated_lobby = add_server(lobby_info, make_players(1));
  updated_lobby.search("a", "solo", make_players(1));
  run_for(1s);
  CHECK(add_match_server(updated_lobby.take<teleport_call>(), {}).take<match_hosted>().version ==
        "2.1/beta");
}

TEST_CASE("seats that are released together cost at most two roster updates") {
  universe_settings settings = make_default_settings();
  settings.queues.push_back({"raid", match_place, {{40, 40, 1}}});
  polling_fixture fixture{settings};
  const player_list players = make_players(40);
  fixture.lobby->join(players);
  polling_server& arena =
      fixture.add_match_server(fixture.form_match("raid", {players})[0], players);
  arena.clear();
  fixture.time.set_disk_latency([] { return 5ms; });
  for (const player_ref& player : players) arena.report(release_seat{player.user});
  fixture.run_for(1s);
  const auto updates = arena.take_all<match_hosted>();
  REQUIRE((updates.size() == 1 || updates.size() == 2));
  CHECK(updates.back().absent.size() == 40);
}

}  // namespace
}  // namespace muster::testing
