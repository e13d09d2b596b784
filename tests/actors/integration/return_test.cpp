// Players who come back to a lobby: from a match that they lost, or through a transit server.

#include "tests/actors/polling_fixture.hpp"

namespace muster::testing {
namespace {

TEST_CASE_METHOD(
    polling_fixture,
    "a party whose match is aborted is told why, and searches again with its waiting time") {
  lobby->report(search_request{
      .ticket = {"ab"}, .queue = "doubles", .players = {{ann, 1200}, {bob, 1400}}, .age = 40s});
  lobby->search("cd", "doubles", {cat, dan});
  run_for(1s);
  const auto call = lobby->take<teleport_call>();
  lobby->leave({ann, bob, cat, dan});
  polling_server& arena = add_match_server(call, {ann, bob});
  run_for(60s);
  CHECK(arena.take<teleport_call>().order.options.data == R"({"__MusterReturn":"aborted"})");

  lobby->clear();
  lobby->join({make_next_visit(ann)});
  run_for(5s);
  CHECK(lobby->take<player_returned>().reason == return_reason::aborted);
  lobby->expect_no<resume_search>();

  const bool does_bob_return = GENERATE(true, false);
  if (does_bob_return) lobby->join({make_next_visit(bob)});
  run_for(does_bob_return ? 1s : 16s);
  const auto search = lobby->take<resume_search>();
  CHECK(search.queue == "doubles");
  CHECK(search.waited >= 40s);
  REQUIRE(search.players.size() == (does_bob_return ? 2 : 1));
  CHECK(search.players[0].player == make_next_visit(ann));
  CHECK(search.players[0].skill == 1200);
}

TEST_CASE_METHOD(polling_fixture, "a player whose opponents never come is not refused a search") {
  player_ref player = ann;
  for (const player_ref& opponent : {bob, cat, dan, eve}) {
    const auto calls = form_match("duel", {{player}, {opponent}});
    lobby->leave({player, opponent});
    polling_server& arena = add_match_server(calls[0], {player}, match.text);
    run_for(60s);
    CHECK(arena.take<match_ended>().reason == end_reason::aborted);
    arena.leave({player});
    player = make_next_visit(player);
    lobby->join({player});
  }
  lobby->search("last", "duel", {player});
  run_for(1s);
  lobby->expect_no<search_ended>();
}

TEST_CASE_METHOD(polling_fixture,
                 "a player who arrives after the match has finished searches again") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  lobby->leave({ann, bob});
  polling_server& arena = add_match_server(calls[0], {ann});
  arena.report(start_match{});
  arena.report(end_match{.send_home = false});
  arena.join({bob});
  run_for(1s);
  CHECK(arena.take<teleport_call>().order.options.data == R"({"__MusterReturn":"no_seat"})");
  lobby->join({make_next_visit(bob)});
  run_for(1s);
  CHECK(lobby->take<resume_search>().queue == "duel");
}

TEST_CASE_METHOD(polling_fixture,
                 "a player who never reached an aborted match is told, and does not search again") {
  const auto calls = form_match("duel", {{ann}, {bob}});
  lobby->leave({ann, bob});
  add_match_server(calls[0], {ann});
  run_for(60s);
  // A transit server on the way is no lobby.
  server_info transit_info = make_lobby_info("transit");
  transit_info.private_server = "reserved";
  add_server(transit_info, {bob});
  run_for(1s);
  lobby->join({make_next_visit(bob)});
  run_for(30s);
  CHECK(lobby->take<player_returned>().reason == return_reason::aborted);
  lobby->expect_no<resume_search>();
}

TEST_CASE_METHOD(polling_fixture, "a player who finishes a match does not search again") {
  const auto calls = form_match("solo", {{ann}});
  lobby->leave({ann});
  polling_server& arena = add_match_server(calls[0], {ann});
  arena.report(end_match{});
  run_for(1s);
  CHECK(arena.take<teleport_call>().order.options ==
        teleport_options{{server_kind::force_public}, R"({"__MusterReturn":"finished"})"});
  lobby->join({make_next_visit(ann)});
  run_for(30s);
  lobby->expect_nothing();
}

TEST_CASE_METHOD(polling_fixture, "a closing lobby's players leave the transit server together") {
  server_info closing_info = make_lobby_info("closing");
  const bool is_vip = closing_info.vip = GENERATE(false, true);
  if (is_vip) closing_info.private_server = "friends";
  const player_list players = make_players(6);
  polling_server& closing_lobby = add_server(closing_info, players);
  closing_lobby.report(server_closing{});
  run_for(1s);

  server_info transit_info = make_lobby_info("transit");
  transit_info.private_server = closing_lobby.take<teleport_call>().order.options.server.value;
  polling_server& transit = add_server(transit_info);
  const std::size_t arrival_count = GENERATE(6, 5);
  for (std::size_t i = 0; i < arrival_count; ++i) {
    transit.expect_no<teleport_call>();
    transit.join({players[i]});
    run_for(3s);
  }
  if (arrival_count < players.size()) run_for(15s);

  const auto call = transit.take<teleport_call>();
  CHECK(call.players.size() == arrival_count);
  CHECK(call.order.options.server == (is_vip ? teleport_target{server_kind::vip, "friends"}
                                             : teleport_target{server_kind::force_public}));
  if (!is_vip) return;

  // Roblox denies one of them the VIP server.
  transit.report(call_returned{call.token});
  transit.report(
      teleport_init_failed{players[0], call.token, lobby_place, teleport_result::unauthorized});
  run_for(1s);
  CHECK(transit.take<teleport_call>().order.options.server.kind == server_kind::force_public);
  transit.expect_no<kick_player>();
}

}  // namespace
}  // namespace muster::testing
