#include <muster/bench/checker/return_check.hpp>

namespace muster::bench {

void return_check::on_player_offline(user_id user) {
  player_state& player = players_.at(to_index(user));
  player.current_visit.reset();
  player.sent_from.reset();
}

void return_check::handle_message(event_context context, const end_match&) {
  hosts_[context.server].is_finished = true;
}

void return_check::handle_message(event_context context, const match_ended& ended) {
  hosts_[context.server].is_lost =
      ended.reason == end_reason::aborted || ended.reason == end_reason::interrupted;
}

void return_check::handle_message(event_context context, const teleport_call& call) {
  std::optional<host_state> sent_from;
  // During an outage, the last release's connector sends players home without a reason.
  const bool can_carry_reason = call.order.policy != policy_name::once ||
                                presence_.has_feature(context.server, link_feature::returns);
  if (call.order.tracker == trackers::send_back) {
    sent_from = host_state{};
  } else if (call.order.tracker == trackers::home && !hosts_[context.server].is_finished &&
             can_carry_reason) {
    sent_from = hosts_[context.server];
  }
  for (const auto [user, visit] : call.players) {
    player_state& player = players_.at(to_index(user));
    if (player.current_visit == visit_key{context.server, visit}) player.sent_from = sent_from;
  }
}

void return_check::handle_message(event_context context, const player_joined& joined) {
  player_state& player = players_.at(to_index(joined.player.user));
  const std::optional<host_state> sent_from = std::exchange(player, {}).sent_from;
  player.current_visit = {context.server, joined.player.visit};
  if (!sent_from || presence_.is_reserved(context.server) ||
      !presence_.has_feature(context.server, link_feature::returns))
    return;
  player.untold_visit = player.current_visit;
  player.may_have_finished = !sent_from->is_lost;
}

void return_check::handle_message(event_context context, const player_returned& returned) {
  player_state& player = players_.at(to_index(returned.player.user));
  if (player.untold_visit != visit_key{context.server, returned.player.visit}) return;
  player.untold_visit.reset();
  if (returned.reason == return_reason::finished && !player.may_have_finished)
    violations_.add_violation(invariant::fair_return, context, returned.player.user,
                              "was told that an aborted or interrupted match had finished");
}

void return_check::handle_message(event_context context, const player_left& left) {
  if (players_.at(to_index(left.player.user)).untold_visit ==
      visit_key{context.server, left.player.visit})
    violations_.add_violation(invariant::fair_return, context, left.player.user,
                              "was sent off a match server, and was not told why");
}

}  // namespace muster::bench
