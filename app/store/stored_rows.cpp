#include <muster/app/store/stored_rows.hpp>

#include <format>
#include <stdexcept>
#include <utility>

#include <spdlog/spdlog.h>

#include <muster/messages/wire/overrides.hpp>
#include <muster/messages/wire/record.hpp>

namespace muster {
namespace {

/// The match's actor indexes by team, and its failure would restart the universe after every load.
void validate_teams(const match_record& record) {
  if (record.kind == match_kind::transit) return;  // It has seats but no teams.
  const std::size_t team_count = record.team_sizes.size();
  if (record.start_minimums.size() != team_count)
    throw std::runtime_error{"start_minimums and team_sizes differ in length"};
  for (const seat& player_seat : record.seats) {
    if (player_seat.team < 0 || std::cmp_greater_equal(player_seat.team, team_count))
      throw std::runtime_error{
          std::format("a seat has team index {}, with {} teams", player_seat.team, team_count)};
  }
}

}  // namespace

std::optional<match_record> decode_stored_match(const universe_id& universe, std::string_view match,
                                                std::string_view text) try {
  match_record record = wire::decode_record(text);
  validate_teams(record);
  return record;
} catch (const std::runtime_error& error) {
  spdlog::error("{}",
                std::format("quarantining match {:?} of universe {}, whose record is invalid: {}",
                            match, universe.text, error.what()));
  return std::nullopt;
}

std::vector<stored_override> row_filter::filter_overrides(std::vector<stored_override> overrides) {
  std::erase_if(overrides, [&](const stored_override& entry) {
    try {
      static_cast<void>(wire::decode_override(entry.json));
      return false;
    } catch (const wire::decode_error& error) {
      log_once(std::format("ignoring the stored override {:.300?} of universe {:?}: {}", entry.json,
                           entry.universe.text, error.what()));
      return true;
    }
  });
  return overrides;
}

std::optional<key_kind> row_filter::decode_key_kind(const key_id& key,
                                                    std::string_view kind_name) try {
  return parse_key_kind(kind_name);
} catch (const std::runtime_error& error) {
  log_once(std::format("ignoring the stored key {:?}: {}", key.text, error.what()));
  return std::nullopt;
}

void row_filter::log_once(const std::string& message) {
  if (logged_messages_.insert(message).second) spdlog::error("{}", message);
}

}  // namespace muster
