#include <muster/bench/checker/checker.hpp>

#include <string>
#include <vector>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

constexpr server_index lobby_server{0};
constexpr server_index first_match_server{1};
constexpr server_index second_match_server{2};
constexpr player_ref ann{make_user_id(0), visit_id{1}};
constexpr player_ref bob{make_user_id(1), visit_id{2}};
constexpr player_ref eve{make_user_id(2), visit_id{3}};

scenario make_duel_scenario() {
  scenario test_scenario = make_real_time_scenario({.player_count = 3});
  test_scenario.backend.queues.front().teams = {{}, {}};
  return test_scenario;
}

/// Feeds a hand-written sequence of events and commands to a checker. Ann, Bob and Eve start in one
/// lobby.
struct checker_fixture {
  checker_fixture() {
    invariant_checker.on_server_started(make_context(lobby_server), {});
    for (const player_ref player : {ann, bob, eve})
      record_event(lobby_server, player_joined{player});
  }

  [[nodiscard]] event_context make_context(server_index server) const {
    return {simulation_time{elapsed}, server, server_time{elapsed}};
  }
  void record_event(server_index server, const event& server_event) {
    invariant_checker.on_event(make_context(server), server_event);
  }
  void record_command(server_index server, const command& backend_command) {
    invariant_checker.on_command(make_context(server), backend_command);
  }

  void start_search(player_ref player, const std::string& ticket) {
    record_event(lobby_server, search_request{{ticket}, "duel", {{player}}});
  }

  void record_match(const std::string& ticket, const std::string& match) {
    record_command(lobby_server, search_ended{.ticket = {ticket}, .match = {match}});
  }

  void record_call(server_index server, player_ref player, const tracker_id& tracker,
                   const std::string& send_name, const std::string& token,
                   teleport_target target = {}) {
    teleport_call teleport{{tracker, {send_name}}, {player}, 1, {token}};
    teleport.order.options.server = std::move(target);
    record_command(server, teleport);
  }

  void send_to_match(player_ref player, const std::string& ticket,
                     const std::string& private_server_id) {
    record_call(lobby_server, player, trackers::match, ticket, ticket,
                {server_kind::reserved, private_server_id});
  }

  /// Matches Ann and Bob in match "M" and teleports them to the reserved server "R".
  void match_ann_and_bob() {
    start_search(ann, "a");
    start_search(bob, "b");
    record_match("a", "M");
    record_match("b", "M");
    send_to_match(ann, "a", "R");
    send_to_match(bob, "b", "R");
  }

  void start_server(server_index server, const std::string& private_server_id) {
    invariant_checker.on_server_started(
        make_context(server), {.private_server = private_server_id, .hosts_matches = true});
  }

  void host_match(server_index server, const std::string& match,
                  std::vector<std::vector<user_id>> teams = {{ann.user}, {bob.user}}) {
    record_command(server, match_hosted{{match}, "duel", std::move(teams)});
  }

  void admit_player(server_index server, player_ref player, int team) {
    record_event(server, player_joined{player});
    record_command(server, player_admitted{{"M"}, player, team});
  }

  void start_ann_and_bob_match() {
    match_ann_and_bob();
    start_server(first_match_server, "R");
    host_match(first_match_server, "M");
    admit_player(first_match_server, ann, 0);
    admit_player(first_match_server, bob, 1);
    record_command(first_match_server, match_started{{"M"}, {ann.user, bob.user}});
  }

  void record_portal_call(const std::string& token) {
    record_call(lobby_server, ann, {"portal"}, "p", token);
  }

  void record_failure(const std::string& token, teleport_result result = teleport_result::failure) {
    record_event(lobby_server,
                 teleport_init_failed{.player = ann, .token = {token}, .result = result});
  }

  void record_failed_portal_call(const std::string& token) {
    record_portal_call(token);
    record_event(lobby_server, call_threw{{token}});
  }

  void expect_no_violation() const { CHECK(invariant_checker.violations.get_count() == 0); }

  /// Expects exactly one violation, whose detail contains `expected_detail`.
  void expect_violation(invariant expected_invariant, const std::string& expected_subject,
                        const std::string& expected_detail) const {
    REQUIRE(invariant_checker.violations.get_count() == 1);
    const violation& actual_violation = invariant_checker.violations.get_recorded().front();
    CHECK(actual_violation.kind == expected_invariant);
    CHECK(actual_violation.subject == expected_subject);
    CAPTURE(actual_violation.detail);
    CHECK(actual_violation.detail.contains(expected_detail));
  }

  void finish_run() { invariant_checker.check_final_state(simulation_time{elapsed}); }

  scenario test_scenario = make_duel_scenario();
  checker invariant_checker{test_scenario};
  duration elapsed{};
};

const std::string ann_subject = "player 1000000000";
const std::string eve_subject = "player 1000000002";

TEST_CASE_METHOD(checker_fixture, "a complete valid player flow violates no invariant") {
  start_ann_and_bob_match();
  record_event(first_match_server, end_match{});
  for (const player_ref player : {ann, bob}) {
    record_event(lobby_server, player_left{player});
    record_event(first_match_server, player_left{player});
  }
  CHECK(invariant_checker.are_all_requests_answered());
  finish_run();
  expect_no_violation();
}

TEST_CASE_METHOD(checker_fixture,
                 "a second call is a violation until the first has failed and returned") {
  record_portal_call("t1");
  SECTION("while the first is yielding") {}
  SECTION("after it returned") {
    record_event(lobby_server, call_returned{{"t1"}});
  }
  SECTION("after a failure, with the call still yielding") {
    record_failure("t1");
  }
  SECTION("after IsTeleporting") {
    record_event(lobby_server, call_returned{{"t1"}});
    record_failure("t1", teleport_result::is_teleporting);
  }
  SECTION("after the failure of another token") {
    record_event(lobby_server, call_returned{{"t1"}});
    record_failure("t0");
  }
  record_portal_call("t2");
  expect_violation(invariant::single_unresolved_teleport, ann_subject, "unresolved");
}

TEST_CASE_METHOD(checker_fixture,
                 "a retry may follow a throw, or a failure and a return in any order") {
  record_failed_portal_call("t1");
  record_portal_call("t2");
  record_failure("t2");
  record_event(lobby_server, call_returned{{"t2"}});
  record_portal_call("t3");
  expect_no_violation();
}

TEST_CASE_METHOD(
    checker_fixture,
    "a stale presence on the previous server does not block a call on the next server") {
  record_portal_call("t1");
  start_server(first_match_server, "R");
  record_event(first_match_server, player_joined{ann});
  record_call(first_match_server, ann, trackers::send_back, "s", "t2");
  expect_no_violation();
}

TEST_CASE_METHOD(checker_fixture, "a call past the limit of its policy is a violation") {
  const auto [policy, max_calls] =
      GENERATE(std::pair{policy_name::once, 1}, std::pair{policy_name::standard, 3},
               std::pair{policy_name::guide, 4});
  record_event(
      lobby_server,
      send_request{.tracker = {"portal"}, .send = {"p"}, .players = {ann}, .policy = policy});
  for (int call_index = 0; call_index < max_calls; ++call_index)
    record_failed_portal_call(std::to_string(call_index));
  expect_no_violation();
  record_portal_call("last");
  expect_violation(invariant::bounded_calls, ann_subject, "too many calls");
}

TEST_CASE_METHOD(checker_fixture, "a call after its deadline is a violation") {
  SECTION("the default one, counted from the first call") {
    record_failed_portal_call("t1");
    elapsed = 31s;
  }
  SECTION("the game's own") {
    record_event(
        lobby_server,
        send_request{
            .tracker = {"portal"}, .send = {"p"}, .players = {ann}, .expires = server_time{2s}});
    elapsed = 3s;
  }
  record_portal_call("t2");
  expect_violation(invariant::bounded_calls, ann_subject, "after its deadline");
}

TEST_CASE_METHOD(checker_fixture, "a call for a player who left is a violation") {
  record_event(lobby_server, player_left{ann});
  record_portal_call("t1");
  expect_violation(invariant::bounded_calls, ann_subject, "after leaving");
}

TEST_CASE_METHOD(checker_fixture, "a match has exactly one reserved server and does not share it") {
  start_search(ann, "a");
  start_search(eve, "e");
  record_match("a", "M");
  send_to_match(ann, "a", "R");
  SECTION("a second reserved server is a violation") {
    record_match("e", "M");
    send_to_match(eve, "e", "S");
    expect_violation(invariant::single_reserved_server, "match M", "second reserved server");
  }
  SECTION("a second access code is a violation") {
    record_match("e", "M");
    record_event(lobby_server, server_reserved{{"M"}, {{"S"}, "code"}});
    record_call(lobby_server, eve, trackers::match, "e", "t", {server_kind::access_code, "code"});
    expect_violation(invariant::single_reserved_server, "match M", "second reserved server");
  }
  SECTION("a shared reserved server is a violation") {
    record_match("e", "N");
    send_to_match(eve, "e", "R");
    expect_violation(invariant::single_reserved_server, "match N", "shares its server");
  }
  SECTION("a public server is a violation") {
    record_match("e", "M");
    record_call(lobby_server, eve, trackers::match, "e", "t");
    expect_violation(invariant::single_reserved_server, eve_subject,
                     "not sent to a reserved server");
  }
  SECTION("using the server for transit is a violation") {
    record_call(lobby_server, eve, trackers::shutdown, "s", "t", {server_kind::reserved, "R"});
    expect_violation(invariant::single_reserved_server, "match M", "transit");
  }
  SECTION("hosting the match under another reserved id is a violation") {
    start_server(first_match_server, "S");
    host_match(first_match_server, "M");
    expect_violation(invariant::single_reserved_server, "match M", "second reserved server");
  }
  SECTION("hosting the match in a lobby is a violation") {
    host_match(lobby_server, "M");
    expect_violation(invariant::single_reserved_server, "match M", "public server");
  }
}

TEST_CASE_METHOD(checker_fixture,
                 "a queued match that admits players on two servers is a violation") {
  match_ann_and_bob();
  for (const server_index server : {first_match_server, second_match_server}) {
    start_server(server, "R");
    host_match(server, "M");
  }
  admit_player(first_match_server, ann, 0);
  admit_player(second_match_server, bob, 1);
  expect_violation(invariant::single_reserved_server, "match M", "two servers");
}

TEST_CASE_METHOD(checker_fixture, "a second server takes a match over only before the start") {
  const bool has_started = GENERATE(false, true);
  match_ann_and_bob();
  start_server(first_match_server, "R");
  host_match(first_match_server, "M");
  admit_player(first_match_server, ann, 0);
  if (has_started) record_command(first_match_server, match_started{{"M"}, {ann.user}});
  invariant_checker.on_server_stopped(make_context(first_match_server));
  start_server(second_match_server, "R");
  host_match(second_match_server, "M");
  admit_player(second_match_server, bob, 1);
  if (has_started)
    expect_violation(invariant::single_reserved_server, "match M", "two servers");
  else
    expect_no_violation();
}

TEST_CASE_METHOD(checker_fixture,
                 "the next roster may revoke only an admission made in an outage") {
  const bool is_local = GENERATE(true, false);
  match_ann_and_bob();
  start_server(first_match_server, "R");
  host_match(first_match_server, "M");
  record_event(first_match_server, player_joined{bob});
  if (is_local) invariant_checker.on_local_admission(make_context(first_match_server), bob);
  record_command(first_match_server, player_admitted{{"M"}, bob, 1});
  start_search(eve, "e");
  record_match("e", "M");
  send_to_match(eve, "e", "R");
  host_match(first_match_server, "M", {{ann.user}, {eve.user}});
  admit_player(first_match_server, eve, 1);
  if (is_local)
    expect_no_violation();
  else
    expect_violation(invariant::roster_only_admission, "match M", "holds more players");
}

TEST_CASE_METHOD(checker_fixture,
                 "a closing host may admit late, but may not start the match too") {
  match_ann_and_bob();
  elapsed = 60s;  // Otherwise the two starts would also count as two seats for each ticket.
  for (const server_index server : {first_match_server, second_match_server}) {
    start_server(server, "R");
    host_match(server, "M");
  }
  record_event(first_match_server, server_closing{});
  admit_player(second_match_server, bob, 1);
  record_command(second_match_server, match_started{{"M"}, {bob.user}});
  admit_player(first_match_server, ann, 0);
  expect_no_violation();
  record_command(first_match_server, match_started{{"M"}, {ann.user}});
  expect_violation(invariant::single_reserved_server, "match M", "started on two servers");
}

TEST_CASE_METHOD(checker_fixture, "only players on the roster are admitted") {
  match_ann_and_bob();
  start_server(first_match_server, "R");
  SECTION("admitting a player who is not on the roster is a violation") {
    host_match(first_match_server, "M");
    admit_player(first_match_server, eve, 0);
    expect_violation(invariant::roster_only_admission, eve_subject, "off the roster");
  }
  SECTION("admitting to another team is a violation") {
    host_match(first_match_server, "M");
    admit_player(first_match_server, ann, 1);
    expect_violation(invariant::roster_only_admission, ann_subject, "off the roster");
  }
  SECTION("admitting with no hosted match is a violation") {
    admit_player(first_match_server, ann, 0);
    expect_violation(invariant::roster_only_admission, ann_subject, "off the roster");
  }
  SECTION("admitting a listed player who has no ticket of the match is a violation") {
    host_match(first_match_server, "M", {{ann.user}, {eve.user}});
    admit_player(first_match_server, eve, 1);
    expect_violation(invariant::roster_only_admission, eve_subject, "no ticket of the match");
  }
  SECTION("a team with more players than seats is a violation") {
    host_match(first_match_server, "M", {{ann.user, bob.user}, {}});
    expect_violation(invariant::roster_only_admission, "match M", "lists more players");
    admit_player(first_match_server, ann, 0);
    admit_player(first_match_server, bob, 0);
    REQUIRE(invariant_checker.violations.get_count() == 2);
    CHECK(invariant_checker.violations.get_recorded().back().detail.starts_with(
        "holds more players"));
  }
}

TEST_CASE_METHOD(checker_fixture, "a seat may be backfilled only after its player has lost it") {
  start_ann_and_bob_match();
  elapsed = 1s;
  bool is_seat_freed = true;
  SECTION("by leaving") {
    record_event(first_match_server, player_left{bob});
  }
  SECTION("by release_seat") {
    record_event(first_match_server, release_seat{bob.user});
  }
  SECTION("by a new search") {
    start_search(bob, "b2");
  }
  SECTION("a backfill of an occupied seat is a violation") {
    is_seat_freed = false;
  }
  start_search(eve, "e");
  record_match("e", "M");
  send_to_match(eve, "e", "R");
  host_match(first_match_server, "M", {{ann.user}, {eve.user}});
  admit_player(first_match_server, eve, 1);
  if (is_seat_freed)
    expect_no_violation();
  else
    expect_violation(invariant::roster_only_admission, "match M", "holds more players");
}

TEST_CASE_METHOD(checker_fixture, "a ticket ends once") {
  start_search(ann, "a");
  SECTION("ending twice is a violation") {
    record_match("a", "M");
    record_command(lobby_server, search_ended{{"a"}, ticket_outcome::canceled});
    expect_violation(invariant::single_ticket_or_seat, ann_subject, "ended twice");
  }
  SECTION("ending on a server that never created the ticket is a violation") {
    record_match("x", "M");
    expect_violation(invariant::single_ticket_or_seat, "ticket x", "never created it");
  }
}

TEST_CASE_METHOD(checker_fixture, "a visit is in one match at a time") {
  start_search(ann, "a1");
  start_search(ann, "a2");
  record_match("a1", "M");
  SECTION("a second match is a violation") {
    record_match("a2", "N");
    expect_violation(invariant::single_ticket_or_seat, ann_subject, "still in match M");
  }
  SECTION("a second match is allowed after the first released the player") {
    record_command(lobby_server, search_again{{"a1"}, {ann}});
    record_match("a2", "N");
    expect_no_violation();
  }
}

TEST_CASE_METHOD(checker_fixture, "a match teleport with no matched ticket is a violation") {
  start_search(ann, "a");
  send_to_match(ann, "a", "R");
  expect_violation(invariant::single_ticket_or_seat, ann_subject, "no seat");
}

TEST_CASE_METHOD(checker_fixture, "one ticket fills one seat") {
  start_search(ann, "a");
  start_server(first_match_server, "R");
  start_server(second_match_server, "S");
  duration match_start_time = 60s;
  const auto start_match_without_ann = [&](server_index server, const std::string& match,
                                           absence_reason reason) {
    host_match(server, match, {{ann.user}, {bob.user}});
    invariant_checker.on_command({simulation_time{match_start_time}, server},
                                 match_started{{match}, {}, {{ann.user, reason}}});
  };
  SECTION("two seats in one match are a violation") {
    host_match(first_match_server, "M", {{ann.user}, {ann.user}});
    expect_violation(invariant::single_ticket_or_seat, ann_subject, "two seats");
  }
  SECTION("seats in two matches are a violation") {
    start_match_without_ann(first_match_server, "M", absence_reason::no_show);
    start_match_without_ann(second_match_server, "N", absence_reason::no_show);
    expect_violation(invariant::single_ticket_or_seat, ann_subject, "two seats");
  }
  SECTION("a seat for a canceled ticket is a violation") {
    record_command(lobby_server,
                   search_ended{{"a"}, ticket_outcome::canceled, ticket_reason::requested});
    start_match_without_ann(first_match_server, "M", absence_reason::no_show);
    expect_violation(invariant::single_ticket_or_seat, ann_subject, "a seat and a cancel");
  }
  SECTION("a second seat is allowed if the first match started early enough to have ended") {
    match_start_time = 1s;
    start_match_without_ann(first_match_server, "M", absence_reason::no_show);
    start_match_without_ann(second_match_server, "N", absence_reason::no_show);
    expect_no_violation();
  }
  SECTION("a second seat is allowed once the first is freed") {
    start_match_without_ann(first_match_server, "M", absence_reason::already_teleporting);
    start_match_without_ann(second_match_server, "N", absence_reason::no_show);
    expect_no_violation();
  }
}

TEST_CASE_METHOD(checker_fixture,
                 "a running match that is abandoned before the host timeout is a violation") {
  start_ann_and_bob_match();
  const bool has_host_timed_out = GENERATE(false, true);
  elapsed = test_scenario.backend.handoff.started_host_absence - (has_host_timed_out ? 0s : 1s);
  record_command(first_match_server, match_ended{.reason = end_reason::abandoned});
  if (has_host_timed_out)
    expect_no_violation();
  else
    expect_violation(invariant::match_durability, "match M", "lost by the backend");
}

TEST_CASE_METHOD(
    checker_fixture,
    "rejecting all players of an announced match is a violation if they arrived in time") {
  match_ann_and_bob();
  const bool is_in_time = GENERATE(true, false);
  elapsed = is_in_time ? 10s : 61s;
  start_server(first_match_server, "R");
  record_event(first_match_server, player_joined{ann});
  record_event(first_match_server, player_joined{bob});
  record_call(first_match_server, ann, trackers::send_back, "s", "t");
  if (is_in_time)
    expect_violation(invariant::match_durability, "match M", "unknown");
  else
    expect_no_violation();
}

/// A checker that also observes storage writes. Ann and Bob are searching, and `record` is their
/// match "M".
struct storage_checker_fixture : checker_fixture {
  storage_checker_fixture() {
    invariant_checker.on_backend_fault({}, backend_fault::start);
    start_search(ann, "a");
    start_search(bob, "b");
  }

  void store_record() {
    ++record.revision;
    invariant_checker.on_match_stored(simulation_time{elapsed}, record);
  }

  match_record record{.id = {"M"},
                      .seats = {{.user = ann.user, .team = 0, .ticket = {"a"}, .party = "a"},
                                {.user = bob.user, .team = 1, .ticket = {"b"}, .party = "b"}},
                      .version = server_info{}.pool()};
};

TEST_CASE_METHOD(storage_checker_fixture, "announcing state that is not stored is a violation") {
  SECTION("a match") {
    record_match("a", "M");
    expect_violation(invariant::match_durability, "match M", "announced before");
  }
  SECTION("a seat") {
    store_record();
    start_search(eve, "e");
    record_match("e", "M");
    send_to_match(eve, "e", "R");
    expect_violation(invariant::match_durability, eve_subject, "seat that was not stored");
  }
  SECTION("a start") {
    store_record();
    start_server(first_match_server, "R");
    record_command(first_match_server, match_started{{"M"}});
    expect_violation(invariant::match_durability, "match M", "started before");
  }
}

TEST_CASE_METHOD(storage_checker_fixture, "stored state persists until its match has ended") {
  record.phase = match_phase::started;
  store_record();
  expect_no_violation();
  SECTION("reverting it is a violation") {
    record.phase = match_phase::gathering;
    store_record();
    expect_violation(invariant::match_durability, "match M", "earlier state");
  }
  SECTION("erasing it is a violation") {
    invariant_checker.on_match_erased(simulation_time{elapsed}, record);
    expect_violation(invariant::match_durability, "match M", "erased before");
  }
}

TEST_CASE_METHOD(storage_checker_fixture, "a stored match is consistent with its tickets") {
  std::string expected_detail;
  SECTION("in its version") {
    record.version = "live/2";
    expected_detail = "mixes versions";
  }
  SECTION("in its player data") {
    record.seats[1].skill = 9;
    expected_detail = "differs from its ticket";
  }
  SECTION("it accepts no new ticket once it is locked") {
    record.seating = seat_policy::locked;
    store_record();
    record.seats[1].ticket = {"b2"};
    expected_detail = "backfill was closed";
  }
  store_record();
  expect_violation(invariant::queue_rules_obeyed, "match M", expected_detail);
}

TEST_CASE_METHOD(storage_checker_fixture,
                 "a match server receives the player data of the original requests") {
  start_server(first_match_server, "R");
  match_hosted hosted_notification{
      {"M"}, test_scenario.get_queue().name, {{ann.user}}, {{.user = ann.user}}};
  std::string expected_detail = "wrong return destination";
  SECTION("the return destination") {}
  SECTION("the custom data") {
    hosted_notification.players[0].data = R"({"Forged":true})";
    expected_detail = "incorrect roster entry";
  }
  record_command(first_match_server, hosted_notification);
  expect_violation(invariant::queue_rules_obeyed, ann_subject, expected_detail);
}

TEST_CASE_METHOD(checker_fixture, "players are sent home only when the game requests it") {
  start_ann_and_bob_match();
  record_event(first_match_server, end_match{.send_home = false});
  record_event(first_match_server, release_seat{bob.user});
  record_call(first_match_server, bob, trackers::home, "h", "t1");
  expect_no_violation();
  record_call(first_match_server, ann, trackers::home, "h", "t2");
  expect_violation(invariant::consent_respected, ann_subject, "no valid reason");
}

TEST_CASE("ignoring preparation, a veto or a ready check is a violation") {
  scenario test_scenario = make_duel_scenario();
  test_scenario.model.prepare_time = 1s;
  test_scenario.backend.queues.front().match.ready_check = 10s;
  checker invariant_checker{test_scenario};
  invariant_checker.on_server_started({}, {});
  invariant_checker.on_event({}, player_joined{ann});
  const teleport_call teleport{{{"portal"}, {"p"}}, {ann}};
  std::string expected_detail;
  SECTION("no preparation time") {
    invariant_checker.on_command({}, teleport);
    expected_detail = "was teleported without preparation";
  }
  SECTION("a vetoed teleport") {
    invariant_checker.on_player_prepared({}, ann, teleport.order, true);
    invariant_checker.on_command({}, teleport);
    expected_detail = "was teleported despite a veto";
  }
  SECTION("an answer to a different ready check") {
    invariant_checker.on_event({}, search_request{{"a"}, "duel", {{ann}}});
    invariant_checker.on_command({}, ready_check{{"a"}, 2});
    invariant_checker.on_event({}, ready_answer{{"a"}, 1, ann});
    invariant_checker.on_command({}, search_ended{.ticket = {"a"}, .match = {"M"}});
    expected_detail = "was matched without being ready";
  }
  REQUIRE(invariant_checker.violations.get_count() == 1);
  CHECK(invariant_checker.violations.get_recorded().front().detail.starts_with(expected_detail));
}

TEST_CASE_METHOD(checker_fixture, "work that is unresolved at the end of the run is a violation") {
  SECTION("a search") {
    start_search(ann, "a");
    CHECK_FALSE(invariant_checker.are_all_requests_answered());
    finish_run();
    expect_violation(invariant::liveness, ann_subject, "no answer");
  }
  SECTION("a matched player") {
    start_search(ann, "a");
    record_match("a", "M");
    finish_run();
    expect_violation(invariant::liveness, ann_subject, "neither teleported nor released");
  }
  SECTION("a send whose failure was not reported") {
    record_event(lobby_server,
                 send_request{.tracker = {"portal"}, .send = {"p"}, .players = {ann}});
    record_command(lobby_server,
                   send_answered{.tracker = {"portal"}, .send = {"p"}, .players = {ann}});
    record_failed_portal_call("t1");
    finish_run();
    expect_violation(invariant::liveness, ann_subject, "neither teleported nor released");
  }
  SECTION("a canceled send with no answer") {
    record_event(lobby_server,
                 send_request{.tracker = {"portal"}, .send = {"p"}, .players = {ann}});
    record_event(lobby_server, cancel_send{{"portal"}, ann});
    finish_run();
    expect_violation(invariant::liveness, "send p", "never got an answer");
  }
  SECTION("an arrival that was neither admitted nor rejected") {
    start_server(first_match_server, "R");
    record_event(first_match_server, player_joined{eve});
    finish_run();
    expect_violation(invariant::liveness, eve_subject, "neither admitted");
  }
}

TEST_CASE_METHOD(checker_fixture,
                 "an unanswered teleport or a stopped server's search may stay unresolved") {
  match_ann_and_bob();
  SECTION("an unanswered teleport") {}
  SECTION("a stopped server") {
    start_search(eve, "e");
    invariant_checker.on_server_stopped(make_context(lobby_server));
  }
  CHECK(invariant_checker.are_all_requests_answered());
  finish_run();
  expect_no_violation();
}

}  // namespace
}  // namespace muster::bench
