// The checks of what players get: arrival_check, return_check and penalty_check.

#include <string>
#include <tuple>

#include <muster/bench/checker/checker.hpp>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

/// Ida and Jon are a party on one team of match "M", and Kim is the other team. None of them has
/// arrived on the match's server yet.
struct fairness_fixture {
  static constexpr server_index lobby{0};
  static constexpr server_index host{1};
  static constexpr player_ref ida{make_user_id(0), visit_id{1}};
  static constexpr player_ref jon{make_user_id(1), visit_id{2}};
  static constexpr player_ref kim{make_user_id(2), visit_id{3}};

  static scenario make_scenario(fault_profile faults) {
    scenario config = make_real_time_scenario({.player_count = 3, .faults = faults});
    config.backend.queues.front().teams = {{1, 2, 1}, {1, 2, 1}};
    config.backend.handoff.max_requeues = 0;
    return config;
  }

  explicit fairness_fixture(fault_profile faults = fault_profile::none,
                            feature_set features = all_link_features)
      : config(make_scenario(faults)) {
    invariant_checker.on_backend_fault({}, backend_fault::start);
    invariant_checker.on_server_started({.server = lobby}, {.id = {"L"}, .features = features});
    invariant_checker.on_server_started(
        {.server = host},
        {.id = {"H"}, .private_server = "R", .hosts_matches = true, .features = features});
    record_event(lobby, search_request{{"duo"}, "5v5", {{ida}, {jon}}});
    record_event(lobby, search_request{{"solo"}, "5v5", {{kim}}});
    store_record();
  }

  static seat make_seat(player_ref player, int team, const std::string& ticket) {
    return {.user = player.user,
            .team = team,
            .source = {"L"},
            .ticket = {ticket},
            .waited = 30s,
            .party = ticket};
  }

  void record_event(server_index server, const event& server_event) {
    invariant_checker.on_event({now, server}, server_event);
  }
  void record_command(server_index server, const command& server_command) {
    invariant_checker.on_command({now, server}, server_command);
  }
  void store_record() {
    ++record.revision;
    invariant_checker.on_match_stored(now, record);
  }

  seat& get_seat(player_ref player) { return record.seats.at(to_index(player.user)); }

  /// Other checks reject this admission, which has no teleport or roster. The tests ignore them.
  void join_host(player_ref player) {
    record_event(host, player_joined{player});
    record_command(host, player_admitted{record.id, player, get_seat(player).team});
  }
  void replace_player(player_ref player) {
    get_seat(player).lost = absence_reason::replaced;
    store_record();
  }
  void abort_match() {
    record.phase = match_phase::ended;
    record.ending = end_reason::aborted;
    store_record();
    record_command(host, match_ended{record.id, end_reason::aborted});
  }
  void send_off(player_ref player, const tracker_id& tracker) {
    record_command(host, teleport_call{{tracker, {"send"}}, {player}, 1, {"token"}});
  }

  /// Returns the details of all violations of `kind`, concatenated.
  [[nodiscard]] std::string get_details(invariant kind) const {
    std::string details;
    for (const violation& entry : invariant_checker.violations.get_recorded())
      if (entry.kind == kind) details += entry.detail;
    return details;
  }
  [[nodiscard]] std::string get_rejection_details() const {
    return get_details(invariant::no_unjustified_rejection);
  }
  [[nodiscard]] std::string get_return_details() const {
    return get_details(invariant::fair_return);
  }

  scenario config;
  checker invariant_checker{config};
  simulation_time now;
  match_record record{
      .id = {"M"},
      .start_minimums = {1, 1},
      .seats = {make_seat(ida, 0, "duo"), make_seat(jon, 0, "duo"), make_seat(kim, 1, "solo")},
      .hosts = {{"H"}},
      .version = server_info{}.pool()};
};

TEST_CASE_METHOD(fairness_fixture, "replacing a player who is on the match server is a violation") {
  join_host(kim);
  now += 6s;
  SECTION("after the ping timeout") {
    replace_player(kim);
    CHECK(get_rejection_details() == "was replaced while on the match server");
  }
  SECTION("unless the player has left") {
    record_event(host, player_left{kim});
    replace_player(kim);
    CHECK(get_rejection_details().empty());
  }
  SECTION("unless a failed commit delayed the decision") {
    invariant_checker.on_backend_fault(now, backend_fault::commit_failed);
    replace_player(kim);
    CHECK(get_rejection_details().empty());
  }
}

TEST_CASE_METHOD(fairness_fixture, "a replacement may race with an arrival for one ping timeout") {
  join_host(kim);
  now += 5s;
  replace_player(kim);
  CHECK(get_rejection_details().empty());
}

TEST_CASE_METHOD(fairness_fixture, "a late player keeps the seat while their party is present") {
  join_host(ida);
  now += 20s;
  replace_player(kim);
  CHECK(get_rejection_details().empty());
  replace_player(jon);
  CHECK(get_rejection_details() == "was replaced while their party was on the match server");
}

TEST_CASE("sending back a player who arrived in time is a violation only with no faults") {
  const auto [faults, arrival_time, is_violation] = GENERATE(
      std::tuple{fault_profile::none, 59s, true}, std::tuple{fault_profile::none, 61s, false},
      std::tuple{fault_profile::typical, 30s, false});
  fairness_fixture fixture{faults};
  fixture.replace_player(fairness_fixture::kim);
  fixture.now += arrival_time;
  fixture.join_host(fairness_fixture::kim);
  fixture.send_off(fairness_fixture::kim, trackers::send_back);
  CHECK(fixture.get_rejection_details().starts_with("arrived before the deadline") == is_violation);
}

TEST_CASE_METHOD(fairness_fixture, "with no faults, a match is aborted only for lack of players") {
  join_host(ida);
  SECTION("an abort before the deadline is a violation") {
    abort_match();
    CHECK(get_rejection_details().starts_with("was aborted before"));
  }
  SECTION("an abort with each team's minimum is a violation") {
    join_host(kim);
    now += 60s;
    abort_match();
    CHECK(get_rejection_details().starts_with("was aborted although"));
  }
  SECTION("an abort with an empty team is allowed") {
    now += 60s;
    abort_match();
    CHECK(get_rejection_details().empty());
  }
}

TEST_CASE_METHOD(fairness_fixture, "a player of an aborted match is told why in the next lobby") {
  join_host(ida);
  abort_match();
  send_off(ida, trackers::home);
  record_event(lobby, player_joined{ida});
  SECTION("no reason is a violation") {
    record_event(lobby, player_left{ida});
    CHECK(get_return_details().contains("was not told why"));
  }
  SECTION("the reason `finished` is a violation") {
    record_command(lobby, player_returned{ida, {}, return_reason::finished});
    CHECK(get_return_details().contains("had finished"));
  }
  SECTION("the reason `aborted` is none") {
    record_command(lobby, player_returned{ida, {}, return_reason::aborted});
    record_event(lobby, player_left{ida});
    CHECK(get_return_details().empty());
  }
}

TEST_CASE("a connector with no features need not answer a ping or show a reason") {
  const bool has_features = GENERATE(true, false);
  fairness_fixture fixture{fault_profile::typical,
                           has_features ? all_link_features : feature_set{}};
  fixture.join_host(fairness_fixture::kim);
  fixture.now += 20s;
  fixture.replace_player(fairness_fixture::kim);
  fixture.send_off(fairness_fixture::kim, trackers::send_back);
  fixture.record_event(fairness_fixture::lobby, player_joined{fairness_fixture::kim});
  fixture.record_event(fairness_fixture::lobby, player_left{fairness_fixture::kim});
  CHECK(fixture.get_rejection_details().empty() != has_features);
  CHECK(fixture.get_return_details().empty() != has_features);
}

TEST_CASE_METHOD(fairness_fixture,
                 "a player who was present at an abort keeps their waiting time") {
  join_host(kim);
  now += 60s;
  abort_match();
  record = {.id = {"N"}, .seats = {make_seat(kim, 0, "again")}};
  record.seats[0].waited = 1s;
  bool is_violation = false;
  SECTION("a shorter wait is a violation") {
    is_violation = true;
  }
  SECTION("a longer wait is none") {
    record.seats[0].waited = 31s;
  }
  SECTION("a backend crash may lose the wait") {
    invariant_checker.on_backend_fault(now, backend_fault::crash);
  }
  store_record();
  CHECK(get_return_details().contains("fell from 30.0 s to 1.0 s") == is_violation);
}

TEST_CASE_METHOD(fairness_fixture,
                 "only a player who was absent at an abort is charged a requeue") {
  join_host(ida);
  now += 60s;
  abort_match();
  const player_ref refused_player = GENERATE(true, false) ? ida : jon;
  record_event(lobby, search_request{{"again"}, "5v5", {{ida}, {jon}}});
  record_command(lobby, search_ended{.ticket = {"again"},
                                     .outcome = ticket_outcome::failed,
                                     .reason = ticket_reason::too_many_requeues,
                                     .user = refused_player.user});
  CHECK(get_return_details().contains("too_many_requeues") == (refused_player == ida));
}

}  // namespace
}  // namespace muster::bench
