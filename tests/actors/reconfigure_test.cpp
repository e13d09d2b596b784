#include <muster/actors/matcher/match_function.hpp>
#include <muster/actors/testing/scripted_engine.hpp>
#include <muster/messages/wire/enum_names.hpp>

#include "tests/actors/admin_fixture.hpp"

namespace muster::testing {
namespace {

/// Returns the sorted outcomes of the searches of `server`, each formatted like "ticket-1 matched".
std::vector<std::string> get_ticket_outcomes(const link_client& server) {
  std::vector<std::string> outcomes;
  for (const search_ended& search_result : server.get_unacknowledged<search_ended>()) {
    outcomes.push_back(search_result.ticket.text + " " +
                       std::string{search_result.reason ? wire::to_string(*search_result.reason)
                                                        : wire::to_string(search_result.outcome)});
  }
  std::ranges::sort(outcomes);
  return outcomes;
}

using string_list = std::vector<std::string>;

TEST_CASE_METHOD(
    admin_fixture,
    "a paused queue keeps its tickets in order and reports the pause as the wait reason") {
  settings.orders.pauses = {{"duel"}};
  apply_settings();
  for (const player_ref& player : {cat, ann, bob})
    report_and_advance({make_solo_search(player, "duel")});
  advance_time(get_queue_rules("duel").ticket_ttl + 1min);
  report_and_advance({ask_status{{"ticket-1"}}});
  CHECK(get_ticket_outcomes(east_lobby).empty());
  CHECK(east_lobby.get_unacknowledged<search_status>().at(0).held_by.kind ==
        wait_reason_kind::paused);
  CHECK(get_stats_for_queue("duel").paused);
  CHECK(get_stats_for_queue("duel").held_by.at("paused").tickets == 3);

  settings.orders = {};
  apply_settings();
  advance_time(get_queue_rules("duel").ticket_ttl - 10s);
  CHECK(get_ticket_outcomes(east_lobby) == string_list{"ticket-1 matched", "ticket-3 matched"});
  advance_time(20s);
  CHECK(get_ticket_outcomes(east_lobby).at(1) == "ticket-2 expired");
}

TEST_CASE_METHOD(admin_fixture, "a pause persists across a restart of the universe") {
  settings.orders.pauses = {{"solo"}};
  settings.teleports.deadline = 20s;
  apply_settings();
  CHECK_FALSE(east_lobby.is_linked());
  reopen_link({ann}, {make_solo_search(ann, "solo")});
  CHECK(get_ticket_outcomes(east_lobby).empty());
  CHECK(get_stats_for_queue("solo").tickets == 1);
}

TEST_CASE_METHOD(admin_fixture,
                 "a drained server rejects new searches and completes existing ones") {
  report_and_advance({make_solo_search(ann, "duel")});
  settings.orders.drains = {GENERATE(server_drain{.version = ""},
                                     server_drain{.place = lobby_place},
                                     server_drain{.server = server_id{"east"}})};
  apply_settings();
  search_request requeued_search = make_solo_search(cat, "duel");
  requeued_search.waited = 1s;
  report_and_advance({make_solo_search(bob, "duel"), requeued_search});
  CHECK(get_ticket_outcomes(east_lobby) ==
        string_list{"ticket-1 matched", "ticket-2 draining", "ticket-3 matched"});
  CHECK(get_stats().drains.at(0).players == 4);

  report_and_advance({player_left{ann}, player_left{bob}, player_left{cat}, player_left{dan}});
  CHECK(get_stats().drains.at(0).servers == 1);
  CHECK(get_stats().drains.at(0).players == 0);
}

TEST_CASE_METHOD(admin_fixture, "a drain applies only to servers that match all of its fields") {
  settings.orders.drains = {{.version = "other", .place = lobby_place}};
  apply_settings();
  report_and_advance({make_solo_search(ann, "solo")});
  CHECK(get_ticket_outcomes(east_lobby) == string_list{"ticket-1 matched"});
  CHECK(get_stats().draining_servers == 0);
}

TEST_CASE_METHOD(admin_fixture,
                 "a ticket keeps waiting under its queue's new rules and keeps its age") {
  report_and_advance(
      {make_solo_search(ann, "doubles"), make_search_request("pair", "doubles", {{bob}, {cat}})});
  advance_time(1min);
  get_queue_rules("doubles").teams = {{}, {}};
  get_queue_rules("doubles").place = dungeon_place;
  apply_settings();
  CHECK(get_ticket_outcomes(east_lobby) == string_list{"pair cannot_match"});
  CHECK(get_stats_for_queue("doubles").longest_wait == 61s);

  report_and_advance({make_solo_search(dan, "doubles")});
  CHECK(get_ticket_outcomes(east_lobby) ==
        string_list{"pair cannot_match", "ticket-1 matched", "ticket-4 matched"});
  CHECK(east_lobby.get_unacknowledged<teleport_call>().at(0).order.place == dungeon_place);
}

TEST_CASE_METHOD(admin_fixture,
                 "a party's skill is its exact mean, so it matches at exactly the skill spread") {
  get_queue_rules("duel").teams = {{1, 3, 1}, {1, 3, 1}};
  get_queue_rules("duel").skill_spread = 100;
  apply_settings();
  report_and_advance({make_search_request("trio", "duel", {{ann, 1500}, {bob, 1574}, {cat, 1000}}),
                      make_search_request("one", "duel", {{dan, 1458}})});
  CHECK(get_ticket_outcomes(east_lobby) == string_list{"one matched", "trio matched"});
}

TEST_CASE_METHOD(admin_fixture, "adding and removing queues ends no link") {
  report_and_advance({make_solo_search(ann, "duel")});
  const queue_rules duel_rules = get_queue_rules("duel");
  get_queue_rules("duel").name = "rematch";
  apply_settings();
  report_and_advance({make_solo_search(bob, "duel"), make_solo_search(cat, "rematch")});
  CHECK(get_ticket_outcomes(east_lobby) ==
        string_list{"ticket-1 unknown_queue", "ticket-2 unknown_queue"});
  CHECK(get_stats_for_queue("rematch").tickets == 1);

  settings.queues.push_back(duel_rules);
  apply_settings();
  report_and_advance({make_solo_search(dan, "duel")});
  CHECK(get_stats_for_queue("duel").tickets == 1);
}

TEST_CASE_METHOD(admin_fixture, "a match that is being stored outlives its queue") {
  time.set_disk_latency([] { return duration{5s}; });
  report_and_advance({make_solo_search(ann, "solo")});
  settings.queues = {};
  apply_settings();
  advance_time(10s);
  const teleport_call call = east_lobby.get_unacknowledged<teleport_call>().at(0);

  link_client match_server{time, test_backend, "arena"};
  open_link request = match_server.make_open_request({ann});
  request.server = make_match_server_info("arena", call.order.options.server.value);
  match_server.open_session(request);
  advance_time(20s);
  CHECK(match_server.get_unacknowledged<match_started>().size() == 1);
}

TEST_CASE_METHOD(admin_fixture,
                 "new rules cancel a ready check, and a reload with the same rules does not") {
  get_queue_rules("solo").match.ready_check = 20s;
  if (GENERATE(false, true))
    get_queue_rules("solo").make_matcher = [](const queue_rules& rules) {
      return make_matcher(rules);
    };
  apply_settings();
  report_and_advance({make_solo_search(ann, "solo")});
  get_queue_rules("duel").ticket_ttl = 1min;
  settings.orders.pauses = {{"duel"}};
  apply_settings();
  CHECK(east_lobby.get_unacknowledged<ready_check_off>().empty());

  get_queue_rules("solo").match.ready_check.reset();
  apply_settings();
  advance_time(1s);
  CHECK(east_lobby.get_unacknowledged<ready_check_off>().size() == 1);
  CHECK(get_ticket_outcomes(east_lobby) == string_list{"ticket-1 matched"});
}

TEST_CASE_METHOD(admin_fixture, "the last of several consecutive reconfigurations takes effect") {
  report_and_advance({make_solo_search(ann, "duel")});
  const bool needs_restart = GENERATE(false, true);
  for (const int seat_count : {3, 2, 1}) {
    get_queue_rules("duel").teams = {{seat_count, seat_count, seat_count}};
    if (needs_restart) settings.teleports.deadline += 1s;
    test_backend.reconfigure({settings});
  }
  time.run_until_idle();
  needs_restart ? reopen_link({ann}, {make_solo_search(ann, "duel")}) : advance_time(1s);
  CHECK(get_ticket_outcomes(east_lobby) == string_list{"ticket-1 matched"});
}

TEST_CASE_METHOD(admin_fixture,
                 "a queue that is removed and added again during a claim loses no ticket") {
  time.set_disk_latency([] { return duration{5s}; });
  report_and_advance({make_solo_search(ann, "solo")});
  const auto original_queues = std::exchange(settings.queues, {});
  apply_settings();
  settings.queues = original_queues;
  apply_settings();
  report_and_advance({make_solo_search(bob, "solo")});
  advance_time(15s);
  CHECK(get_ticket_outcomes(east_lobby) == string_list{"ticket-1 matched", "ticket-2 matched"});
  CHECK(get_stats_for_queue("solo").matches == 2);
}

TEST_CASE_METHOD(
    admin_fixture,
    "open seats are backfilled after a reconfiguration only if the teams are unchanged") {
  report_and_advance({make_solo_search(ann, "duel"), make_solo_search(bob, "duel")});
  const teleport_call call = east_lobby.get_unacknowledged<teleport_call>().at(0);
  report_and_advance({call_returned{call.token},
                      make_failure_event(call, call.players.at(0), teleport_result::unauthorized)});
  const bool has_same_teams = GENERATE(true, false);
  get_queue_rules("duel").ticket_ttl = 5min;
  if (!has_same_teams) get_queue_rules("duel").teams.emplace_back();
  apply_settings();
  report_and_advance({make_solo_search(cat, "duel")});
  CHECK(get_ticket_outcomes(east_lobby).size() == (has_same_teams ? 3 : 2));
}

TEST_CASE_METHOD(admin_fixture,
                 "adding and removing a universe keeps the links of the other universes") {
  link_client other_universe_server{time, test_backend, "west", {"other"}};
  test_backend.reconfigure({settings, {.id = {"other"}}});
  time.run_until_idle();
  other_universe_server.open_session(other_universe_server.make_open_request({}));

  apply_settings();
  other_universe_server.send_poll(0);
  CHECK(other_universe_server.get_replies().take<link_error>() == link_error::unavailable);
  CHECK(east_lobby.is_linked());
}

TEST_CASE_METHOD(admin_fixture, "a custom match function forms a queue's matches") {
  get_queue_rules("duel").make_matcher =
      make_matcher_factory([](std::span<const candidate> candidates, time_point) {
        if (candidates.size() < 3) return std::vector<match_proposal>{};
        const match_proposal oldest_and_newest_proposal{
            {{candidates.front().key}, {candidates.back().key}}};
        // The duplicate is invalid.
        return std::vector{oldest_and_newest_proposal, oldest_and_newest_proposal};
      });
  apply_settings();
  for (const player_ref& player : {ann, bob, cat})
    report_and_advance({make_solo_search(player, "duel")});
  CHECK(get_ticket_outcomes(east_lobby) == string_list{"ticket-1 matched", "ticket-3 matched"});
  CHECK(get_stats_for_queue("duel").tickets == 1);
}

}  // namespace
}  // namespace muster::testing
