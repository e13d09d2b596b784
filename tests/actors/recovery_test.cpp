#include "tests/actors/two_lobby_fixture.hpp"

namespace muster::testing {
namespace {

struct recovery_fixture : two_lobby_fixture {
  template <class Handle>
  void inject_exception_in_all() {
    for (const Handle& actor : running<Handle>()) inject_exception(actor);
  }

  [[nodiscard]] bool is_linked(const scripted_server& server) {
    return std::ranges::contains(running<session_actor>(), server.get_session().address(),
                                 &session_actor::address);
  }
};

TEST_CASE_METHOD(recovery_fixture,
                 "a queue failure resyncs only the servers that have tickets in that queue") {
  const search_request waiting_search = east_lobby.search("a", "duel", {ann});
  west_lobby.join({eve});
  time.advance(1s);
  inject_exception_in_all<queue_actor>();
  CHECK_FALSE(is_linked(east_lobby));
  CHECK(is_linked(west_lobby));
  east_lobby.expect_nothing();

  east_lobby.relink(game(), {}, {waiting_search});
  west_lobby.search("b", "duel", {bob});
  const match_calls calls = wait_for_match();
  CHECK(calls.east.order.options.server == calls.west.order.options.server);
}

TEST_CASE_METHOD(recovery_fixture,
                 "a destroyed tracker that crashes before it answers ends the link") {
  const send_request portal_send{{"portal"}, {"trip"}, dungeon_place, {ann}};
  const bool should_crash = GENERATE(false, true);
  time.set_resume_observer([&](caf::abstract_actor& actor) {
    if (should_crash && dynamic_cast<tracker_actor::base*>(&actor) != nullptr)
      caf::anon_send_exit(caf::actor_cast<caf::actor>(&actor), caf::exit_reason::kill);
  });
  east_lobby.relink(game(), {}, {portal_send, destroy_tracker{portal_send.tracker}});
  time.run_until_idle();
  time.set_resume_observer(nullptr);
  CHECK(east_lobby.get_session()->getf(caf::abstract_actor::is_terminated_flag) == should_crash);
}

TEST_CASE_METHOD(recovery_fixture, "a match that is being committed outlives its queue's failure") {
  time.set_disk_latency([] { return 1s; });
  const search_request ann_search = east_lobby.search("a", "duel", {ann});
  const search_request bob_search = west_lobby.search("b", "duel", {bob});
  time.advance(500ms);
  inject_exception_in_all<queue_actor>();
  east_lobby.relink(game(), {}, {ann_search});
  west_lobby.relink(game(), {}, {bob_search});

  const match_calls calls = wait_for_match();
  REQUIRE(get_stored_matches().size() == 1);
  CHECK(get_stored_matches().front().id == calls.match);
}

TEST_CASE_METHOD(recovery_fixture,
                 "a handoff continues when the player, claim or store actors throw") {
  time.set_disk_latency([] { return 1s; });
  east_lobby.search("a", "duel", {ann});
  west_lobby.search("b", "duel", {bob});
  time.advance(500ms);
  SECTION("players") {
    inject_exception_in_all<player_actor>();
  }
  SECTION("claim") {
    inject_exception_in_all<match_claim_actor>();
  }
  SECTION("store") {
    inject_exception_in_all<store_actor>();
  }
  const match_calls calls = wait_for_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east)};
  move_players(calls, match_server);
  CHECK(match_server.wait_for<match_started>().present.size() == 2);
  CHECK(get_stored_matches().size() == 1);
}

TEST_CASE_METHOD(access_code_fixture,
                 "the tickets of a claim that throws before its write are matched again") {
  east_lobby.search("a", "solo", {ann});
  const auto first_reserve_call = east_lobby.wait_for<reserve_call>();
  inject_exception(running<match_claim_actor>().at(0));

  const auto second_reserve_call = east_lobby.wait_for<reserve_call>();
  CHECK(second_reserve_call.match != first_reserve_call.match);
  east_lobby.report(server_reserved{second_reserve_call.match, {{"ID"}, "code"}});
  CHECK(east_lobby.wait_for<search_ended>().match == second_reserve_call.match);
}

TEST_CASE_METHOD(recovery_fixture,
                 "a destination that throws keeps its match and resyncs its host") {
  const match_calls calls = form_duel_match();
  scripted_server match_server{time, game(), make_target_server_info(calls.east), {ann}};
  match_server.take<player_admitted>();
  inject_exception_in_all<destination_actor>();
  CHECK_FALSE(is_linked(match_server));
  CHECK(is_linked(east_lobby));
  CHECK(is_linked(west_lobby));

  match_server.relink(game());
  match_server.join({bob});
  CHECK(make_sorted(match_server.take<match_started>().present) == user_list{ann.user, bob.user});
}

TEST_CASE_METHOD(two_lobby_fixture,
                 "a search from a server that the player has left does not free their seat") {
  const match_calls calls = form_duel_match();
  time.advance(5s);
  scripted_server match_server{time, game(), make_target_server_info(calls.east), {ann}};
  match_server.take<player_admitted>();

  // The lobby has not yet observed Ann's departure, so it treats a late failure event as real.
  east_lobby.fail(calls.east, ann, teleport_result::unauthorized);
  east_lobby.take<search_again>();
  east_lobby.search("again", "duel", {ann});

  CHECK(east_lobby.take<search_ended>().reason == ticket_reason::superseded);
  CHECK_FALSE(get_seat(ann, calls.match).lost);
}

}  // namespace
}  // namespace muster::testing
