#pragma once

// The JSON codec of each event. Private to wire/.

#include <format>
#include <ranges>
#include <vector>

#include <muster/messages/commands.hpp>
#include <muster/messages/events.hpp>
#include <muster/messages/wire/common_codecs.hpp>

namespace muster::wire {

struct reserved_id_codec {
  static void read(const json_cursor& input, reserved_id& id) {
    id = make_reserved_id(read_id_string(input));
  }
  static void write(json::value& output, const reserved_id& id) {
    codecs::id_codec.write(output, id);
  }
};

inline void validate_game_tracker_id(const json_cursor& input, const tracker_id& tracker) {
  if (tracker.text.starts_with(trackers::prefix))
    input.throw_error(error_code::bad_value,
                      std::format("must not begin with {}", trackers::prefix));
}

inline void validate_roster(const json_cursor& input,
                            const std::vector<std::vector<user_id>>& teams) {
  auto user_ids = teams | std::views::join | std::ranges::to<std::vector>();
  if (user_ids.size() > limits::max_players_per_match)
    input.throw_error(error_code::over_limit,
                      std::format("has more than {} players", limits::max_players_per_match));
  validate_distinct_users(input, std::move(user_ids));
}

inline user_id get_user_id(const player_ref& player) {
  return player.user;
}

inline user_id get_user_id(const auto& entry) {
  return entry.player.user;
}

constexpr auto require_distinct_users(auto inner_codec) {
  return validated_codec{inner_codec, [](const json_cursor& input, const auto& entries) {
                           if (entries.size() < 2) return;
                           std::vector<user_id> user_ids;
                           user_ids.reserve(entries.size());
                           for (const auto& entry : entries) user_ids.push_back(get_user_id(entry));
                           validate_distinct_users(input, std::move(user_ids));
                         }};
}

namespace codecs {

inline constexpr validated_codec game_tracker_id_codec{id_codec, validate_game_tracker_id};
inline constexpr validated_codec teams_codec{
    require_non_empty(
        list_codec{require_non_empty(user_list_codec), limits::max_players_per_match}),
    validate_roster};

inline constexpr auto call_rejection_reason_codec = make_enum_codec<call_rejection_reason>({
    {call_rejection_reason::expired, "expired"},
    {call_rejection_reason::visit_ended, "visit_ended"},
    {call_rejection_reason::canceled, "canceled"},
    {call_rejection_reason::held_back, "held_back"},
});

inline constexpr object_codec ticket_member_codec{[](auto& mapper, auto& member) {
  map_player_fields(mapper, member.player);
  mapper.map_optional("skill", member.skill, skill_codec);
  mapper.map_optional("roles", member.roles, list_codec{id_codec, limits::max_roles_per_player});
  mapper.map_optional("avoid", member.avoid,
                      list_codec{user_id_codec, limits::max_avoided_per_player});
  mapper.map_optional("data", member.data, player_data_codec);
  mapper.map_optional("home", member.home, home_codec);
}};
inline constexpr auto party_codec = require_non_empty(
    require_distinct_users(list_codec{ticket_member_codec, limits::max_players_per_match}));

inline constexpr auto map_player_joined_fields = [](auto& mapper, auto& payload) {
  map_player_fields(mapper, payload.player);
  mapper.map_optional("age_ms", payload.age, duration_codec);
  mapper.map_optional("admitted", payload.admitted, flag_codec);
  mapper.map_optional("loading", payload.loading, flag_codec);
};

inline constexpr auto map_new_match_fields = [](auto& mapper, auto& handoff) {
  mapper.map_required("place", handoff.place, place_id_codec);
  mapper.map_required("teams", handoff.teams, teams_codec);
  mapper.map_defaulted("min_team_size", handoff.min_team_size,
                       integer_codec{1, limits::max_players_per_match});
  mapper.map_optional("facts", handoff.facts, roster_entry_list_codec);
  mapper.map_optional("data", handoff.data, match_data_codec);
};

inline constexpr auto map_no_fields = [](auto& /*mapper*/, auto& /*event*/) {};

// clang-format off
inline constexpr variant_codec event_codec{
    make_alternative<player_joined>("player_joined", map_player_joined_fields),
    make_alternative<player_left>("player_left", [](auto& mapper, auto& payload) {
      map_player_fields(mapper, payload.player);
    }),
    make_alternative<call_returned>("call_returned", [](auto& mapper, auto& payload) {
      mapper.map_required("token", payload.token, id_codec);
    }),
    make_alternative<call_threw>("call_threw", [](auto& mapper, auto& payload) {
      mapper.map_required("token", payload.token, id_codec);
      mapper.map_optional("message", payload.message, message_codec);
    }),
    make_alternative<call_refused>("call_refused", [](auto& mapper, auto& payload) {
      mapper.map_required("token", payload.token, id_codec);
      mapper.map_required("players", payload.players, call_player_list_codec);
      mapper.map_required("reason", payload.reason,
                          extensible_enum_codec{call_rejection_reason_codec, call_rejection_reason::canceled});
    }),
    make_alternative<teleport_init_failed>("teleport_init_failed", [](auto& mapper, auto& payload) {
      map_player_fields(mapper, payload.player);
      mapper.map_required("place", payload.place, decimal_id_codec{});  // Any id, even invalid.
      mapper.map_required("result", payload.result, teleport_result_codec);
      mapper.map_optional("message", payload.message, message_codec);
      mapper.map_defaulted("options", payload, failure_options_codec{});
    }),
    make_alternative<server_reserved>("server_reserved", [](auto& mapper, auto& payload) {
      mapper.map_required("match", payload.match, id_codec);
      mapper.map_required("reserved_id", payload.reservation.id, reserved_id_codec{});
      mapper.map_required("access_code", payload.reservation.access_code, id_codec);
    }),
    make_alternative<reserve_failed>("reserve_failed", [](auto& mapper, auto& payload) {
      mapper.map_required("match", payload.match, id_codec);
      mapper.map_defaulted("number", payload.number, call_number_codec);
      mapper.map_optional("message", payload.message, message_codec);
    }),
    make_alternative<server_closing>("server_closing", [](auto& mapper, auto& payload) {
      mapper.map_optional("age_ms", payload.age, duration_codec);
      mapper.map_optional("moderation", payload.moderation, flag_codec);
    }),
    make_alternative<restart_scheduled>("restart_scheduled", map_no_fields),
    make_alternative<search_request>("search_request", [](auto& mapper, auto& search) {
      mapper.map_required("ticket", search.ticket, id_codec);
      mapper.map_required("queue", search.queue, id_codec);
      mapper.map_required("players", search.players, party_codec);
      mapper.map_optional("attributes", search.attributes, attribute_map_codec);
      mapper.map_optional("age_ms", search.age, duration_codec);
      mapper.map_optional("waited_ms", search.waited, duration_codec);
      mapper.map_optional("match", search.match, id_codec);
      mapper.map_optional("sent", search.sent, player_list_codec);
    }),
    make_alternative<cancel_search>("cancel_search", [](auto& mapper, auto& request) {
      mapper.map_required("ticket", request.ticket, id_codec);
    }),
    make_alternative<handoff_request>("handoff_request", [](auto& mapper, auto& handoff) {
      mapper.map_required("ticket", handoff.ticket, id_codec);
      mapper.map_required("match", handoff.match, id_codec);
      mapper.map_optional("rejoin", handoff.rejoin, flag_codec);
      if (!handoff.rejoin) map_new_match_fields(mapper, handoff);
      mapper.map_required("players", handoff.players, require_distinct_users(player_list_codec));
      mapper.map_optional("age_ms", handoff.age, duration_codec);
      mapper.map_optional("sent", handoff.sent, player_list_codec);
    }),
    make_alternative<send_request>("send_request", [](auto& mapper, auto& send) {
      mapper.map_required("tracker", send.tracker, game_tracker_id_codec);
      mapper.map_required("send", send.send, id_codec);
      mapper.map_required("place", send.place, place_id_codec);
      mapper.map_required("players", send.players, player_list_codec);
      mapper.map_optional("options", send.options, send_options_codec{});
      mapper.map_optional("policy", send.policy, extensible_policy_codec);
      mapper.map_optional("expires_ms", send.expires, clock_codec);
      mapper.map_optional("sent", send.sent, player_list_codec);
    }),
    make_alternative<cancel_send>("cancel_send", [](auto& mapper, auto& request) {
      mapper.map_required("tracker", request.tracker, game_tracker_id_codec);
      map_player_fields(mapper, request.player);
    }),
    make_alternative<destroy_tracker>("destroy_tracker", [](auto& mapper, auto& request) {
      mapper.map_required("tracker", request.tracker, game_tracker_id_codec);
    }),
    make_alternative<end_match>("end_match", [](auto& mapper, auto& payload) {
      mapper.map_defaulted("send_home", payload.send_home, flag_codec);
    }),
    make_alternative<start_match>("start_match", map_no_fields),
    make_alternative<release_seat>("release_seat", [](auto& mapper, auto& request) {
      mapper.map_required("user", request.user, user_id_codec);
    }),
    make_alternative<set_seating>("set_seating", [](auto& mapper, auto& request) {
      mapper.map_required("open", request.open, flag_codec);
    }),
    make_alternative<ask_status>("ask_status", [](auto& mapper, auto& request) {
      mapper.map_required("ticket", request.ticket, id_codec);
    }),
    make_alternative<ready_answer>("ready_answer", [](auto& mapper, auto& answer) {
      mapper.map_required("ticket", answer.ticket, id_codec);
      mapper.map_required("check", answer.check, integer_codec{1, max_exact_integer});
      map_player_fields(mapper, answer.player);
      mapper.map_required("accept", answer.accept, flag_codec);
    }),
    make_alternative<ask_match>("ask_match", [](auto& mapper, auto& request) {
      map_player_fields(mapper, request.player);
    }),
    make_alternative<player_loaded>("player_loaded", [](auto& mapper, auto& payload) {
      map_player_fields(mapper, payload.player);
    })};
// clang-format on

}  // namespace codecs
}  // namespace muster::wire
