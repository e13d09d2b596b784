#include <muster/messages/wire/values.hpp>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <format>

#include <muster/messages/limits.hpp>
#include <muster/messages/support/utf8.hpp>

namespace muster::wire {
namespace {

using fractional_ms = std::chrono::duration<double, std::milli>;

[[noreturn]] void throw_range_error(const json_cursor& input, std::int64_t min_value,
                                    std::int64_t max_value) {
  input.throw_error(error_code::bad_value,
                    std::format("must be from {} to {}", min_value, max_value));
}

}  // namespace

std::int64_t integer_codec::validate_range(const json_cursor& input, std::int64_t value) const {
  if (value < min_value || value > max_value) throw_range_error(input, min_value, max_value);
  return value;
}

std::int64_t decimal_id_codec::parse_id(const json_cursor& input) const {
  if (input.get_value().is_number()) return range.validate_range(input, input.as_int64());
  const std::string_view digits = input.as_string();
  std::int64_t value = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (parsed.ec != std::errc{} || parsed.ptr != digits.data() + digits.size())
    input.throw_error(error_code::bad_value, "must be an integer of at most 64 bits");
  return range.validate_range(input, value);
}

void double_codec::read(const json_cursor& input, double& value) const {
  value = input.as_double();
  if (value < min_value || value > max_value)
    throw_range_error(input, std::llround(min_value), std::llround(max_value));
}

void double_codec::write(json::value& output, double value) {
  // Boost would write 1500 as 1.5E3.
  if (value == std::trunc(value) && std::abs(value) <= static_cast<double>(max_exact_integer))
    output = static_cast<std::int64_t>(value);
  else
    output = value;
}

void milliseconds_codec::read(const json_cursor& input, duration& value) const {
  double count = 0;
  range.read(input, count);
  value = std::chrono::round<duration>(fractional_ms{count});
}

void milliseconds_codec::read(const json_cursor& input, server_time& value) const {
  duration since_start{};
  read(input, since_start);
  value = server_time{since_start};
}

void milliseconds_codec::write(json::value& output, duration value) {
  double_codec::write(output, fractional_ms{value}.count());
}

std::string_view read_any_string(const json_cursor& input) {
  return input.as_string();
}

std::string_view read_id_string(const json_cursor& input) {
  const std::string_view text = input.as_string();
  if (text.size() > limits::max_id_bytes)
    input.throw_error(error_code::over_limit,
                      std::format("is longer than {} bytes", limits::max_id_bytes));
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }))
    input.throw_error(error_code::bad_value, "must not have control characters");
  return text;
}

std::string_view read_message_string(const json_cursor& input) {
  return truncate_utf8(input.as_string(), limits::max_message_bytes);
}

}  // namespace muster::wire
