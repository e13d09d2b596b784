#include <muster/actors/matcher/skill_index.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <vector>

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <muster/actors/matcher/prefetch.hpp>

namespace muster {
namespace {

// A node splits as soon as it is full, so its last element is always a sentinel.
constexpr std::size_t leaf_capacity = 16;
constexpr std::size_t branch_capacity = 64;

/// Fills the unused elements of a node, and sorts after every real entry.
constexpr index_entry sentinel_entry{.skill = std::numeric_limits<double>::infinity()};

template <class Item, std::size_t Capacity>
std::array<Item, Capacity> make_filled_array(const Item& value) {
  std::array<Item, Capacity> items;
  items.fill(value);
  return items;
}

/// Returns the first index for which `is_before` is false. Each step of a binary search depends on
/// the previous one; this uses two rounds of independent, branchless comparisons.
template <std::size_t Capacity>
std::size_t find_partition_point_branchless(const auto& is_before) {
  constexpr std::size_t stride = 1U << (std::bit_width(Capacity) / 2);
  std::size_t first = 0;
  for (auto index = stride - 1; index < Capacity - 1; index += stride)
    first += stride * static_cast<std::size_t>(is_before(index));
  std::size_t offset = 0;
  for (std::size_t i = 0; i < stride - 1; ++i)
    offset += static_cast<std::size_t>(is_before(first + i));
  return first + offset;
}

/// Returns whether (`skill`, `age`) sorts before `entry`. Branchless.
bool is_ordered_before(double skill, age_key age, const index_entry& entry) {
  const bool is_older_than_entry = age < get_age_key(entry);
  return static_cast<int>(skill < entry.skill) + static_cast<int>(is_older_than_entry) >
         static_cast<int>(skill > entry.skill);
}

template <class Items>
void insert_at(Items& items, std::size_t size, std::size_t index, typename Items::value_type item) {
  std::move_backward(items.begin() + index, items.begin() + size, items.begin() + size + 1);
  items[index] = std::move(item);
}

/// Also shifts down the sentinel that follows the last item.
void erase_at(auto& items, std::size_t size, std::size_t index) {
  std::move(items.begin() + index + 1, items.begin() + size + 1, items.begin() + index);
}

/// Moves the upper half of `full_items` to `new_items`, and replaces it with the sentinels from
/// `new_items`.
void swap_upper_half(auto& full_items, auto& new_items) {
  std::swap_ranges(full_items.begin() + full_items.size() / 2, full_items.end(), new_items.begin());
}

/// Sorts by skill, then each run of equal skill by age. Two branchless single-key sorts are faster
/// than one two-key sort.
void sort_index_entries(std::span<index_entry> entries) {
  using boost::sort::pdqsort_branchless;
  pdqsort_branchless(
      entries.begin(), entries.end(),
      [](const index_entry& lhs, const index_entry& rhs) { return lhs.skill < rhs.skill; });
  for (auto first = entries.begin(); first != entries.end();) {
    const auto has_different_skill = [&](const index_entry& other) {
      return other.skill != first->skill;
    };
    const auto last = std::find_if(first + 1, entries.end(), has_different_skill);
    pdqsort_branchless(first, last, [](const index_entry& lhs, const index_entry& rhs) {
      return is_older(lhs, rhs);
    });
    first = last;
  }
}

}  // namespace

// -- Nodes ----------------------------------------------------------------------------------------

struct alignas(cache_line_size) skill_index::leaf final : node {
  leaf* previous = nullptr;
  leaf* next = nullptr;
  std::array<index_entry, leaf_capacity> entries =
      make_filled_array<index_entry, leaf_capacity>(sentinel_entry);

  std::size_t find_partition_point(const auto& is_before) const {
    return find_partition_point_branchless<leaf_capacity>(
        [&](std::size_t i) { return is_before(entries[i].skill); });
  }

  std::size_t find_index(const index_entry& entry) const {
    auto index = find_partition_point([&](double skill) { return skill < entry.skill; });
    while (entries[index].skill == entry.skill && is_older(entries[index], entry)) ++index;
    return index;
  }

  void link_after(leaf& lower_leaf) {
    previous = &lower_leaf;
    next = std::exchange(lower_leaf.next, this);
    if (next) next->previous = this;
  }

  split_result split() {
    auto upper_node = std::make_unique<leaf>();
    swap_upper_half(entries, upper_node->entries);
    upper_node->size = size /= 2;
    upper_node->link_after(*this);
    oldest.reset();
    return {entries[size - 1], std::move(upper_node)};
  }

  /// Returns true if the leaf became empty, in which case it is unlinked from the list of leaves.
  bool erase(std::size_t index) {
    erase_at(entries, size--, index);
    if (size > 0) return false;
    if (previous) previous->next = next;
    if (next) next->previous = previous;
    return true;
  }
};

/// Each child except the last has a separator: the last entry that belongs in that child. The
/// separators' skills and ages are in separate arrays, so that the part of a large tree that a
/// search reads stays in the cache.
struct skill_index::branch final : node {
  std::array<double, branch_capacity> skills =
      make_filled_array<double, branch_capacity>(sentinel_entry.skill);
  std::array<std::unique_ptr<node>, branch_capacity> children;
  std::array<age_key, branch_capacity> ages;

  explicit branch(std::unique_ptr<node> first_child) {
    level = first_child->level + 1;
    size = 1;
    children[0] = std::move(first_child);
  }
  branch() = default;

  std::size_t find_partition_point(const auto& is_before) const {
    return find_partition_point_branchless<branch_capacity>(
        [&](std::size_t i) { return is_before(skills[i]); });
  }

  std::size_t find_index(const index_entry& entry) const {
    const auto index = find_partition_point([&](double skill) { return skill < entry.skill; });
    if (skills[index] != entry.skill) return index;
    return find_partition_point_branchless<branch_capacity>(
        [&](std::size_t i) { return is_ordered_before(skills[i], ages[i], entry); });
  }

  void insert_after(std::size_t index, split_result child_split) {
    insert_at(skills, size, index, child_split.separator.skill);
    insert_at(ages, size, index, get_age_key(child_split.separator));
    insert_at(children, size++, index + 1, std::move(child_split.upper_node));
  }

  split_result split() {
    auto upper_node = std::make_unique<branch>();
    swap_upper_half(skills, upper_node->skills);
    swap_upper_half(ages, upper_node->ages);
    swap_upper_half(children, upper_node->children);
    upper_node->level = level;
    upper_node->size = size /= 2;
    oldest.reset();
    const auto [wait_start, key] = ages[size - 1];
    return {{std::exchange(skills[size - 1], sentinel_entry.skill), wait_start, key},
            std::move(upper_node)};
  }

  /// Returns true if the branch became empty.
  bool erase(std::size_t index) {
    erase_at(skills, size, index);
    erase_at(ages, size, index);
    erase_at(children, size--, index);
    if (size > 0) skills[size - 1] = sentinel_entry.skill;
    return size == 0;
  }
};

// -- Lookup ---------------------------------------------------------------------------------------

const index_entry* skill_index::position::get_entry() const {
  return leaf_node ? &leaf_node->entries[index] : nullptr;
}

skill_index::position skill_index::position::get_next() const {
  return position{leaf_node, index + 1}.normalize();
}

skill_index::position skill_index::position::get_previous() const {
  if (index > 0) return {leaf_node, index - 1};
  if (!leaf_node || !leaf_node->previous) return {};
  return {leaf_node->previous, leaf_node->previous->size - 1};
}

skill_index::position skill_index::position::normalize() const {
  return leaf_node && index == leaf_node->size ? position{leaf_node->next} : *this;
}

template <class ChildSelector>
skill_index::leaf& skill_index::find_leaf(ChildSelector select_child) const {
  node* current_node = root_.get();
  for (int level = current_node->level; level > 0; --level) {
    const auto& parent = static_cast<const branch&>(*current_node);
    if (level == 1) prefetch_object(parent.children);
    current_node = parent.children[select_child(parent)].get();
  }
  prefetch_object(static_cast<const leaf&>(*current_node));
  prefetched_skill_.reset();
  return *(last_visited_leaf_ = static_cast<leaf*>(current_node));
}

void skill_index::prefetch(double skill) const {
  if (empty() || prefetched_skill_ == skill) return;
  find_leaf([&](const branch& parent) {
    const auto index =
        parent.find_partition_point([&](double child_skill) { return child_skill < skill; });
    // Among equal skills the oldest entries are erased first, so the remaining ones often start in
    // the next leaf.
    if (parent.level == 1 && parent.skills[index] == skill)
      prefetch_object(static_cast<const leaf&>(*parent.children[index + 1]));
    return index;
  });
  prefetched_skill_ = skill;
}

void skill_index::prefetch(const index_entry& entry) const {
  if (!empty()) find_leaf([&](const branch& parent) { return parent.find_index(entry); });
}

skill_index::position skill_index::lower_bound(double skill) const {
  if (empty()) return {};
  prefetch(skill);
  return {last_visited_leaf_, last_visited_leaf_->find_partition_point(
                                  [&](double entry_skill) { return entry_skill < skill; })};
}

const index_entry* skill_index::cursor::get_entry() {
  if (!descending_index_ || first_equal_skill_.leaf_node || !position_.leaf_node)
    return position_.get_entry();
  if (position_.leaf_node != descending_index_->last_visited_leaf_)
    prefetch_object(*position_.leaf_node);
  const double skill = position_.get_entry()->skill;
  position_.index = position_.leaf_node->find_partition_point(
      [&](double entry_skill) { return entry_skill < skill; });
  if (const index_entry* previous_entry = position_.get_previous().get_entry();
      previous_entry && previous_entry->skill == skill)
    position_ = descending_index_->lower_bound(skill).normalize();
  first_equal_skill_ = position_;
  return position_.get_entry();
}

std::span<const index_entry> skill_index::cursor::peek_ahead(std::size_t max_count) const {
  const auto first = descending_index_ ? position_.index - std::min(position_.index, max_count / 2)
                                       : position_.index;
  return std::span{position_.leaf_node->entries}.subspan(
      first, std::min(max_count, position_.leaf_node->size - first));
}

void skill_index::cursor::advance() {
  const double skill = get_entry()->skill;
  position_ = position_.get_next();
  if (descending_index_ && (!position_.leaf_node || position_.get_entry()->skill != skill))
    position_ = std::exchange(first_equal_skill_, {}).get_previous();
}

std::pair<skill_index::cursor, skill_index::cursor> skill_index::make_cursors(double skill) const {
  const auto start_position = lower_bound(skill);
  std::pair<cursor, cursor> cursors;
  cursors.first.descending_index_ = this;
  cursors.first.position_ = start_position.get_previous();
  cursors.second.position_ = start_position.normalize();
  return cursors;
}

skill_index::cursor skill_index::make_ascending_cursor(const skill_range& range) const {
  cursor result;
  if (empty()) return result;
  const auto is_below_range = [&](double skill) { return range.starts_after(skill); };
  const leaf& first_leaf =
      find_leaf([&](const branch& parent) { return parent.find_partition_point(is_below_range); });
  result.position_ =
      position{&first_leaf, first_leaf.find_partition_point(is_below_range)}.normalize();
  return result;
}

bool skill_index::has_entry_in(const skill_range& range) const {
  const index_entry* first_entry = make_ascending_cursor(range).peek();
  return first_entry && !range.ends_before(first_entry->skill);
}

// NOLINTBEGIN(misc-no-recursion): one call for each level of the tree.

struct skill_index::oldest_search {
  const skill_range& range;
  const std::optional<index_entry>& younger_than;
  std::optional<index_entry> result;

  static const index_entry& get_subtree_oldest(const node& parent) {
    if (parent.oldest) return *parent.oldest;
    for (std::size_t i = 0; i < parent.size; ++i)
      update_oldest(parent.oldest,
                    parent.level == 0
                        ? static_cast<const leaf&>(parent).entries[i]
                        : get_subtree_oldest(*static_cast<const branch&>(parent).children[i]));
    return *parent.oldest;
  }

  bool try_candidate(const index_entry& entry) {
    if (younger_than && !is_older(*younger_than, entry)) return false;
    update_oldest(result, entry);
    return true;
  }

  /// `is_after_start` and `is_before_end` are true if the whole subtree is known to lie inside that
  /// end of `range`.
  void visit_subtree(const node& parent, bool is_after_start, bool is_before_end) {
    if (is_after_start && is_before_end && try_candidate(get_subtree_oldest(parent))) return;
    if (parent.level == 0) {
      for (const auto& entry :
           std::span{static_cast<const leaf&>(parent).entries}.first(parent.size))
        if (range.contains(entry.skill)) try_candidate(entry);
      return;
    }
    const auto& branch_node = static_cast<const branch&>(parent);
    const auto first =
        branch_node.find_partition_point([&](double skill) { return range.starts_after(skill); });
    const auto last = std::min(
        branch_node.find_partition_point([&](double skill) { return !range.ends_before(skill); }),
        branch_node.size - 1);
    for (auto i = first; i <= last; ++i)
      visit_subtree(*branch_node.children[i], is_after_start || i > first,
                    is_before_end || i < last);
  }
};

std::optional<index_entry> skill_index::find_oldest(
    const skill_range& range, const std::optional<index_entry>& younger_than) const {
  may_have_cached_oldest_ = true;
  oldest_search search{range, younger_than};
  if (root_) search.visit_subtree(*root_, false, false);
  return search.result;
}

// -- Insertion and erasure ------------------------------------------------------------------------

std::optional<skill_index::split_result> skill_index::insert_into_subtree(
    node& parent, const index_entry& entry) {
  if (parent.oldest) update_oldest(parent.oldest, entry);
  if (parent.level == 0) {
    auto& target_leaf = static_cast<leaf&>(parent);
    insert_at(target_leaf.entries, target_leaf.size++, target_leaf.find_index(entry), entry);
    return target_leaf.size == leaf_capacity ? std::optional{target_leaf.split()} : std::nullopt;
  }
  auto& branch_node = static_cast<branch&>(parent);
  const auto index = branch_node.find_index(entry);
  if (auto child_split = insert_into_subtree(*branch_node.children[index], entry))
    branch_node.insert_after(index, std::move(*child_split));
  return branch_node.size == branch_capacity ? std::optional{branch_node.split()} : std::nullopt;
}

/// Returns true if `parent` became empty. Underfull nodes are never merged, because tickets are
/// short-lived.
bool skill_index::erase_from_subtree(node& parent, const index_entry& entry) {
  if (parent.oldest && parent.oldest->key == entry.key) parent.oldest.reset();
  if (parent.level == 0) {
    auto& target_leaf = static_cast<leaf&>(parent);
    return target_leaf.erase(target_leaf.find_index(entry));
  }
  auto& branch_node = static_cast<branch&>(parent);
  const auto index = branch_node.find_index(entry);
  return erase_from_subtree(*branch_node.children[index], entry) && branch_node.erase(index);
}

// NOLINTEND(misc-no-recursion)

void skill_index::insert(const index_entry& entry) {
  prefetched_skill_.reset();
  if (!root_) root_ = std::make_unique<leaf>();
  auto child_split = insert_into_subtree(*root_, entry);
  if (!child_split) return;
  auto new_root = std::make_unique<branch>(std::move(root_));
  new_root->insert_after(0, std::move(*child_split));
  root_ = std::move(new_root);
}

void skill_index::insert_all(std::span<index_entry> entries) {
  sort_index_entries(entries);
  if (empty() && entries.size() >= leaf_capacity) return bulk_load(entries);
  for (const auto& entry : entries) insert(entry);
}

void skill_index::bulk_load(std::span<const index_entry> sorted_entries) {
  // The nodes of one level, each with the separator of its predecessor.
  std::vector<split_result> level_nodes;
  for (std::size_t first = 0; first < sorted_entries.size(); first += leaf_capacity - 1) {
    auto new_leaf = std::make_unique<leaf>();
    new_leaf->size = std::min(leaf_capacity - 1, sorted_entries.size() - first);
    std::ranges::copy(sorted_entries.subspan(first, new_leaf->size), new_leaf->entries.begin());
    if (first > 0) new_leaf->link_after(static_cast<leaf&>(*level_nodes.back().upper_node));
    level_nodes.push_back(
        {first > 0 ? sorted_entries[first - 1] : sentinel_entry, std::move(new_leaf)});
  }
  while (level_nodes.size() > 1) {
    for (split_result& child : std::exchange(level_nodes, {})) {
      if (level_nodes.empty() || level_nodes.back().upper_node->size == branch_capacity - 1) {
        level_nodes.push_back(
            {child.separator, std::make_unique<branch>(std::move(child.upper_node))});
      } else {
        auto& branch_node = static_cast<branch&>(*level_nodes.back().upper_node);
        branch_node.insert_after(branch_node.size - 1, std::move(child));
      }
    }
  }
  root_ = std::move(level_nodes.front().upper_node);
}

/// Erases `entry` without descending from the root, if it is in or next to the last visited leaf.
/// That is usual right after a match search. Returns false if nothing was erased.
bool skill_index::try_erase_near_last_leaf(const index_entry& entry) {
  if (may_have_cached_oldest_ || !last_visited_leaf_) return false;
  leaf* nearby_leaf = last_visited_leaf_;
  if (entry.skill < nearby_leaf->entries[0].skill) {
    nearby_leaf = nearby_leaf->previous;
  } else if (const index_entry& last = nearby_leaf->entries[nearby_leaf->size - 1];
             is_ordered_before(last.skill, get_age_key(last), entry)) {
    nearby_leaf = nearby_leaf->next;
  }
  if (!nearby_leaf || nearby_leaf->size == 1) return false;
  const auto index = nearby_leaf->find_index(entry);
  if (index == nearby_leaf->size || nearby_leaf->entries[index].key != entry.key) return false;
  nearby_leaf->erase(index);
  return true;
}

void skill_index::erase(const index_entry& entry) {
  if (try_erase_near_last_leaf(entry)) return;
  prefetch(entry);
  if (try_erase_near_last_leaf(entry)) return;
  last_visited_leaf_ = nullptr;
  prefetched_skill_.reset();
  if (erase_from_subtree(*root_, entry)) return root_.reset();
  while (root_->level > 0 && root_->size == 1)
    root_ = std::move(static_cast<branch&>(*root_).children.front());
}

}  // namespace muster
