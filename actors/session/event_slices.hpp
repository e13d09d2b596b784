#pragma once

// A large report or snapshot is applied in slices, one per actor turn, so that other actors can run
// in between.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <muster/messages/link.hpp>

namespace muster {

/// Returns how many of the first `events` fit in one turn: at least one, unless there are none.
[[nodiscard]] std::size_t get_slice_size(std::span<const event> events);

[[nodiscard]] std::uint64_t get_last_sequence_number(const report_events& report);

/// Moves out the slice of `report` that follows the sequence number `applied_count`, and advances
/// `applied_count` past it. `report.first` must be at most `applied_count + 1`.
std::vector<event> take_next_slice(report_events& report, std::uint64_t& applied_count);

}  // namespace muster
