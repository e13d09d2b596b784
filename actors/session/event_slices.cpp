#include <muster/actors/session/event_slices.hpp>

#include <algorithm>
#include <ranges>

namespace muster {
namespace {

constexpr std::size_t max_slice_weight = 1'024;

/// Returns one, plus the number of players that `payload` names.
std::size_t get_event_weight(const auto& payload) {
  std::size_t weight = 1;  // NOLINT(misc-const-correctness): only for some events.
  if constexpr (requires { payload.players; }) weight += payload.players.size();
  if constexpr (requires { payload.sent; }) weight += payload.sent.size();
  if constexpr (requires { payload.teams; }) {
    for (const auto& team : payload.teams) weight += team.size();
  }
  return weight;
}

}  // namespace

std::size_t get_slice_size(std::span<const event> events) {
  std::size_t event_count = 0;
  for (std::size_t weight = 0; event_count < events.size() && weight < max_slice_weight;
       ++event_count) {
    weight += std::visit([](const auto& payload) { return get_event_weight(payload); },
                         events[event_count]);
  }
  return event_count;
}

std::uint64_t get_last_sequence_number(const report_events& report) {
  return report.first - 1 + report.events.size() + report.rejected_events.size();
}

std::vector<event> take_next_slice(report_events& report, std::uint64_t& applied_count) {
  if (applied_count >= get_last_sequence_number(report)) return {};
  // A rejected event has a sequence number, but no element in `report.events`.
  const std::size_t duplicate_count = applied_count + 1 - report.first;
  const auto rejected_count = static_cast<std::size_t>(std::ranges::count_if(
      report.rejected_events,
      [&](const rejected_event& rejection) { return rejection.index < duplicate_count; }));
  const auto new_events = std::span{report.events}.subspan(duplicate_count - rejected_count);
  const std::size_t slice_size = get_slice_size(new_events);

  std::size_t end_index = duplicate_count + slice_size;
  for (const rejected_event& rejection : report.rejected_events | std::views::drop(rejected_count))
    end_index += rejection.index <= end_index ? 1 : 0;
  applied_count = report.first - 1 + end_index;
  return new_events.first(slice_size) | std::views::as_rvalue | std::ranges::to<std::vector>();
}

}  // namespace muster
