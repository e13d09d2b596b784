#include <muster/actors/matcher/nearest_ticket_scan.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <muster/actors/matcher/prefetch.hpp>

namespace muster {
namespace {

// Party roles and avoid lists make a bucket's tickets not fully interchangeable, so the scan reads
// this many extra tickets.
constexpr int extra_tickets_for_party_roles = 6;
constexpr int extra_tickets_for_avoid_lists = 16;
// The number of a bucket's upcoming tickets whose avoid filters are prefetched.
constexpr std::size_t avoid_filter_prefetch_count = 3;
constexpr std::size_t lookups_per_work_unit = 16;
constexpr int players_counted_per_work_unit = 4;
// Both sides together must fit the 16-bit counts of a `role_tally`.
constexpr int max_players_per_side = 15'000;

avoid_filter get_anchor_avoid_filter(const search_anchor& anchor, const ticket_pool& pool) {
  return anchor.seated_filter ? *anchor.seated_filter
                              : pool.get_avoid_filter(anchor.anchor_party.ticket.slot);
}

role_counts add_eligible_players(role_counts eligible_counts, role_sets_view player_roles) {
  for (const role_set player : player_roles)
    for (std::size_t role = 0; role < eligible_counts.size(); ++role)
      eligible_counts[role] += player >> role & 1;
  return eligible_counts;
}

}  // namespace

search_anchor make_anchor(const waiting_ticket& ticket) {
  const double skill = ticket.entry.skill;
  return {{ticket.entry, ticket.get_roles()},
          skill,
          skill,
          ticket.details.get(),
          ticket.has_avoid_list};
}

void nearest_ticket_scan::start_scan(const search_anchor& anchor, const search_params& params) {
  anchor_ = anchor;
  format_ = params.format;
  range_ = skill_range::make_compatible(anchor.min_skill, anchor.max_skill, format_->max_spread);
  checks_roles_ = params.checks_roles && !format_->roles.empty();
  checks_avoid_lists_ = params.checks_avoid_lists &&
                        (anchor.has_avoid_list || params.partition->table->avoid_list_count > 0);
  if (checks_avoid_lists_) anchor_filter_ = get_anchor_avoid_filter(anchor, pool_);
  was_truncated_ = was_cut_off_ = is_anchor_set_built_ = false;
  if (!checks_roles_) anchor_.anchor_party.roles = {};
  sources_.clear();
  merge_heads_.clear();
  scanned_tickets_.clear();
  parties_by_size_.assign(format_->max_parties_by_size.size(), 0);
  sums_below_.assign(1, {anchor.anchor_party.ticket.skill, 0});
  sums_above_.assign(1, {anchor.anchor_party.ticket.skill, anchor.anchor_party.ticket.party_size});
  if (checks_roles_) {
    eligible_below_.assign(1, {});
    eligible_above_.assign(1, add_eligible_players({}, anchor.anchor_party.roles));
  }
  add_bucket_sources(params);
  work_limit_ = work_count_ + params.work_limit / 2;
}

void nearest_ticket_scan::add_bucket_sources(const search_params& params) {
  const double skill = anchor_.anchor_party.ticket.skill;
  const int extra_tickets = checks_avoid_lists_ && params.partition->table->avoid_list_count > 0
                                ? extra_tickets_for_avoid_lists
                                : 0;
  for (const auto& [key, bucket] : params.partition->table->buckets) {
    if (key.stage_index < params.min_stage || key.party_size > format_->get_max_team_size())
      continue;
    const int quota = format_->max_parties_by_size[key.party_size] + extra_tickets +
                      (checks_roles_ && key.party_size > 1 ? extra_tickets_for_party_roles : 0);
    const auto [descending_cursor, ascending_cursor] = bucket.tickets.make_cursors(skill);
    add_source({descending_cursor, quota, true});
    add_source({ascending_cursor, quota, false});
    ++work_count_;
  }
  if (sources_.empty()) merge_heads_.add({});
  merge_heads_.build();
}

void nearest_ticket_scan::add_source(const merge_source& source) {
  const index_entry* first_entry = source.ticket_cursor.peek();
  if (!first_entry || !range_.contains(first_entry->skill)) return;
  merge_heads_.add({get_distance_bits(*first_entry)});
  sources_.push_back(source);
  if (checks_avoid_lists_) prefetch_object(pool_.get_avoid_filter(first_entry->slot));
}

std::int64_t nearest_ticket_scan::get_distance_bits(const index_entry& ticket) const {
  return std::bit_cast<std::int64_t>(std::abs(ticket.skill - anchor_.anchor_party.ticket.skill));
}

nearest_ticket_scan::merge_head nearest_ticket_scan::read_next_head(merge_source& source) {
  const index_entry& anchor_entry = anchor_.anchor_party.ticket;
  for (const index_entry* ticket = nullptr; (ticket = source.ticket_cursor.get_entry());
       source.ticket_cursor.advance(), ++work_count_) {
    if (!range_.contains(ticket->skill)) break;
    if (work_count_ > work_limit_) {
      was_cut_off_ = true;
      break;
    }
    if (checks_avoid_lists_)
      for (const index_entry& upcoming_entry :
           source.ticket_cursor.peek_ahead(avoid_filter_prefetch_count))
        prefetch_object(pool_.get_avoid_filter(upcoming_entry.slot));
    if ((anchor_entry.party_size > 0 && ticket->key == anchor_entry.key) || is_avoided(*ticket))
      continue;
    if (source.remaining_quota-- > 0)
      return {get_distance_bits(*ticket), get_age_key(*ticket), ticket};
    was_truncated_ = true;
    break;
  }
  return {};
}

bool nearest_ticket_scan::is_avoided(const index_entry& ticket) {
  if (!checks_avoid_lists_ || !anchor_filter_.may_conflict(pool_.get_avoid_filter(ticket.slot)))
    return false;
  const auto initial_count = anchor_set_.get_lookup_count();
  if (!std::exchange(is_anchor_set_built_, true)) {
    anchor_set_.clear();
    anchor_set_.add(*anchor_.details);
  }
  const bool has_conflict = anchor_set_.has_conflict(*pool_[ticket.slot].details);
  work_count_ += (anchor_set_.get_lookup_count() - initial_count) / lookups_per_work_unit;
  return has_conflict;
}

void nearest_ticket_scan::scan_next() {
  merge_source& source = sources_[merge_heads_.get_min_index()];
  if (const index_entry* nearest_entry = merge_heads_.get_min().ticket) {
    record_ticket(*nearest_entry, source.is_below);
    source.ticket_cursor.advance();
  }
  merge_heads_.replace_min(read_next_head(source));
  ++work_count_;
}

void nearest_ticket_scan::record_ticket(const index_entry& ticket, bool is_below) {
  if (checks_roles_) prefetch_object(pool_[ticket.slot]);
  const party match_party{.ticket = ticket, .checks_avoid_lists = checks_avoid_lists_};
  auto& prefix_sums = is_below ? sums_below_ : sums_above_;
  prefix_sums.push_back({ticket.skill, prefix_sums.back().player_count + ticket.party_size});
  const bool is_surplus =
      ++parties_by_size_[ticket.party_size] > format_->max_parties_by_size[ticket.party_size];
  scanned_tickets_.push_back({match_party, is_below, is_surplus, get_full_window()});
  if (prefix_sums.back().player_count > max_players_per_side) was_cut_off_ = true;
}

bool nearest_ticket_scan::try_scan_to(std::size_t count) {
  while (scanned_tickets_.size() < count && has_unscanned_tickets()) scan_next();
  return scanned_tickets_.size() >= count;
}

std::size_t nearest_ticket_scan::scan_all() {
  while (has_unscanned_tickets()) scan_next();
  return scanned_tickets_.size();
}

double nearest_ticket_scan::get_distance(std::size_t count) const {
  if (count == 0) return 0;
  return std::abs(scanned_tickets_[count - 1].match_party.ticket.skill -
                  anchor_.anchor_party.ticket.skill);
}

/// Returns how many of the scanned tickets on one side are within the skill spread of
/// `opposite_skill`.
std::size_t nearest_ticket_scan::count_within_spread(bool is_below, double opposite_skill) const {
  const auto prefix_sums = std::span{get_prefix_sums(is_below)}.subspan(1);
  const auto is_within_spread = [&](const prefix_sum& sum) {
    return std::abs(sum.skill - opposite_skill) <= format_->max_spread;
  };
  if (prefix_sums.empty() || is_within_spread(prefix_sums.back())) return prefix_sums.size();
  return std::ranges::partition_point(prefix_sums, is_within_spread) - prefix_sums.begin();
}

nearest_ticket_scan::scan_window nearest_ticket_scan::get_window_from_side(
    bool is_below, std::size_t count) const {
  const auto opposite_count = count_within_spread(!is_below, get_edge_skill(is_below, count));
  return is_below ? scan_window{count, opposite_count} : scan_window{opposite_count, count};
}

nearest_ticket_scan::scan_window nearest_ticket_scan::get_window_ending_at(
    std::size_t count) const {
  if (count == 0) return {};
  const auto& [match_party, is_below, is_surplus, scanned_window] = scanned_tickets_[count - 1];
  const scan_window widest_window = get_window_from_side(
      is_below, is_below ? scanned_window.below_count : scanned_window.above_count);
  return {std::min(widest_window.below_count, scanned_window.below_count),
          std::min(widest_window.above_count, scanned_window.above_count)};
}

bool nearest_ticket_scan::adds_only_surplus(std::size_t count) const {
  const scanned_ticket& last_ticket = scanned_tickets_[count - 1];
  return last_ticket.is_surplus && get_window_ending_at(count) == last_ticket.scanned_window;
}

int nearest_ticket_scan::count_players(scan_window window) const {
  return sums_below_[window.below_count].player_count +
         sums_above_[window.above_count].player_count;
}

/// Deferred until a window has enough players, so that the tickets' cache misses overlap.
void nearest_ticket_scan::load_roles() {
  const auto loaded_count = eligible_below_.size() + eligible_above_.size() - 2;
  for (scanned_ticket& scanned : std::span{scanned_tickets_}.subspan(loaded_count)) {
    scanned.match_party.roles = pool_[scanned.match_party.ticket.slot].get_roles();
    auto& eligible_counts = scanned.is_below ? eligible_below_ : eligible_above_;
    eligible_counts.push_back(
        add_eligible_players(eligible_counts.back(), scanned.match_party.roles));
  }
}

bool nearest_ticket_scan::has_players_for_each_role(scan_window window) {
  if (!checks_roles_) return true;
  load_roles();
  for (std::size_t role = 0; role < limits::max_roles_per_queue; ++role) {
    const int eligible_count =
        eligible_below_[window.below_count][role] + eligible_above_[window.above_count][role];
    if (eligible_count < format_->min_players_by_role[role]) return false;
  }
  return true;
}

void nearest_ticket_scan::copy_parties(scan_window window, std::vector<party>& parties) const {
  parties.assign(1, anchor_.anchor_party);
  for (const auto& [match_party, is_below, is_surplus, scanned_window] : scanned_tickets_) {
    if (parties.size() > window.below_count + window.above_count) break;
    if (is_below ? scanned_window.below_count <= window.below_count
                 : scanned_window.above_count <= window.above_count)
      parties.push_back(match_party);
  }
}

/// Subtracts from `missing_count` the players along `ticket_cursor` who accept `role`. Stops when
/// the count reaches 0 or the cursor leaves `range`.
int nearest_ticket_scan::count_missing_players(int missing_count, std::size_t role,
                                               skill_index::cursor ticket_cursor,
                                               const skill_range& range) {
  const int initial_count = missing_count;
  for (; missing_count > 0 && ticket_cursor.peek() && range.contains(ticket_cursor.peek()->skill);
       ticket_cursor.advance()) {
    const index_entry& ticket = *ticket_cursor.get_entry();
    missing_count -= ticket.party_size == 1
                         ? 1
                         : count_eligible(pool_[ticket.slot].get_roles(), make_role_set(role));
  }
  work_count_ += (initial_count - missing_count) / players_counted_per_work_unit;
  return missing_count;
}

std::optional<role_shortage> nearest_ticket_scan::find_role_shortage(const search_anchor& anchor,
                                                                     const search_params& params) {
  if (!params.checks_roles || params.format->roles.empty()) return std::nullopt;
  const auto range =
      skill_range::make_compatible(anchor.min_skill, anchor.max_skill, params.format->max_spread);
  for (std::size_t role = 0; role < limits::max_roles_per_queue; ++role) {
    int missing_count = params.format->min_players_by_role[role];
    for (const auto& [key, bucket] : params.partition->table->buckets) {
      if (missing_count <= 0) break;
      if (key.stage_index < params.min_stage || (key.roles & make_role_set(role)) == 0) continue;
      const auto [descending_cursor, ascending_cursor] =
          bucket.tickets.make_cursors(anchor.anchor_party.ticket.skill);
      for (const auto& ticket_cursor : {ascending_cursor, descending_cursor})
        missing_count = count_missing_players(missing_count, role, ticket_cursor, range);
      ++work_count_;
    }
    if (missing_count > 0) return role_shortage{role, missing_count};
  }
  return std::nullopt;
}

}  // namespace muster
