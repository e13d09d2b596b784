#include <muster/actors/matcher/match_search.hpp>

#include <algorithm>
#include <ranges>
#include <utility>

#include <muster/actors/matcher/prefetch.hpp>

namespace muster {
namespace {

/// A packing or balancing step is much cheaper than examining a ticket in the index.
constexpr std::size_t steps_per_work_unit = 4;
/// After this many steps on windows that contained no match, a search stops trying every window.
constexpr std::size_t max_failed_steps = 10'000;
/// After this many steps of any outcome, a search extends its window by a fraction at a time.
constexpr std::size_t max_exhaustive_steps = 20'000;
constexpr std::size_t window_growth_divisor = 16;
/// With more buckets, the first prefetched leaves would be evicted before their use.
constexpr std::size_t max_prefetched_buckets = 128;

}  // namespace

bool match_search::try_start_scan(const search_anchor& anchor, const search_params& params) {
  params_ = params;
  if (std::cmp_less(params.partition->player_count, params.format->min_players)) return false;
  for (const auto& [key, bucket] :
       params.partition->table->buckets | std::views::take(max_prefetched_buckets))
    if (key.stage_index >= params.min_stage)
      bucket.tickets.prefetch(anchor.anchor_party.ticket.skill);
  if (scan_.find_role_shortage(anchor, params)) return false;
  scan_.start_scan(anchor, params);
  return true;
}

void match_search::update_best_match(const search_anchor& anchor, const search_params& params) {
  const match_format& format = *params.format;
  if (get_players_to_beat_best(0) > format.max_players || !try_start_scan(anchor, params)) return;
  // Most matches are full, and searching for a full match first skips all the smaller intermediate
  // matches.
  expand_window(format.max_players, search_goal::best_match);
  if (format.min_players < format.max_players &&
      (!has_best_match() || best_player_count_ < format.max_players))
    expand_window(format.min_players, search_goal::best_match);
}

bool match_search::has_match(const search_anchor& anchor, const search_params& params) {
  reset();
  was_cut_off_ = false;
  if (!try_start_scan(anchor, params)) return false;
  expand_window(params.format->min_players, search_goal::first_match);
  was_cut_off_ = was_cut_off_ || scan_.was_cut_off();
  return has_best_match();
}

int match_search::get_players_to_beat_best(double distance) const {
  if (!has_best_match()) return 0;
  return distance < best_distance_ ? best_player_count_ : best_player_count_ + 1;
}

bool match_search::may_contain_match(nearest_ticket_scan::scan_window window,
                                     int required_players) {
  return scan_.count_players(window) >= required_players && scan_.has_players_for_each_role(window);
}

/// Adds tickets in order of skill distance, and tries each as the farthest ticket of a match. Until
/// the first match, the windows that it tries do not depend on `goal`, so a ticket for which
/// `has_match` returns true also gets a match from `update_best_match`.
void match_search::expand_window(int min_players, search_goal goal) {
  const std::size_t first_step = team_builder_.get_step_count();
  const std::size_t max_steps = params_.work_limit * steps_per_work_unit;
  const auto get_used_steps = [&] { return team_builder_.get_step_count() - first_step; };
  window_progress progress;
  for (std::size_t ticket_count = 0;;) {
    const double distance = scan_.get_distance(ticket_count);
    const int required_players = std::max(min_players, get_players_to_beat_best(distance));
    if (required_players > params_.format->max_players) return;

    if (ticket_count > 0 && progress.last_size_failure == ticket_count - 1 &&
        scan_.adds_only_surplus(ticket_count)) {
      progress.last_size_failure = ticket_count;
    } else if (const auto window = scan_.get_window_ending_at(ticket_count);
               may_contain_match(window, required_players)) {
      const auto initial_steps = team_builder_.get_step_count();
      scan_.copy_parties(window, parties_);
      if (team_builder_.build_teams(*params_.format, parties_, required_players,
                                    std::min(get_max_packing_steps(*params_.format), max_steps),
                                    match_)) {
        store_best_match(distance);
        if (goal == search_goal::first_match) return;
        if (get_used_steps() <= max_steps) continue;
      } else {
        record_failure(ticket_count, team_builder_.get_step_count() - initial_steps, progress);
      }
    }
    if (!scan_.try_scan_to(ticket_count + 1)) return;
    ticket_count = advance_window(ticket_count, get_used_steps(), progress);
  }
}

void match_search::record_failure(std::size_t ticket_count, std::size_t step_count,
                                  window_progress& progress) {
  was_cut_off_ = was_cut_off_ || team_builder_.was_cut_off();
  if (!team_builder_.did_sizes_fit()) progress.last_size_failure = ticket_count;
  progress.failed_steps += step_count;
  if (progress.failed_steps > max_failed_steps) progress.stride *= 2;
}

/// Returns the ticket count of the next window to try.
std::size_t match_search::advance_window(std::size_t ticket_count, std::size_t used_steps,
                                         window_progress& progress) {
  if (used_steps > params_.work_limit * steps_per_work_unit) {
    // At the work limit, only the widest window is left to try.
    was_cut_off_ = true;
    return scan_.scan_all();
  }
  if (used_steps > max_exhaustive_steps)
    progress.stride = std::max(progress.stride, ticket_count / window_growth_divisor);
  const std::size_t next_count = ticket_count + progress.stride;
  return scan_.try_scan_to(next_count) ? next_count : scan_.scan_all();
}

void match_search::store_best_match(double distance) {
  best_match_.swap(match_);
  best_params_ = params_;
  best_player_count_ = count_players(best_match_);
  best_distance_ = distance;
}

std::span<const party> match_search::finalize_teams(std::span<const team_totals> seated_totals) {
  const match_format& format = *best_params_.format;
  const auto teams = team_builder_.equalize_team_sizes(format, best_match_);
  const auto match =
      std::span{best_match_}.subspan(best_match_.front().ticket.party_size == 0 ? 1 : 0);
  for (const party& match_party : match) prefetch_object(pool_[match_party.ticket.slot]);
  balancing_steps_ += balance_teams(match, teams, format.roles, seated_totals);
  return match;
}

std::optional<skill_range> match_search::get_compatible_skill_range(int party_size) {
  // The fewer tickets a match needs from one side of the anchor, the farther it can extend on the
  // other side.
  scan_.scan_all();
  const auto upper_edge = find_nearest_edge(false, party_size);
  const auto lower_edge = upper_edge ? find_nearest_edge(true, party_size) : std::nullopt;
  if (!lower_edge) return std::nullopt;
  return skill_range::make_compatible(*lower_edge, *upper_edge, params_.format->max_spread);
}

/// Returns a skill on one side of the anchor that every match with a party of `party_size` must
/// reach, or `std::nullopt` if there is no such match.
std::optional<double> match_search::find_nearest_edge(bool is_below, int party_size) {
  const auto step_limit = team_builder_.get_step_count() + max_failed_steps;
  const auto tickets_on_side =
      is_below ? scan_.get_full_window().below_count : scan_.get_full_window().above_count;
  for (std::size_t ticket_count = 0; ticket_count <= tickets_on_side; ++ticket_count) {
    const auto window = scan_.get_window_from_side(is_below, ticket_count);
    if (!may_contain_match(window, params_.format->min_players)) continue;
    scan_.copy_parties(window, parties_);
    if (team_builder_.can_pack_party_size(*params_.format, parties_, party_size) ||
        team_builder_.get_step_count() > step_limit)
      return scan_.get_edge_skill(is_below, ticket_count);
  }
  return std::nullopt;
}

std::size_t match_search::get_work_count() const {
  return scan_.get_work_count() +
         (team_builder_.get_step_count() + balancing_steps_) / steps_per_work_unit;
}

}  // namespace muster
