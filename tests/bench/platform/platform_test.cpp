#include <muster/bench/platform/platform.hpp>

#include <vector>

#include "tests/catch.hpp"

namespace muster::bench {
namespace {

/// Appends each event to `event_log`, and completes a server shutdown immediately.
struct recording_strategy final : strategy {
  recording_strategy(script_host& host, std::vector<event>& event_log)
      : host(host), event_log(event_log) {}

  void handle_event(event&& server_event) override {
    if (std::holds_alternative<server_closing>(server_event)) host.finish_closing();
    event_log.push_back(std::move(server_event));
  }

  script_host& host;
  std::vector<event>& event_log;
};

struct counting_backend final : transport {
  void send_link_request(server_index, link_request&&, duration, reply_handler on_reply) override {
    ++request_count;
    on_reply(events_applied{});
  }

  int request_count = 0;
};

/// A simulated platform with one lobby of 51 players. No fault occurs until a test sets a fault
/// rate.
struct platform_fixture {
  platform_fixture() {
    simulated_platform.open_lobbies();
    for (std::size_t index = 0; index < test_scenario.player_count; ++index)
      simulated_platform.join_server(make_user_id(index), get_lobby());
    event_log.clear();
  }

  roblox_server& get_lobby() { return simulated_platform.get_server(server_index{0}); }
  roblox_server* find_player_server(std::size_t player_index) const {
    return simulated_platform.get_location(make_user_id(player_index)).server;
  }

  void teleport_players(std::size_t first_index, std::size_t player_count,
                        teleport_target target = {server_kind::reserved, "R"}) {
    teleport_call call{.token = {"token"}};
    call.order.place = places::arena;
    call.order.options = {std::move(target), R"({"Key":1})"};
    for (std::size_t index = first_index; index < first_index + player_count; ++index)
      call.players.push_back(
          {make_user_id(index), simulated_platform.get_location(make_user_id(index)).visit});
    get_lobby().execute_command(call);
  }

  template <class Event>
  [[nodiscard]] std::vector<Event> get_logged_events() const {
    std::vector<Event> events;
    for (const event& server_event : event_log)
      if (const auto* typed_event = std::get_if<Event>(&server_event))
        events.push_back(*typed_event);
    return events;
  }

  void send_requests(int request_count) {
    for (int i = 0; i < request_count; ++i)
      get_lobby().send_request_async(report_events{}, 8s,
                                     [this](const std::optional<link_reply>& reply) {
                                       ++(reply ? reply_count : failure_count);
                                     });
  }

  scenario test_scenario = make_real_time_scenario(
      {.lobby_count = 1, .player_count = 51, .faults = fault_profile::none});
  scheduler task_scheduler;
  simulation_context context{test_scenario, task_scheduler};
  counting_backend backend;
  std::vector<event> event_log;
  platform simulated_platform{context, backend, [this](script_host& host) {
                                return std::make_unique<recording_strategy>(host, event_log);
                              }};
  int reply_count = 0;
  int failure_count = 0;
};

TEST_CASE_METHOD(platform_fixture,
                 "a reserved server starts with a teleport and closes when empty") {
  teleport_players(0, 1);
  teleport_players(1, 1);
  task_scheduler.run_for(20s);
  const roblox_server* first_server = find_player_server(0);
  CHECK(first_server == find_player_server(1));
  CHECK(first_server->get_info().private_server == "R");

  simulated_platform.disconnect_player(make_user_id(0));
  CHECK(first_server->is_accepting_players());
  simulated_platform.disconnect_player(make_user_id(1));
  CHECK_FALSE(first_server->is_accepting_players());

  teleport_players(2, 1);
  task_scheduler.run_for(20s);
  CHECK(find_player_server(2)->get_info().private_server == "R");
  CHECK(find_player_server(2)->get_info().id != first_server->get_info().id);
}

TEST_CASE_METHOD(platform_fixture, "a player arrives with the teleport data, and then loads") {
  test_scenario.model.presence_time = 1min;
  teleport_players(0, 1);
  task_scheduler.run_for(20s);
  const player_joined joined = get_logged_events<player_joined>().at(0);
  CHECK(joined.loading);
  CHECK(find_player_server(0)->get_join_data(joined.player) == R"({"Key":1})");
  CHECK(get_logged_events<player_loaded>().empty());
  task_scheduler.run_for(2min);
  CHECK(get_logged_events<player_loaded>().size() == 1);
}

TEST_CASE_METHOD(platform_fixture,
                 "players of two matchmaking types arrive on two servers with one reserved id") {
  teleport_players(0, 1);
  task_scheduler.run_for(20s);
  test_scenario.model.crossplay_split = 1;
  teleport_players(1, 1);
  task_scheduler.run_for(20s);
  CHECK(find_player_server(1)->get_info().private_server == "R");
  CHECK(find_player_server(1)->get_info().type != find_player_server(0)->get_info().type);
}

TEST_CASE_METHOD(platform_fixture, "TeleportAsync throws for no players and for more than 50") {
  const std::size_t player_count = GENERATE(0, 50, 51);
  teleport_players(0, player_count);
  task_scheduler.run_for(20s);
  CHECK(get_logged_events<call_threw>().size() == (player_count == 50 ? 0 : 1));
  CHECK(get_logged_events<player_left>().size() == (player_count == 50 ? 50 : 0));
}

TEST_CASE_METHOD(platform_fixture,
                 "part of a group can fail, each with the token and destination") {
  test_scenario.model.result_flooded = 0.5;
  teleport_players(0, 50);
  task_scheduler.run_for(20s);
  const auto failure_events = get_logged_events<teleport_init_failed>();
  CHECK(failure_events.size() + get_logged_events<player_left>().size() == 50);
  REQUIRE_FALSE(failure_events.empty());
  CHECK(failure_events.size() < 50);
  CHECK(failure_events.front().token.text == "token");
  CHECK(failure_events.front().server == teleport_target{server_kind::reserved, "R"});
  CHECK(simulated_platform.is_on_server(get_lobby(), failure_events.front().player));
}

TEST_CASE_METHOD(platform_fixture, "a result can fire before its call returns, and again later") {
  test_scenario.model.result_failure = test_scenario.model.result_early =
      test_scenario.model.result_twice = 1;
  teleport_players(0, 1);
  task_scheduler.run_for(90s);
  CHECK(std::holds_alternative<teleport_init_failed>(event_log.front()));
  CHECK(get_logged_events<teleport_init_failed>().size() == 2);
}

TEST_CASE_METHOD(platform_fixture,
                 "a call for a player who is already teleporting changes nothing") {
  teleport_players(0, 1);
  test_scenario.model.result_early = 1;
  teleport_players(0, 1, {server_kind::reserved, "S"});
  task_scheduler.run_for(20s);
  CHECK(get_logged_events<teleport_init_failed>().at(0).result == teleport_result::is_teleporting);
  CHECK(find_player_server(0)->get_info().private_server == "R");
}

TEST_CASE_METHOD(platform_fixture,
                 "an access code leads to its server, and an unknown code fails as Unauthorized") {
  get_lobby().execute_command(reserve_call{{"M"}, places::arena});
  task_scheduler.run_for(1s);
  const reservation created_reservation = get_logged_events<server_reserved>().at(0).reservation;
  teleport_players(0, 1, created_reservation.get_teleport_target());
  teleport_players(1, 1, {server_kind::access_code, "unknown"});
  task_scheduler.run_for(20s);
  CHECK(find_player_server(0)->get_info().private_server == created_reservation.id.text);
  CHECK(get_logged_events<teleport_init_failed>().at(0).result == teleport_result::unauthorized);
}

TEST_CASE_METHOD(platform_fixture,
                 "a stopped server drops its players and receives no more events or replies") {
  teleport_players(0, 1);
  send_requests(1);
  get_lobby().stop_server();
  task_scheduler.run_for(20s);
  CHECK(event_log.empty());
  CHECK(reply_count + failure_count == 0);
  CHECK(find_player_server(0) == nullptr);
  CHECK(&simulated_platform.get_random_lobby() != &get_lobby());
}

TEST_CASE_METHOD(platform_fixture, "a server is limited to 500 requests per minute") {
  send_requests(501);
  task_scheduler.run_for(1min);
  CHECK(backend.request_count == 500);
  CHECK(failure_count == 1);
  send_requests(1);
  task_scheduler.run_for(1s);
  CHECK(reply_count == 501);
}

TEST_CASE_METHOD(platform_fixture, "a lost request or reply is detected only by its timeout") {
  int expected_request_count = 0;
  SECTION("a lost request") {
    test_scenario.model.request_lost = 1;
  }
  SECTION("a server in a network partition") {
    simulated_platform.http.start_outage(get_lobby().get_index(), 1s);
  }
  SECTION("a lost reply") {
    test_scenario.model.reply_lost = 1;
    expected_request_count = 1;
  }
  send_requests(1);
  task_scheduler.run_for(7s);
  CHECK(failure_count == 0);
  task_scheduler.run_for(1s);
  CHECK(failure_count == 1);
  CHECK(backend.request_count == expected_request_count);
}

TEST_CASE_METHOD(platform_fixture, "a repeated request arrives twice and is answered once") {
  test_scenario.model.request_repeated = 1;
  send_requests(1);
  task_scheduler.run_for(1min);
  CHECK(backend.request_count == 2);
  CHECK(reply_count == 1);
}

}  // namespace
}  // namespace muster::bench
