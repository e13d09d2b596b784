#pragma once

// The matcher visits tickets in order of age, which is random access in memory, so a large pool is
// bound by memory latency. Prefetching lets several cache misses overlap.

#include <cstddef>
#include <span>

namespace muster {

inline constexpr std::size_t cache_line_size = 64;

/// Prefetches every cache line of `item`.
template <class Item>
void prefetch_object(const Item& item) {
  const auto bytes = std::as_bytes(std::span{&item, 1});
  for (std::size_t offset = 0; offset < bytes.size(); offset += cache_line_size)
    __builtin_prefetch(&bytes[offset]);
  // Without this, GCC removes calls to a function that only prefetches, because it has no side
  // effect.
  asm volatile("");
}

}  // namespace muster
