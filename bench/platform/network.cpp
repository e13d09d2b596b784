#include <muster/bench/platform/network.hpp>

#include <algorithm>

namespace muster::bench {
namespace {

// Adds the network `delay` to each `match_age` in `reply`. Only observers read that field, to
// compute when the match formed.
void add_match_age(duration delay, link_reply& reply) {
  if (auto* batch = std::get_if<command_batch>(&reply))
    for (command& batch_command : batch->commands)
      if (auto* ended = std::get_if<search_ended>(&batch_command)) ended->match_age += delay;
}

}  // namespace

void network::send_link_request(server_index source_server, link_request&& request,
                                duration timeout, reply_handler on_reply) {
  const fault_model& model = context_.model;
  const request_slot pending_slot = pending_requests_.insert(
      {source_server, context_.task_scheduler.now() + timeout, std::move(on_reply)});
  if (!try_consume_quota(get_connection(source_server))) return schedule_reply(pending_slot, 0s);
  if (should_drop(source_server, model.request_lost)) return schedule_timeout(pending_slot);
  if (context_.should_inject_fault(model.request_repeated))
    send_orphan_request(source_server, request,
                        context_.rng.next_logarithmic_delay(model.delay_limit));

  const duration delay =
      context_.generate_latency(model.network_time, model.request_delayed, model.delay_limit);
  if (delay >= timeout) {
    send_orphan_request(source_server, std::move(request), delay);
    return schedule_timeout(pending_slot);
  }
  forward_request(pending_slot, std::move(request), delay);
}

void network::close_connections(server_index server) {
  get_connection(server).is_closed = true;
  backend_transport_.close_connections(server);
}

void network::start_outage(server_index server, duration outage_duration) {
  get_connection(server).outage_end_time = context_.task_scheduler.now() + outage_duration;
}

network::connection_state& network::get_connection(server_index server) {
  if (to_index(server) >= connections_.size()) connections_.resize(to_index(server) + 1);
  return connections_[to_index(server)];
}

bool network::try_consume_quota(connection_state& connection) {
  if (context_.task_scheduler.now() >= connection.quota_reset_time) {
    connection.quota_reset_time = context_.task_scheduler.now() + 1min;
    connection.used_quota = 0;
  }
  if (connection.used_quota == quota_per_minute) {
    ++statistics_.over_quota_count;
    return false;
  }
  ++statistics_.request_count;
  statistics_.peak_requests_per_minute =
      std::max(statistics_.peak_requests_per_minute, ++connection.used_quota);
  return true;
}

bool network::should_drop(server_index server, double probability) {
  return context_.task_scheduler.now() < get_connection(server).outage_end_time ||
         context_.should_inject_fault(probability);
}

// Sends a request that reaches the backend although no caller waits for its reply.
void network::send_orphan_request(server_index source_server, link_request request,
                                  duration delay) {
  const request_slot orphan_slot = pending_requests_.insert(
      {source_server, context_.task_scheduler.now() + delay + 1s, [](auto&&) {}});
  forward_request(orphan_slot, std::move(request), delay);
}

void network::forward_request(request_slot pending_slot, link_request&& request, duration delay) {
  context_.task_scheduler.schedule_after(
      delay - backend_transport_.get_transit_latency(),
      [this, pending_slot, body_slot = request_bodies_.insert(std::move(request))] {
        const pending_request& pending = pending_requests_[pending_slot];
        backend_transport_.send_link_request(
            pending.source_server, request_bodies_.extract(body_slot),
            pending.deadline - context_.task_scheduler.now(),
            [this, pending_slot](std::optional<link_reply>&& reply) {
              forward_reply(pending_slot, std::move(reply));
            });
      });
}

void network::forward_reply(request_slot pending_slot, std::optional<link_reply>&& reply) {
  const fault_model& model = context_.model;
  const pending_request& pending = pending_requests_[pending_slot];
  const duration delay = std::max(
      backend_transport_.get_transit_latency(),
      context_.generate_latency(model.network_time, model.reply_delayed, model.delay_limit));
  const duration remaining_delay = delay - backend_transport_.get_transit_latency();
  if (should_drop(pending.source_server, model.reply_lost) ||
      context_.task_scheduler.now() + remaining_delay > pending.deadline)
    return schedule_timeout(pending_slot);
  if (reply) add_match_age(delay, *reply);
  schedule_reply(pending_slot, remaining_delay, std::move(reply));
}

void network::schedule_timeout(request_slot pending_slot) {
  schedule_reply(pending_slot,
                 pending_requests_[pending_slot].deadline - context_.task_scheduler.now());
}

void network::schedule_reply(request_slot pending_slot, duration delay,
                             std::optional<link_reply>&& reply) {
  context_.task_scheduler.schedule_after(
      delay, [this, pending_slot, body_slot = reply_bodies_.insert(std::move(reply))] {
        const pending_request completed = pending_requests_.extract(pending_slot);
        std::optional<link_reply> delivered_reply = reply_bodies_.extract(body_slot);
        if (!get_connection(completed.source_server).is_closed)
          completed.on_reply(std::move(delivered_reply));
      });
}

}  // namespace muster::bench
