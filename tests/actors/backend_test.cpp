#include <muster/messages/interfaces.hpp>

#include "tests/actors/session/link_fixture.hpp"

namespace muster::testing {
namespace {

TEST_CASE_METHOD(link_fixture, "a backend is unavailable until it has loaded its matches") {
  database->fail_reads(3);
  const backend loading_backend{time, database, {make_default_settings()}};
  link_client early_client{time, loading_backend, "early"};
  early_client.submit_request(early_client.make_open_request({}));
  CHECK(early_client.get_replies().expect<link_error>() == link_error::unavailable);
  CHECK_FALSE(loading_backend.ready());

  time.advance(10s);
  CHECK(loading_backend.ready());
  early_client.submit_request(early_client.make_open_request({}));
  CHECK(early_client.get_replies().expect<link_opened>().queues.size() ==
        make_default_settings().queues.size());
}

TEST_CASE_METHOD(link_fixture, "universes share no servers, players or queues") {
  link_client same_id_server{time, test_backend, "east", {"other"}};
  same_id_server.open_session(same_id_server.make_open_request(
      {ann, bob}, {make_solo_search(ann, "solo"), make_solo_search(bob, "duel")}));
  east_lobby.send_events(1, {make_solo_search(ann, "solo"), make_solo_search(cat, "duel")});
  time.advance(1s);
  for (const link_client* server : {&east_lobby, &same_id_server}) {
    CHECK(server->get_unacknowledged<search_ended>().size() == 1);
    CHECK(server->get_unacknowledged<teleport_call>().size() == 1);
  }
}

TEST_CASE("a destroyed backend answers its pending polls and leaves no actor running") {
  sandbox fixture{generate_seed()};
  std::optional<backend> test_backend{std::in_place, fixture.time,
                                      std::make_shared<memory_storage>(),
                                      std::vector{make_default_settings()}};
  fixture.time.run_until_idle();
  link_client east_lobby{fixture.time, *test_backend, "east"};
  east_lobby.open_session(east_lobby.make_open_request(
      {ann, bob}, {make_solo_search(ann, "solo"), make_solo_search(bob, "duel")}));
  east_lobby.send_poll(east_lobby.fetch_commands().commands.size(), 20s);
  east_lobby.get_replies().expect_nothing();

  test_backend.reset();
  CHECK(east_lobby.get_replies().expect<link_error>() == link_error::unavailable);
  CHECK(fixture.time.get_actor_count() == 0);
}

TEST_CASE_METHOD(
    link_fixture,
    "a crash of one of a server's actors causes a resync and no duplicate teleport call") {
  link_client west_lobby{time, test_backend, "west"};
  send_request request = make_portal_send({ann});
  east_lobby.send_events(1, {request});
  const teleport_call call = east_lobby.get_unacknowledged<teleport_call>().at(0);
  east_lobby.send_poll(2, 20s);
  west_lobby.open_session(west_lobby.make_open_request({bob}));

  SECTION("tracker") {
    crash(running<tracker_actor>().at(0));
  }
  SECTION("hub") {
    crash(running<hub_actor>().at(0));
  }
  SECTION("session") {
    crash(running<session_actor>().at(0));
  }
  SECTION("game server") {
    crash(running<game_server_actor>().at(0));
  }
  replies.take<link_error>();
  CHECK_FALSE(east_lobby.is_linked());
  CHECK(running<tracker_actor>().empty());
  CHECK(west_lobby.is_linked());

  request.sent = {ann};
  east_lobby.open_session(east_lobby.make_open_request({ann}, {request}, {call}));
  CHECK(east_lobby.get_unacknowledged<teleport_call>().empty());
  east_lobby.send_events(1, {call_threw{call.token}});
  time.advance(1s);
  CHECK(east_lobby.get_unacknowledged<teleport_call>().at(0).number == 2);
}

TEST_CASE_METHOD(link_fixture,
                 "a crash of a universe's actor restarts only that universe and loses no match") {
  link_client other_universe_server{time, test_backend, "east", {"other"}};
  other_universe_server.open_session(other_universe_server.make_open_request({}));
  east_lobby.send_events(1, {make_solo_search(ann, "solo")});
  const teleport_call call = east_lobby.get_unacknowledged<teleport_call>().at(0);

  SECTION("player") {
    crash(running<player_actor>().at(0));
  }
  SECTION("queue") {
    crash(running<queue_actor>().at(0));
  }
  SECTION("claim") {
    crash(running<match_claim_actor>().at(0));
  }
  SECTION("destination") {
    crash(running<destination_actor>().at(0));
  }
  CHECK_FALSE(test_backend.ready());
  CHECK(other_universe_server.is_linked());
  time.advance(5s);
  CHECK_FALSE(east_lobby.is_linked());

  east_lobby.open_session(east_lobby.make_open_request({ann}, {make_solo_search(ann, "solo")}));
  CHECK(east_lobby.get_unacknowledged<teleport_call>().at(0).order.options == call.order.options);
  CHECK(running<player_actor>().size() == 1);
}

}  // namespace
}  // namespace muster::testing
