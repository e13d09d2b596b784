#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include <muster/actors/queue/matcher_set.hpp>
#include <muster/bench/platform/transport.hpp>
#include <muster/bench/simulation/simulation_context.hpp>

namespace muster::bench::baseline {

/// The matchmaking service that the handoff guide assumes: it only forms matches. It uses Muster's
/// matcher and pass scheduling, replies with no latency, and never fails.
///
/// Its messages reuse the link's types so that they cross the same simulated network. A heartbeat
/// is an idempotent `open_link` whose snapshot lists searches, each followed by its cancel if it
/// has one. The reply contains a `search_ended` for each finished search, preceded by a
/// `match_hosted` if the search was matched.
class matchmaking_service final : public transport {
 public:
  explicit matchmaking_service(simulation_context& context) : context_(context) {}

  void send_link_request(server_index source_server, link_request&& request, duration timeout,
                         reply_handler on_reply) override;

 private:
  struct queue_state {
    explicit queue_state(const queue_rules& rules) : rules(rules), matchers(rules) {}

    const queue_rules& rules;
    matcher_set matchers;
    time_point next_pass_time = never;
  };

  using qualified_ticket_id = std::pair<server_index, ticket_id>;

  struct ticket_entry {
    qualified_ticket_id id;
    candidate match_candidate;
    std::string version_key;
    queue_state* queue = nullptr;
    bool is_in_pool = false;
    time_point last_heartbeat_time;
    std::optional<search_ended> result;
    std::shared_ptr<const match_hosted> match;
  };

  [[nodiscard]] time_point now() const {
    return time_point{context_.task_scheduler.now().time_since_epoch()};
  }

  void refresh_ticket(server_index source_server, const server_info& server,
                      const search_request& search);
  void open_ticket(ticket_entry& entry, const std::string& queue_name, matchmaking_type type);
  void add_to_pool(ticket_entry& entry);
  static void remove_from_pool(ticket_entry& entry);
  void schedule_lease_check(ticket_key key);
  void close_ticket(ticket_key key, search_ended result);

  void schedule_pass(queue_state& queue);
  void publish_match(const queue_state& queue, const match_proposal& proposal);

  simulation_context& context_;
  std::map<std::pair<std::string, matchmaking_type>, queue_state> queues_;
  std::map<qualified_ticket_id, ticket_key> keys_;
  std::unordered_map<ticket_key, ticket_entry> tickets_;
  std::unordered_map<user_id, ticket_key> latest_ticket_by_user_;  ///< A new ticket supersedes it.
  std::uint64_t last_key_ = 0;
  std::uint64_t last_match_number_ = 0;
};

}  // namespace muster::bench::baseline
