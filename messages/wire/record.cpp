#include <muster/messages/wire/record.hpp>

#include <algorithm>
#include <unordered_set>

#include <muster/messages/wire/game_data.hpp>
#include <muster/messages/wire/values.hpp>

namespace muster::wire {
namespace {

// The backend writes records itself and must be able to read back any content. These codecs
// therefore enforce no limits, and store times as integer microseconds, which are exact over the
// whole range.

struct microseconds_codec {
  static void read(const json_cursor& input, duration& value) {
    value = duration{input.as_int64()};
  }
  static void read(const json_cursor& input, time_point& value) {
    value = time_point{duration{input.as_int64()}};
  }
  static void write(json::value& output, duration value) { output = value.count(); }
  static void write(json::value& output, time_point value) {
    write(output, value.time_since_epoch());
  }
};

struct unlimited_attributes_codec : attributes_codec {
  static void read(const json_cursor& input, attributes& values) {
    for (const auto& field : input.as_object()) {
      list_codec{string_codec<read_any_string>{}, unlimited}.read(
          input.get_member(field.key(), field.value()), values[field.key()]);
    }
  }
};

/// A field mapper that only lists the keys of an object.
struct key_collector {
  std::unordered_set<std::string_view> keys;

  void map_required(std::string_view key, const auto&, const auto&) { keys.insert(key); }
  void map_optional(std::string_view key, const auto&, const auto&) { keys.insert(key); }
};

/// Like `object_codec`, but keeps undeclared fields in `value.unknown_fields` and writes them back,
/// so that a rewrite does not lose what a newer version stored.
template <class FieldMapper>
class extensible_object_codec {
 public:
  constexpr explicit extensible_object_codec(FieldMapper map_fields) : map_fields_{map_fields} {}

  void read(const json_cursor& input, auto& value) const {
    static const auto known_keys = [&] {
      key_collector collector;
      map_fields_(collector, value);
      return collector.keys;
    }();
    const auto is_known = [](const json::key_value_pair& field) {
      return known_keys.contains(field.key());
    };
    const object_codec strict_codec{map_fields_};
    if (std::ranges::all_of(input.as_object(), is_known)) return strict_codec.read(input, value);

    json::value known_fields(json::object_kind);
    json::object unknown_fields;
    for (const json::key_value_pair& field : input.as_object())
      (is_known(field) ? known_fields.get_object() : unknown_fields).insert(field);
    strict_codec.read(input.with_value(known_fields), value);
    value.unknown_fields = json::serialize(unknown_fields);
  }

  void write(json::value& output, const auto& value) const {
    object_codec{map_fields_}.write(output, value);
    if (value.unknown_fields.empty()) return;
    const json::value unknown_fields = parse_json(value.unknown_fields, output.storage());
    for (const json::key_value_pair& field : unknown_fields.as_object())
      output.get_object().insert(field);
  }

 private:
  FieldMapper map_fields_;
};

namespace record_codecs {

constexpr microseconds_codec time_codec;
constexpr string_codec<read_any_string> text_codec;
constexpr integer_codec int64_codec;
constexpr decimal_id_codec numeric_id_codec;

constexpr auto match_kind_codec = make_enum_codec<match_kind>({
    {match_kind::queued, "queued"},
    {match_kind::external, "outside"},
    {match_kind::transit, "transit"},
});

constexpr auto match_phase_codec = make_enum_codec<match_phase>({
    {match_phase::gathering, "gathering"},
    {match_phase::started, "started"},
    {match_phase::ended, "ended"},
});

constexpr auto seat_policy_codec = make_enum_codec<seat_policy>({
    {seat_policy::refill, "refill"},
    {seat_policy::open, "open"},
    {seat_policy::locked, "locked"},
});

constexpr unlimited_attributes_codec attribute_map_codec;

constexpr extensible_object_codec seat_codec{[](auto& mapper, auto& match_seat) {
  mapper.map_required("user", match_seat.user, numeric_id_codec);
  mapper.map_optional("team", match_seat.team, int64_codec);
  mapper.map_optional("skill", match_seat.skill, double_codec{});
  mapper.map_optional("source", match_seat.source, text_codec);
  mapper.map_optional("ticket", match_seat.ticket, text_codec);
  mapper.map_optional("joined_us", match_seat.joined, time_codec);
  mapper.map_optional("waited_us", match_seat.waited, time_codec);
  mapper.map_optional("home_place", match_seat.home.place, numeric_id_codec);
  mapper.map_optional("home_vip_server", match_seat.home.vip_server, text_codec);
  mapper.map_optional("lost", match_seat.lost, codecs::absence_reason_codec);
  mapper.map_optional("party", match_seat.party, text_codec);
  mapper.map_optional("role", match_seat.role, text_codec);
  mapper.map_optional("avoid", match_seat.avoid, list_codec{numeric_id_codec, unlimited});
  mapper.map_optional("attributes", match_seat.attributes, attribute_map_codec);
  mapper.map_optional("data", match_seat.data, text_codec);
  mapper.map_optional("came", match_seat.came, codecs::flag_codec);
}};

constexpr extensible_object_codec match_record_codec{[](auto& mapper, auto& record) {
  mapper.map_required("id", record.id, text_codec);
  mapper.map_required("revision", record.revision, int64_codec);
  mapper.map_required("kind", record.kind, match_kind_codec);
  mapper.map_optional("queue", record.queue, text_codec);
  mapper.map_optional("matchmaking_type", record.type, codecs::matchmaking_type_codec);
  mapper.map_required("place", record.place, numeric_id_codec);
  mapper.map_required("reserved_id", record.reservation.id, text_codec);
  mapper.map_optional("access_code", record.reservation.access_code, text_codec);
  mapper.map_required("start_minimums", record.start_minimums, list_codec{int64_codec, unlimited});
  mapper.map_required("seats", record.seats, list_codec{seat_codec, unlimited});
  mapper.map_required("formed_us", record.formed, time_codec);
  mapper.map_required("claimed_us", record.claimed, time_codec);
  mapper.map_optional("arrival_deadline_us", record.arrival_deadline, time_codec);
  mapper.map_optional("hosts", record.hosts, list_codec{text_codec, unlimited});
  mapper.map_required("phase", record.phase, match_phase_codec);
  mapper.map_optional("ending", record.ending, codecs::end_reason_codec);
  mapper.map_optional("version", record.version, text_codec);
  mapper.map_required("team_sizes", record.team_sizes, list_codec{int64_codec, unlimited});
  mapper.map_optional("longest_wait_us", record.longest_wait, time_codec);
  mapper.map_optional("seating", record.seating, seat_policy_codec);
  mapper.map_optional("picks", record.picks, attribute_map_codec);
  mapper.map_optional("data", record.data, text_codec);
}};

}  // namespace record_codecs
}  // namespace

std::string encode_record(const match_record& record) {
  return encode(record, record_codecs::match_record_codec);
}

match_record decode_record(std::string_view text) {
  return decode<match_record>(text, record_codecs::match_record_codec);
}

}  // namespace muster::wire
