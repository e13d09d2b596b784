// How the connector starts, cancels and requeues searches and handoffs.

#include <algorithm>
#include <utility>

#include <muster/bench/connector/connector.hpp>

namespace muster::bench {

// The game's requests

bool connector::accept_event(const search_request& search) {
  for (const ticket_member& member : search.players) cancel_automatic_search(member.player);
  return std::ranges::all_of(search.players, [&](const ticket_member& member) {
    const std::optional<ticket_id> active_ticket = state_.find_active_ticket(member.player);
    if (!active_ticket) return true;
    host_.execute_command(search_ended{.ticket = search.ticket,
                                       .outcome = ticket_outcome::failed,
                                       .reason = state_.is_ticket_waiting(*active_ticket)
                                                     ? ticket_reason::already_searching
                                                     : ticket_reason::already_teleporting,
                                       .user = member.player.user});
    return false;
  });
}

bool connector::accept_event(const handoff_request& handoff) {
  for (const player_ref player : handoff.players) cancel_automatic_search(player);
  return true;
}

bool connector::accept_event(const cancel_search& cancel) {
  if (const auto progress = state_.find_progress(cancel.ticket)) cancel_tickets(progress);
  return false;
}

bool connector::accept_event(const ready_answer& answer) const {
  const auto check_it = open_ready_checks_.find(answer.ticket);
  return check_it != open_ready_checks_.end() && check_it->second == answer.check &&
         state_.find_active_ticket(answer.player) == answer.ticket;
}

// A ticket that is already matched goes on, but is never requeued.
void connector::cancel_tickets(const std::shared_ptr<search_progress>& progress) {
  progress->is_canceled = true;
  for (const ticket_id& ticket : state_.get_unanswered_tickets())
    if (state_.find_progress(ticket) == progress && state_.is_ticket_waiting(ticket))
      report_event(cancel_search{ticket});
}

// The game's own request takes precedence, so an automatic search never causes
// `already_searching`.
void connector::cancel_automatic_search(player_ref player) {
  const std::optional<ticket_id> ticket = state_.find_active_ticket(player);
  if (!ticket || !state_.is_ticket_waiting(*ticket)) return;
  if (const auto progress = state_.find_progress(*ticket); progress->is_automatic)
    cancel_tickets(progress);
}

void connector::schedule_status_queries() {
  if (std::exchange(is_status_query_scheduled_, true)) return;
  host_.schedule_after(settings_.status_interval, [this] {
    is_status_query_scheduled_ = false;
    for (ticket_id& ticket : state_.get_unanswered_tickets()) {
      link_.report_event(ask_status{std::move(ticket)}, settings_.short_batch_delay);
      schedule_status_queries();
    }
  });
}

// The backend's commands

bool connector::apply_command(const search_ended& ended) {
  if (!ended.again.empty()) requeue_players(ended.ticket, ended.again);
  state_.end_search(ended);
  open_ready_checks_.erase(ended.ticket);
  return true;
}

bool connector::apply_command(const search_again& requeue) {
  requeue_players(requeue.ticket, requeue.players);
  for (const player_ref player : requeue.players)
    state_.release_from_request(requeue.ticket.text, player);
  return true;
}

bool connector::apply_command(const handoff_failed& failed) {
  state_.release_from_request(failed.ticket.text, failed.player);
  return true;
}

bool connector::apply_command(const ready_check& check) {
  if (!state_.is_ticket_waiting(check.ticket)) return false;
  open_ready_checks_[check.ticket] = check.check;
  return true;
}

bool connector::apply_command(const ready_check_off& cancellation) {
  open_ready_checks_.erase(cancellation.ticket);
  return true;
}

void connector::requeue_players(const ticket_id& ticket, std::span<const player_ref> players) {
  next_search_ = state_.make_requeue_request(ticket, players, host_.get_server_time());
  next_search_progress_ = state_.find_progress(ticket);
}

void connector::start_next_search() {
  search_request search = *std::exchange(next_search_, std::nullopt);
  const ticket_id ticket = search.ticket = {host_.generate_request_id()};
  host_.announce_search(search);
  report_event(std::move(search));
  state_.set_progress(ticket, std::move(next_search_progress_));
}

}  // namespace muster::bench
