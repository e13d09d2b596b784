#include <muster/messages/wire/options.hpp>

#include <array>
#include <format>
#include <string>
#include <utility>

#include <muster/messages/limits.hpp>
#include <muster/messages/wire/game_data.hpp>
#include <muster/messages/wire/values.hpp>

namespace muster::wire {
namespace {

/// Ordered from most to least specific.
constexpr std::array<std::pair<server_kind, std::string_view>, 4> server_keys{{
    {server_kind::access_code, "reserved_server_access_code"},
    {server_kind::reserved, "reserved_server_id"},
    {server_kind::vip, "vip_server_id"},
    {server_kind::instance, "server_instance_id"},
}};
constexpr std::array<std::pair<server_kind, std::string_view>, 2> server_flags{{
    {server_kind::new_reserved, "should_reserve_server"},
    {server_kind::force_public, "force_public_server"},
}};
constexpr std::string_view data_key = "data";

/// Stores the most specific destination in `server`, and returns the number of destination fields
/// set. Roblox represents an unset field as an empty string.
int read_teleport_target(field_reader& reader, teleport_target& server) {
  int destination_count = 0;
  for (const auto& [kind, key] : server_keys) {
    small_string value;
    reader.map_optional(key, value, string_codec<read_id_string>{});
    if (!value.empty() && destination_count++ == 0) server = {kind, std::move(value)};
  }
  for (const auto& [kind, key] : server_flags) {
    bool is_set = false;
    reader.map_optional(key, is_set, codecs::flag_codec);
    if (is_set && destination_count++ == 0) server = {kind, {}};
  }
  return destination_count;
}

struct token_reader {
  static void read(const json_cursor& input, token_id& token) {
    const auto* data = input.get_value().if_object();
    const auto* value = data ? data->if_contains(token_key) : nullptr;
    if (value && value->is_string() && value->get_string().size() <= limits::max_id_bytes)
      token.text = std::string_view{value->get_string()};
  }
};

struct caller_data_reader {
  static void read(const json_cursor& input, std::string& text) {
    json::value caller_data(input.as_object(), input.get_value().storage());
    caller_data.get_object().stable_erase(token_key);
    game_data_codec{limits::max_teleport_data_bytes}.read(input.with_value(caller_data), text);
  }
};

void read_options(const json_cursor& input, teleport_options& options, token_id& token) {
  field_reader reader{input};
  if (read_teleport_target(reader, options.server) > 1)
    input.throw_error(error_code::bad_value, "must not name more than one destination");
  reader.map_optional(data_key, options.data, caller_data_reader{});
  reader.map_optional(data_key, token, token_reader{});
  reader.reject_unknown_fields();
}

void write_options(json::value& output, const teleport_target& server, std::string_view data,
                   const token_id& token) {
  json::object& options = output.emplace_object();
  for (const auto& [kind, key] : server_keys)
    if (server.kind == kind) options[key] = server.value.view();
  for (const auto& [kind, key] : server_flags)
    if (server.kind == kind) options[key] = true;
  if (data.empty() && token.empty()) return;

  json::value& data_with_token = options[data_key];
  if (token.empty()) return write_verbatim_json(data_with_token, data);
  data_with_token.emplace_object()[token_key] = token.text.view();
  if (!data.contains(':')) return;
  // Join the members of the two objects.
  write_verbatim_json(data_with_token, std::format("{},{}", data.substr(0, data.rfind('}')),
                                                   json::serialize(data_with_token).substr(1)));
}

}  // namespace

void send_options_codec::read(const json_cursor& input, teleport_options& options) {
  token_id discarded_token;
  read_options(input, options, discarded_token);
}

void send_options_codec::write(json::value& output, const teleport_options& options) {
  write_options(output, options.server, options.data, {});
}

void call_options_codec::read(const json_cursor& input, teleport_call& call) {
  read_options(input, call.order.options, call.token);
  if (call.token.empty())
    input.throw_error(error_code::bad_value,
                      "must have the call's token in data." + std::string{token_key});
}

void call_options_codec::write(json::value& output, const teleport_call& call) {
  write_options(output, call.order.options.server, call.order.options.data, call.token);
}

void failure_options_codec::read(const json_cursor& input, teleport_init_failed& failure) {
  field_reader reader{input};
  read_teleport_target(reader, failure.server);
  reader.map_optional(data_key, failure.token, token_reader{});
  reader.reject_unknown_fields();
}

void failure_options_codec::write(json::value& output, const teleport_init_failed& failure) {
  write_options(output, failure.server, {}, failure.token);
}

}  // namespace muster::wire
