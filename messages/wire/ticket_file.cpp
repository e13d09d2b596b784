#include <muster/messages/wire/ticket_file.hpp>

#include <muster/messages/wire/commands.hpp>
#include <muster/messages/wire/common_codecs.hpp>

namespace muster::wire {
namespace {

struct string_or_integer_codec {
  static void read(const json_cursor& input, std::string& name) {
    if (!input.get_value().is_number()) return codecs::id_codec.read(input, name);
    name = std::to_string(input.as_int64());
  }
};

struct player_roles_codec {
  static void write(json::value& output, const std::map<std::string, std::string>& roles) {
    json::object& object = output.emplace_object();
    for (const auto& [player, role] : roles) object[player] = role;
  }
};

constexpr string_or_integer_codec line_id_codec;
constexpr double_codec waited_seconds_codec{0, 365 * 24 * 60 * 60};

constexpr object_codec line_player_codec{[](auto& mapper, auto& player) {
  mapper.map_required("id", player.id, line_id_codec);
  mapper.map_optional("skill", player.skill, codecs::skill_codec);
  mapper.map_optional("roles", player.roles,
                      list_codec{codecs::id_codec, limits::max_roles_per_player});
  mapper.map_optional("avoid", player.avoid,
                      list_codec{line_id_codec, limits::max_avoided_per_player});
}};

constexpr object_codec ticket_line_codec{[](auto& mapper, auto& ticket) {
  mapper.map_required("id", ticket.id, line_id_codec);
  mapper.map_optional("waited_s", ticket.waited_s, waited_seconds_codec);
  mapper.map_required(
      "players", ticket.players,
      require_non_empty(list_codec{line_player_codec, limits::max_players_per_match}));
  mapper.map_optional("attributes", ticket.attributes, codecs::attribute_map_codec);
}};

constexpr object_codec match_line_codec{[](auto& mapper, auto& match) {
  mapper.map_required("teams", match.teams,
                      list_codec{list_codec{codecs::id_codec, unlimited}, unlimited});
  mapper.map_optional("picks", match.picks, codecs::attribute_map_codec);
  mapper.map_optional("roles", match.roles, player_roles_codec{});
}};

constexpr object_codec unmatched_line_codec{[](auto& mapper, auto& unmatched) {
  mapper.map_required("ticket", unmatched.ticket, codecs::id_codec);
  mapper.map_required("held_by", unmatched.held_by.kind, codecs::wait_reason_kind_codec);
  mapper.map_required("reason", unmatched.held_by.text, codecs::message_codec);
}};

}  // namespace

ticket_line decode_ticket_line(std::string_view text) {
  return decode<ticket_line>(text, ticket_line_codec);
}

std::string encode_line(const match_line& match) {
  return encode(match, match_line_codec);
}

std::string encode_line(const unmatched_line& unmatched) {
  return encode(unmatched, unmatched_line_codec);
}

}  // namespace muster::wire
