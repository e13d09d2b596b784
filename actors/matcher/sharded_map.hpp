#pragma once

#include <array>
#include <cstddef>

#include <boost/container_hash/hash.hpp>

#include <muster/actors/matcher/huge_page_allocator.hpp>

namespace muster {

/// A hash map in several parts, so that one insert rehashes only a fraction of the entries.
template <class Key, class Value>
class sharded_map {
 public:
  auto& get_shard(const Key& key) { return shards_[get_shard_index(key)]; }
  const auto& get_shard(const Key& key) const { return shards_[get_shard_index(key)]; }

 private:
  static constexpr std::size_t shard_count = 16;
  /// Consecutive keys share a shard, so a small pool uses few shards at a time.
  static constexpr std::size_t keys_per_run = 1'024;

  static std::size_t get_shard_index(const Key& key) {
    return boost::hash<Key>{}(key) / keys_per_run % shard_count;
  }

  std::array<huge_page_map<Key, Value>, shard_count> shards_;
};

}  // namespace muster
