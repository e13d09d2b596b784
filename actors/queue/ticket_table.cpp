#include <muster/actors/queue/ticket_table.hpp>

#include <algorithm>
#include <ranges>

#include <muster/actors/queue/ticket.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

const auto& get_player_registry(const universe& universe, const enqueue_ticket& ticket) {
  return universe.get_players(ticket.version.starts_with(studio_pool_prefix));
}

}  // namespace

void ticket_table::on(enqueue_ticket request) {
  const ticket_key key{++last_key_};
  candidate match_candidate = make_candidate(request, key);
  if (auto rejection = validate_ticket(match_candidate)) {
    rejection->end.ticket = request.ticket;
    return tell(request.session, std::move(*rejection));
  }
  keys_by_id_[{request.link, request.ticket}] = key;
  keys_by_age_.emplace(request.made, key);
  self_.set_timer(get_next_expiry());
  for (const auto& [member, join_time] : request.members) {
    get_player_registry(universe_, request)
        .tell(member.player.user,
              acquire_player{make_player_owner(key),
                             {request.server, request.ticket, request.link, join_time},
                             request.cancel_reason.has_value()});
  }
  ticket_entry ticket{.match_candidate = std::move(match_candidate),
                      .pending_player_count = request.members.size(),
                      .ttl_start = request.made};
  ticket.work = matchers_.estimate_work(ticket.match_candidate);
  if (request.cancel_reason)
    ticket.deferred_close = std::make_unique<ticket_closed>(
        make_ticket_closed(ticket_outcome::canceled, request.cancel_reason));
  player_count_ += request.members.size();
  ticket.request = std::move(request);
  tickets_.emplace(key, std::move(ticket));
}

std::optional<ticket_closed> ticket_table::validate_ticket(const candidate& match_candidate) const {
  const auto make_failure = [](ticket_reason reason, std::string detail) {
    return ticket_closed{{{}, ticket_outcome::failed, reason, std::move(detail)}};
  };
  if (is_queue_removed_)
    return make_failure(ticket_reason::unknown_queue,
                        "the queue was removed from the backend's config");
  if (auto unmatchable_reason = matchers_.get_unmatchable_reason(match_candidate))
    return make_failure(ticket_reason::cannot_match, std::move(*unmatchable_reason));
  return std::nullopt;
}

void ticket_table::on(const acquire_player_result& result) {
  const auto it = tickets_.find(result.key);
  if (it == tickets_.end()) return;
  if (!result.match.empty())
    return close_ticket(result.key, make_ticket_matched(result.match, result.formed));
  if (result.refused == ticket_reason::superseded)
    return close_ticket(result.key, make_ticket_superseded(result.user));
  if (result.refused)
    return close_ticket(result.key,
                        make_ticket_closed(ticket_outcome::failed, result.refused, result.user));
  ticket_entry& ticket = it->second;
  ticket.request.waited = std::max(ticket.request.waited, result.waited);
  ticket.match_candidate.since = ticket.request.made - ticket.request.waited;
  if (--ticket.pending_player_count == 0) start_waiting(result.key);
}

std::optional<ticket_key> ticket_table::find(link_number link, const ticket_id& id) const {
  const auto it = keys_by_id_.find({link, id});
  return it == keys_by_id_.end() ? std::nullopt : std::optional{it->second};
}

std::vector<ticket_key> ticket_table::find_by_link(link_number link) const {
  std::vector<ticket_key> keys;
  for (auto it = keys_by_id_.lower_bound({link, {}});
       it != keys_by_id_.end() && it->first.first == link; ++it) {
    keys.push_back(it->second);
  }
  return keys;
}

void ticket_table::start_waiting(ticket_key key) {
  ticket_entry& ticket = at(key);
  if (ticket.deferred_close) return close_ticket(key, *ticket.deferred_close);
  if (key <= last_key_before_rule_change_) {
    if (auto rejection = validate_ticket(ticket.match_candidate))
      return close_ticket(key, std::move(*rejection));
    ticket.work = matchers_.estimate_work(ticket.match_candidate);
  }
  ticket.phase = ticket_phase::waiting;
  ticket.generation = matchers_.get_generation();
  work_count_ += ticket.work;
  matchers_.add(ticket.request.version, ticket.match_candidate);
  self_.set_timer(std::max(matchers_.get_next_pass_time(), self_.now()));
}

void ticket_table::close_or_defer(ticket_key key, ticket_closed close_message) {
  ticket_entry& ticket = at(key);
  if (ticket.phase == ticket_phase::waiting) return close_ticket(key, std::move(close_message));
  if (!ticket.deferred_close)
    ticket.deferred_close = std::make_unique<ticket_closed>(std::move(close_message));
}

void ticket_table::close_ticket(ticket_key key, ticket_closed close_message) {
  const ticket_entry ticket = extract_existing(tickets_, key);
  const enqueue_ticket& request = ticket.request;
  if (ticket.phase == ticket_phase::waiting)
    matchers_.remove(request.version, key, ticket.generation);
  work_count_ += ticket.work;
  keys_by_id_.erase({request.link, request.ticket});
  keys_by_age_.erase({ticket.ttl_start, key});
  player_count_ -= request.members.size();
  // After a successful claim the players are owned by their seats, so they must not be released.
  if (ticket.phase != ticket_phase::claiming ||
      close_message.end.outcome != ticket_outcome::matched) {
    for (const auto& member : request.members) {
      get_player_registry(universe_, request)
          .tell(member.who.player.user, release_player{make_player_owner(key)});
    }
  }
  close_message.end.ticket = request.ticket;
  tell(request.session, std::move(close_message));
}

void ticket_table::close_all_except(const std::set<ticket_key>& kept_keys) {
  std::set<ticket_key> keys_to_close;
  for (const auto& [key, ticket] : tickets_) {
    if (!kept_keys.contains(key)) keys_to_close.insert(key);
  }
  for (const ticket_key key : keys_to_close) {
    at(key).phase = ticket_phase::acquiring_players;
    close_ticket(key, make_ticket_closed(ticket_outcome::expired));
  }
}

void ticket_table::start_revalidation(bool is_queue_removed) {
  is_queue_removed_ = is_queue_removed;
  last_key_before_rule_change_ = ticket_key{last_key_};
  last_revalidated_key_ = {};
}

bool ticket_table::revalidate_next_ticket() {
  if (last_revalidated_key_ == last_key_before_rule_change_) return false;
  const auto it = tickets_.upper_bound(last_revalidated_key_);
  if (it == tickets_.end() || it->first > last_key_before_rule_change_) {
    last_revalidated_key_ = last_key_before_rule_change_;
    return false;
  }
  last_revalidated_key_ = it->first;
  ticket_entry& ticket = it->second;
  if (ticket.phase == ticket_phase::waiting && ticket.generation != matchers_.get_generation()) {
    matchers_.remove(ticket.request.version, it->first, ticket.generation);
    work_count_ += ticket.work;
    ticket.phase = ticket_phase::acquiring_players;
    start_waiting(it->first);
  }
  return true;
}

std::vector<ticket_key> ticket_table::get_oldest_keys(std::size_t max_count) const {
  return keys_by_age_ | std::views::values | std::views::take(max_count) |
         std::ranges::to<std::vector>();
}

std::optional<ticket_key> ticket_table::pop_expired() {
  const ticket_key key = keys_by_age_.extract(keys_by_age_.begin()).value().second;
  // A restored ticket keeps its position by age for as long as its original time to live lasts.
  ticket_entry& ticket = at(key);
  if (ticket.request.restored_at <= ticket.ttl_start) return key;
  ticket.ttl_start = ticket.request.restored_at;
  keys_by_age_.emplace(ticket.ttl_start, key);
  return std::nullopt;
}

time_point ticket_table::get_next_expiry() const {
  if (keys_by_age_.empty() || matchers_.is_paused()) return never;
  return std::max(keys_by_age_.begin()->first, ttl_restarted_at_) + rules_.ticket_ttl;
}

}  // namespace muster
