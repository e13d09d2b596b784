// Requests at the limits, which are applied in slices and must not multiply in size.

#include <format>
#include <ranges>

#include <muster/messages/interfaces.hpp>
#include <muster/messages/limits.hpp>

#include "tests/actors/polling_fixture.hpp"

namespace muster::testing {
namespace {

constexpr int raid_size = limits::max_players_per_match;

struct raid_fixture : polling_fixture {
  raid_fixture() : polling_fixture(make_raid_settings()) { lobby->join(raiders); }

  static universe_settings make_raid_settings() {
    universe_settings raid_settings = make_default_settings();
    raid_settings.queues.push_back({"raid", match_place, {{raid_size, raid_size, 1}}});
    return raid_settings;
  }

  polling_server& add_raid_server() {
    lobby->search("raid", "raid", raiders);
    run_for(1s);
    return add_match_server(lobby->take<teleport_call>(), {});
  }

  const player_list raiders = make_players(raid_size);
};

attributes make_largest_attributes() {
  attributes values;
  for (std::size_t name = 0; name < limits::max_attributes_per_ticket; ++name) {
    for (std::size_t value = 0; value < limits::max_values_per_attribute; ++value)
      values[std::to_string(name)].push_back(std::format("{:0128}", value));
  }
  return values;
}

TEST_CASE_METHOD(raid_fixture, "arrivals and releases in one report cost one roster update") {
  polling_server& host = add_raid_server();
  host.clear();
  for (std::size_t i = 0; i + 2 < raiders.size(); i += 2) {
    host.join({raiders[i]});
    host.report(release_seat{raiders[i + 1].user});
  }
  run_for(1s);
  const auto rosters = host.take_all<match_hosted>();
  REQUIRE(rosters.size() == 1);
  CHECK(rosters.front().players.size() == (raid_size / 2) + 1);
  CHECK(host.take_all<player_admitted>().size() == (raid_size / 2) - 1);
}

TEST_CASE_METHOD(raid_fixture, "a large match starts, and repeats of its end send nobody twice") {
  polling_server& host = add_raid_server();
  host.join(raiders);
  run_for(1s);
  CHECK(host.take<match_started>().present.size() == raid_size);

  std::size_t turn_count = 0;
  time.set_resume_observer([&](caf::abstract_actor& actor) {
    turn_count += dynamic_cast<destination_actor::base*>(&actor) != nullptr ? 1 : 0;
  });
  for (std::size_t i = 0; i < limits::max_events_per_request; ++i) host.report(end_match{});
  run_for(1s);
  time.set_resume_observer(nullptr);
  CHECK(turn_count < 10);
  std::size_t sent_count = 0;
  for (const teleport_call& call : host.take_all<teleport_call>())
    sent_count += call.players.size();
  CHECK(sent_count == raid_size);
}

TEST_CASE_METHOD(raid_fixture, "attributes too large for every seat fail only their own ticket") {
  lobby->report(make_search_request("large", "raid", {{ann}}, make_largest_attributes()));
  lobby->report(make_search_request("small", "solo", {{bob}}, make_largest_attributes()));
  run_for(1s);
  const auto failure = lobby->take<search_ended>();
  CHECK(failure.reason == ticket_reason::cannot_match);
  CHECK(failure.detail.ends_with("but a queue with 700 seats allows 1497"));
  CHECK(lobby->take<search_ended>().outcome == ticket_outcome::matched);
}

TEST_CASE_METHOD(raid_fixture, "an external match with too many attributes in all is rejected") {
  handoff_request request{.ticket = {"t"}, .match = {"M"}, .place = match_place, .players = {ann}};
  request.teams = {get_user_ids(make_players(20)), {ann.user}};
  for (const user_id user : request.teams.front())
    request.facts.push_back({.user = user, .attributes = make_largest_attributes()});
  lobby->report(std::move(request));
  run_for(1s);
  CHECK(lobby->take<handoff_failed>().reason == ticket_reason::cannot_match);
  CHECK(database->get_records(settings.id).empty());
}

TEST_CASE_METHOD(raid_fixture,
                 "a report or snapshot of many slices is applied whole and in order") {
  std::vector<event> events;
  for (const player_ref& player : raiders) {
    const std::string ticket = std::to_string(std::to_underlying(player.user));
    events.emplace_back(make_search_request(ticket, "raid", {{player}}));
    events.emplace_back(cancel_search{{ticket}});
    events.emplace_back(make_search_request("again-" + ticket, "raid", {{player}}));
  }
  if (GENERATE(false, true)) {
    lobby->open_new_link(std::move(events));
  } else {
    for (event& next_event : events) lobby->report(std::move(next_event));
  }
  run_for(2s);
  const auto results = lobby->take_all<search_ended>();
  CHECK(results.size() == 2 * raiders.size());
  CHECK(std::ranges::all_of(results, [](const search_ended& result) {
    return result.outcome == (result.ticket.text.starts_with("again-") ? ticket_outcome::matched
                                                                       : ticket_outcome::canceled);
  }));
}

TEST_CASE_METHOD(raid_fixture, "a restart restores more seats than one turn publishes") {
  constexpr int match_count = 10;
  const player_list players = make_players(match_count * 500);
  for (const auto [index, team] : players | std::views::chunk(500) | std::views::enumerate) {
    const match_write write{settings.id,
                            std::make_shared<const match_record>(make_claimed_match(
                                std::to_string(index), {{team.begin(), team.end()}}, time.now()))};
    database->commit_writes({&write, 1});
  }
  start_backend();
  polling_server& new_lobby = add_server(make_lobby_info("new"), {players.back()});
  new_lobby.report(ask_match{players.back()});
  new_lobby.synchronize();
  CHECK(new_lobby.take<running_match>().match == match_id{std::to_string(match_count - 1)});
}

}  // namespace
}  // namespace muster::testing
