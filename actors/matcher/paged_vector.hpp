#pragma once

#include <cstddef>
#include <vector>

#include <muster/actors/matcher/huge_page_allocator.hpp>

namespace muster {

/// An append-only array that moves at most one page of items when it grows.
template <class Item>
class paged_vector {
 public:
  std::size_t size() const { return size_; }
  Item& operator[](std::size_t index) { return pages_[index / page_size][index % page_size]; }
  const Item& operator[](std::size_t index) const {
    return pages_[index / page_size][index % page_size];
  }

  void emplace_back() {
    // A later page is allocated whole, so that it can use huge pages.
    if (size_ % page_size == 0) pages_.emplace_back().reserve(size_ == 0 ? 1 : page_size);
    pages_.back().emplace_back();
    ++size_;
  }

 private:
  static constexpr std::size_t page_size = 65'536;

  std::vector<huge_page_vector<Item>> pages_;
  std::size_t size_ = 0;
};

}  // namespace muster
