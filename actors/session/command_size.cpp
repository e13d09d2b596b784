#include <muster/actors/session/command_size.hpp>

#include <muster/actors/match/roster_size.hpp>

namespace muster {
namespace {

constexpr std::size_t fixed_field_bytes = 512;  // Field names, ids and numbers.
constexpr std::size_t player_bytes = 96;
constexpr std::size_t user_id_bytes = 24;

std::size_t get_player_bytes(const roster_entry& entry) {
  return 2 * player_bytes + entry.party.size() + entry.role.size() + entry.data.size() +
         entry.home.vip_server.size() + get_attribute_bytes(entry.attributes);
}

std::size_t get_player_bytes(const ticket_member& member) {
  std::size_t byte_count =
      2 * player_bytes + member.data.size() + member.avoid.size() * user_id_bytes;
  for (const std::string& role : member.roles) byte_count += role.size() + 3;
  return byte_count;
}

std::size_t get_player_bytes(const auto& /*id_or_absence*/) {
  return player_bytes;
}

std::size_t get_list_bytes(const auto& players) {
  std::size_t byte_count = 0;
  for (const auto& player : players) byte_count += get_player_bytes(player);
  return byte_count;
}

/// Commands name their lists and texts alike, so a new command is counted without a change here.
std::size_t get_variable_bytes(const auto& payload) {
  std::size_t byte_count = 0;  // NOLINT(misc-const-correctness): only for some commands.
  if constexpr (requires { payload.players; }) byte_count += get_list_bytes(payload.players);
  if constexpr (requires { payload.skipped; }) byte_count += get_list_bytes(payload.skipped);
  if constexpr (requires { payload.again; }) byte_count += get_list_bytes(payload.again);
  if constexpr (requires { payload.present; }) byte_count += get_list_bytes(payload.present);
  if constexpr (requires { payload.absent; }) byte_count += get_list_bytes(payload.absent);
  if constexpr (requires { payload.picks; }) byte_count += get_attribute_bytes(payload.picks);
  if constexpr (requires { payload.attributes; })
    byte_count += get_attribute_bytes(payload.attributes);
  if constexpr (requires { payload.message; }) byte_count += payload.message.size();
  if constexpr (requires { payload.detail; }) byte_count += payload.detail.size();
  if constexpr (requires { payload.data; }) byte_count += payload.data.size();
  if constexpr (requires { payload.order; }) byte_count += payload.order.options.data.size();
  return byte_count;
}

}  // namespace

std::size_t estimate_command_bytes(const command& message) {
  return fixed_field_bytes +
         std::visit([](const auto& payload) { return get_variable_bytes(payload); }, message);
}

}  // namespace muster
