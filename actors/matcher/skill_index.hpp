#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include <muster/actors/matcher/huge_page_allocator.hpp>
#include <muster/messages/ownership.hpp>

namespace muster {

/// The index of a ticket in the `ticket_pool`'s table.
using ticket_slot = std::uint32_t;

/// The fields of a ticket that a `skill_index` stores.
struct index_entry {
  double skill = 0;
  time_point wait_start;
  ticket_key key{};
  ticket_slot slot = 0;
  int party_size = 0;
};

/// The sort key that determines the order in which tickets are served. The smallest key is the
/// oldest ticket.
struct age_key {
  time_point wait_start;
  ticket_key key{};

  friend bool operator==(const age_key&, const age_key&) = default;
  /// Compares `wait_start`, then `key`. Branchless, because a sort would often mispredict the
  /// branch.
  friend bool operator<(const age_key& lhs, const age_key& rhs) {
    return lhs.wait_start - duration{lhs.key < rhs.key ? 1 : 0} < rhs.wait_start;
  }
};

inline age_key get_age_key(const index_entry& entry) {
  return {entry.wait_start, entry.key};
}

inline bool is_older(const index_entry& lhs, const index_entry& rhs) {
  return get_age_key(lhs) < get_age_key(rhs);
}

inline void update_oldest(std::optional<index_entry>& oldest, const index_entry& entry) {
  if (!oldest || is_older(entry, *oldest)) oldest = entry;
}

/// The skills from `low - margin_below` to `high + margin_above`, inclusive. The endpoints are
/// never computed, because their rounding could disagree with a match's highest minus lowest skill.
struct skill_range {
  double low = 0;
  double high = 0;
  double margin_below = 0;
  double margin_above = 0;

  /// Returns the skills that are within `max_spread` of both `min_skill` and `max_skill`.
  static skill_range make_compatible(double min_skill, double max_skill, double max_spread) {
    return {max_skill, min_skill, max_spread, max_spread};
  }

  bool starts_after(double skill) const { return low - skill > margin_below; }
  bool ends_before(double skill) const { return skill - high > margin_above; }
  bool contains(double skill) const { return !starts_after(skill) && !ends_before(skill); }
};

/// Tickets ordered by skill, then by age. A B+ tree in which each node caches the oldest entry of
/// its subtree.
class skill_index {
  struct node {
    virtual ~node() = default;

    int level = 0;         ///< The height above the leaves; 0 for a leaf.
    std::size_t size = 0;  ///< The number of entries in a leaf, or of children in a branch.
    /// The oldest entry of the subtree, computed lazily.
    mutable std::optional<index_entry> oldest;
  };
  struct leaf;
  struct branch;

  /// `leaf_node` is null for a position before the first entry or after the last.
  struct position {
    const leaf* leaf_node = nullptr;
    std::size_t index = 0;

    const index_entry* get_entry() const;
    position get_next() const;
    position get_previous() const;
    /// Returns the start of the next leaf if this position is just past the end of its leaf, and
    /// otherwise this position.
    position normalize() const;
  };

 public:
  /// Iterates by ascending or descending skill. Entries of equal skill come oldest first in both
  /// directions. Any change to the index invalidates the cursor.
  class cursor {
   public:
    /// Returns the current entry, or null at the end.
    const index_entry* get_entry();
    /// Returns an entry with the same skill as `get_entry()`. Cheaper, because a descending
    /// `get_entry()` may have to search for the oldest entry of that skill.
    const index_entry* peek() const { return position_.get_entry(); }
    void advance();
    /// Returns the current entry and the entries likely to follow it, at most `max_count`. The
    /// cursor must not be at the end.
    std::span<const index_entry> peek_ahead(std::size_t max_count) const;

   private:
    friend class skill_index;

    /// The index, for a descending cursor; null for an ascending cursor.
    const skill_index* descending_index_ = nullptr;
    position position_;
    /// Descending only: the oldest entry of the current skill. Unset until `get_entry` finds it.
    position first_equal_skill_;
  };

  bool empty() const { return !root_; }
  void insert(const index_entry& entry);
  /// Much faster than repeated `insert` calls. Sorts `entries` in place.
  void insert_all(std::span<index_entry> entries);
  /// `entry` must be in the index.
  void erase(const index_entry& entry);

  /// Prefetches the leaf that the next `make_cursors(skill)` or `erase(entry)` will read. A caller
  /// that visits several indexes can then overlap their cache misses.
  void prefetch(double skill) const;
  void prefetch(const index_entry& entry) const;

  /// Returns a descending and an ascending cursor that start at `skill`. Entries equal to `skill`
  /// belong to the ascending cursor.
  std::pair<cursor, cursor> make_cursors(double skill) const;
  /// Returns an ascending cursor at the start of `range`. The cursor does not stop at the end of
  /// `range`.
  cursor make_ascending_cursor(const skill_range& range) const;

  bool has_entry_in(const skill_range& range) const;
  /// Returns the oldest entry in `range`, considering only entries younger than `younger_than` if
  /// that is set.
  std::optional<index_entry> find_oldest(const skill_range& range,
                                         const std::optional<index_entry>& younger_than = {}) const;

 private:
  /// The upper half of a split node, and the last entry that belongs in the lower half.
  struct split_result {
    index_entry separator;
    std::unique_ptr<node> upper_node;
  };
  struct oldest_search;

  template <class ChildSelector>
  leaf& find_leaf(ChildSelector select_child) const;
  /// Returns the first position whose skill is not less than `skill`. It may be just past the end
  /// of its leaf.
  position lower_bound(double skill) const;

  static std::optional<split_result> insert_into_subtree(node& parent, const index_entry& entry);
  static bool erase_from_subtree(node& parent, const index_entry& entry);
  bool try_erase_near_last_leaf(const index_entry& entry);
  void bulk_load(std::span<const index_entry> sorted_entries);

  std::unique_ptr<node> root_;  ///< Null if the index is empty; no node is ever empty.
  mutable leaf* last_visited_leaf_ = nullptr;
  /// The skill for which `last_visited_leaf_` was looked up.
  mutable std::optional<double> prefetched_skill_;
  /// False as long as no node has computed its `oldest`.
  mutable bool may_have_cached_oldest_ = false;
};

}  // namespace muster
