#include <muster/actors/testing/scripted_engine.hpp>

#include "tests/actors/admin_fixture.hpp"

namespace muster::testing {
namespace {

using event_name_list = std::vector<std::string>;

struct telemetry_fixture : admin_fixture {
  std::vector<timeline_entry> get_timeline_entries(const timeline_subject& subject) {
    std::optional<timeline> subject_timeline;
    time.run_until_idle();
    test_backend.get_timeline(settings.id, subject,
                              [&](auto result) { subject_timeline = std::move(result); });
    time.run_until_idle();
    return subject_timeline.value().entries;
  }

  /// Returns each timeline entry of `subject` as its kind and reason, such as "call_failed
  /// Flooded".
  event_name_list get_event_names(const timeline_subject& subject) {
    event_name_list event_names;
    for (const timeline_entry& entry : get_timeline_entries(subject))
      event_names.push_back(std::string{to_string(entry.step)} + (entry.reason.empty() ? "" : " ") +
                            entry.reason);
    return event_names;
  }

  teleport_call get_last_call() const {
    return east_lobby.get_unacknowledged<teleport_call>().back();
  }

  void open_match_server_link(const teleport_call& call, bool is_admitted) {
    open_link request = match_server.make_open_request({ann});
    request.server = make_match_server_info("arena", call.order.options.server.value);
    request.snapshot.players.at(0).admitted = is_admitted;
    match_server.open_session(request);
    advance_time(1s);
    REQUIRE(match_server.get_unacknowledged<match_started>().size() == 1);
  }

  link_client match_server{time, test_backend, "arena"};
};

TEST_CASE_METHOD(telemetry_fixture, "each call, failure, retry and arrival is on the timeline") {
  report_and_advance({make_solo_search(ann, "solo")});
  const teleport_call first_call = get_last_call();
  report_and_advance({call_returned{first_call.token},
                      make_failure_event(first_call, ann, teleport_result::flooded)});
  advance_time(5s);
  report_and_advance({call_returned{get_last_call().token}, player_left{ann}});
  open_match_server_link(first_call, false);
  CHECK(get_stats().matches_running == 1);
  const match_row match = get_stats().match_rows.at(0);
  CHECK((match.queue == "solo" && match.seats == 1 && match.players == 1));
  match_server.send_events(1, {end_match{false}});
  REQUIRE(match_server.get_unacknowledged<match_ended>().size() == 1);

  CHECK(get_event_names(ann.user) == event_name_list{"searched", "matched", "called",
                                                     "call_failed Flooded", "called", "departed",
                                                     "arrived", "started", "match_ended finished"});
  CHECK(get_event_names(match.id) == event_name_list{"matched", "called", "call_failed Flooded",
                                                     "called", "departed", "hosted", "arrived",
                                                     "started", "match_ended finished"});
  CHECK(get_timeline_entries(ann.user).at(4).call == 2);
  CHECK(get_timeline_entries(ann.user).at(4).place == match_place);
  CHECK(get_event_names(bob.user).empty());

  const universe_stats stats = get_stats();
  const funnel& funnel_counts = stats.funnel;
  CHECK(std::array{funnel_counts.searched, funnel_counts.matched, funnel_counts.sent,
                   funnel_counts.arrived,
                   funnel_counts.started} == std::array<std::uint64_t, 5>{1, 1, 1, 1, 1});
  CHECK((stats.teleports.calls == 2 && stats.teleports.retries == 1));
  CHECK(stats.teleports.results == counter_map{{"Flooded", 1}, {"departed", 1}});
  CHECK((stats.matches_started == 1 && stats.matches_running == 0));
  CHECK(stats.matches_ended == counter_map{{"finished", 1}});
}

TEST_CASE_METHOD(telemetry_fixture,
                 "events repeated by a new link or a duplicate report are counted once") {
  const search_request search = make_solo_search(ann, "solo");
  report_and_advance({search});
  east_lobby.send_events(1, {search});
  reopen_link({ann}, {search});
  const teleport_call call = get_last_call();
  search_request sent_search = search;
  sent_search.match = east_lobby.get_unacknowledged<search_ended>().at(0).match;
  sent_search.sent = {ann};
  const std::vector<event> failure_events{
      sent_search, call_returned{call.token},
      make_failure_event(call, ann, teleport_result::unauthorized)};
  reopen_link({ann}, failure_events, {call});
  reopen_link({ann}, failure_events, {call});
  REQUIRE(east_lobby.get_unacknowledged<search_again>().size() == 1);

  CHECK(get_event_names(ann.user) == event_name_list{"searched", "matched", "called",
                                                     "call_failed Unauthorized",
                                                     "gave_up Unauthorized", "requeued"});
  CHECK(get_stats().funnel.lost_traveling == counter_map{{"requeued", 1}});
  CHECK(get_stats().failures.at(0).user == ann.user);
  CHECK((get_stats().servers == 1 && get_stats().links_opened == 4));
}

TEST_CASE_METHOD(telemetry_fixture, "a match server's new link starts its match only once") {
  report_and_advance({make_solo_search(ann, "solo")});
  const teleport_call call = get_last_call();
  open_match_server_link(call, false);
  open_match_server_link(call, false);
  advance_time(1min);
  CHECK(get_stats().matches_running == 0);
  open_match_server_link(call, true);
  const universe_stats stats = get_stats();
  CHECK((stats.funnel.arrived == 1 && stats.funnel.started == 1));
  CHECK((stats.matches_started == 1 && stats.matches_running == 1));
}

TEST_CASE_METHOD(telemetry_fixture, "a stuck player is listed until they leave") {
  report_and_advance({make_portal_send({ann})});
  const teleport_call call = get_last_call();
  report_and_advance({call_returned{call.token}});
  advance_time(40s);
  REQUIRE(get_stats().stuck.size() == 1);
  CHECK((get_stats().stuck[0].user == ann.user && get_stats().stuck[0].server.text == "east"));

  const bool leaves_by_snapshot = GENERATE(true, false);
  leaves_by_snapshot ? reopen_link({bob}, {}) : report_and_advance({player_left{ann}});
  CHECK(get_stats().stuck.empty());
  CHECK(get_stats().teleports.became_stuck == 1);
  CHECK(get_event_names(ann.user) == event_name_list{"called", "stuck", "departed"});
}

TEST_CASE_METHOD(telemetry_fixture,
                 "every searching player is counted as waiting, matched or lost") {
  report_and_advance(
      {make_solo_search(ann, "doubles"), make_search_request("pair", "doubles", {{bob}, {cat}})});
  CHECK(
      (get_stats_for_queue("doubles").tickets == 2 && get_stats_for_queue("doubles").players == 3));
  CHECK(get_stats_for_queue("doubles").held_by.at("players").tickets == 2);

  report_and_advance({cancel_search{{"pair"}}, make_solo_search(dan, "duel"), player_left{ann}});
  time.advance(1min);
  const universe_stats stats = get_stats();
  CHECK(stats.funnel.searched == 4);
  CHECK(stats.funnel.lost_searching ==
        counter_map{{"link_lost", 1}, {"player_left", 1}, {"requested", 2}});
  CHECK(stats.servers == 0);
  CHECK(running<game_server_actor>().empty());
}

TEST_CASE_METHOD(telemetry_fixture,
                 "a call that throws is recorded as failed only for its own players") {
  report_and_advance({make_search_request("pair", "doubles", {{ann}, {bob}}),
                      make_solo_search(cat, "doubles"), make_solo_search(dan, "doubles")});
  const auto calls = east_lobby.get_unacknowledged<teleport_call>();
  const auto pair_call = std::ranges::find(
      calls, send_id{"pair"}, [](const teleport_call& call) { return call.order.send; });
  REQUIRE(pair_call != calls.end());
  report_and_advance({call_threw{pair_call->token}, player_left{bob}});
  CHECK(get_event_names(bob.user) ==
        event_name_list{"searched", "matched", "called", "call_failed threw", "left"});
  CHECK(get_event_names(ann.user).at(3) == "call_failed threw");
  CHECK(get_event_names(cat.user) == event_name_list{"searched", "matched", "called"});
}

TEST_CASE_METHOD(telemetry_fixture,
                 "a game's error message is truncated and its reserved id is redacted") {
  report_and_advance({make_solo_search(ann, "solo")});
  const teleport_call call = get_last_call();
  std::string long_suffix;
  while (long_suffix.size() < 600) long_suffix += "é";
  report_and_advance(
      {call_threw{call.token, "no " + call.order.options.server.value + ", " + long_suffix}});
  CHECK(get_timeline_entries(ann.user).at(3).text == "no [hidden], " + long_suffix.substr(0, 186));
}

TEST_CASE_METHOD(telemetry_fixture,
                 "the statistics count all servers and list a limited number of rows") {
  for (int server_number = 0; server_number < 150; ++server_number) {
    link_client server{time, test_backend, "lobby-" + std::to_string(server_number)};
    server.open_session(server.make_open_request({eve}));
  }
  const universe_stats stats = get_stats();
  CHECK((stats.servers == 151 && stats.players == 154));
  CHECK(stats.server_rows.size() == universe_stats::max_rows);
  CHECK(stats.server_rows.at(0).id.text == "east");
  REQUIRE(stats.server_groups.size() == 1);
  CHECK(stats.server_groups[0].servers == 151);
}

TEST_CASE_METHOD(telemetry_fixture,
                 "a statistics query for a universe that is not running returns no value") {
  std::optional<bool> is_known;
  test_backend.get_stats({"other"}, [&](const auto& stats) { is_known = stats.has_value(); });
  CHECK(is_known == false);
}

}  // namespace
}  // namespace muster::testing
