#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace muster {

/// Tracks the minimum of a set of entries, for a k-way merge. Unlike a heap, it has no
/// data-dependent branches to mispredict.
template <class Entry>
class tournament_tree {
 public:
  void clear() { entries_.clear(); }
  void add(const Entry& entry) { entries_.push_back(entry); }

  /// Call after the last `add`. Requires at least one entry.
  void build() {
    const auto entry_count = static_cast<std::uint32_t>(entries_.size());
    winners_.resize(2UL * entry_count);
    for (std::uint32_t index = 0; index < entry_count; ++index)
      winners_[entry_count + index] = index;
    for (std::size_t node = entry_count - 1; node > 0; --node)
      winners_[node] = select_winner(winners_[2 * node], winners_[2 * node + 1]);
  }

  /// Returns the index of the minimum entry, in the order of the `add` calls.
  std::size_t get_min_index() const { return winners_[1]; }
  const Entry& get_min() const { return entries_[get_min_index()]; }

  void replace_min(const Entry& entry) {
    auto winner = winners_[1];
    entries_[winner] = entry;
    for (auto node = entries_.size() + winner; node > 1; node /= 2)
      winners_[node / 2] = winner = select_winner(winner, winners_[node ^ 1U]);
  }

 private:
  std::uint32_t select_winner(std::uint32_t lhs, std::uint32_t rhs) const {
    const std::uint32_t rhs_wins_mask = -static_cast<std::uint32_t>(entries_[rhs] < entries_[lhs]);
    return lhs ^ ((lhs ^ rhs) & rhs_wins_mask);
  }

  std::vector<Entry> entries_;
  /// Node n holds the index of the smaller entry of nodes 2n and 2n + 1.
  std::vector<std::uint32_t> winners_;
};

}  // namespace muster
