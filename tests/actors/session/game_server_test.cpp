#include <muster/actors/session/duplicate_detector.hpp>
#include <muster/messages/interfaces.hpp>
#include <muster/messages/limits.hpp>

#include "tests/actors/session/link_fixture.hpp"

namespace muster::testing {
namespace {

/// Returns searches for an unknown queue. The backend answers each with exactly one command.
std::vector<event> make_invalid_searches(std::size_t search_count) {
  std::vector<event> searches(search_count, make_solo_search(ann, "no such queue"));
  return searches;
}

TEST_CASE_METHOD(link_fixture, "commands are numbered and resent until they are acknowledged") {
  east_lobby.send_events(1, make_invalid_searches(3));
  for (int i = 0; i < 2; ++i) {
    const command_batch batch = east_lobby.fetch_commands(0);
    CHECK(batch.link == first_open_request.link);
    CHECK(batch.first == 1);
    CHECK(batch.commands.size() == 3);
  }
  CHECK(east_lobby.fetch_commands(2).first == 3);
  // A delayed poll with a lower `ack` does not undo the acknowledgement.
  CHECK(east_lobby.fetch_commands(1).first == 3);
  CHECK(east_lobby.fetch_commands(3).commands.empty());
}

TEST_CASE_METHOD(link_fixture,
                 "acknowledging a command that was never sent is rejected and loses no command") {
  east_lobby.send_events(1, make_invalid_searches(1));
  replies.clear();
  east_lobby.send_poll(1);
  CHECK(replies.expect<link_error>() == link_error::out_of_sequence);
  CHECK(east_lobby.fetch_commands().commands.size() == 1);
}

TEST_CASE_METHOD(link_fixture, "resent events are applied once") {
  east_lobby.send_events(1, make_invalid_searches(2));
  CHECK(replies.expect<events_applied>().ack == 2);
  east_lobby.send_events(1, make_invalid_searches(3));
  CHECK(replies.expect<events_applied>().ack == 3);
  east_lobby.send_events(1, make_invalid_searches(1));
  CHECK(replies.expect<events_applied>().ack == 3);
  CHECK(east_lobby.fetch_commands().commands.size() == 3);
}

TEST_CASE_METHOD(link_fixture, "a rejected event keeps its sequence number, also when resent") {
  report_events report{{"east"}, east_lobby.session, east_lobby.get_server_time()};
  report.events = make_invalid_searches(1);
  report.rejected_events = {{.index = 0}};
  east_lobby.submit_request(report);
  CHECK(replies.expect<events_applied>().ack == 2);

  report.events = make_invalid_searches(3);
  report.rejected_events = {{.index = 0}, {.index = 3}};
  east_lobby.submit_request(report);
  const auto reply = replies.expect<events_applied>();
  CHECK(reply.ack == 5);
  CHECK(reply.rejected_events.size() == 2);
  CHECK(east_lobby.fetch_commands().commands.size() == 3);
}

TEST_CASE_METHOD(link_fixture, "a search fails if a snapshot could not also hold it") {
  search_request ann_search = make_solo_search(ann, "duel");
  ann_search.json_bytes = limits::max_search_bytes_per_server;
  search_request cat_search = make_solo_search(cat, "solo");
  cat_search.json_bytes = 1;
  east_lobby.send_events(1, {ann_search, cat_search});
  CHECK(east_lobby.get_unacknowledged<search_ended>().at(0).reason == ticket_reason::overloaded);

  east_lobby.send_events(3, {cancel_search{ann_search.ticket}});
  time.advance(1s);
  east_lobby.send_events(4, {cat_search});
  time.advance(1s);
  CHECK(east_lobby.get_unacknowledged<search_ended>().at(2).outcome == ticket_outcome::matched);
}

TEST_CASE_METHOD(link_fixture, "events after a sequence gap are rejected and change nothing") {
  east_lobby.send_events(2, make_invalid_searches(1));
  CHECK(replies.expect<link_error>() == link_error::out_of_sequence);
  CHECK(east_lobby.fetch_commands().commands.empty());
  east_lobby.send_events(1, make_invalid_searches(1));
  CHECK(replies.expect<events_applied>().ack == 1);
}

TEST_CASE_METHOD(link_fixture,
                 "a command's expiry is on the server's clock and never moves later") {
  const server_time deadline = east_lobby.get_server_time() + 30s;
  east_lobby.send_events(1, {make_portal_send({ann})});
  time.advance(10s);
  CHECK(east_lobby.get_unacknowledged<teleport_call>().at(0).order.expires == deadline);

  east_lobby.submit_request(
      poll_commands{{"east"}, east_lobby.session, east_lobby.get_server_time() - 4s});
  for (const command& pending_command : replies.take<command_batch>().commands) {
    if (const auto* call = std::get_if<teleport_call>(&pending_command))
      CHECK(call->order.expires <= deadline);
  }
}

TEST_CASE_METHOD(link_fixture, "a delayed request does not extend the game's deadline") {
  send_request request = make_portal_send({ann});
  request.expires = east_lobby.get_server_time() + 5s;
  const report_events delayed_report{
      {"east"}, east_lobby.session, east_lobby.get_server_time(), 1, {request}};
  time.advance(6s);
  east_lobby.submit_request(delayed_report);
  CHECK(east_lobby.get_unacknowledged<send_answered>().at(0).answer ==
        send_answer::teleport_timed_out);
}

TEST_CASE_METHOD(link_fixture, "a match's age is computed at each delivery") {
  east_lobby.send_events(1, {make_solo_search(ann, "solo")});
  time.advance(7s);
  CHECK(east_lobby.get_unacknowledged<search_ended>().at(0).match_age == 7s);
}

TEST_CASE_METHOD(link_fixture, "a poll stays pending until there is a command") {
  east_lobby.send_poll(0, 20s);
  time.advance(5s);
  replies.expect_nothing();
  east_lobby.send_events(1, {make_solo_search(ann, "solo")});
  CHECK(replies.wait_for<command_batch>(10ms).commands.size() == 2);
}

TEST_CASE_METHOD(link_fixture, "a poll stays pending for its requested wait, up to 20 s") {
  const duration max_wait = GENERATE(as<duration>{}, 0s, 3s, 1h);
  east_lobby.send_poll(0, max_wait);
  CHECK(replies.wait_for<command_batch>().commands.empty());
  CHECK(time.now() - start_time == std::min<duration>(max_wait, 20s));
}

TEST_CASE_METHOD(link_fixture, "abandoned polls block no new poll and lose no command") {
  for (int i = 0; i < 4; ++i) east_lobby.send_poll(0, 20s);
  CHECK(replies.take_all<command_batch>().size() == 3);
  east_lobby.send_events(1, {make_solo_search(ann, "solo")});
  replies.wait_for<command_batch>();

  east_lobby.send_poll(0, 20s);
  CHECK(std::holds_alternative<search_ended>(replies.take<command_batch>().commands.at(0)));
}

TEST_CASE_METHOD(link_fixture,
                 "any request renews the lease and 30 s without a request end the link") {
  time.advance(29s);
  east_lobby.send_poll(0);
  time.advance(29s);
  CHECK(east_lobby.is_linked());
  time.advance(29s);
  CHECK(east_lobby.is_linked());
  time.advance(30s);
  CHECK(running<session_actor>().empty());
  CHECK(running<game_server_actor>().empty());
  CHECK_FALSE(east_lobby.is_linked());
}

TEST_CASE_METHOD(link_fixture,
                 "a disconnected server's ticket is not matched until the server reconnects") {
  east_lobby.send_events(1, {make_solo_search(ann, "duel")});
  time.advance(31s);
  link_client west_lobby{time, test_backend, "west"};
  west_lobby.open_session(west_lobby.make_open_request({bob}, {make_solo_search(bob, "duel")}));
  time.advance(20s);
  CHECK(west_lobby.fetch_commands().commands.empty());

  east_lobby.open_session(east_lobby.make_open_request({ann}, {make_solo_search(ann, "duel")}));
  time.advance(1s);
  CHECK(west_lobby.get_unacknowledged<teleport_call>().size() == 1);
}

TEST_CASE_METHOD(link_fixture, "a duplicate open request changes nothing") {
  const session_id session = east_lobby.session;
  east_lobby.send_events(1, make_invalid_searches(1));
  east_lobby.open_session(first_open_request);
  CHECK(east_lobby.session == session);
  CHECK(east_lobby.fetch_commands().commands.size() == 1);
}

TEST_CASE_METHOD(link_fixture,
                 "a new link ends the old link and a stale open request cannot restore it") {
  const link_client old_client = east_lobby;
  east_lobby.send_poll(0, 20s);
  time.advance(1s);
  east_lobby.open_session(east_lobby.make_open_request({ann}));
  CHECK(replies.expect<command_batch>().link == first_open_request.link);

  east_lobby.submit_request(first_open_request);
  CHECK(replies.expect<link_error>() == link_error::stale_link);
  CHECK_FALSE(old_client.is_linked());
  CHECK(east_lobby.is_linked());
}

TEST_CASE_METHOD(link_fixture,
                 "a stale open request after lease expiry does not restore its session") {
  time.advance(1min);
  east_lobby.submit_request(first_open_request);
  CHECK_FALSE(east_lobby.is_linked());
}

TEST_CASE_METHOD(link_fixture, "one server can open links at any rate despite delayed requests") {
  for (int i = 0; i < 20; ++i) {
    const poll_commands delayed_poll{{"east"}, east_lobby.session, east_lobby.get_server_time()};
    const open_link delayed_open_request = east_lobby.make_open_request({ann});
    time.advance(100ms);
    east_lobby.open_session(east_lobby.make_open_request({ann}));
    time.advance(100ms);
    east_lobby.submit_request(delayed_poll);
    CHECK(replies.expect<link_error>() == link_error::unknown_link);
    east_lobby.submit_request(delayed_open_request);
    CHECK(replies.expect<link_error>() == link_error::stale_link);
  }
  CHECK(east_lobby.is_linked());
}

/// `second_lobby` has the server id of `east_lobby`. Each has replaced the other's link once.
struct duplicate_server_fixture : link_fixture {
  duplicate_server_fixture() {
    second_lobby.open_session(make_second_open_request());
    time.advance(1s);
    REQUIRE_FALSE(east_lobby.is_linked());
    east_lobby.open_session(east_lobby.make_open_request({ann}));
    time.advance(1s);
    REQUIRE_FALSE(second_lobby.is_linked());
  }

  open_link make_second_open_request() {
    open_link request = second_lobby.make_open_request({bob});
    request.link = {"second-" + std::string{request.link.text}};
    return request;
  }

  link_client second_lobby{time, test_backend, "east"};
};

TEST_CASE_METHOD(duplicate_server_fixture, "a second connector cannot replace a link in use") {
  for (int i = 0; i < 30; ++i) {
    east_lobby.send_poll(0, 20s);
    second_lobby.submit_request(make_second_open_request());
    CHECK(second_lobby.get_replies().expect<link_error>() == link_error::duplicate_server);
    CHECK(replies.expect<command_batch>().commands.empty());
    time.advance(10s);
  }
  CHECK(east_lobby.is_linked());
}

TEST_CASE_METHOD(duplicate_server_fixture, "a link that leaves a probe unanswered is replaced") {
  second_lobby.submit_request(make_second_open_request());
  CHECK(second_lobby.get_replies().expect<link_error>() == link_error::duplicate_server);
  time.advance(duplicate_detector::probe_timeout);
  second_lobby.open_session(make_second_open_request());
  CHECK(second_lobby.is_linked());
}

TEST_CASE_METHOD(duplicate_server_fixture, "a conflict ends after the second connector stops") {
  for (duration elapsed{}; elapsed < duplicate_detector::conflict_timeout; elapsed += 20s) {
    time.advance(20s);
    REQUIRE(east_lobby.is_linked());
  }
  east_lobby.open_session(east_lobby.make_open_request({ann}));
  CHECK(east_lobby.is_linked());
}

TEST_CASE_METHOD(link_fixture, "a second connector with an earlier clock is detected") {
  for (const link_error expected_error :
       {link_error::stale_link, link_error::stale_link, link_error::duplicate_server}) {
    time.advance(20s);
    open_link request = east_lobby.make_open_request({bob});
    request.clock -= 1h;
    east_lobby.submit_request(request);
    CHECK(replies.expect<link_error>() == expected_error);
    CHECK(east_lobby.is_linked());
    replies.clear();
  }
}

TEST_CASE("a conflict is logged once per interval") {
  duplicate_detector detector;
  CHECK(detector.try_acquire_log_permit(time_point{}));
  CHECK_FALSE(detector.try_acquire_log_permit(time_point{59s}));
  CHECK(detector.try_acquire_log_permit(time_point{duplicate_detector::min_log_interval}));
}

TEST_CASE_METHOD(link_fixture, "the commands of an old link never reach the new one") {
  const send_request request = make_portal_send({ann});
  east_lobby.send_events(1, {request});
  const open_link second_open_request = east_lobby.make_open_request({ann}, {request});
  east_lobby.open_session(second_open_request);
  const command_batch batch = east_lobby.fetch_commands();
  CHECK(batch.link == second_open_request.link);
  CHECK(batch.first == 1);
  CHECK(batch.commands.size() == 2);
  CHECK(east_lobby.get_unacknowledged<teleport_call>().size() == 1);
}

TEST_CASE_METHOD(link_fixture, "a ticket survives several new links in quick succession") {
  for (int i = 0; i < 5; ++i)
    east_lobby.submit_request(east_lobby.make_open_request({ann}, {make_solo_search(ann, "duel")}));
  east_lobby.session = replies.take_all<link_opened>().back().session;
  east_lobby.send_events(1, {player_joined{cat}, make_solo_search(cat, "duel")});
  time.advance(1s);
  const auto search_results = east_lobby.get_unacknowledged<search_ended>();
  REQUIRE(search_results.size() == 2);
  CHECK(search_results[0].outcome == ticket_outcome::matched);
  CHECK(search_results[1].match == search_results[0].match);
}

TEST_CASE_METHOD(link_fixture,
                 "the commands per reply and the unacknowledged commands each have a limit") {
  east_lobby.send_events(1, make_invalid_searches(limits::max_unacknowledged_commands));
  CHECK(east_lobby.fetch_commands().commands.size() == limits::max_commands_per_reply);
  east_lobby.send_events(limits::max_unacknowledged_commands + 1, make_invalid_searches(1));
  CHECK_FALSE(east_lobby.is_linked());
}

TEST_CASE_METHOD(link_fixture,
                 "a server with too many players loses its link and leaves no actor running") {
  const player_list max_players = make_players(limits::max_players_per_server);
  east_lobby.open_session(east_lobby.make_open_request(max_players));
  CHECK(east_lobby.is_linked());
  SECTION("by an event") {
    east_lobby.send_events(1, {player_joined{eve}});
  }
  SECTION("by its snapshot") {
    east_lobby.submit_request(east_lobby.make_open_request(max_players, {player_joined{eve}}));
  }
  CHECK(replies.take<link_error>() == link_error::too_many_players);
  CHECK_FALSE(east_lobby.is_linked());
  CHECK(running<session_actor>().empty());
  CHECK(running<hub_actor>().empty());
}

TEST_CASE("reserve calls and kicks are also delivered over the link") {
  sandbox fixture;
  universe_settings settings = make_access_code_settings();
  settings.lobby_place.reset();
  const backend test_backend{fixture.time, std::make_shared<memory_storage>(), {settings}};
  fixture.time.run_until_idle();
  link_client match_server{fixture.time, test_backend, "arena"};
  open_link request = match_server.make_open_request({ann}, {make_solo_search(ann, "solo")});
  request.server.hosts_matches = true;
  match_server.open_session(request);
  CHECK(match_server.get_unacknowledged<reserve_call>().at(0).place == match_place);
  CHECK(match_server.get_unacknowledged<kick_player>().at(0).player == ann);
}

}  // namespace
}  // namespace muster::testing
