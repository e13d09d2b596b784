#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

namespace muster {

/// Allocates blocks aligned to a cache line, and requests huge pages for large blocks to avoid a
/// TLB miss on each random access.
struct huge_page_blocks {
  static char* malloc(std::size_t bytes);
  static void free(char* block);
};

template <class Item>
struct huge_page_allocator {
  using value_type = Item;

  huge_page_allocator() = default;
  template <class Other>
  huge_page_allocator(const huge_page_allocator<Other>& /*other*/) {}

  Item* allocate(std::size_t count) {
    return reinterpret_cast<Item*>(huge_page_blocks::malloc(count * sizeof(Item)));
  }
  void deallocate(Item* items, std::size_t /*count*/) {
    huge_page_blocks::free(reinterpret_cast<char*>(items));
  }
  bool operator==(const huge_page_allocator&) const = default;
};

template <class Item>
using huge_page_vector = std::vector<Item, huge_page_allocator<Item>>;

template <class Key, class Value>
using huge_page_map = boost::unordered_flat_map<Key, Value, boost::hash<Key>, std::equal_to<>,
                                                huge_page_allocator<std::pair<const Key, Value>>>;

}  // namespace muster
