#include <muster/bench/checker/teleport_check.hpp>

#include <algorithm>
#include <utility>

#include <boost/container_hash/hash.hpp>
#include <boost/range/algorithm_ext/erase.hpp>

namespace muster::bench {

teleport_check::teleport_check(const scenario& config, violation_log& violations)
    : settings_(config.backend.teleports),
      retry_awaits_return_(config.retry_awaits_return),
      violations_(violations),
      visits_(config.player_count) {}

void teleport_check::handle_message(event_context context, const player_joined& joined) {
  visits_.at(to_index(joined.player.user)).push_back({context.server, joined.player.visit});
}

void teleport_check::handle_message(event_context context, const player_left& left) {
  boost::range::remove_erase_if(
      visits_.at(to_index(left.player.user)), [&](const visit_state& visit) {
        return visit.server == context.server && visit.visit == left.player.visit;
      });
}

void teleport_check::handle_message(event_context context, const send_request& request) {
  for (const player_ref player : request.players)
    if (visit_state* visit = find_visit(context.server, player))
      visit->budgets.push_back({compute_digest(request.tracker, request.send),
                                get_max_calls(request.policy), request.expires});
}

void teleport_check::handle_message(event_context context, const teleport_call& call) {
  const digest token_digest = compute_digest(call.token);
  active_calls_[token_digest].assign(call.players.begin(), call.players.end());
  for (const player_ref player : call.players) {
    visit_state* visit = find_visit(context.server, player);
    if (!visit) {
      violations_.add_violation(invariant::bounded_calls, context, player.user,
                                "was sent after leaving");
      continue;
    }
    if (retry_awaits_return_ ? !visit->last_call.is_resolved() : !visit->last_call.has_failed)
      violations_.add_violation(
          invariant::single_unresolved_teleport, context, player.user,
          "was sent by " + call.order.tracker.text + " during an unresolved teleport");
    visit->last_call = {.token_digest = token_digest, .has_returned = false, .has_failed = false};
    consume_call_budget(context, player.user, *visit, call.order);
  }
}

// The limits come from the settings and the game's request, never from the command being checked.
void teleport_check::consume_call_budget(event_context context, user_id user, visit_state& visit,
                                         const teleport_params& params) {
  const digest send_digest = compute_digest(params.tracker, params.send);
  auto budget = std::ranges::find(visit.budgets, send_digest, &call_budget::send_digest);
  if (budget == visit.budgets.end()) {
    policy_name policy = policy_name::standard;
    if (params.tracker == trackers::match) policy = settings_.match_policy;
    if (params.tracker == trackers::send_back) policy = policy_name::once;
    budget = visit.budgets.insert(budget, {send_digest, get_max_calls(policy)});
  }
  // A send starts no later than its first call, so this is an upper bound for its real deadline.
  if (!budget->deadline) budget->deadline = context.local_time + settings_.deadline;

  if (--budget->remaining_calls < 0)
    violations_.add_violation(invariant::bounded_calls, context, user,
                              "got too many calls from " + params.tracker.text);
  if (context.local_time > *budget->deadline)
    violations_.add_violation(invariant::bounded_calls, context, user,
                              "got a call from " + params.tracker.text + " after its deadline");
}

void teleport_check::handle_message(event_context context, const call_returned& returned) {
  complete_call(context, returned.token, false);
}

void teleport_check::handle_message(event_context context, const call_threw& threw) {
  complete_call(context, threw.token, true);
}

void teleport_check::complete_call(event_context context, const token_id& token, bool has_thrown) {
  const auto call_it = active_calls_.find(compute_digest(token));
  if (call_it == active_calls_.end()) return;
  for (const player_ref player : call_it->second) {
    visit_state* visit = find_visit(context.server, player);
    if (!visit || visit->last_call.token_digest != call_it->first) continue;
    visit->last_call.has_returned = true;
    if (has_thrown) visit->last_call.has_failed = true;
  }
  active_calls_.erase(call_it);
}

void teleport_check::handle_message(event_context context, const teleport_init_failed& failed) {
  visit_state* visit = find_visit(context.server, failed.player);
  if (visit && visit->last_call.token_digest == compute_digest(failed.token) &&
      failed.result != teleport_result::is_teleporting)
    visit->last_call.has_failed = true;
}

void teleport_check::on_player_offline(user_id user) {
  for (visit_state& visit : visits_.at(to_index(user))) visit.is_offline = true;
}

bool teleport_check::is_idle_on_server(server_index server, player_ref player) const {
  const visit_state* visit = find_visit(server, player);
  return visit && !visit->is_offline && visit->last_call.is_resolved();
}

teleport_check::digest teleport_check::compute_digest(const token_id& token) {
  return std::hash<token_id>{}(token);
}

teleport_check::digest teleport_check::compute_digest(const tracker_id& tracker,
                                                      const send_id& send) {
  digest combined = std::hash<tracker_id>{}(tracker);
  boost::hash_combine(combined, std::hash<send_id>{}(send));
  return combined;
}

int teleport_check::get_max_calls(policy_name policy) const {
  if (policy == policy_name::once) return 1;
  return (policy == policy_name::guide ? settings_.guide : settings_.standard).max_calls;
}

const teleport_check::visit_state* teleport_check::find_visit(server_index server,
                                                              player_ref player) const {
  for (const visit_state& visit : visits_.at(to_index(player.user)))
    if (visit.server == server && visit.visit == player.visit) return &visit;
  return nullptr;
}

teleport_check::visit_state* teleport_check::find_visit(server_index server, player_ref player) {
  return const_cast<visit_state*>(std::as_const(*this).find_visit(server, player));
}

}  // namespace muster::bench
