#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <muster/actors/matcher/avoid_filter.hpp>
#include <muster/actors/matcher/paged_vector.hpp>
#include <muster/actors/matcher/partition_index.hpp>
#include <muster/actors/matcher/party.hpp>
#include <muster/actors/matcher/prefetch.hpp>
#include <muster/actors/matcher/sharded_map.hpp>

namespace muster {

enum class ticket_state : std::uint8_t {
  removed,
  unmatchable,  ///< Can never be matched, and is in no partition.
  unindexed,    ///< Added, but not yet inserted into its partitions.
  /// Other tickets' searches may select it, but it has not waited long enough for its own search.
  below_min_wait,
  pending_search,  ///< Queued for a match search.
  inactive,        ///< Its last search found no match.
};

/// A ticket's accepted roles and attribute partitions. Equivalent tickets share one profile, so it
/// is usually in the cache.
struct ticket_profile {
  role_sets roles;
  partition_list partitions;  ///< Empty until the first of its tickets is indexed.
  fingerprint key;
  std::size_t reference_count = 0;
};

struct alignas(cache_line_size) waiting_ticket {
  index_entry entry;
  std::shared_ptr<const party_details> details;
  ticket_profile* profile = nullptr;  ///< Null if `state` is `unmatchable`.
  bucket_key bucket_id;
  ticket_state state = ticket_state::removed;
  bool has_avoid_list = false;
  /// It is in a match, but its removal from its partitions is deferred.
  bool is_matched = false;
  /// The slot is in the list of slots to index. Outlasts the ticket, so no slot is listed twice.
  bool is_slot_listed = false;

  bool is_indexed() const { return state >= ticket_state::below_min_wait; }
  /// `get_roles` and `get_partitions` require that `state` is not `unmatchable`.
  role_sets_view get_roles() const { return profile->roles; }
  partition_span get_partitions() const {
    return {profile->partitions.data(), profile->partitions.size()};
  }
};

/// The waiting tickets. Each ticket is indexed in one bucket of every partition that its attributes
/// allow.
///
/// A bucket takes over 1 KB, so the number of buckets has a budget in proportion to the number of
/// tickets. Beyond it, a small partition only lists its tickets, and has buckets during a search.
class ticket_pool {
 public:
  ticket_pool(const compiled_rules& rules, partition_index& partitions);

  void add(const candidate& ticket);
  void remove(ticket_slot slot);
  /// Defers the removal of tickets that have many partitions. Until `has_deferred_removals` returns
  /// false, the pool must be neither searched nor indexed.
  void remove(std::span<const party> match);
  bool has_deferred_removals() const { return !matched_slots_.empty(); }
  void remove_next_deferred();
  void free_matched_details() { details_to_free_.clear(); }

  /// Indexes tickets of the current batch until `work_limit` is reached, with one sort per bucket,
  /// and sets their state to `below_min_wait`. If there is no current batch, the tickets added so
  /// far become one. Returns their slots, which are valid until the next call.
  std::span<const ticket_slot> index_new_tickets(time_point now, std::size_t work_limit);
  bool is_batch_indexed() const { return batch_slots_.empty(); }
  bool has_unindexed_tickets() const { return !batch_slots_.empty() || !unindexed_slots_.empty(); }

  /// Calls `search` while `partition.table` is not null.
  void search_partition(attribute_partition& partition, const auto& search) {
    if (partition.table) return search();
    build_table(partition);
    flush_dirty_partitions(false);
    search();
    enforce_bucket_budget(partition);
  }

  /// The ticket must be indexed, and `state` must be an indexed state.
  void set_state(ticket_slot slot, ticket_state state);
  /// Moves the ticket to the buckets of `stage_index`. The ticket must be indexed and not
  /// `inactive`.
  void set_stage(ticket_slot slot, std::size_t stage_index);

  std::optional<ticket_slot> find(ticket_key key) const;
  const waiting_ticket& operator[](ticket_slot slot) const { return tickets_[slot]; }
  const avoid_filter& get_avoid_filter(ticket_slot slot) const { return avoid_filters_[slot]; }
  /// Counts the players of indexed tickets only.
  std::size_t get_player_count() const { return player_count_; }
  /// Returns the total work of all index updates. The first partition of a ticket is free.
  std::size_t get_work_count() const { return work_count_; }

 private:
  ticket_slot allocate_slot(ticket_key key);
  ticket_profile* acquire_profile(const candidate& ticket);
  void release_profile(ticket_profile& profile);
  void index_ticket(waiting_ticket& ticket, time_point now);
  void add_to_table(const waiting_ticket& ticket, attribute_partition& partition);
  void build_table(attribute_partition& partition);
  void enforce_bucket_budget(attribute_partition& partition);
  void flush_dirty_partitions(bool enforces_budget);
  ticket_bucket& get_or_create_bucket(bucket_table& table, const bucket_key& key);
  void erase_from_bucket(const waiting_ticket& ticket, bucket_table& table);
  void erase_from_partition(const waiting_ticket& ticket, attribute_partition& partition);

  const compiled_rules& rules_;
  partition_index& partitions_;
  /// Never iterated, so hash order cannot affect results.
  sharded_map<fingerprint, std::unique_ptr<ticket_profile>> profiles_;
  /// Shared by all tickets if the queue has no roles or attribute rules.
  ticket_profile* default_profile_ = nullptr;
  paged_vector<waiting_ticket> tickets_;
  paged_vector<avoid_filter> avoid_filters_;  ///< Parallel to `tickets_`.
  /// The details of recently matched tickets. Freeing them in a batch overlaps the cache misses.
  std::vector<std::shared_ptr<const party_details>> details_to_free_;
  std::vector<ticket_slot> free_slots_;
  std::vector<ticket_slot> unindexed_slots_;
  std::vector<ticket_slot> batch_slots_;
  std::vector<ticket_slot> matched_slots_;
  std::vector<ticket_slot> newly_indexed_slots_;
  /// The partitions whose buckets have unindexed tickets.
  std::vector<attribute_partition*> dirty_partitions_;
  /// Never iterated. The key of a removed ticket stays until its slot is reused.
  sharded_map<ticket_key, ticket_slot> slots_by_key_;
  std::size_t player_count_ = 0;
  std::size_t bucket_count_ = 0;
  std::size_t work_count_ = 0;
};

}  // namespace muster
