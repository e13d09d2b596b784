#pragma once

// Codecs for scalar values. Private to wire/.

#include <cstdint>
#include <limits>
#include <string>

#include <muster/messages/ids.hpp>
#include <muster/messages/match.hpp>
#include <muster/messages/time.hpp>
#include <muster/messages/wire/codec.hpp>

namespace muster::wire {

/// A Luau number, which is a double, represents every integer up to this exactly.
inline constexpr std::int64_t max_exact_integer = std::int64_t{1} << 53;

struct bool_codec {
  static void read(const json_cursor& input, bool& value) { value = input.as_bool(); }
  static void write(json::value& output, bool value) { output = value; }
};

/// An integer, or an enum that wraps an integer.
struct integer_codec {
  std::int64_t min_value = std::numeric_limits<std::int64_t>::min();
  std::int64_t max_value = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] std::int64_t validate_range(const json_cursor& input, std::int64_t value) const;

  template <class T>
  void read(const json_cursor& input, T& value) const {
    value = static_cast<T>(validate_range(input, input.as_int64()));
  }

  static void write(json::value& output, auto value) { output = static_cast<std::int64_t>(value); }
};

/// A user or place id. It is written as a decimal string, so that no JSON library rounds it.
struct decimal_id_codec {
  integer_codec range;

  [[nodiscard]] std::int64_t parse_id(const json_cursor& input) const;

  template <class T>
  void read(const json_cursor& input, T& value) const {
    value = T{parse_id(input)};
  }

  static void write(json::value& output, auto value) {
    output = std::to_string(static_cast<std::int64_t>(value));
  }
};

struct double_codec {
  double min_value = std::numeric_limits<double>::lowest();
  double max_value = std::numeric_limits<double>::max();

  void read(const json_cursor& input, double& value) const;
  static void write(json::value& output, double value);
};

/// A duration or a game server timestamp, in fractional milliseconds.
struct milliseconds_codec {
  double_codec range;

  void read(const json_cursor& input, duration& value) const;
  void read(const json_cursor& input, server_time& value) const;
  static void write(json::value& output, duration value);
  static void write(json::value& output, server_time value) {
    write(output, value.time_since_epoch());
  }
};

/// A string or a `string_id`. `ReadString` extracts and validates the text.
template <std::string_view (*ReadString)(const json_cursor&)>
struct string_codec {
  static void read(const json_cursor& input, std::string& value) { value = ReadString(input); }
  static void read(const json_cursor& input, small_string& value) { value = ReadString(input); }
  static void write(json::value& output, std::string_view value) { output = value; }

  template <class... IdParameters>
  static void read(const json_cursor& input, string_id<IdParameters...>& id) {
    read(input, id.text);
  }

  template <class... IdParameters>
  static void write(json::value& output, const string_id<IdParameters...>& id) {
    write(output, id.text);
  }
};

std::string_view read_any_string(const json_cursor& input);
/// Rejects long strings and control characters, so that the result is safe to log.
std::string_view read_id_string(const json_cursor& input);
/// Truncates a long string instead of rejecting it: the sender does not control the length of
/// Roblox's error messages.
std::string_view read_message_string(const json_cursor& input);

namespace codecs {

inline constexpr bool_codec flag_codec;
inline constexpr decimal_id_codec user_id_codec;
/// An unpublished place has the id 0.
inline constexpr decimal_id_codec place_id_codec{{.min_value = 0}};

inline constexpr auto matchmaking_type_codec = make_enum_codec<matchmaking_type>({
    {matchmaking_type::standard, "Default"},
    {matchmaking_type::xbox_only, "XboxOnly"},
    {matchmaking_type::playstation_only, "PlayStationOnly"},
});

inline constexpr auto absence_reason_codec = make_enum_codec<absence_reason>({
    {absence_reason::no_show, "no_show"},
    {absence_reason::left, "left"},
    {absence_reason::teleport_failed, "teleport_failed"},
    {absence_reason::already_teleporting, "already_teleporting"},
    {absence_reason::wrong_server, "wrong_server"},
    {absence_reason::moved_on, "moved_on"},
    {absence_reason::held_back, "held_back"},
    {absence_reason::replaced, "replaced"},
    {absence_reason::released, "released"},
});

inline constexpr auto end_reason_codec = make_enum_codec<end_reason>({
    {end_reason::finished, "finished"},
    {end_reason::aborted, "aborted"},
    {end_reason::interrupted, "interrupted"},
    {end_reason::abandoned, "abandoned"},
});

}  // namespace codecs
}  // namespace muster::wire
