#include <muster/bench/cost/costly_events.hpp>

#include <algorithm>
#include <format>

#include <muster/actors/match/roster_size.hpp>
#include <muster/messages/limits.hpp>

namespace muster::bench {

std::vector<player_ref> make_consecutive_players(std::size_t count, std::size_t first_user) {
  std::vector<player_ref> players(count);
  for (player_ref& player : players)
    player = {user_id{static_cast<std::int64_t>(first_user++)}, visit_id{1}};
  return players;
}

costly_event_generator::costly_event_generator(std::uint64_t seed)
    : engine_(seed), form_(static_cast<payload_form>(seed % 3)) {}

std::span<const player_ref> costly_event_generator::draw_players(
    std::span<const player_ref> players, std::size_t max_count) {
  const std::size_t count = 1 + draw_index(std::min(max_count, players.size()));
  return players.subspan(draw_index(players.size() - count + 1), count);
}

search_request costly_event_generator::make_search(std::string_view queue, std::size_t seat_count,
                                                   std::span<const player_ref> party) {
  search_request request{
      .ticket = {make_id()}, .queue{queue}, .attributes = make_attributes(seat_count)};
  const std::string data = make_data(limits::max_player_data_bytes);
  for (const player_ref& player : party)
    request.players.push_back({.player = player, .data = data});
  return request;
}

handoff_request costly_event_generator::make_handoff(std::span<const player_ref> roster,
                                                     std::span<const player_ref> players) {
  handoff_request request{.ticket = {make_id()},
                          .match = {make_id()},
                          .place = costly_match_place,
                          .teams = std::vector<std::vector<user_id>>(1),
                          .players{std::from_range, players}};
  roster_entry facts{.attributes = make_attributes(limits::max_players_per_match),
                     .data = make_data(limits::max_player_data_bytes)};
  for (const player_ref& player : roster) {
    facts.user = request.teams.front().emplace_back(player.user);
    if (form_ != payload_form::empty) request.facts.push_back(facts);
  }
  return request;
}

send_request costly_event_generator::make_send(std::size_t tracker_count,
                                               std::span<const player_ref> players) {
  return {.tracker = {std::to_string(draw_index(tracker_count))},
          .send = {make_id()},
          .place = costly_match_place,
          .players{std::from_range, players},
          .options = {.data = make_data(limits::max_teleport_data_bytes)}};
}

std::string costly_event_generator::make_data(std::size_t max_bytes) const {
  constexpr std::size_t syntax_bytes = 16;
  if (form_ == payload_form::empty) return {};
  if (form_ == payload_form::long_strings)
    return std::format(R"({{"text":"{}"}})", std::string(max_bytes - syntax_bytes, 'x'));
  std::string numbers = "1";
  while (numbers.size() < max_bytes - syntax_bytes) numbers += ",1";
  return std::format(R"({{"numbers":[{}]}})", numbers);
}

attributes costly_event_generator::make_attributes(std::size_t seat_count) const {
  attributes values;
  if (form_ == payload_form::empty) return values;
  const std::size_t value_bytes = form_ == payload_form::long_strings ? limits::max_id_bytes : 2;
  std::size_t byte_count = 0;
  for (std::size_t i = 0; i < limits::max_attributes_per_ticket * limits::max_values_per_attribute;
       ++i) {
    const std::string name = std::to_string(i / limits::max_values_per_attribute);
    const std::string value =
        std::format("{:0{}}", i % limits::max_values_per_attribute, value_bytes);
    byte_count += get_attribute_bytes({{name, {value}}});
    if (values.contains(name)) byte_count -= get_attribute_bytes({{name, {}}});
    if (byte_count * seat_count > limits::max_attribute_bytes_per_roster) break;
    values[name].push_back(value);
  }
  return values;
}

}  // namespace muster::bench
