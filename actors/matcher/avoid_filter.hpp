#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <boost/unordered/unordered_flat_set.hpp>

#include <muster/actors/matcher/matcher.hpp>

namespace muster {

/// 2^64 divided by the golden ratio. Multiplying by it spreads consecutive ids over all 64 bits.
inline constexpr std::uint64_t fibonacci_hash_multiplier = 0x9E37'79B9'7F4A'7C15;

/// A group's players and the users whom they avoid, for exact checks in linear time.
class avoid_set {
 public:
  void clear();
  void add(const party_details& party);
  /// Returns whether a player of `party` avoids one of the group, or the reverse.
  bool has_conflict(const party_details& party);
  /// Returns the total number of hash table operations.
  std::size_t get_lookup_count() const { return lookup_count_; }

 private:
  boost::unordered_flat_set<user_id> players_;
  boost::unordered_flat_set<user_id> avoided_;
  std::size_t lookup_count_ = 0;
};

/// Two Bloom filters: one of a group's players, and one of the users whom they avoid. The filters
/// rule out a conflict for nearly every pair of parties, so the avoid lists rarely have to be
/// loaded from memory.
class alignas(32) avoid_filter {
 public:
  avoid_filter() = default;
  explicit avoid_filter(const party_details& party);

  bool has_avoid_list() const { return avoided_[0] != 0; }
  /// May return a false positive, but never a false negative.
  bool may_conflict(const avoid_filter& other) const;
  void merge(const avoid_filter& other);

 private:
  using bloom_filter = std::array<std::uint64_t, 2>;  ///< Each user sets one bit in each word.

  bloom_filter players_{};
  bloom_filter avoided_{};
};

}  // namespace muster
