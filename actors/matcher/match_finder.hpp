#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <muster/actors/matcher/backfill_index.hpp>
#include <muster/actors/matcher/match_search.hpp>

namespace muster {

/// The progress of a search that has one part for each relaxation stage and partition. A search
/// that reaches its work limit between two parts returns its best result so far. If it has none, it
/// can be resumed with the same cursor, provided that the pool has at most lost tickets in between.
class search_cursor {
 public:
  /// Call before the search and before each resumption. The limit is a value of the work count.
  void start_slice(std::size_t work_limit) {
    part_index_ = 0;
    work_limit_ = work_limit;
    is_suspended_ = false;
  }

  /// Advances to the next part, and returns whether to run it.
  bool try_enter_part(std::size_t work_count) {
    if (is_suspended_ || part_index_++ < finished_count_) return false;
    is_suspended_ = work_count > work_limit_;
    finished_count_ += is_suspended_ ? 0 : 1;
    return !is_suspended_;
  }

  bool is_suspended() const { return is_suspended_; }

 private:
  std::size_t part_index_ = 0;
  std::size_t finished_count_ = 0;
  std::size_t work_limit_ = 0;
  bool is_suspended_ = false;
};

/// Runs match searches over the relaxation stages and attribute partitions that apply to a ticket
/// or a backfill request. Also finds the inactive entries (those whose last search failed) that a
/// changed ticket may give a match.
class match_finder {
 public:
  match_finder(const compiled_rules& rules, ticket_pool& pool, const backfill_index& backfills)
      : rules_(rules), pool_(pool), backfills_(backfills), search_(pool) {}

  /// Both return whether a match exists, and leave the best match in `get_search()`.
  bool find_match(const waiting_ticket& ticket, search_cursor& cursor,
                  std::size_t work_limit_per_part = max_search_work);
  bool find_backfill_players(const backfill_entry& backfill, std::size_t backfill_stage,
                             search_cursor& cursor);

  /// Returns the oldest inactive backfill request, among those compatible with `changed_ticket`,
  /// that this or another ticket can join.
  std::optional<index_entry> find_backfill_to_activate(const waiting_ticket& changed_ticket,
                                                       search_cursor& cursor);
  /// Returns the oldest inactive ticket, among those older than `changed_ticket`, that
  /// `changed_ticket` may have given a match. The returned ticket is verified to have a match.
  std::optional<index_entry> find_ticket_to_activate(const waiting_ticket& changed_ticket,
                                                     search_cursor& cursor);

  match_search& get_search() { return search_; }
  /// Returns the total work of all searches and index updates.
  std::size_t get_work_count() const {
    return search_.get_work_count() + pool_.get_work_count() + work_count_ +
           part_count_ / parts_per_work_unit;
  }

 private:
  static constexpr std::size_t parts_per_work_unit = 4;

  /// The inactive tickets of one bucket whose party size and skill allow a match with the changed
  /// ticket.
  struct candidate_bucket {
    const skill_index* inactive_tickets = nullptr;
    skill_range compatible_skills;
    index_entry oldest;
  };

  bool try_enter_part(search_cursor& cursor);
  void update_best_match(const search_anchor& anchor, const search_params& params);
  void probe_backfill_bucket(const backfill_bucket& bucket, double skill, double max_spread,
                             index_entry& oldest);
  bool is_searched_at_stage(const bucket_key& key, std::size_t stage_index) const;
  void find_older_inactive_ticket(const waiting_ticket& changed_ticket, const search_params& params,
                                  std::size_t stage_index, index_entry& oldest);
  std::vector<candidate_bucket> find_candidate_buckets(const attribute_partition& partition,
                                                       std::size_t stage_index,
                                                       const skill_range& nearby_skills);
  void probe_inactive_tickets(const waiting_ticket& changed_ticket, const search_params& params,
                              const candidate_bucket& bucket, index_entry& oldest);
  bool has_match(const index_entry& inactive_ticket, const search_params& params);
  bool is_work_limit_exceeded() const { return get_work_count() > work_limit_; }

  const compiled_rules& rules_;
  ticket_pool& pool_;
  const backfill_index& backfills_;
  match_search search_;
  std::size_t work_count_ = 0;
  std::size_t part_count_ = 0;
  std::size_t work_limit_ = 0;
};

}  // namespace muster
