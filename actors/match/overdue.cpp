#include <muster/actors/match/overdue.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>

namespace muster {
namespace {

// With fewer arrivals than this, a match alone says nothing about how long its place takes.
constexpr std::size_t min_arrivals_without_estimate = 5;

/// Returns nullopt while too little has been measured to call anyone late.
std::optional<duration> get_measured_timeout(const roster& match_roster) {
  const std::vector<duration>& delays = match_roster.get_arrival_delays();
  const std::size_t half_count =
      std::max<std::size_t>((match_roster.get_seated_count() + 1) / 2, 1);
  if (delays.size() < half_count) return std::nullopt;
  const duration median_delay = delays[half_count - 1];

  const auto& estimate = match_roster.get_arrival_estimate();
  if (!estimate) {
    if (delays.size() < min_arrivals_without_estimate) return std::nullopt;
    return 4 * median_delay;
  }
  duration timeout = estimate->overdue_after;
  // Waiting for the slowest players is not worth having the match aborted for everyone.
  const auto is_present = [&](user_id user) {
    return !match_roster.get_absent_since().contains(user);
  };
  if (!match_roster.summarize_presence(is_present).can_start)
    timeout = std::min(timeout, estimate->usual * 3 / 2 + 1s);
  // If the whole match is slow, as after an update of the place, the estimate is out of date.
  return std::max(timeout, median_delay * 5 / 2);
}

std::set<std::string_view> find_present_parties(const roster& match_roster) {
  std::set<std::string_view> parties;
  for (const seat& player_seat : match_roster.get_record().seats) {
    if (!player_seat.lost && !player_seat.party.empty() &&
        !match_roster.get_absent_since().contains(player_seat.user))
      parties.insert(player_seat.party);
  }
  return parties;
}

}  // namespace

user_map<time_point> get_overdue_times(const roster& match_roster, const match_rules& rules) {
  user_map<time_point> overdue_times;
  const time_point hosted_at = match_roster.get_hosted_at();
  if (hosted_at == never) return overdue_times;
  const auto timeout =
      rules.overdue_after.or_else([&] { return get_measured_timeout(match_roster); });
  const bool is_gathering = match_roster.get_record().phase == match_phase::gathering;

  for (const auto& [user, absent_since] : match_roster.get_absent_since()) {
    if (match_roster.has_arrived(user)) {
      // A player who leaves a running match may rejoin it.
      if (is_gathering) overdue_times.emplace(user, absent_since);
    } else if (timeout) {
      // The second bound allows for a server that was slow to start.
      overdue_times.emplace(user, std::max(absent_since + *timeout, hosted_at + *timeout / 2));
    }
  }
  if (overdue_times.empty()) return overdue_times;

  const std::set<std::string_view> present_parties = find_present_parties(match_roster);
  for (const seat& player_seat : match_roster.get_record().seats) {
    if (present_parties.contains(player_seat.party)) overdue_times.erase(player_seat.user);
  }
  return overdue_times;
}

}  // namespace muster
