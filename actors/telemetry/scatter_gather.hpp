#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <muster/messages/responder.hpp>

namespace muster {

/// Returns `slot_count` result slots, one per responder. When the last copy of the last slot is
/// destroyed, `on_complete` is called with all results, including unset ones, so a responder that
/// fails cannot block the caller. `on_complete` must not throw.
template <class Result>
std::vector<result_slot<Result>> make_result_slots(
    std::size_t slot_count, std::function<void(std::vector<std::optional<Result>>)> on_complete) {
  using result_vector = std::vector<std::optional<Result>>;
  const std::shared_ptr<result_vector> results{
      new result_vector(slot_count),
      [on_complete = std::move(on_complete)](result_vector* raw_results) {
        const std::unique_ptr<result_vector> owner{raw_results};
        on_complete(std::move(*raw_results));
      }};
  std::vector<result_slot<Result>> slots;
  for (std::optional<Result>& result : *results) slots.emplace_back(results, &result);
  return slots;
}

/// Like `make_result_slots`, but stores `merge` of all results in `merged_slot`. Leaves
/// `merged_slot` unset if any result is missing.
template <class Result>
std::vector<result_slot<Result>> make_merging_slots(
    result_slot<Result> merged_slot, std::size_t slot_count,
    std::function<Result(std::vector<Result>)> merge) {
  return make_result_slots<Result>(
      slot_count, [merged_slot = std::move(merged_slot), merge = std::move(merge)](auto results) {
        std::vector<Result> values;
        for (std::optional<Result>& result : results) {
          if (!result) return;
          values.push_back(std::move(*result));
        }
        *merged_slot = merge(std::move(values));
      });
}

/// Returns one result slot, whose value is passed to `on_complete` when its last copy is destroyed.
template <class Result>
result_slot<Result> make_result_slot(std::function<void(std::optional<Result>)> on_complete) {
  return make_result_slots<Result>(1, [on_complete = std::move(on_complete)](auto results) {
    on_complete(std::move(results[0]));
  })[0];
}

}  // namespace muster
