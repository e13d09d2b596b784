#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>
#include <boost/intrusive/set.hpp>

#include <muster/actors/matcher/attribute_combinations.hpp>
#include <muster/actors/matcher/skill_index.hpp>

namespace muster {

/// The properties that all tickets of a bucket share. Tickets with equal keys are interchangeable,
/// except for their avoid lists and for how a party's roles are distributed over its players.
struct bucket_key {
  std::uint16_t party_size = 0;
  std::uint8_t stage_index = 0;
  role_set roles = 0;  ///< The union of the roles that the party's players accept.

  std::uint32_t get_sort_key() const {
    return std::uint32_t{party_size} << 16U | stage_index << 8U | roles;
  }
  bool operator<(const bucket_key& other) const { return get_sort_key() < other.get_sort_key(); }
};

/// The tickets of one partition that have the same `bucket_key`.
struct ticket_bucket {
  skill_index tickets;
  skill_index inactive_tickets;  ///< The subset of `tickets` whose last search found no match.
  huge_page_vector<index_entry> unindexed_tickets;
};

struct backfill_bucket_key {
  std::size_t stage_index = 0;
  int max_party_size = 0;  ///< The size of the largest party that can join.
  /// The roles that a joining player could get, indexed by relaxation stage.
  role_sets open_roles_by_stage;

  friend auto operator<=>(const backfill_bucket_key&, const backfill_bucket_key&) = default;
};

/// Backfill requests whose last search found no ticket, indexed by their seated players' lowest and
/// highest ticket skill.
struct backfill_bucket {
  skill_index by_min_skill;
  skill_index by_max_skill;
};

/// A partition's tickets, in the form that searches read.
struct bucket_table {
  boost::container::flat_map<bucket_key, ticket_bucket> buckets;
  std::size_t ticket_count = 0;
  std::size_t avoid_list_count = 0;  ///< The number of tickets that have an avoid list.
  bool has_unindexed_tickets = false;
  attributes picks;  ///< A cache of the partition's values, filled by its first match.
};

/// The tickets and backfill requests that share one value for each attribute rule in `rule_mask`.
/// Any two tickets of a partition therefore satisfy those rules. One ticket can have hundreds of
/// partitions to itself, so this type is small.
struct attribute_partition
    : boost::intrusive::set_base_hook<boost::intrusive::optimize_size<true>> {
  using slot_list = boost::container::small_vector<
      ticket_slot, 2, void,
      boost::container::small_vector_options_t<boost::container::stored_size<std::uint32_t>>>;
  using backfill_table = std::map<backfill_bucket_key, backfill_bucket>;

  fingerprint key;
  /// Null while the tickets are in `listed_tickets` instead.
  std::unique_ptr<bucket_table> table;
  slot_list listed_tickets;
  /// Null if the partition has no inactive backfill request.
  std::unique_ptr<backfill_table> backfill_buckets;
  attribute_rule_mask rule_mask = 0;
  std::uint32_t player_count = 0;
  std::uint32_t inactive_count = 0;
  std::uint32_t reference_count = 0;
};

/// Sorted by descending `rule_mask`.
using partition_list = boost::container::small_vector<attribute_partition*, 4>;
using partition_span = std::span<attribute_partition* const>;

/// Returns the elements of `partitions`, a whole `partition_list`, that have `rule_mask`.
partition_span select_partitions(partition_span partitions, attribute_rule_mask rule_mask);

/// Owns the partitions. Each partition exists while a ticket or a backfill request references it.
class partition_index {
 public:
  explicit partition_index(const compiled_rules& rules) : rules_(rules) {}
  partition_index(const partition_index&) = delete;
  partition_index& operator=(const partition_index&) = delete;
  ~partition_index();

  /// Returns the partitions for `ticket_attributes` at every relaxation stage, and adds a reference
  /// to each. Returns none if the attributes have too many value combinations.
  partition_list acquire(const attributes& ticket_attributes);
  void release(const partition_list& partitions);

 private:
  struct partition_key {
    using type = fingerprint;
    const fingerprint& operator()(const attribute_partition& partition) const {
      return partition.key;
    }
  };

  attribute_partition& get_or_create_partition(attribute_rule_mask rule_mask,
                                               const fingerprint& key);

  const compiled_rules& rules_;
  /// A tree, because rehashing millions of partitions would exceed the time limit of a turn.
  boost::intrusive::set<attribute_partition, boost::intrusive::key_of_value<partition_key>>
      partitions_;
};

}  // namespace muster
