#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <muster/actors/matcher/nearest_ticket_scan.hpp>
#include <muster/actors/matcher/team_balance.hpp>
#include <muster/actors/matcher/team_builder.hpp>

namespace muster {

/// Finds the match with the most players for an anchor (a ticket or a backfill request). Among
/// equally full matches, it selects the one whose farthest ticket is nearest to the anchor in
/// skill.
class match_search {
 public:
  explicit match_search(const ticket_pool& pool) : pool_(pool), scan_(pool), team_builder_(pool) {}

  /// Clears the best match.
  void reset() { best_match_.clear(); }
  /// Searches with `params`, and stores the result if it is better than the best match since
  /// `reset`.
  void update_best_match(const search_anchor& anchor, const search_params& params);
  bool has_best_match() const { return !best_match_.empty(); }
  std::span<const party> get_best_match() const { return best_match_; }
  const search_params& get_best_params() const { return best_params_; }
  /// Equalizes the team sizes of the best match, balances their skill, and returns the match. For a
  /// backfill, `seated_totals` describes the players already on each team.
  std::span<const party> finalize_teams(std::span<const team_totals> seated_totals = {});

  /// Returns whether `anchor` has any match. Replaces the stored best match with the first match
  /// found.
  bool has_match(const search_anchor& anchor, const search_params& params);
  /// Returns whether the last `has_match` reached a work limit, so that false is inconclusive.
  bool was_cut_off() const { return was_cut_off_; }
  /// Requires that `has_match` has just returned true. Returns a range that contains the skill of
  /// every party of `party_size` that can share a match with the anchor. Without roles and avoid
  /// lists, every such party in the range has a match.
  std::optional<skill_range> get_compatible_skill_range(int party_size);

  nearest_ticket_scan& get_scan() { return scan_; }
  /// Returns the total work of all searches, in units of about one ticket examined.
  std::size_t get_work_count() const;

 private:
  enum class search_goal { first_match, best_match };

  struct window_progress {
    std::size_t failed_steps = 0;
    std::size_t stride = 1;
    std::optional<std::size_t> last_size_failure;
  };

  bool try_start_scan(const search_anchor& anchor, const search_params& params);
  void expand_window(int min_players, search_goal goal);
  std::size_t advance_window(std::size_t ticket_count, std::size_t used_steps,
                             window_progress& progress);
  void record_failure(std::size_t ticket_count, std::size_t step_count, window_progress& progress);
  void store_best_match(double distance);
  int get_players_to_beat_best(double distance) const;
  bool may_contain_match(nearest_ticket_scan::scan_window window, int required_players);
  std::optional<double> find_nearest_edge(bool is_below, int party_size);

  const ticket_pool& pool_;
  nearest_ticket_scan scan_;
  team_builder team_builder_;
  search_params params_;
  bool was_cut_off_ = false;

  std::vector<party> best_match_;
  search_params best_params_;
  int best_player_count_ = 0;
  double best_distance_ = 0;
  std::size_t balancing_steps_ = 0;

  // Scratch buffers, reused to avoid allocations.
  std::vector<party> parties_;
  std::vector<party> match_;
};

}  // namespace muster
