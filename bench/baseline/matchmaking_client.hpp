#pragma once

#include <functional>
#include <map>
#include <optional>

#include <muster/bench/baseline/published_match.hpp>
#include <muster/bench/platform/strategy.hpp>

namespace muster::bench::baseline {

/// A game server's client for `matchmaking_service`. New searches and cancels are sent immediately.
/// Results arrive only in heartbeat replies, and a heartbeat does not wait for the previous reply.
class matchmaking_client {
 public:
  /// `match` is empty unless the search was matched.
  using search_end_handler = std::function<void(const search_request& search, search_ended result,
                                                const published_match& match)>;

  matchmaking_client(script_host& host, duration heartbeat_interval,
                     search_end_handler on_search_ended)
      : host_(host),
        heartbeat_interval_(heartbeat_interval),
        on_search_ended_(std::move(on_search_ended)) {}

  void start_search(search_request search);
  /// The ticket may still be matched if the match forms before the cancel arrives.
  void cancel_ticket(const ticket_id& ticket, ticket_reason reason);
  void cancel_all_tickets(ticket_reason reason);

  [[nodiscard]] bool has_open_searches() const { return !open_searches_.empty(); }

 private:
  struct open_search {
    search_request search;
    std::optional<ticket_reason> cancel_reason;
  };

  static void append_events(const open_search& entry, snapshot& output);
  void send_snapshot(snapshot searches, reply_handler on_complete);
  void send_update(const open_search& entry);
  void schedule_heartbeat();
  void send_heartbeat();
  void handle_reply(command_batch reply);

  script_host& host_;
  duration heartbeat_interval_;
  search_end_handler on_search_ended_;
  std::map<ticket_id, open_search> open_searches_;
  bool is_heartbeat_scheduled_ = false;
};

}  // namespace muster::bench::baseline
