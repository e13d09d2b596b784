#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <boost/sort/pdqsort/pdqsort.hpp>

#include <muster/actors/matcher/huge_page_allocator.hpp>

namespace muster {

/// A min-priority queue, stored as sorted runs and a heap of the runs' heads. It reads memory
/// sequentially, whereas one large heap would miss the cache at each of its lower levels.
template <class Item>
class sorted_run_queue {
 public:
  bool empty() const { return pending_items_.empty() && runs_.empty(); }

  /// Prepares for up to `item_count` consecutive pushes, so that they form a single run.
  void reserve(std::size_t item_count) {
    if (item_count > default_run_size) pending_items_.reserve(pending_items_.size() + item_count);
  }

  void push(const Item& item) {
    pending_items_.push_back(item);
    if (pending_items_.size() >= default_run_size &&
        pending_items_.size() == pending_items_.capacity())
      sort_pending_items();
  }

  /// Returns the smallest item. The queue must not be empty.
  const Item& top() {
    if (!pending_items_.empty()) sort_pending_items();
    return runs_.front().back();
  }

  /// Returns an item that will be popped soon, for prefetching; the top item if its run is short.
  /// The queue must not be empty.
  const Item& peek_ahead() {
    const Item& top_item = top();
    const sorted_run& items = runs_.front();
    return items.size() > lookahead_distance ? items[items.size() - 1 - lookahead_distance]
                                             : top_item;
  }

  /// Removes and returns the smallest item. The queue must not be empty.
  Item pop() {
    const Item min_item = top();
    std::ranges::pop_heap(runs_, has_greater_head);
    runs_.back().pop_back();
    if (runs_.back().empty()) {
      runs_.pop_back();
    } else {
      std::ranges::push_heap(runs_, has_greater_head);
    }
    return min_item;
  }

 private:
  /// Sorted in descending order, so the head is the last element.
  using sorted_run = huge_page_vector<Item>;

  /// Small enough that sorting one run does not noticeably delay a matching pass.
  static constexpr std::size_t default_run_size = 16'384;
  static constexpr std::size_t lookahead_distance = 16;
  static constexpr auto has_greater_head = [](const sorted_run& lhs, const sorted_run& rhs) {
    return rhs.back() < lhs.back();
  };

  void sort_pending_items() {
    boost::sort::pdqsort_branchless(pending_items_.begin(), pending_items_.end(),
                                    [](const Item& lhs, const Item& rhs) { return rhs < lhs; });
    runs_.push_back(std::exchange(pending_items_, {}));
    std::ranges::push_heap(runs_, has_greater_head);
  }

  sorted_run pending_items_;
  std::vector<sorted_run> runs_;
};

}  // namespace muster
