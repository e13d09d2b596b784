#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <muster/messages/support/invariant.hpp>

namespace muster {

/// Stores values under small, reusable indices. A lambda that captures an index instead of the
/// value fits in a `std::function` without an allocation.
template <class Value>
class slab {
 public:
  using slot_index = std::uint32_t;

  slot_index insert(Value&& value) {
    if (free_slots_.empty()) {
      values_.push_back(std::move(value));
      return static_cast<slot_index>(values_.size() - 1);
    }
    const slot_index index = free_slots_.back();
    free_slots_.pop_back();
    values_[index] = std::move(value);
    return index;
  }

  /// Removes and returns the value at `index`, which must come from `insert` and be extracted once.
  Value extract(slot_index index) {
    check_invariant(has_slot(index) && size() > 0, "`index` refers to a stored value");
    free_slots_.push_back(index);
    return std::move(values_[index]);
  }

  [[nodiscard]] std::size_t size() const { return values_.size() - free_slots_.size(); }
  [[nodiscard]] bool has_slot(slot_index index) const { return index < values_.size(); }

  /// The reference is valid until the next `insert`.
  Value& operator[](slot_index index) { return values_[index]; }

 private:
  std::vector<Value> values_;
  std::vector<slot_index> free_slots_;
};

}  // namespace muster
