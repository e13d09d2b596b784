#include <muster/messages/wire/link.hpp>

#include <format>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <muster/messages/wire/commands.hpp>
#include <muster/messages/wire/events.hpp>
#include <muster/messages/wire/game_data.hpp>

namespace muster::wire {
namespace {

constexpr auto request_paths = make_enum_codec<request_kind>({
    {request_kind::open, "/v1/link"},
    {request_kind::poll, "/v1/poll"},
    {request_kind::events, "/v1/events"},
});

struct protocol_version_codec {
  static void read(const json_cursor& input, int supported_version) {
    if (input.as_int64() != supported_version)
      input.throw_error(
          error_code::protocol_mismatch,
          std::format("must be {}: use the connector of this Muster version", supported_version));
  }
  static void write(json::value& output, int supported_version) { output = supported_version; }
};

/// A list of names. Unknown names are ignored, because they belong to a later release.
struct feature_set_codec {
  static constexpr std::size_t max_names = 64;
  static constexpr auto known_features = make_enum_codec<link_feature>({
      {link_feature::presence, "presence"},
      {link_feature::ping, "ping"},
      {link_feature::seat_revocation, "seat_revocation"},
      {link_feature::returns, "returns"},
      {link_feature::force_public_server, "force_public_server"},
      {link_feature::moderation, "moderation"},
      {link_feature::lenient_decoding, "lenient_decoding"},
  });

  static void read(const json_cursor& input, feature_set& features) {
    std::vector<std::string> names;
    list_codec{codecs::id_codec, max_names}.read(input, names);
    for (const std::string& name : names)
      if (const auto feature = known_features.find(name)) features.insert(*feature);
  }

  static void write(json::value& output, feature_set features) {
    json::array& names = output.emplace_array();
    for (const auto& [feature, name] : known_features.names)
      if (features.contains(feature)) names.emplace_back(name);
  }
};

void validate_expires_present(const json_cursor& input, const teleport_call& call) {
  if (!call.order.expires)
    input.get_member("expires_ms", input.get_value())
        .throw_error(error_code::missing_field, "is missing");
}

constexpr integer_codec ack_codec{0, max_exact_integer};
constexpr integer_codec sequence_number_codec{1, max_exact_integer};

/// Reads and writes the events of a report or snapshot. If the input is lenient, an event that
/// fails to decode is appended to `rejected_events` instead of failing the request.
template <class RejectedEvents>
struct event_list_codec {
  /// Bounds the decoding time, because each rejection costs an exception.
  static constexpr std::size_t max_rejected_events = 1'000;

  RejectedEvents* rejected_events;

  void read(const json_cursor& input, std::vector<event>& events) const {
    const std::size_t event_count = input.as_array().size();
    validate_entry_count(input, event_count, limits::max_events_per_request);
    events.reserve(event_count);
    for (std::size_t index = 0; index < event_count; ++index) {
      try {
        read_event(input.get_element(index), events.emplace_back());
      } catch (const decode_error& error) {
        if (!input.is_lenient()) throw;
        if (rejected_events->size() == max_rejected_events)
          input.throw_error(error_code::over_limit,
                            std::format("has more than {} invalid events", max_rejected_events));
        events.pop_back();
        rejected_events->push_back(
            {index, std::string{to_string(error.get_code())}, error.what(), error.get_field()});
      }
    }
  }

  static void write(json::value& output, const std::vector<event>& events) {
    list_codec{codecs::event_codec, unlimited}.write(output, events);
  }

  static void read_event(const json_cursor& input, event& value) {
    codecs::event_codec.read(input, value);
    if (auto* search = std::get_if<search_request>(&value))
      search->json_bytes = json::serialize(input.get_value()).size();
  }
};

/// Wraps a codec, and makes its input lenient.
template <class Codec>
struct lenient_codec {
  Codec codec;

  void read(const json_cursor& input, auto& value) const {
    codec.read(input.make_lenient(), value);
  }
  void write(json::value& output, const auto& value) const { codec.write(output, value); }
};

constexpr object_codec server_info_codec{[](auto& mapper, auto& server) {
  mapper.map_required("id", server.id, codecs::id_codec);
  mapper.map_required("place", server.place, codecs::place_id_codec);
  mapper.map_optional("private_server", server.private_server, codecs::id_or_empty_codec);
  mapper.map_optional("vip", server.vip, codecs::flag_codec);
  mapper.map_optional("matchmaking_type", server.type, codecs::matchmaking_type_codec);
  mapper.map_optional("hosts_matches", server.hosts_matches, codecs::flag_codec);
  mapper.map_optional("lobby_place", server.lobby_place, codecs::place_id_codec);
  mapper.map_optional("version", server.version, codecs::id_or_empty_codec);
  mapper.map_optional("studio", server.studio, codecs::flag_codec);
}};

/// Ignores a `type` field, which a connector may leave in the events and commands that it stored.
constexpr auto make_snapshot_entry_codec(auto map_fields) {
  return object_codec{[map_fields](auto& mapper, auto& value) {
    mapper.ignore_field("type");
    map_fields(mapper, value);
  }};
}

/// Maps the `snapshot` of an `open_link`, whose `rejected_events` it also sets.
constexpr object_codec snapshot_codec{[](auto& mapper, auto& request) {
  auto& link_snapshot = request.snapshot;
  mapper.map_optional("players", link_snapshot.players,
                      list_codec{make_snapshot_entry_codec(codecs::map_player_joined_fields),
                                 limits::max_players_per_server});
  // Always lenient: these are copies of commands, possibly from a node of a later release.
  mapper.map_optional(
      "teleports", link_snapshot.teleports,
      lenient_codec{
          list_codec{validated_codec{make_snapshot_entry_codec(codecs::map_teleport_call_fields),
                                     validate_expires_present},
                     limits::max_players_per_server}});
  mapper.map_optional("events", link_snapshot.events, event_list_codec{&request.rejected_events});
}};

constexpr object_codec open_link_codec{[](auto& mapper, auto& request) {
  mapper.map_required("protocol", protocol_version, protocol_version_codec{});
  mapper.map_required("link", request.link, codecs::id_codec);
  mapper.map_required("server", request.server, server_info_codec);
  mapper.map_optional("features", request.server.features, feature_set_codec{});
  mapper.map_required("clock_ms", request.clock, codecs::clock_codec);
  mapper.map_defaulted("snapshot", request, snapshot_codec);
}};

constexpr auto map_session_fields = [](auto& mapper, auto& request) {
  mapper.map_required("server", request.server, codecs::id_codec);
  mapper.map_required("session", request.session, codecs::id_codec);
  mapper.map_required("clock_ms", request.clock, codecs::clock_codec);
  mapper.map_optional("lenient", request.lenient, codecs::flag_codec);
};

constexpr object_codec poll_commands_codec{[](auto& mapper, auto& poll) {
  map_session_fields(mapper, poll);
  mapper.map_optional("ack", poll.ack, ack_codec);
  mapper.map_optional("wait_ms", poll.wait, codecs::duration_codec);
  mapper.map_optional("due_events", poll.due_events, ack_codec);
}};

constexpr object_codec report_events_codec{[](auto& mapper, auto& report) {
  map_session_fields(mapper, report);
  // Required: with a default, a batch that omits it would be silently dropped as a duplicate.
  mapper.map_required("first", report.first, sequence_number_codec);
  mapper.map_defaulted("events", report.events, event_list_codec{&report.rejected_events});
}};

constexpr auto map_error_fields = [](auto& mapper, auto& error) {
  mapper.map_required("code", error.code, codecs::id_codec);
  mapper.map_required("message", error.message, codecs::message_codec);
  mapper.map_optional("field", error.field, codecs::message_codec);
};

constexpr object_codec rejected_event_codec{[](auto& mapper, auto& rejection) {
  mapper.map_required("index", rejection.index, integer_codec{0, limits::max_events_per_request});
  map_error_fields(mapper, rejection);
}};
constexpr list_codec rejected_event_list_codec{rejected_event_codec,
                                               limits::max_events_per_request};

constexpr object_codec link_opened_codec{[](auto& mapper, auto& reply) {
  mapper.map_required("session", reply.session, codecs::id_codec);
  mapper.map_required("lease_ms", reply.lease, codecs::duration_codec);
  mapper.map_required("queues", reply.queues, list_codec{codecs::id_codec, unlimited});
  mapper.map_optional("features", reply.features, feature_set_codec{});
  mapper.map_optional("rejected_events", reply.rejected_events, rejected_event_list_codec);
}};

constexpr object_codec command_batch_codec{[](auto& mapper, auto& batch) {
  mapper.map_required("link", batch.link, codecs::id_codec);
  mapper.map_required("first", batch.first, sequence_number_codec);
  mapper.map_required("commands", batch.commands,
                      list_codec{codecs::command_codec, limits::max_commands_per_reply});
}};

constexpr object_codec events_applied_codec{[](auto& mapper, auto& reply) {
  mapper.map_required("ack", reply.ack, ack_codec);
  mapper.map_optional("rejected_events", reply.rejected_events, rejected_event_list_codec);
}};

struct error_body {
  std::string code;
  std::string message;
  std::string field;
};

constexpr object_codec error_body_codec{[](auto& mapper, auto& body) {
  mapper.map_required("error", body, object_codec{map_error_fields});
}};

constexpr auto link_error_codes = make_enum_codec<link_error>({
    {link_error::unknown_link, "unknown_link"},
    {link_error::stale_link, "stale_link"},
    {link_error::out_of_sequence, "out_of_sequence"},
    {link_error::unavailable, "unavailable"},
    {link_error::too_many_servers, "too_many_servers"},
    {link_error::too_many_players, "too_many_players"},
    {link_error::duplicate_server, "duplicate_server"},
});

std::string describe_link_error(link_error error) {
  switch (error) {
    case link_error::unknown_link:
      return "the backend does not know this session: open a new link";
    case link_error::stale_link:
      return "this server has opened a later link: open a new link";
    case link_error::out_of_sequence:
      return "events are missing, or ack names a command that was never sent: open a new link";
    case link_error::unavailable:
      return "the backend is starting or stopping: try again";
    case link_error::too_many_servers:
      return "the universe has as many servers as limits.servers allows: try again";
    case link_error::too_many_players:
      return std::format(
          "this server has more than {} players: report each player_left, and open a new link",
          limits::max_players_per_server);
    case link_error::duplicate_server:
      return "another connector is linked with the same server.id: give each server its own id, "
             "and start one connector per server (requiring Muster in an Actor starts a second)";
  }
  return {};
}

/// Returns whether the request asks for lenient decoding: an open request by listing the feature,
/// and any other by `lenient`.
bool is_lenient_request(request_kind kind, const json_cursor& input) {
  field_reader reader{input};
  if (kind != request_kind::open) {
    bool is_lenient = false;
    reader.map_optional("lenient", is_lenient, codecs::flag_codec);
    return is_lenient;
  }
  feature_set features;
  // Read first, because any other field may differ in another protocol version.
  reader.map_required("protocol", protocol_version, protocol_version_codec{});
  reader.map_optional("features", features, feature_set_codec{});
  return features.contains(link_feature::lenient_decoding);
}

template <class Request>
link_request read_request(const json_cursor& input, const auto& codec) {
  Request request;
  codec.read(input, request);
  return request;
}

/// Reads either the reply that `codec` describes or a link error.
template <class Reply>
link_reply read_reply(const json_cursor& input, const auto& codec) {
  if (!input.as_object().contains("error")) {
    Reply reply;
    codec.read(input, reply);
    return reply;
  }
  error_body body;
  error_body_codec.read(input, body);
  if (const auto error = link_error_codes.find(body.code)) return *error;
  input.throw_error(error_code::bad_value,
                    std::format("is the error response {}: {}", body.code, body.message));
}

// clang-format off
std::string encode_body(const open_link& request)    { return encode(request, open_link_codec); }
std::string encode_body(const poll_commands& poll)   { return encode(poll, poll_commands_codec); }
std::string encode_body(const report_events& report) { return encode(report, report_events_codec); }
std::string encode_body(const link_opened& reply)    { return encode(reply, link_opened_codec); }
std::string encode_body(const command_batch& batch)  { return encode(batch, command_batch_codec); }
std::string encode_body(const events_applied& reply) { return encode(reply, events_applied_codec); }
// clang-format on

std::string encode_body(link_error error) {
  return encode_error(link_error_codes.get_name(error), describe_link_error(error));
}

}  // namespace

request_kind get_request_kind(const link_request& request) {
  return static_cast<request_kind>(request.index());
}

std::string_view get_request_path(request_kind kind) {
  return request_paths.get_name(kind);
}

std::optional<request_kind> find_request_kind(std::string_view path) {
  return request_paths.find(path);
}

std::string encode_request(const link_request& request) {
  return expand_verbatim_json(
      std::visit([](const auto& message) { return encode_body(message); }, request));
}

link_request decode_request(request_kind kind, std::string_view body) {
  arena document_arena;
  const json::value document = parse_json(body, document_arena.get_storage());
  json_cursor root{document};
  if (is_lenient_request(kind, root)) root = root.make_lenient();
  if (kind == request_kind::open) return read_request<open_link>(root, open_link_codec);
  if (kind == request_kind::poll) return read_request<poll_commands>(root, poll_commands_codec);
  return read_request<report_events>(root, report_events_codec);
}

std::string encode_reply(const link_reply& reply) {
  return expand_verbatim_json(
      std::visit([](const auto& message) { return encode_body(message); }, reply));
}

link_reply decode_reply(request_kind kind, std::string_view body) {
  arena document_arena;
  const json::value document = parse_json(body, document_arena.get_storage());
  const json_cursor root = json_cursor{document}.make_lenient();
  if (kind == request_kind::open) return read_reply<link_opened>(root, link_opened_codec);
  if (kind == request_kind::poll) return read_reply<command_batch>(root, command_batch_codec);
  return read_reply<events_applied>(root, events_applied_codec);
}

std::string encode_error(std::string_view code, std::string_view message, std::string_view field) {
  return encode(error_body{std::string{code}, std::string{message}, std::string{field}},
                error_body_codec);
}

}  // namespace muster::wire
