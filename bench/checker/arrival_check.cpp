#include <muster/bench/checker/arrival_check.hpp>

#include <algorithm>

namespace muster::bench {
namespace {

constexpr duration ping_timeout = 5s;
constexpr duration commit_retry_delay = 1s;

}  // namespace

// `random_generator::next_latency` never returns more than twice the mean.
arrival_check::arrival_check(const scenario& config, const presence_table& presence,
                             violation_log& violations)
    : presence_(presence),
      violations_(violations),
      arrival_timeout_(config.get_arrival_timeout()),
      max_commit_time_(std::max<duration>(
          2 * config.model.commit_time,
          config.model.commit_slow > 0 ? config.model.commit_limit : duration{})),
      max_report_time_(6 * config.model.network_time),
      must_everyone_play_(is_fault_free(config.model) && !config.get_queue().match.overdue_after),
      players_(config.player_count) {}

void arrival_check::on_backend_fault(simulation_time now, backend_fault fault) {
  if (fault == backend_fault::commit_failed || fault == backend_fault::read_failed)
    storage_fault_times_.push_back(now);
}

void arrival_check::on_match_stored(simulation_time now, const match_record& record) {
  if (record.kind != match_kind::queued) return;
  // The backend's clock is not visible from outside. The claim began at most two commits ago.
  match_state& match =
      matches_
          .try_emplace(record.id, match_state{{}, now - 2 * max_commit_time_ + arrival_timeout_})
          .first->second;
  const std::vector<user_id> previous_users = std::exchange(match.seated_users, {});
  for (const seat& match_seat : record.seats) {
    const bool was_seated = std::ranges::contains(previous_users, match_seat.user);
    if (!match_seat.lost) {
      match.seated_users.push_back(match_seat.user);
      if (!was_seated) players_.at(to_index(match_seat.user)) = {record.id};
    } else if (was_seated && match_seat.lost == absence_reason::replaced) {
      check_replacement(now, record, match_seat);
    }
  }
  if (record.phase != match_phase::ended || std::exchange(match.has_ended, true)) return;
  if (must_everyone_play_ && record.ending == end_reason::aborted) check_abort(now, record, match);
}

// Replacements

void arrival_check::check_replacement(simulation_time now, const match_record& record,
                                      const seat& lost_seat) {
  const auto is_present_party_member = [&](const seat& other) {
    return !other.lost && other.source == lost_seat.source && other.ticket == lost_seat.ticket &&
           must_be_known_present(now, record, other.user);
  };
  const char* detail = nullptr;
  if (must_be_known_present(now, record, lost_seat.user))
    detail = "was replaced while on the match server";
  else if (std::ranges::any_of(record.seats, is_present_party_member))
    detail = "was replaced while their party was on the match server";
  if (detail)
    violations_.add_violation(invariant::no_unjustified_rejection, now, lost_seat.user, detail);
}

// A player can arrive between the host's answer to a ping and the commit of the decision. That
// commit may wait for the match's previous one, each may wait for a group of others, and each
// storage fault adds a retry.
bool arrival_check::must_be_known_present(simulation_time now, const match_record& record,
                                          user_id user) const {
  const presence_table::visit_state* visit = presence_.find_visit(user, record.hosts);
  if (!visit || !presence_.has_feature(visit->server, link_feature::ping)) return false;
  const auto retry_count =
      storage_fault_times_.end() - std::ranges::lower_bound(storage_fault_times_, visit->join_time);
  return now - visit->join_time > ping_timeout + 4 * max_commit_time_ +
                                      retry_count * (commit_retry_delay + 2 * max_commit_time_);
}

// With no faults

void arrival_check::handle_message(event_context context, const player_joined& joined) {
  if (!must_everyone_play_) return;
  player_state& player = players_.at(to_index(joined.player.user));
  const auto match_it = matches_.find(player.match);
  player.has_arrived_in_time = match_it != matches_.end() && !match_it->second.has_ended &&
                               context.time + max_report_time_ <= match_it->second.arrival_deadline;
}

void arrival_check::handle_message(event_context context, const teleport_call& call) {
  if (call.order.tracker != trackers::send_back) return;
  for (const player_ref player : call.players)
    if (players_.at(to_index(player.user)).has_arrived_in_time)
      violations_.add_violation(invariant::no_unjustified_rejection, context, player.user,
                                "arrived before the deadline with no faults, and was sent back");
}

void arrival_check::check_abort(simulation_time now, const match_record& record,
                                const match_state& match) {
  if (now < match.arrival_deadline)
    return violations_.add_violation(invariant::no_unjustified_rejection, now, record.id,
                                     "was aborted before its arrival deadline with no faults");
  std::vector<int> missing_counts = record.start_minimums;
  for (const seat& match_seat : record.seats)
    if (presence_.find_visit(match_seat.user, record.hosts) &&
        players_[to_index(match_seat.user)].has_arrived_in_time)
      --missing_counts.at(match_seat.team);
  if (std::ranges::all_of(missing_counts, [](int count) { return count <= 0; }))
    violations_.add_violation(invariant::no_unjustified_rejection, now, record.id,
                              "was aborted although each team's minimum arrived in time");
}

}  // namespace muster::bench
