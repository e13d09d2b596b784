#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include <muster/actors/matcher/party.hpp>
#include <muster/actors/matcher/ticket_pool.hpp>
#include <muster/actors/matcher/tournament_tree.hpp>

namespace muster {

/// The subject of a match search: a ticket, or a backfill request, which is represented as a party
/// of size 0.
struct search_anchor {
  party anchor_party;
  double min_skill = 0;  ///< The range of the ticket skills that are already in the match.
  double max_skill = 0;
  const party_details* details = nullptr;
  bool has_avoid_list = false;
  const avoid_filter* seated_filter = nullptr;  ///< Null for a ticket, whose filter is in the pool.
};

search_anchor make_anchor(const waiting_ticket& ticket);

/// The default for `search_params::work_limit`.
inline constexpr std::size_t max_search_work = 16'000;

/// The partition to search, and the rules to apply. A search requires `partition->table`.
struct search_params {
  attribute_partition* partition = nullptr;
  const match_format* format = nullptr;
  std::size_t min_stage = 0;  ///< Tickets at an earlier relaxation stage are skipped.
  bool checks_roles = true;
  bool checks_avoid_lists = true;
  /// Limits the packing attempts of a search, and half of it limits the scan.
  std::size_t work_limit = max_search_work;
};

struct role_shortage {
  std::size_t role = 0;
  int missing_players = 0;
};

/// Lazily enumerates the tickets that can share a match with an anchor, in order of skill distance.
///
/// On each side of the anchor's skill, the scan takes only as many tickets from each bucket as one
/// match can seat, because a nearer ticket can replace a farther one. The cost of a search
/// therefore depends on the match size and not on the pool size.
class nearest_ticket_scan {
 public:
  /// The nearest `below_count` tickets below the anchor's skill, and the nearest `above_count` at
  /// or above it.
  struct scan_window {
    std::size_t below_count = 0;
    std::size_t above_count = 0;

    bool operator==(const scan_window&) const = default;
  };

  explicit nearest_ticket_scan(const ticket_pool& pool) : pool_(pool) {}

  void start_scan(const search_anchor& anchor, const search_params& params);
  /// Returns a role that too few players within the anchor's skill spread accept. Does not require
  /// `start_scan`.
  std::optional<role_shortage> find_role_shortage(const search_anchor& anchor,
                                                  const search_params& params);

  /// Scans until `count` tickets are found. Returns false if there are fewer.
  bool try_scan_to(std::size_t count);
  /// Scans to the end, and returns the number of tickets found.
  std::size_t scan_all();
  /// Returns the skill distance from the anchor to the `count`-th nearest ticket; 0 if `count` is
  /// 0.
  double get_distance(std::size_t count) const;

  /// Returns those of the nearest `count` tickets that are within the skill spread of the
  /// `count`-th.
  scan_window get_window_ending_at(std::size_t count) const;
  /// Returns whether the window ending at `count` only extends the previous window by a party of a
  /// size that it already had enough of.
  bool adds_only_surplus(std::size_t count) const;
  /// Returns the nearest `count` tickets on one side, plus all scanned tickets on the other side
  /// that are within the skill spread of them.
  scan_window get_window_from_side(bool is_below, std::size_t count) const;
  /// Returns the skill of the `count`-th nearest ticket on one side.
  double get_edge_skill(bool is_below, std::size_t count) const {
    return get_prefix_sums(is_below)[count].skill;
  }
  scan_window get_full_window() const { return {sums_below_.size() - 1, sums_above_.size() - 1}; }

  /// These three functions include the anchor. Call `has_players_for_each_role` before
  /// `copy_parties`, because it loads the parties' roles.
  int count_players(scan_window window) const;
  bool has_players_for_each_role(scan_window window);
  void copy_parties(scan_window window, std::vector<party>& parties) const;

  /// Returns whether a bucket had more tickets within the skill spread than a match can seat.
  bool was_truncated() const { return was_truncated_; }
  /// Returns whether the scan ended early, at its limit of work or of players.
  bool was_cut_off() const { return was_cut_off_; }
  /// Returns the total number of tickets examined by all scans.
  std::size_t get_work_count() const { return work_count_; }

 private:
  struct scanned_ticket {
    party match_party;
    bool is_below = false;
    /// The nearer tickets already include as many parties of this size as a match can seat.
    bool is_surplus = false;
    scan_window scanned_window;  ///< All tickets scanned up to and including this one.
  };

  /// A ticket's skill, and the cumulative player count on its side up to that ticket. The first
  /// element of each side has the anchor's skill.
  struct prefix_sum {
    double skill = 0;
    int player_count = 0;
  };

  /// One input of the merge: a cursor over one bucket, on one side of the anchor.
  struct merge_source {
    skill_index::cursor ticket_cursor;
    int remaining_quota = 0;
    bool is_below = false;
  };

  /// The next ticket of a `merge_source`. Ordered by skill distance, then by age.
  struct merge_head {
    static constexpr auto end_distance = std::numeric_limits<std::int64_t>::max();

    /// The bits of a non-negative double, which sort in the same order as its value.
    std::int64_t distance = end_distance;
    age_key age{time_point::min() + duration{1}};
    /// Null until the source first becomes the nearest, which defers the lookup.
    const index_entry* ticket = nullptr;

    bool operator<(const merge_head& other) const {
      return distance - static_cast<std::int64_t>(age < other.age) < other.distance;
    }
  };

  const std::vector<prefix_sum>& get_prefix_sums(bool is_below) const {
    return is_below ? sums_below_ : sums_above_;
  }
  std::size_t count_within_spread(bool is_below, double opposite_skill) const;
  void add_bucket_sources(const search_params& params);
  void add_source(const merge_source& source);
  std::int64_t get_distance_bits(const index_entry& ticket) const;
  merge_head read_next_head(merge_source& source);
  bool has_unscanned_tickets() const {
    return !was_cut_off_ && merge_heads_.get_min().distance != merge_head::end_distance;
  }
  void scan_next();
  void record_ticket(const index_entry& ticket, bool is_below);
  void load_roles();
  int count_missing_players(int missing_count, std::size_t role, skill_index::cursor ticket_cursor,
                            const skill_range& range);
  bool is_avoided(const index_entry& ticket);

  const ticket_pool& pool_;
  search_anchor anchor_;
  const match_format* format_ = nullptr;
  avoid_filter anchor_filter_;
  avoid_set anchor_set_;
  bool is_anchor_set_built_ = false;
  skill_range range_;
  bool checks_roles_ = false;
  bool checks_avoid_lists_ = false;
  bool was_truncated_ = false;
  bool was_cut_off_ = false;

  std::vector<merge_source> sources_;
  tournament_tree<merge_head> merge_heads_;  ///< Parallel to `sources_`.
  std::vector<scanned_ticket> scanned_tickets_;
  std::vector<int> parties_by_size_;
  std::vector<prefix_sum> sums_below_;
  std::vector<prefix_sum> sums_above_;
  /// Cumulative counts per role, parallel to the prefix sums. Used only if `checks_roles_` is true.
  std::vector<role_counts> eligible_below_;
  std::vector<role_counts> eligible_above_;
  std::size_t work_count_ = 0;
  std::size_t work_limit_ = 0;  ///< The `work_count_` at which the current scan ends.
};

}  // namespace muster
