#include <muster/actors/match/roster.hpp>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <muster/actors/match/roster_size.hpp>
#include <muster/messages/limits.hpp>

namespace muster {
namespace {

// Bounds the size of a record whose seats are backfilled for hours.
constexpr std::size_t max_released_seats = 100;

absent_player make_absent_player(const seat& player_seat, absence_reason reason) {
  return {player_seat.user, reason, reason == absence_reason::replaced && player_seat.came};
}

}  // namespace

roster::roster(match_record stored_record, time_point now) : record_(std::move(stored_record)) {
  rebuild_seat_index();
  for (const seat& player_seat : record_.seats) record_departure(player_seat.user, now);
}

void roster::rebuild_seat_index() {
  seat_indexes_.clear();
  for (std::size_t i = 0; i < record_.seats.size(); ++i)
    seat_indexes_.emplace(record_.seats[i].user, i);
  seated_count_ = std::ranges::count_if(record_.seats,
                                        [](const seat& player_seat) { return !player_seat.lost; });
}

match_record& roster::modify_record() {
  ++record_.revision;
  return record_;
}

const seat* roster::find_user_seat(user_id user) const {
  const auto it = seat_indexes_.find(user);
  return it == seat_indexes_.end() ? nullptr : &record_.seats[it->second];
}

bool roster::has_live_seat(user_id user) const {
  const seat* player_seat = find_user_seat(user);
  return player_seat != nullptr && record_.is_live(*player_seat);
}

void roster::release_user_seat(user_id user, absence_reason reason) {
  modify_record().seats[seat_indexes_.at(user)].lost = reason;
  --seated_count_;
  absent_since_.erase(user);
}

seat_freed roster::make_seat_freed(const seat& player_seat, seat_outcome outcome) const {
  if (record_.phase == match_phase::started && player_seat.came) {
    outcome = seat_outcome::played;
  } else if (record_.kind != match_kind::queued) {
    outcome = seat_outcome::neutral;
  }
  return {record_.id, outcome, player_seat.waited};
}

void roster::add_seats(const std::vector<seat>& new_seats, time_point now) {
  std::unordered_set<user_id> new_users;
  for (const seat& player_seat : new_seats) new_users.insert(player_seat.user);
  std::size_t released_count = record_.seats.size() - seated_count_;
  std::size_t released_bytes = 0;
  for (const seat& player_seat : record_.seats)
    released_bytes += player_seat.lost ? get_attribute_bytes(player_seat.attributes) : 0;
  std::erase_if(modify_record().seats, [&](const seat& player_seat) {
    const bool is_over_limit = released_count > max_released_seats ||
                               released_bytes > limits::max_attribute_bytes_per_roster;
    if (!player_seat.lost || !(is_over_limit || new_users.contains(player_seat.user))) return false;
    --released_count;
    released_bytes -= get_attribute_bytes(player_seat.attributes);
    arrived_at_.erase(player_seat.user);
    seated_at_.erase(player_seat.user);
    absence_reasons_.erase(player_seat.user);
    return true;
  });
  record_.seats.append_range(new_seats);
  rebuild_seat_index();
  for (const seat& player_seat : new_seats) record_departure(player_seat.user, now);
}

void roster::record_source(user_id user, const server_id& source, const ticket_id& ticket,
                           const home& return_destination) {
  seat& player_seat = record_.seats[seat_indexes_.at(user)];
  player_seat.source = source;
  player_seat.ticket = ticket;
  if (return_destination.place) player_seat.home = return_destination;
}

bool roster::has_arrived(user_id user) const {
  const seat* player_seat = find_user_seat(user);
  return player_seat != nullptr && player_seat->came;
}

bool roster::has_arrived_after(user_id user, time_point threshold) const {
  const auto it = arrived_at_.find(user);
  return it != arrived_at_.end() && it->second > threshold;
}

void roster::restart_absence_timer(user_id user, time_point now) {
  if (const auto it = absent_since_.find(user); it != absent_since_.end())
    it->second = seated_at_[user] = now;
}

void roster::start_measuring(std::optional<arrival_estimate> estimate, time_point now) {
  arrival_estimate_ = estimate;
  for (const seat& player_seat : record_.seats) seated_at_[player_seat.user] = now;
}

void roster::measure_arrival(user_id user, time_point joined_at) {
  const auto it = seated_at_.find(user);
  if (it == seated_at_.end()) return;
  const duration delay = std::max(joined_at - it->second, duration{});
  seated_at_.erase(it);
  untaken_delays_.push_back(delay);
  if (record_.phase == match_phase::gathering)
    arrival_delays_.insert(std::ranges::upper_bound(arrival_delays_, delay), delay);
}

std::vector<duration> roster::take_arrival_delays() {
  return std::exchange(untaken_delays_, {});
}

void roster::record_arrival(user_id user, time_point now) {
  if (find_user_seat(user) == nullptr) return;
  // The arrival flag determines how long the seat is kept, so it must be committed. An arrival
  // before the start is committed together with the start.
  const bool is_first_arrival = !std::exchange(record_.seats[seat_indexes_.at(user)].came, true);
  if (is_first_arrival && record_.kind == match_kind::queued &&
      (record_.phase == match_phase::started || !has_live_seat(user)))
    modify_record();
  arrived_at_[user] = now;
  absent_since_.erase(user);
  absence_reasons_.erase(user);
}

void roster::record_departure(user_id user, time_point now) {
  if (has_live_seat(user)) absent_since_.try_emplace(user, now);
}

match_hosted roster::make_match_hosted() const {
  match_hosted message{
      .match = record_.id, .queue = record_.queue, .picks = record_.picks, .data = record_.data};
  message.version = record_.version.substr(record_.version.find('/') + 1);
  message.teams.resize(record_.start_minimums.size());
  for (const seat& player_seat : record_.seats) {
    if (player_seat.lost) {
      message.absent.push_back(make_absent_player(player_seat, *player_seat.lost));
      continue;
    }
    message.teams.at(player_seat.team).push_back(player_seat.user);
    message.players.push_back({player_seat.user, player_seat.party, player_seat.skill,
                               player_seat.role, player_seat.attributes, player_seat.data,
                               player_seat.home});
  }
  return message;
}

presence_summary roster::summarize_presence(const std::function<bool(user_id)>& is_present) const {
  presence_summary summary;
  std::vector<int> present_by_team(record_.start_minimums.size());
  for (const seat& player_seat : record_.seats) {
    if (!player_seat.lost && is_present(player_seat.user)) {
      summary.present.push_back(player_seat.user);
      ++present_by_team.at(player_seat.team);
      continue;
    }
    const auto recorded_reason = absence_reasons_.find(player_seat.user);
    const auto default_reason = player_seat.came ? absence_reason::left : absence_reason::no_show;
    const absence_reason reason =
        recorded_reason == absence_reasons_.end() ? default_reason : recorded_reason->second;
    summary.absent.push_back(make_absent_player(player_seat, player_seat.lost.value_or(reason)));
  }
  summary.can_start =
      std::ranges::equal(present_by_team, record_.start_minimums, std::greater_equal{});
  summary.is_full = std::ranges::equal(present_by_team, record_.team_sizes, std::greater_equal{});
  return summary;
}

}  // namespace muster
