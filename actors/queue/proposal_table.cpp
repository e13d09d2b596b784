#include <muster/actors/queue/proposal_table.hpp>

#include <algorithm>
#include <utility>

#include <muster/actors/queue/ticket.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

constexpr duration failed_write_retry_delay = 1s;

}  // namespace

void proposal_table::on(update_backfill update) {
  const match_id match = update.seats.match;
  const auto proposal_it = proposals_.find(match);
  if (const auto previous_node = backfills_.extract(match))
    remove_from_matcher(previous_node.mapped());
  if (has_matching_team_count(update))
    backfills_.emplace(match, stored_backfill{std::move(update)});
  if (proposal_it == proposals_.end()) return restore_backfill(match);
  // The ready check is for an outdated backfill request, so the match would reject the players who
  // accept.
  if (!proposal_it->second.is_claiming) cancel_proposal(match);
}

void proposal_table::restore_backfill(const match_id& match) {
  const auto it = backfills_.find(match);
  if (it == backfills_.end()) return;
  const update_backfill& update = it->second.update;
  if (!has_matching_team_count(update)) {
    backfills_.erase(it);
    return;
  }
  matchers_.add_backfill(update.version, update.seats);
  it->second.generation = matchers_.get_generation();
  work_count_ += matchers_.estimate_work(update.seats);
  self_.set_timer(std::max(matchers_.get_next_pass_time(), self_.now()));
}

void proposal_table::remove_from_matcher(stored_backfill& backfill) {
  if (!backfill.generation) return;
  matchers_.remove_backfill(backfill.update.version, backfill.update.seats.match,
                            std::exchange(backfill.generation, std::nullopt));
  work_count_ += matchers_.estimate_work(backfill.update.seats);
}

void proposal_table::start_revalidation() {
  last_outdated_check_number_ = last_ready_check_number_;
  last_revalidated_backfill_.emplace();
}

bool proposal_table::revalidate_next_backfill() {
  if (!last_revalidated_backfill_) return false;
  const auto it = backfills_.upper_bound(*last_revalidated_backfill_);
  if (it == backfills_.end()) {
    last_revalidated_backfill_.reset();
    return false;
  }
  const match_id& match = last_revalidated_backfill_.emplace(it->first);
  if (!proposals_.contains(match) && it->second.generation != matchers_.get_generation()) {
    remove_from_matcher(it->second);
    restore_backfill(match);
  }
  return true;
}

void proposal_table::on(matcher_set::versioned_proposal matcher_result) {
  const bool is_new_match = matcher_result.proposal.fills.empty();
  const match_id id =
      is_new_match ? match_id{self_.host().random_uuid()} : matcher_result.proposal.fills;
  open_proposal& proposal =
      proposals_[id] = {std::move(matcher_result.version), std::move(matcher_result.proposal)};
  if (!is_new_match) {
    stored_backfill& backfill = backfills_.at(id);
    backfill.generation.reset();
    proposal.backfill_generation = backfill.update.number;
  }
  for (const auto& team : proposal.match.teams) proposal.tickets.append_range(team);
  if (rules_.match.ready_check) return start_ready_check(id, *rules_.match.ready_check);
  start_claim(id);
}

void proposal_table::cancel_or_defer_ticket(ticket_key key, ticket_closed close_message) {
  const bool is_in_ready_check =
      tickets_.at(key).phase == ticket_table::ticket_phase::in_ready_check;
  tickets_.close_or_defer(key, std::move(close_message));
  if (is_in_ready_check) cancel_proposal(tickets_.at(key).proposed_match);
}

// -- Ready checks ---------------------------------------------------------------------------------

void proposal_table::start_ready_check(const match_id& id, duration timeout) {
  open_proposal& proposal = proposals_.at(id);
  proposal.ready_check_number = ++last_ready_check_number_;
  ready_checks_[proposal.ready_check_number] = {id, self_.now() + timeout};
  for (const ticket_key key : proposal.tickets) {
    ticket_table::ticket_entry& ticket = tickets_.at(key);
    ticket.phase = ticket_table::ticket_phase::in_ready_check;
    ticket.proposed_match = id;
    for (const auto& member : ticket.request.members)
      proposal.unanswered.emplace(key, member.who.player.user);
    tell(ticket.request.session,
         notify{ready_check{ticket.request.ticket, proposal.ready_check_number, timeout}});
  }
}

void proposal_table::on(const ticket_ready& message) {
  const ready_answer& answer = message.answer;
  const auto key = tickets_.find(message.link, answer.ticket);
  const auto check_it = ready_checks_.find(answer.check);
  if (!key || check_it == ready_checks_.end()) return;
  const match_id id = check_it->second.match;
  auto& unanswered = proposals_.at(id).unanswered;
  if (unanswered.erase({*key, answer.player.user}) == 0) return;
  if (!answer.accept)
    return cancel_or_defer_ticket(
        *key,
        make_ticket_closed(ticket_outcome::failed, ticket_reason::declined, answer.player.user));
  if (unanswered.empty() && answer.check > last_outdated_check_number_) start_claim(id);
}

void proposal_table::expire_next_ready_check() {
  const match_id id = ready_checks_.begin()->second.match;
  for (const auto& [key, user] : proposals_.at(id).unanswered) {
    tickets_.close_or_defer(
        key, make_ticket_closed(ticket_outcome::failed, ticket_reason::not_ready, user));
  }
  cancel_proposal(id);
}

time_point proposal_table::get_next_check_deadline() const {
  return ready_checks_.empty() ? never : ready_checks_.begin()->second.deadline;
}

bool proposal_table::cancel_next_outdated_check() {
  if (ready_checks_.empty() || ready_checks_.begin()->first > last_outdated_check_number_)
    return false;
  cancel_proposal(match_id{ready_checks_.begin()->second.match});
  return true;
}

void proposal_table::cancel_proposal(const match_id& id) {
  // Keep the node for its key: `id` may belong to a ticket that `return_to_pool` closes.
  const auto canceled_node = proposals_.extract(find_existing(proposals_, id));
  ready_checks_.erase(canceled_node.mapped().ready_check_number);
  for (const ticket_key key : canceled_node.mapped().tickets)
    return_to_pool(key, canceled_node.mapped());
  restore_backfill(canceled_node.key());
}

/// Closes the ticket if it has a deferred close. Otherwise the ticket resumes waiting with its wait
/// time intact.
void proposal_table::return_to_pool(ticket_key key, const open_proposal& proposal) {
  const ticket_table::ticket_entry& ticket = tickets_.at(key);
  if (proposal.ready_check_number != 0 && !ticket.deferred_close) {
    tell(ticket.request.session, notify{ready_check_off{ticket.request.ticket}});
  }
  tickets_.start_waiting(key);
}

// -- Claims ---------------------------------------------------------------------------------------

void proposal_table::start_claim(const match_id& id) {
  open_proposal& proposal = proposals_.at(id);
  ready_checks_.erase(proposal.ready_check_number);
  proposal.formed_at = self_.now();
  std::vector<seat> seats;
  std::vector<session_actor> source_sessions;
  for (std::size_t team = 0; team < proposal.match.teams.size(); ++team) {
    for (const ticket_key key : proposal.match.teams[team]) {
      ticket_table::ticket_entry& ticket = tickets_.at(key);
      ticket.phase = ticket_table::ticket_phase::claiming;
      append_ticket_seats(ticket.request, static_cast<int>(team), proposal.match,
                          proposal.formed_at, seats);
      source_sessions.push_back(ticket.request.session);
    }
  }
  const auto queue_handle = self_.handle<queue_actor>();
  if (!proposal.match.fills.empty()) {
    proposal.is_claiming = true;
    return universe_.claims.tell(
        id, assign_backfill{id, proposal.backfill_generation, std::move(seats), queue_handle});
  }
  match_record record = make_match_record(rules_, proposal.match, std::move(seats));
  record.id = id;
  record.type = type_;
  record.version = proposal.version;
  record.formed = proposal.formed_at;
  proposal.is_claiming = true;
  const std::optional<arrival_estimate> arrivals = arrivals_[record.place].get_estimate();
  universe_.claims.tell(
      id, match_formed{std::move(record), queue_handle, std::move(source_sessions), arrivals,
                       rules_.match.arrival_deadline.value_or(0s)});
}

void proposal_table::on(const claim_completed& outcome) {
  const open_proposal proposal = extract_existing(proposals_, outcome.match);
  // The destination sends a new backfill request if seats remain open.
  backfills_.erase(outcome.match);
  if (outcome.result == claim_result::claimed && proposal.match.fills.empty()) ++match_count_;
  for (const ticket_key key : proposal.tickets) {
    ticket_table::ticket_entry& ticket = tickets_.at(key);
    if (outcome.result == claim_result::claimed) {
      wait_estimate_.record_wait(proposal.formed_at - ticket.match_candidate.since);
      wait_histogram_.add(proposal.formed_at - ticket.match_candidate.since);
      tickets_.close_ticket(key, make_ticket_matched(outcome.match, proposal.formed_at));
    } else if (outcome.result == claim_result::not_reserved &&
               ++ticket.failed_claim_count > universe_.settings.handoff.max_requeues) {
      tickets_.close_ticket(
          key, make_ticket_closed(ticket_outcome::failed, ticket_reason::claim_failed));
    } else {
      return_to_pool(key, proposal);
    }
  }
  if (outcome.result == claim_result::not_written)
    matchers_.pause_until(self_.now() + failed_write_retry_delay);
}

std::set<ticket_key> proposal_table::recover() {
  ready_checks_.clear();
  std::erase_if(proposals_, [](const auto& entry) { return !entry.second.is_claiming; });
  for (auto& [match, backfill] : backfills_) backfill.generation.reset();
  start_revalidation();
  std::set<ticket_key> claiming_tickets;
  for (const auto& [id, proposal] : proposals_) claiming_tickets.insert_range(proposal.tickets);
  return claiming_tickets;
}

}  // namespace muster
