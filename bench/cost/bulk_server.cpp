#include <muster/bench/cost/bulk_server.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include <muster/messages/limits.hpp>

namespace muster::bench {
namespace {

/// Submits the request that `make_request` builds from the longest prefix of `events` that fits.
/// Returns the reply and the size of that prefix.
std::pair<link_reply, std::size_t> submit_prefix(metered_backend& target,
                                                 std::span<const event> events,
                                                 const auto& make_request) {
  for (std::size_t count = std::min(events.size(), limits::max_events_per_request);;
       count = count * 3 / 4) {
    if (auto reply =
            target.submit_request(make_request(std::ranges::to<std::vector>(events.first(count)))))
      return {std::move(*reply), count};
  }
}

}  // namespace

bulk_server::bulk_server(metered_backend& target, server_info info)
    : backend_(target), info_(std::move(info)) {
  info_.features = all_link_features;
}

void bulk_server::open_link(std::span<const player_ref> players, std::span<const event> events) {
  snapshot_players_ = std::ranges::to<std::vector>(players);
  const link_id link{std::format("link-{}", ++link_count_)};
  const auto [reply, count] = submit_prefix(backend_, events, [&](std::vector<event> prefix) {
    snapshot state{.events = std::move(prefix)};
    for (const player_ref& player : snapshot_players_) state.players.push_back({player});
    return muster::open_link{link, info_, backend_.get_server_time(), std::move(state)};
  });
  session_ = std::get<link_opened>(reply).session;
  reported_count_ = executed_count_ = 0;
}

void bulk_server::report_events(std::span<const event> events) {
  while (!events.empty()) {
    const auto [reply, count] = submit_prefix(backend_, events, [&](std::vector<event> prefix) {
      return muster::report_events{info_.id, session_, backend_.get_server_time(),
                                   reported_count_ + 1, std::move(prefix)};
    });
    events = events.subspan(count);
    reported_count_ += count;
    if (std::holds_alternative<link_error>(reply)) open_link(snapshot_players_);
  }
}

std::vector<teleport_call> bulk_server::take_teleport_calls() {
  std::vector<teleport_call> calls;
  for (;;) {
    const poll_commands request{info_.id, session_, backend_.get_server_time(), executed_count_};
    link_reply reply = backend_.submit_request(request).value();
    auto* batch = std::get_if<command_batch>(&reply);
    if (batch == nullptr) open_link(snapshot_players_);
    if (batch == nullptr || batch->commands.empty()) return calls;
    executed_count_ += batch->commands.size();
    for (command& next_command : batch->commands) {
      if (auto* call = std::get_if<teleport_call>(&next_command)) calls.push_back(std::move(*call));
    }
  }
}

}  // namespace muster::bench
