#include <muster/actors/match/roster_size.hpp>

#include <format>

#include <muster/messages/limits.hpp>

namespace muster {
namespace {

// Short strings cost far more memory and time than their text.
constexpr std::size_t attribute_string_overhead = 32;

}  // namespace

std::size_t get_attribute_bytes(const attributes& values) {
  std::size_t byte_count = 0;
  for (const auto& [name, list] : values) {
    byte_count += name.size() + attribute_string_overhead;
    for (const std::string& value : list) byte_count += value.size() + attribute_string_overhead;
  }
  return byte_count;
}

std::optional<std::string> check_attribute_bytes(const attributes& values,
                                                 const queue_rules& rules) {
  std::size_t seat_count = 0;
  for (const team_rule& team : rules.teams) seat_count += static_cast<std::size_t>(team.max);
  const std::size_t byte_count = get_attribute_bytes(values);
  if (byte_count * seat_count <= limits::max_attribute_bytes_per_roster) return std::nullopt;
  return std::format(
      "the attributes take {} bytes, counting {} extra for each name and value, but a queue with "
      "{} seats allows {}",
      byte_count, attribute_string_overhead, seat_count,
      limits::max_attribute_bytes_per_roster / seat_count);
}

}  // namespace muster
