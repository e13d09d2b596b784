#include <muster/actors/match/match_state.hpp>

#include <muster/actors/match/backfill.hpp>
#include <muster/messages/limits.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

constexpr link_number first_link{1};
constexpr link_number second_link{2};

struct match_state_fixture {
  explicit match_state_fixture(match_kind kind = match_kind::queued) {
    match_record record = make_claimed_match("M", {{ann, bob}, {cat, dan}}, start_time);
    record.kind = kind;
    if (kind == match_kind::external) record.arrival_deadline.reset();
    state.load_match(record, start_time);
  }

  void register_match_server(link_number link, small_string server_name,
                             player_list unadmitted_players, duration elapsed = {}) {
    state.handle_host_registration(link,
                                   {.server = {std::move(server_name)},
                                    .hosts_matches = true,
                                    .unadmitted_players = std::move(unadmitted_players)},
                                   start_time + elapsed);
  }

  /// Returns all notifications of type `Notification` sent to `link` so far.
  template <class Notification>
  std::vector<Notification> get_notifications(link_number link) {
    std::ranges::move(state.take_effects(), std::back_inserter(effects));
    std::vector<Notification> notifications;
    for (const match_state::effect& effect : effects) {
      const auto* server_effect = std::get_if<match_state::server_effect>(&effect);
      if (server_effect == nullptr || server_effect->link != link) continue;
      const auto* notify_message = std::get_if<notify>(&server_effect->message);
      if (notify_message != nullptr && std::holds_alternative<Notification>(notify_message->what)) {
        notifications.push_back(std::get<Notification>(notify_message->what));
      }
    }
    return notifications;
  }

  /// Every linked server answers its pings at once.
  match_phase advance_and_get_phase(duration elapsed) {
    const time_point now = start_time + elapsed;
    state.process_deadlines(now);
    for (match_state::effect& effect : state.take_effects()) {
      if (const auto* ping_effect = std::get_if<match_state::ping_effect>(&effect))
        state.handle_confirmation(ping_effect->link, ping_effect->as_of, now);
      effects.push_back(std::move(effect));
    }
    return state.get_record()->phase;
  }

  universe_settings settings;
  time_point start_time{1h};
  match_state state{settings};
  std::vector<match_state::effect> effects;
};

struct external_match_state_fixture : match_state_fixture {
  external_match_state_fixture() : match_state_fixture(match_kind::external) {}
};

TEST_CASE_METHOD(
    match_state_fixture,
    "a match with an empty team is aborted even if enough players have arrived in total") {
  register_match_server(first_link, "arena", {ann, bob});
  CHECK(advance_and_get_phase(60s) == match_phase::ended);
  CHECK(state.get_record()->ending == end_reason::aborted);
}

TEST_CASE_METHOD(match_state_fixture,
                 "a player who arrived and then left is absent with the reason left") {
  register_match_server(first_link, "arena", {ann, bob, cat});
  state.handle_departure(first_link, bob, start_time);
  CHECK(advance_and_get_phase(60s) == match_phase::started);
  CHECK(get_notifications<match_started>(first_link).at(0).absent ==
        absent_player_list{{bob.user, absence_reason::left}, {dan.user, absence_reason::no_show}});
}

TEST_CASE_METHOD(match_state_fixture,
                 "a failure report from the source cannot unseat a player who has arrived") {
  register_match_server(first_link, "arena", {ann});
  if (GENERATE(false, true)) state.handle_link_loss(first_link, start_time);
  state.handle_source_failure(ann.user, {"east"}, {"ticket-0"}, absence_reason::teleport_failed,
                              start_time);
  CHECK_FALSE(state.get_record()->seats.at(0).lost);
}

TEST_CASE_METHOD(match_state_fixture, "a match that is loaded after its deadline is due at once") {
  CHECK(state.get_next_deadline(start_time + 90s) == start_time + 60s);
  CHECK(advance_and_get_phase(90s) == match_phase::ended);
}

TEST_CASE_METHOD(match_state_fixture, "a late report from a server's earlier link is ignored") {
  register_match_server(second_link, "arena", {ann});
  register_match_server(first_link, "arena", {bob});
  state.handle_arrival(first_link, cat, start_time);
  state.handle_link_loss(first_link, start_time);
  state.handle_arrival(second_link, dan, start_time);
  CHECK(advance_and_get_phase(60s) == match_phase::started);
  CHECK(get_notifications<player_admitted>(first_link).empty());
  CHECK(get_notifications<match_started>(second_link).at(0).present ==
        user_list{ann.user, dan.user});
}

TEST_CASE_METHOD(match_state_fixture,
                 "the decision to start waits for a disconnected host to reconnect") {
  register_match_server(first_link, "arena", {ann, cat});
  state.handle_link_loss(first_link, start_time + 50s);
  CHECK(advance_and_get_phase(90s) == match_phase::gathering);
  state.handle_host_registration(
      second_link, {.server = {"arena"}, .hosts_matches = true, .admitted = {ann, cat}},
      start_time + 90s);
  CHECK(advance_and_get_phase(90s) == match_phase::started);
}

TEST_CASE_METHOD(
    match_state_fixture,
    "a started match survives while its host is disconnected, until started_host_absence") {
  register_match_server(first_link, "arena", {ann, bob, cat, dan});
  state.handle_link_loss(first_link, start_time);
  CHECK(advance_and_get_phase(29min) == match_phase::started);
  CHECK(advance_and_get_phase(30min) == match_phase::ended);
  CHECK(state.get_record()->ending == end_reason::abandoned);
}

TEST_CASE_METHOD(external_match_state_fixture,
                 "an external match's arrival deadline is counted from its first arrival") {
  CHECK(advance_and_get_phase(300s) == match_phase::gathering);
  register_match_server(first_link, "arena", {ann, cat}, 300s);
  CHECK(advance_and_get_phase(359s) == match_phase::gathering);
  CHECK(advance_and_get_phase(360s) == match_phase::started);
}

TEST_CASE_METHOD(external_match_state_fixture,
                 "two servers with one reserved id each count their own arrivals") {
  register_match_server(first_link, "computers", {ann, bob, cat});
  register_match_server(second_link, "consoles", {dan});
  CHECK(advance_and_get_phase(59s) == match_phase::gathering);
  CHECK(advance_and_get_phase(60s) == match_phase::started);
  CHECK(get_notifications<match_started>(first_link).at(0).present ==
        user_list{ann.user, bob.user, cat.user});
  CHECK(get_notifications<match_started>(second_link).empty());
  CHECK(get_notifications<match_ended>(second_link).at(0).reason == end_reason::aborted);
}

TEST_CASE_METHOD(external_match_state_fixture,
                 "an external match has a limit on its number of servers") {
  for (std::uint64_t i = 1; i <= limits::max_servers_per_match + 1; ++i) {
    register_match_server(link_number{i}, "arena-" + std::to_string(i), {});
  }
  CHECK(get_notifications<match_hosted>(link_number{limits::max_servers_per_match}).size() == 1);
  CHECK(get_notifications<match_hosted>(link_number{limits::max_servers_per_match + 1}).empty());
}

TEST_CASE_METHOD(external_match_state_fixture,
                 "an external match that ends early is still retained for 900 s") {
  register_match_server(first_link, "arena", {ann, bob, cat, dan});
  state.handle_host_request(first_link, end_match{}, start_time);
  state.handle_link_loss(first_link, start_time);
  CHECK_FALSE(state.is_expired(start_time + 899s));
  CHECK(state.is_expired(start_time + 900s));
}

TEST_CASE_METHOD(external_match_state_fixture, "a roster lasts as long as its server runs") {
  register_match_server(first_link, "arena", {ann, bob, cat});
  CHECK(advance_and_get_phase(10h) == match_phase::started);
  state.handle_arrival(first_link, dan, start_time + 10h);
  CHECK(get_notifications<player_admitted>(first_link).back().player == dan);
}

TEST_CASE("a backfilled ticket does not make its match's rules relax sooner") {
  const time_point formation_time{1h};
  match_record record = make_claimed_match("M", {{ann}, {bob}}, formation_time);
  record.longest_wait = 2s;
  roster match_roster{record, formation_time};
  match_roster.release_user_seat(bob.user, absence_reason::teleport_failed);
  match_roster.add_seats({{.user = cat.user, .team = 1, .waited = 20s}}, formation_time + 20s);
  match_roster.release_user_seat(ann.user, absence_reason::teleport_failed);
  CHECK(make_backfill_request(match_roster, {.teams = {{}, {}}}, formation_time + 21s)
            .value()
            .since == formation_time - 2s);
}

}  // namespace
}  // namespace muster::testing
