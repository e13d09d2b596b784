#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include <boost/container/flat_map.hpp>

#include <muster/messages/arrival_estimate.hpp>
#include <muster/messages/commands.hpp>
#include <muster/messages/ownership.hpp>

namespace muster {

template <class Value>
using user_map = boost::container::flat_map<user_id, Value>;

/// Which of a match's players are present on one server.
struct presence_summary {
  std::vector<user_id> present;
  std::vector<absent_player> absent;
  bool can_start = false;  ///< Every team has its minimum player count.
  bool is_full = false;    ///< Every team has at least the size that it was formed with.
};

/// A match record with its seats indexed by user, plus arrival and absence state that is not
/// stored.
class roster {
 public:
  /// Every seated player starts as absent since `now`.
  roster(match_record stored_record, time_point now);

  [[nodiscard]] const match_record& get_record() const { return record_; }
  /// Increments the revision and returns the record for writing. Seats must be changed through the
  /// other methods, which also increment the revision.
  match_record& modify_record();

  /// Returns the seat of `user`, even if it was released, or null if the record has none.
  [[nodiscard]] const seat* find_user_seat(user_id user) const;
  [[nodiscard]] bool has_live_seat(user_id user) const;

  void release_user_seat(user_id user, absence_reason reason);
  /// Excludes `user` from backfill. The seat must already be released, for another reason.
  void exclude_player(user_id user) {
    modify_record().seats[seat_indexes_.at(user)].lost = absence_reason::released;
  }
  /// Returns the message for the player of `player_seat` if the seat were freed now.
  [[nodiscard]] seat_freed make_seat_freed(const seat& player_seat, seat_outcome outcome) const;
  void add_seats(const std::vector<seat>& new_seats, time_point now);
  /// Records the server and ticket that `user` joins from. Does not increment the revision: if this
  /// is lost in a crash, the player only returns to the lobby place instead.
  void record_source(user_id user, const server_id& source, const ticket_id& ticket,
                     const home& return_destination);

  void record_host_registration(time_point now) { hosted_at_ = std::min(hosted_at_, now); }
  /// Counts an absent `user` as absent since `now`, when the player is notified of the seat.
  void restart_absence_timer(user_id user, time_point now);
  /// Starts to measure the arrival times of a newly claimed match.
  void start_measuring(std::optional<arrival_estimate> estimate, time_point now);
  /// Records the time that `user` took to reach the server at `joined_at`, even without a seat.
  void measure_arrival(user_id user, time_point joined_at);
  /// Returns the arrival times that were measured since the last call.
  std::vector<duration> take_arrival_delays();
  void record_arrival(user_id user, time_point now);
  void record_departure(user_id user, time_point now);
  /// Records why a player who keeps the seat is absent.
  void record_absence_reason(user_id user, absence_reason reason) {
    absence_reasons_[user] = reason;
  }

  /// Returns when a host first registered, or `never`.
  [[nodiscard]] time_point get_hosted_at() const { return hosted_at_; }
  [[nodiscard]] const std::optional<arrival_estimate>& get_arrival_estimate() const {
    return arrival_estimate_;
  }
  /// Returns the measured arrival times, in ascending order.
  [[nodiscard]] const std::vector<duration>& get_arrival_delays() const { return arrival_delays_; }
  [[nodiscard]] bool has_arrived(user_id user) const;
  /// Returns true if the latest known arrival of `user` was after `threshold`.
  [[nodiscard]] bool has_arrived_after(user_id user, time_point threshold) const;
  /// Returns the seated players who are absent, each with the time when the absence began.
  [[nodiscard]] const user_map<time_point>& get_absent_since() const { return absent_since_; }
  [[nodiscard]] std::size_t get_seated_count() const { return seated_count_; }

  [[nodiscard]] match_hosted make_match_hosted() const;
  [[nodiscard]] presence_summary summarize_presence(
      const std::function<bool(user_id)>& is_present) const;

 private:
  void rebuild_seat_index();

  match_record record_;
  user_map<std::size_t> seat_indexes_;
  std::size_t seated_count_ = 0;
  time_point hosted_at_ = never;
  user_map<time_point> arrived_at_;
  user_map<time_point> absent_since_;
  user_map<absence_reason> absence_reasons_;

  std::optional<arrival_estimate> arrival_estimate_;
  user_map<time_point> seated_at_;  ///< For the players whose arrival is still to be measured.
  std::vector<duration> arrival_delays_;  ///< Only those before the start.
  std::vector<duration> untaken_delays_;
};

}  // namespace muster
