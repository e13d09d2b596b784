#pragma once

// Codecs shared by events, commands and link requests. Private to wire/.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include <muster/messages/limits.hpp>
#include <muster/messages/teleport.hpp>
#include <muster/messages/wire/game_data.hpp>
#include <muster/messages/wire/options.hpp>
#include <muster/messages/wire/values.hpp>

namespace muster::wire {

/// Roblox may add teleport results, so an unknown result decodes as `Failure`.
struct lenient_result_codec {
  static constexpr auto known_results = make_enum_codec<teleport_result>({
      {teleport_result::failure, "Failure"},
      {teleport_result::game_not_found, "GameNotFound"},
      {teleport_result::game_ended, "GameEnded"},
      {teleport_result::game_full, "GameFull"},
      {teleport_result::unauthorized, "Unauthorized"},
      {teleport_result::flooded, "Flooded"},
      {teleport_result::is_teleporting, "IsTeleporting"},
  });

  static void read(const json_cursor& input, teleport_result& result) {
    result = known_results.find(input.as_string()).value_or(teleport_result::failure);
  }
  static void write(json::value& output, teleport_result result) {
    known_results.write(output, result);
  }
};

inline void validate_distinct_users(const json_cursor& input, std::vector<user_id> user_ids) {
  std::ranges::sort(user_ids);
  if (std::ranges::adjacent_find(user_ids) != user_ids.end())
    input.throw_error(error_code::bad_value, "must not name a player twice");
}

namespace codecs {

inline constexpr string_codec<read_id_string> id_or_empty_codec;
inline constexpr auto id_codec = require_non_empty(id_or_empty_codec);
inline constexpr string_codec<read_message_string> message_codec;
inline constexpr lenient_result_codec teleport_result_codec;
inline constexpr integer_codec call_number_codec{1, 1'000'000};

/// A duration of at most one year.
inline constexpr milliseconds_codec duration_codec{{0, 365 * 86'400'000.0}};
/// The range covers Unix time, and is narrow enough for a double to keep microsecond precision.
inline constexpr milliseconds_codec clock_codec{{-4e12, 4e12}};

inline constexpr auto policy_name_codec = make_enum_codec<policy_name>({
    {policy_name::standard, "standard"},
    {policy_name::guide, "guide"},
    {policy_name::once, "once"},
});
inline constexpr extensible_enum_codec extensible_policy_codec{policy_name_codec,
                                                               policy_name::standard};

/// The two fields that identify the player in a message about one player.
inline constexpr auto map_player_fields = [](auto& mapper, auto& player) {
  mapper.map_required("user", player.user, user_id_codec);
  mapper.map_required("visit", player.visit,
                      integer_codec{0, std::numeric_limits<std::uint32_t>::max()});
};

inline constexpr object_codec player_codec{map_player_fields};
inline constexpr list_codec player_list_codec{player_codec, limits::max_players_per_server};
inline constexpr list_codec call_player_list_codec{player_codec, limits::max_players_per_call};
inline constexpr list_codec user_list_codec{user_id_codec, limits::max_players_per_match};

inline constexpr double_codec skill_codec{-1e9, 1e9};
inline constexpr attributes_codec attribute_map_codec;
inline constexpr game_data_codec player_data_codec{limits::max_player_data_bytes};
inline constexpr game_data_codec match_data_codec{limits::max_match_data_bytes};

inline constexpr object_codec home_codec{[](auto& mapper, auto& destination) {
  mapper.map_optional("place", destination.place, place_id_codec);
  mapper.map_optional("vip_server_id", destination.vip_server, id_or_empty_codec);
}};

inline constexpr object_codec roster_entry_codec{[](auto& mapper, auto& entry) {
  mapper.map_required("user", entry.user, user_id_codec);
  mapper.map_optional("party", entry.party, id_or_empty_codec);
  mapper.map_optional("skill", entry.skill, skill_codec);
  mapper.map_optional("role", entry.role, id_or_empty_codec);
  mapper.map_optional("attributes", entry.attributes, attribute_map_codec);
  mapper.map_optional("data", entry.data, player_data_codec);
  mapper.map_optional("home", entry.home, home_codec);
}};
inline constexpr list_codec roster_entry_list_codec{roster_entry_codec,
                                                    limits::max_players_per_match};

inline constexpr auto map_teleport_call_fields = [](auto& mapper, auto& call) {
  mapper.map_required("tracker", call.order.tracker, id_codec);
  mapper.map_required("send", call.order.send, id_codec);
  mapper.map_optional("policy", call.order.policy, extensible_policy_codec);
  mapper.map_defaulted("number", call.number, call_number_codec);
  mapper.map_optional("expires_ms", call.order.expires, clock_codec);
  mapper.map_optional("prepare_ms", call.order.prepare, duration_codec);
  mapper.map_required("place", call.order.place, place_id_codec);
  mapper.map_required("players", call.players, require_non_empty(call_player_list_codec));
  mapper.map_required("options", call, call_options_codec{});
};

}  // namespace codecs
}  // namespace muster::wire
