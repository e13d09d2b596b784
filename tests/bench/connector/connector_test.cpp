#include <muster/bench/connector/connector.hpp>

#include <algorithm>
#include <vector>

#include <muster/bench/platform/return_data.hpp>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

constexpr player_ref amy{make_user_id(0), visit_id{1}};
constexpr player_ref ben{make_user_id(1), visit_id{2}};
constexpr player_ref cal{make_user_id(2), visit_id{3}};

/// Runs a connector on a match server. The test acts as the engine, the game and the backend.
struct connector_fixture : script_host {
  connector_fixture() {
    test_connector.handle_event(player_joined{amy});
    test_connector.handle_event(player_joined{ben});
    reopen_link();
  }

  [[nodiscard]] const server_info& get_info() const override { return server; }
  [[nodiscard]] server_time get_server_time() const override {
    return server_time{task_scheduler.now().time_since_epoch()};
  }
  random_generator& get_rng() override { return seeded_generator; }
  void schedule_after(duration delay, scheduler::task action) override {
    task_scheduler.schedule_after(delay, std::move(action));
  }
  void execute_command(const command& backend_command) override {
    executed_commands.push_back(backend_command);
  }
  preparation_result prepare_player(player_ref player, const teleport_params&) override {
    return {5s, player == ben};
  }
  [[nodiscard]] std::string_view get_join_data(player_ref) const override { return join_data; }
  std::string generate_request_id() override { return "generated"; }
  void announce_search(const search_request& search) override {
    announced_searches.push_back(search);
  }
  void send_request_async(link_request&& request, duration, reply_handler on_reply) override {
    if (is_backend_unavailable) return schedule_after(1s, [on_reply] { on_reply(std::nullopt); });
    pending_requests.emplace_back(std::move(request), std::move(on_reply));
  }
  void finish_closing() override { is_closed = true; }

  /// Advances the clock until a `Request` is pending, removes it, and returns it with its reply
  /// handler.
  template <class Request>
  std::pair<Request, reply_handler> take_request() {
    const auto has_requested_type = [](const auto& entry) {
      return std::holds_alternative<Request>(entry.first);
    };
    while (std::ranges::none_of(pending_requests, has_requested_type) &&
           task_scheduler.get_next_due_time() != simulation_time::max())
      task_scheduler.advance_to(task_scheduler.get_next_due_time());
    const auto it = std::ranges::find_if(pending_requests, has_requested_type);
    REQUIRE(it != pending_requests.end());
    std::pair request_and_handler{std::get<Request>(it->first), it->second};
    pending_requests.erase(it);
    return request_and_handler;
  }

  /// Rejects the current link as unknown, if there is one, then accepts the next link and returns
  /// its snapshot.
  snapshot reopen_link() {
    if (!link.empty()) take_request<poll_commands>().second(link_error::unknown_link);
    return accept_link();
  }

  snapshot accept_link() {
    auto [open_request, send_reply] = take_request<open_link>();
    pending_requests.clear();
    link = open_request.link;
    next_command_number = 1;
    send_reply(link_opened{{"session"}});
    return open_request.snapshot;
  }

  void deliver_commands(std::vector<command> commands) {
    const std::uint64_t first_number =
        std::exchange(next_command_number, next_command_number + commands.size());
    take_request<poll_commands>().second(command_batch{link, first_number, std::move(commands)});
  }

  void disconnect_backend() {
    is_backend_unavailable = true;
    take_request<poll_commands>().second(std::nullopt);
  }

  static teleport_call make_call(std::vector<player_ref> players, const tracker_id& tracker,
                                 const std::string& send_name) {
    teleport_call call{{tracker, {send_name}}, std::move(players), 1, {"token"}};
    call.order.expires = server_time{1h};
    return call;
  }

  server_info server{
      .id = {"job"}, .private_server = "R", .hosts_matches = true, .features = all_link_features};
  std::string join_data;
  scheduler task_scheduler;
  random_generator seeded_generator{1};
  connector_settings settings;
  std::vector<std::pair<link_request, reply_handler>> pending_requests;
  std::vector<command> executed_commands;
  std::vector<search_request> announced_searches;
  link_id link;
  std::uint64_t next_command_number = 1;
  bool is_backend_unavailable = false;
  bool is_closed = false;
  connector test_connector{*this, settings};
};

TEST_CASE_METHOD(connector_fixture,
                 "events are resent with the same sequence numbers and updated ages") {
  test_connector.handle_event(search_request{{"t"}, "duel", {{amy}}});
  take_request<report_events>().second(std::nullopt);
  test_connector.handle_event(cancel_search{{"t"}});

  auto [resent_report, send_reply] = take_request<report_events>();
  CHECK(resent_report.first == 1);
  REQUIRE(resent_report.events.size() == 2);
  CHECK(std::get<search_request>(resent_report.events[0]).age ==
        task_scheduler.now().time_since_epoch());

  send_reply(events_applied{2});
  test_connector.handle_event(end_match{});
  CHECK(take_request<report_events>().first.first == 3);
}

TEST_CASE_METHOD(connector_fixture,
                 "a pending poll is hedged with a second poll while a command is expected") {
  const reply_handler reply_to_first_poll = take_request<poll_commands>().second;
  const reply_handler reply_to_second_poll = take_request<poll_commands>().second;
  CHECK(task_scheduler.now().time_since_epoch() == settings.poll_hedge_interval);

  reply_to_first_poll(command_batch{link, 1, {kick_player{amy}}});
  CHECK(executed_commands.size() == 1);
  reply_to_second_poll(command_batch{link, 1, {kick_player{amy}}});
  CHECK(executed_commands.size() == 1);
  CHECK(std::ranges::count_if(pending_requests, [](const auto& entry) {
          return std::holds_alternative<poll_commands>(entry.first);
        }) == 1);
}

TEST_CASE_METHOD(connector_fixture, "a repeated command is executed once") {
  deliver_commands({kick_player{amy}});
  take_request<poll_commands>().second(
      command_batch{link, 1, {kick_player{amy}, kick_player{ben}}});
  CHECK(executed_commands.size() == 2);
  CHECK(take_request<poll_commands>().first.ack == 2);
}

TEST_CASE_METHOD(connector_fixture, "the commands of an abandoned link are ignored") {
  const reply_handler reply_to_old_poll = take_request<poll_commands>().second;
  test_connector.handle_event(end_match{});
  take_request<report_events>().second(link_error::unknown_link);
  reply_to_old_poll(command_batch{link, 1, {kick_player{amy}}});
  CHECK(executed_commands.empty());
  CHECK(take_request<open_link>().first.link != link);
}

TEST_CASE_METHOD(connector_fixture,
                 "a teleport skips players for whom the command is no longer valid") {
  test_connector.handle_event(
      send_request{.tracker = {"portal"}, .send = {"p"}, .players = {amy, ben}});
  teleport_call call = make_call({amy, ben}, {"portal"}, "p");
  call_rejection_reason expected_reason = call_rejection_reason::expired;
  std::vector<player_ref> expected_players{amy};
  SECTION("a visit that has ended") {
    test_connector.handle_event(player_left{ben});
    expected_reason = call_rejection_reason::visit_ended;
  }
  SECTION("a canceled send") {
    test_connector.handle_event(cancel_send{{"portal"}, ben});
    expected_reason = call_rejection_reason::canceled;
  }
  SECTION("a command that has expired") {
    call.order.expires = get_server_time();
    expected_players.clear();
  }
  deliver_commands({call});
  CHECK((executed_commands.empty()
             ? std::vector<player_ref>{}
             : std::get<teleport_call>(executed_commands.front()).players) == expected_players);
  CHECK(std::get<call_refused>(take_request<report_events>().first.events.back()).reason ==
        expected_reason);
}

TEST_CASE_METHOD(connector_fixture,
                 "a teleport waits for the game's preparation only until the prepare timeout") {
  teleport_call call = make_call({amy, ben}, trackers::home, "h");
  call.order.prepare = 2s;
  deliver_commands({call});
  task_scheduler.run_for(1s);
  CHECK(executed_commands.empty());
  task_scheduler.run_for(1s);
  CHECK(std::get<teleport_call>(executed_commands.at(0)).players == std::vector{amy});
  CHECK(std::get<call_refused>(take_request<report_events>().first.events.back()).reason ==
        call_rejection_reason::held_back);
}

TEST_CASE_METHOD(connector_fixture, "a snapshot has the game's latest requests for its match") {
  test_connector.handle_event(set_seating{true});
  test_connector.handle_event(set_seating{false});
  test_connector.handle_event(release_seat{amy.user});
  test_connector.handle_event(release_seat{ben.user});
  test_connector.handle_event(player_left{ben});
  deliver_commands({match_hosted{{"M"}}});

  const snapshot link_snapshot = reopen_link();
  REQUIRE(link_snapshot.events.size() == 2);
  CHECK_FALSE(std::get<set_seating>(link_snapshot.events[0]).open);
  CHECK(std::get<release_seat>(link_snapshot.events[1]).user == amy.user);
}

TEST_CASE_METHOD(connector_fixture,
                 "a snapshot has the unresolved events in their original order") {
  test_connector.handle_event(search_request{{"t"}, "duel", {{amy}, {ben}}});
  deliver_commands(
      {search_ended{.ticket = {"t"}, .match = {"M"}}, make_call({amy, ben}, trackers::match, "t")});
  test_connector.handle_event(teleport_init_failed{ben, {"token"}});
  test_connector.handle_event(call_returned{{"token"}});

  const snapshot link_snapshot = reopen_link();
  CHECK(link_snapshot.players.size() == 2);
  REQUIRE(link_snapshot.teleports.size() == 2);
  CHECK(link_snapshot.teleports[1].players == std::vector{ben});
  REQUIRE(link_snapshot.events.size() == 3);
  CHECK(std::get<search_request>(link_snapshot.events[0]).match.text == "M");
  CHECK(std::get<search_request>(link_snapshot.events[0]).sent == std::vector{amy, ben});
  CHECK(std::holds_alternative<teleport_init_failed>(link_snapshot.events[1]));
  CHECK(std::holds_alternative<call_returned>(link_snapshot.events[2]));

  test_connector.handle_event(player_left{amy});
  deliver_commands({teleport_failed{trackers::match, {"t"}, ben}, handoff_failed{{"t"}, ben}});
  const snapshot final_snapshot = reopen_link();
  CHECK(final_snapshot.teleports.empty());
  CHECK(final_snapshot.events.empty());
}

TEST_CASE_METHOD(connector_fixture,
                 "a requeued search keeps the skills and the waiting time of the previous search") {
  test_connector.handle_event(search_request{
      .ticket = {"t"}, .queue = "duel", .players = {{amy, 7}, {ben, 9}}, .waited = 5s});
  task_scheduler.run_for(3s);
  deliver_commands({search_ended{.ticket = {"t"}, .match = {"M"}}, search_again{{"t"}, {ben}}});
  REQUIRE(announced_searches.size() == 1);
  CHECK(announced_searches[0].ticket.text == "generated");
  CHECK(announced_searches[0].waited == 8s);
  REQUIRE(announced_searches[0].players.size() == 1);
  CHECK(announced_searches[0].players[0].skill == 9);
}

TEST_CASE_METHOD(connector_fixture, "notifications that a new link repeats reach the game once") {
  const std::vector<command> notifications{match_hosted{{"M"}}, player_admitted{{"M"}, amy},
                                           match_started{{"M"}}, match_ended{{"M"}}};
  deliver_commands(notifications);
  CHECK(reopen_link().players.at(0).admitted);
  deliver_commands(notifications);
  CHECK(executed_commands.size() == notifications.size());

  deliver_commands({match_hosted{.match = {"M"}, .teams = {{ben.user}}}});
  CHECK(executed_commands.size() == notifications.size() + 1);
}

TEST_CASE_METHOD(
    connector_fixture,
    "with the backend unavailable, a portal sends the players who have no pending teleport") {
  deliver_commands({make_call({ben}, trackers::send_back, "s")});
  executed_commands.clear();
  disconnect_backend();
  test_connector.handle_event(
      send_request{.tracker = {"portal"}, .send = {"p"}, .players = {amy, ben}});
  task_scheduler.run_for(10s);
  REQUIRE(executed_commands.size() == 2);
  CHECK(std::get<send_answered>(executed_commands[0]).skipped == std::vector{ben});
  CHECK(std::get<teleport_call>(executed_commands[1]).players == std::vector{amy});

  is_backend_unavailable = false;
  CHECK(accept_link().teleports.at(0).order.policy == policy_name::once);
}

TEST_CASE_METHOD(
    connector_fixture,
    "with the backend unavailable, admitted players are sent home and others are kicked") {
  const bool is_legacy = GENERATE(false, true);
  if (is_legacy) server.features = {};
  deliver_commands({player_admitted{{"M"}, amy}});
  executed_commands.clear();
  disconnect_backend();
  test_connector.handle_event(end_match{});
  task_scheduler.run_for((is_legacy ? 1min : 15min) - 1s);
  REQUIRE(executed_commands.size() == 2);
  CHECK(std::get<teleport_call>(executed_commands[0]).order.tracker == trackers::home);
  CHECK(std::get<teleport_call>(executed_commands[0]).players == std::vector{amy});
  CHECK(std::get<teleport_stuck>(executed_commands[1]).player == amy);
  task_scheduler.run_for(2s);
  CHECK(std::get<kick_player>(executed_commands.at(2)).player == ben);
}

TEST_CASE_METHOD(connector_fixture,
                 "a closing server waits until it is empty and all departures are acknowledged") {
  test_connector.handle_event(server_closing{});
  test_connector.handle_event(player_left{amy});
  take_request<report_events>().second(events_applied{2});
  test_connector.handle_event(player_left{ben});
  CHECK_FALSE(is_closed);
  take_request<report_events>().second(events_applied{3});
  CHECK(is_closed);
}

TEST_CASE_METHOD(connector_fixture, "a server that closes for moderation teleports nobody") {
  test_connector.handle_event(server_closing{.moderation = true});
  deliver_commands({make_call({amy}, trackers::home, "h")});
  CHECK(executed_commands.empty());
  take_request<report_events>().second(events_applied{2});
  CHECK(is_closed);
}

TEST_CASE_METHOD(connector_fixture,
                 "with the backend unavailable, the roster admits until the next one revokes") {
  deliver_commands({match_hosted{{"M"}, "duel", {{}, {amy.user}}, {{amy.user}}}});
  executed_commands.clear();
  disconnect_backend();
  task_scheduler.run_for(10s);
  REQUIRE(executed_commands.size() == 1);
  CHECK(std::get<player_admitted>(executed_commands[0]).player == amy);
  CHECK(std::get<player_admitted>(executed_commands[0]).team == 1);

  is_backend_unavailable = false;
  CHECK(std::ranges::count(accept_link().players, true, &player_joined::admitted) == 1);
  deliver_commands({match_hosted{{"M"}}});
  CHECK(std::ranges::count(accept_link().players, true, &player_joined::admitted) == 0);
}

TEST_CASE_METHOD(connector_fixture, "a poll names the last event that is due and unacknowledged") {
  test_connector.handle_event(player_joined{cal});
  deliver_commands({ping{}});
  const poll_commands poll = take_request<poll_commands>().first;
  CHECK(poll.ack == 1);
  CHECK(poll.due_events == 1);
  CHECK(executed_commands.empty());
}

TEST_CASE_METHOD(connector_fixture, "a snapshot reports a player as loading until they load") {
  test_connector.handle_event(player_joined{.player = cal, .loading = true});
  CHECK(std::ranges::count(reopen_link().players, true, &player_joined::loading) == 1);
  test_connector.handle_event(player_loaded{cal});
  CHECK(std::ranges::count(reopen_link().players, true, &player_joined::loading) == 0);
}

TEST_CASE_METHOD(connector_fixture, "a revoked seat cancels a call that is in preparation") {
  teleport_call call = make_call({amy}, trackers::match, "t");
  call.order.prepare = 2s;
  deliver_commands({call, seat_revoked{{"t"}, amy}});
  CHECK(std::get<call_refused>(take_request<report_events>().first.events.back()).reason ==
        call_rejection_reason::canceled);
}

TEST_CASE_METHOD(connector_fixture, "a lobby shows a return reason once, and resumes the search") {
  server = {.id = {"job"}, .features = all_link_features};
  const return_reason reason = GENERATE(return_reason::interrupted, return_reason::finished);
  join_data = format_return_data(reason);
  test_connector.handle_event(player_joined{cal});
  CHECK(std::get<player_returned>(executed_commands.at(0)).reason == reason);

  const resume_search resumed{.queue = "duel", .players = {{cal}}, .waited = 9s};
  deliver_commands({player_returned{cal, {"M"}, return_reason::interrupted}, resumed, resumed});
  if (reason == return_reason::finished) {
    CHECK(executed_commands.size() == 1);
  } else {
    CHECK(executed_commands.size() == 2);
    REQUIRE(announced_searches.size() == 1);
    CHECK(announced_searches[0].waited == 9s);
  }
}

TEST_CASE_METHOD(connector_fixture, "the game's search cancels an automatic one first") {
  deliver_commands({resume_search{.queue = "duel", .players = {{amy}}}});
  test_connector.handle_event(search_request{{"own"}, "duel", {{amy}}});
  const std::vector<event> events = take_request<report_events>().first.events;
  REQUIRE(events.size() == 3);
  CHECK(std::get<cancel_search>(events[1]).ticket.text == "generated");
  CHECK(std::get<search_request>(events[2]).ticket.text == "own");
}

}  // namespace
}  // namespace muster::bench
