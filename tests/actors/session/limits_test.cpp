#include <muster/messages/limits.hpp>

#include "tests/actors/session/link_fixture.hpp"

namespace muster::testing {
namespace {

using reason_list = std::vector<std::optional<ticket_reason>>;

struct limits_fixture : sandbox {
  explicit limits_fixture(const universe_limits& configured_limits)
      : sandbox(generate_seed()),
        test_backend{
            time, std::make_shared<memory_storage>(), {make_limited_settings(configured_limits)}} {
    time.run_until_idle();
    east_lobby.open_session(east_lobby.make_open_request({ann, bob, cat, dan}));
  }

  static universe_settings make_limited_settings(const universe_limits& configured_limits) {
    universe_settings settings = make_default_settings();
    settings.limits = configured_limits;
    return settings;
  }

  template <class Notification>
  [[nodiscard]] reason_list get_reasons() const {
    reason_list collected_reasons;
    for (const Notification& message : east_lobby.get_unacknowledged<Notification>())
      collected_reasons.emplace_back(message.reason);
    return collected_reasons;
  }

  backend test_backend;
  link_client east_lobby{time, test_backend, "east"};
  link_client west_lobby{time, test_backend, "west"};
};

handoff_request make_external_match(const player_ref& player, const std::string& match_name) {
  return {.ticket = {match_name},
          .match = {match_name},
          .place = match_place,
          .teams = {{player.user}},
          .players = {player}};
}

TEST_CASE(
    "a universe at its server limit still accepts a known server's new link and a reserved "
    "server") {
  limits_fixture fixture{{.servers = 1}};
  fixture.west_lobby.submit_request(fixture.west_lobby.make_open_request({}));
  CHECK(fixture.west_lobby.get_replies().take<link_error>() == link_error::too_many_servers);
  fixture.east_lobby.open_session(fixture.east_lobby.make_open_request({}));

  open_link reserved_open_request = fixture.west_lobby.make_open_request({});
  reserved_open_request.server.private_server = "reserved";
  fixture.west_lobby.open_session(reserved_open_request);

  fixture.time.advance(1min);
  fixture.west_lobby.open_session(fixture.west_lobby.make_open_request({}));
  CHECK(fixture.west_lobby.is_linked());
}

TEST_CASE(
    "new searches are rejected while capacity remains for the match servers of earlier searches") {
  limits_fixture fixture{{.servers = 8}};
  const auto link_reserved_server = [&](int server_number) {
    link_client match_server{fixture.time, fixture.test_backend,
                             "arena-" + std::to_string(server_number)};
    open_link request = match_server.make_open_request({});
    request.server.private_server = "reserved";
    match_server.open_session(request);
  };
  for (int server_number = 2; server_number <= 8; ++server_number)
    link_reserved_server(server_number);
  fixture.east_lobby.send_events(1, {make_solo_search(ann, "duel")});
  CHECK(fixture.get_reasons<search_ended>().empty());

  link_reserved_server(9);
  fixture.east_lobby.send_events(2, {make_solo_search(bob, "duel")});
  CHECK(fixture.get_reasons<search_ended>() == reason_list{ticket_reason::universe_full});
  link_reserved_server(10);
}

TEST_CASE("a search over the ticket limit fails until a ticket ends, unless it is a requeue") {
  limits_fixture fixture{{.tickets = 1}};
  search_request requeued_search = make_solo_search(cat, "doubles");
  requeued_search.waited = 1s;
  fixture.east_lobby.send_events(
      1, {make_solo_search(ann, "doubles"), make_solo_search(bob, "doubles"), requeued_search});
  CHECK(fixture.get_reasons<search_ended>() == reason_list{ticket_reason::universe_full});

  fixture.east_lobby.send_events(4, {player_left{ann}, player_left{cat}});
  fixture.time.run_until_idle();
  fixture.east_lobby.send_events(6, {make_solo_search(dan, "doubles")});
  fixture.time.run_until_idle();
  fixture.west_lobby.open_session(
      fixture.west_lobby.make_open_request({eve}, {make_solo_search(eve, "doubles")}));
  CHECK(fixture.east_lobby.get_unacknowledged<search_ended>().size() == 3);
  CHECK(fixture.west_lobby.get_unacknowledged<search_ended>().empty());
}

TEST_CASE("a universe at its match limit rejects new searches and new external matches") {
  // NOLINTNEXTLINE(misc-const-correctness): its members modify it through stored references.
  limits_fixture fixture{{.matches = 1}};
  fixture.east_lobby.send_events(1, {make_external_match(ann, "first")});
  CHECK(fixture.east_lobby.get_unacknowledged<teleport_call>().size() == 1);
  fixture.east_lobby.send_events(
      2, {make_external_match(bob, "second"), make_solo_search(cat, "solo")});
  CHECK(fixture.get_reasons<handoff_failed>() == reason_list{ticket_reason::universe_full});
  CHECK(fixture.get_reasons<search_ended>() == reason_list{ticket_reason::universe_full});
}

TEST_CASE("the external matches that one server submits per minute are limited") {
  // NOLINTNEXTLINE(misc-const-correctness): its members modify it through stored references.
  limits_fixture fixture{{}};
  std::vector<event> events(limits::max_external_matches_per_minute - 1,
                            make_external_match(eve, "absent"));
  events.insert(events.end(), {make_external_match(ann, "last"), make_external_match(bob, "over")});
  fixture.east_lobby.send_events(1, events);
  CHECK(fixture.east_lobby.get_unacknowledged<teleport_call>().size() == 1);
  CHECK(fixture.get_reasons<handoff_failed>() == reason_list{ticket_reason::overloaded});
}

TEST_CASE("a search that was shed fails immediately, and its player can search again") {
  limits_fixture fixture{{}};
  search_request shed_search = make_solo_search(ann, "solo");
  shed_search.ticket = {"shed"};
  shed_search.shed = true;
  fixture.east_lobby.send_events(1, {shed_search, make_solo_search(ann, "solo")});
  fixture.time.advance(1s);
  CHECK(fixture.get_reasons<search_ended>() ==
        reason_list{ticket_reason::overloaded, std::nullopt});
}

}  // namespace
}  // namespace muster::testing
