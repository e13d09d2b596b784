#include <muster/bench/baseline/matchmaking_client.hpp>

#include <utility>

namespace muster::bench::baseline {

void matchmaking_client::start_search(search_request search) {
  open_search& entry = open_searches_[search.ticket];
  entry.search = std::move(search);
  send_update(entry);
  schedule_heartbeat();
}

void matchmaking_client::cancel_ticket(const ticket_id& ticket, ticket_reason reason) {
  const auto it = open_searches_.find(ticket);
  if (it == open_searches_.end()) return;
  // An earlier cancel keeps its reason even if a party member then leaves.
  std::optional<ticket_reason>& cancel_reason = it->second.cancel_reason;
  if (cancel_reason && reason == ticket_reason::player_left) return;
  cancel_reason = reason;
  send_update(it->second);
}

void matchmaking_client::cancel_all_tickets(ticket_reason reason) {
  for (const auto& [ticket, entry] : open_searches_) cancel_ticket(ticket, reason);
}

void matchmaking_client::append_events(const open_search& entry, snapshot& output) {
  output.events.emplace_back(entry.search);
  if (entry.cancel_reason) output.events.emplace_back(cancel_search{entry.search.ticket});
}

void matchmaking_client::send_snapshot(snapshot searches, reply_handler on_complete) {
  constexpr duration http_request_timeout = 30s;
  host_.send_request_async(open_link{.server = host_.get_info(), .snapshot = std::move(searches)},
                           http_request_timeout, std::move(on_complete));
}

// If this request is lost, the next heartbeat repeats its contents.
void matchmaking_client::send_update(const open_search& entry) {
  snapshot searches;
  append_events(entry, searches);
  send_snapshot(std::move(searches), [](const std::optional<link_reply>&) {});
}

// Heartbeats are aligned to the server's own clock. Clocks are skewed, so servers do not send
// simultaneously.
void matchmaking_client::schedule_heartbeat() {
  if (std::exchange(is_heartbeat_scheduled_, true)) return;
  host_.schedule_after(
      heartbeat_interval_ - host_.get_server_time().time_since_epoch() % heartbeat_interval_,
      [this] { send_heartbeat(); });
}

void matchmaking_client::send_heartbeat() {
  is_heartbeat_scheduled_ = false;
  if (open_searches_.empty()) return;
  snapshot searches;
  for (const auto& [ticket, entry] : open_searches_) append_events(entry, searches);
  send_snapshot(std::move(searches), [this](std::optional<link_reply> reply) {
    if (reply) handle_reply(std::get<command_batch>(std::move(*reply)));
  });
  schedule_heartbeat();
}

void matchmaking_client::handle_reply(command_batch reply) {
  published_match match;
  for (command& reply_command : reply.commands) {
    if (auto* hosted = std::get_if<match_hosted>(&reply_command)) {
      match = {hosted->match, hosted->queue, std::move(hosted->teams)};
      continue;
    }
    auto& result = std::get<search_ended>(reply_command);
    if (const auto removed = open_searches_.extract(result.ticket)) {
      if (result.outcome == ticket_outcome::canceled)
        result.reason = removed.mapped().cancel_reason;
      on_search_ended_(removed.mapped().search, std::move(result), match);
    }
    match = {};
  }
}

}  // namespace muster::bench::baseline
