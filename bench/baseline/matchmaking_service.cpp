#include <muster/bench/baseline/matchmaking_service.hpp>

#include <algorithm>
#include <utility>

#include <muster/bench/baseline/handoff_guide.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::bench::baseline {
namespace {

candidate make_search_candidate(const search_request& search, ticket_key key,
                                time_point created_at) {
  candidate ticket_candidate{
      .key = key, .size = static_cast<int>(search.players.size()), .since = created_at};
  party_details details{.attributes = search.attributes};
  for (const ticket_member& member : search.players) {
    ticket_candidate.skill += member.skill / ticket_candidate.size;
    details.members.push_back({member.player.user, member.roles, member.avoid});
  }
  ticket_candidate.details = std::make_shared<const party_details>(std::move(details));
  return ticket_candidate;
}

}  // namespace

void matchmaking_service::send_link_request(server_index source_server, link_request&& request,
                                            duration, reply_handler on_reply) {
  const auto& heartbeat = std::get<open_link>(request);
  command_batch reply;
  for (const event& snapshot_event : heartbeat.snapshot.events) {
    if (const auto* cancel = std::get_if<cancel_search>(&snapshot_event)) {
      close_ticket(keys_.at({source_server, cancel->ticket}),
                   {.outcome = ticket_outcome::canceled, .reason = ticket_reason::requested});
    } else {
      refresh_ticket(source_server, heartbeat.server, std::get<search_request>(snapshot_event));
    }
  }
  for (const event& snapshot_event : heartbeat.snapshot.events) {
    const auto* search = std::get_if<search_request>(&snapshot_event);
    if (!search) continue;
    ticket_entry& entry = tickets_.at(keys_.at({source_server, search->ticket}));
    if (!entry.result) continue;
    if (entry.match) {
      reply.commands.emplace_back(*entry.match);
      entry.result->match_age = now() - entry.result->formed;
    }
    reply.commands.emplace_back(*entry.result);
  }
  on_reply(std::move(reply));
}

// Ticket lifecycle

void matchmaking_service::refresh_ticket(server_index source_server, const server_info& server,
                                         const search_request& search) {
  const auto [it, is_new] =
      keys_.try_emplace({source_server, search.ticket}, ticket_key{last_key_ + 1});
  const ticket_key key = it->second;
  ticket_entry& entry = tickets_[key];
  entry.last_heartbeat_time = now();
  if (is_new) {
    ++last_key_;
    entry.id = it->first;
    entry.match_candidate = make_search_candidate(search, key, now());
    entry.version_key = server.pool();
    for (const ticket_member& member : search.players) {
      close_ticket(std::exchange(latest_ticket_by_user_[member.player.user], key),
                   {.outcome = ticket_outcome::canceled, .reason = ticket_reason::superseded});
    }
    open_ticket(entry, search.queue, server.type);
  }
  if (!entry.result && !entry.is_in_pool) add_to_pool(entry);
}

void matchmaking_service::open_ticket(ticket_entry& entry, const std::string& queue_name,
                                      matchmaking_type type) {
  const ticket_key key = entry.match_candidate.key;
  const queue_rules* rules = context_.config.find_queue(queue_name);
  if (!rules || get_unmatchable_reason(*rules, entry.match_candidate))
    return close_ticket(
        key, {.outcome = ticket_outcome::failed,
              .reason = rules ? ticket_reason::cannot_match : ticket_reason::unknown_queue});
  entry.queue = &queues_.try_emplace({queue_name, type}, *rules).first->second;
  context_.task_scheduler.schedule_after(
      rules->ticket_ttl, [this, key] { close_ticket(key, {.outcome = ticket_outcome::expired}); });
}

void matchmaking_service::add_to_pool(ticket_entry& entry) {
  entry.is_in_pool = true;
  entry.queue->matchers.add(entry.version_key, entry.match_candidate);
  schedule_pass(*entry.queue);
  schedule_lease_check(entry.match_candidate.key);
}

void matchmaking_service::remove_from_pool(ticket_entry& entry) {
  if (std::exchange(entry.is_in_pool, false))
    entry.queue->matchers.remove(entry.version_key, entry.match_candidate.key);
}

// As in Muster, a ticket leaves the pool when its server has sent no heartbeat for one lease
// duration.
void matchmaking_service::schedule_lease_check(ticket_key key) {
  const auto it = tickets_.find(key);
  if (it == tickets_.end() || !it->second.is_in_pool) return;
  const duration lease_remaining =
      it->second.last_heartbeat_time + context_.config.backend.link.lease - now();
  if (lease_remaining <= 0s) return remove_from_pool(it->second);
  context_.task_scheduler.schedule_after(lease_remaining,
                                         [this, key] { schedule_lease_check(key); });
}

void matchmaking_service::close_ticket(ticket_key key, search_ended result) {
  const auto it = tickets_.find(key);
  if (it == tickets_.end() || it->second.result) return;
  ticket_entry& entry = it->second;
  remove_from_pool(entry);
  result.ticket = entry.id.second;
  entry.result = std::move(result);
  entry.match_candidate.details.reset();
  context_.task_scheduler.schedule_after(handoff_guide::match_retention, [this, key] {
    keys_.erase(extract_existing(tickets_, key).id);
  });
}

// Matching

void matchmaking_service::schedule_pass(queue_state& queue) {
  const time_point pass_time = std::max(queue.matchers.get_next_pass_time(), now());
  if (pass_time >= queue.next_pass_time) return;
  queue.next_pass_time = pass_time;
  context_.task_scheduler.schedule_after(pass_time - now(), [this, &queue, pass_time] {
    if (queue.next_pass_time != pass_time) return;
    queue.next_pass_time = never;
    for (const matcher_set::versioned_proposal& match : queue.matchers.run_pass(now()))
      publish_match(queue, match.proposal);
    schedule_pass(queue);
  });
}

void matchmaking_service::publish_match(const queue_state& queue, const match_proposal& proposal) {
  const auto match = std::make_shared<match_hosted>();
  match->match = {"recipe-" + std::to_string(++last_match_number_)};
  match->queue = queue.rules.name;
  for (const auto& keys : proposal.teams) {
    auto& team = match->teams.emplace_back();
    for (const ticket_key key : keys) {
      ticket_entry& entry = tickets_.at(key);
      for (const auto& member : entry.match_candidate.details->members) team.push_back(member.user);
      entry.is_in_pool = false;
      entry.match = match;
      close_ticket(key, {.match = match->match, .formed = now()});
    }
  }
}

}  // namespace muster::bench::baseline
