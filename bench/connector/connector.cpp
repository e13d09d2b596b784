#include <muster/bench/connector/connector.hpp>

#include <algorithm>
#include <utility>

namespace muster::bench {

connector::connector(script_host& host, const connector_settings& settings)
    : host_(host), settings_(settings), link_(host, settings, *this) {}

// Events

void connector::handle_event(event&& server_event) {
  if (std::visit([this](auto& payload) { return this->accept_event(payload); }, server_event))
    report_event(std::move(server_event));
}

void connector::report_event(event&& server_event) {
  const duration max_delay = get_max_batch_delay(server_event);
  state_.record_event(server_event, host_.get_server_time());
  if (const auto* joined = std::get_if<player_joined>(&server_event))
    show_return_reason(joined->player);
  if (std::holds_alternative<player_left>(server_event)) prune_seat_releases();
  if (std::holds_alternative<search_request>(server_event)) schedule_status_queries();
  link_.report_event(std::move(server_event), max_delay);
}

bool connector::reports_loading() const {
  return has_feature(link_feature::presence) && host_.get_info().hosts_matches;
}

bool connector::accept_event(player_joined& joined) const {
  joined.loading = joined.loading && reports_loading();
  return true;
}

bool connector::accept_event(const teleport_init_failed& failed) const {
  return state_.is_last_call(failed.player, failed.token);
}

bool connector::accept_event(server_closing& closing) {
  is_closing_ = true;
  closing.moderation = closing.moderation && has_feature(link_feature::moderation);
  return true;
}

bool connector::accept_event(const cancel_send& cancel) const {
  return state_.has_open_send(cancel.player, cancel.tracker);
}

// The Luau connector only cancels the sends, and reuses the tracker's id. The simulated game never
// reuses one, so the backend must also be told to free it.
bool connector::accept_event(const destroy_tracker& destroy) {
  for (const player_ref player : state_.get_players())
    if (state_.has_open_send(player, destroy.tracker))
      report_event(cancel_send{destroy.tracker, player});
  return true;
}

bool connector::accept_event(const release_seat& release) const {
  return state_.is_user_present(release.user) || find_roster_entry(release.user) != nullptr;
}

bool connector::accept_event(end_match& end) {
  has_match_ended_ = true;
  if (const end_match* previous_end = state_.find_match_end())
    end.send_home = end.send_home || previous_end->send_home;
  return true;
}

void connector::prune_seat_releases() {
  if (!last_roster_) return;
  state_.prune_seat_releases(has_match_ended_ ? std::span<const roster_entry>{}
                                              : std::span{std::as_const(last_roster_->players)});
}

const roster_entry* connector::find_roster_entry(user_id user) const {
  if (!last_roster_) return nullptr;
  const auto entry_it = std::ranges::find(last_roster_->players, user, &roster_entry::user);
  return entry_it == last_roster_->players.end() ? nullptr : &*entry_it;
}

duration connector::get_max_batch_delay(const event& server_event) const {
  const bool is_lobby = !host_.get_info().is_reserved() && !is_closing_;
  if (const auto* joined = std::get_if<player_joined>(&server_event)) {
    // The backend can resume a search only after it learns of the join.
    const bool may_resume_search =
        read_return_reason(joined->player).value_or(return_reason::finished) !=
        return_reason::finished;
    return is_lobby && !may_resume_search ? settings_.long_batch_delay : 0s;
  }
  // Only the last player's event can start the match, so the others share requests.
  if (std::holds_alternative<player_loaded>(server_event))
    return state_.get_loading_count() > 1 ? settings_.short_batch_delay : 0s;
  if (const auto* returned = std::get_if<call_returned>(&server_event))
    return state_.has_call_failed(returned->token) ? 0s : settings_.long_batch_delay;
  if (const auto* left = std::get_if<player_left>(&server_event)) {
    if (state_.get_call_status(left->player).call && !is_closing_)
      return settings_.short_batch_delay;
    return is_lobby && !state_.has_unanswered_request(left->player) ? settings_.long_batch_delay
                                                                    : 0s;
  }
  return 0s;
}

snapshot connector::begin_new_link() {
  open_ready_checks_.clear();
  return state_.make_snapshot(host_.get_server_time());
}

bool connector::expects_command() const {
  if (is_closing_ || state_.expects_command()) return true;
  return host_.get_info().hosts_matches &&
         (!(has_match_started_ || has_match_ended_) || state_.expects_host_command());
}

bool connector::is_ready_to_close() const {
  return is_closing_ && (state_.is_closing_for_moderation() || !state_.has_players_to_evict());
}

void connector::on_events_acknowledged() {
  if (is_ready_to_close()) host_.finish_closing();
}

// Commands

void connector::handle_command(command&& server_command) {
  if (std::visit([this](auto& payload) { return this->apply_command(payload); }, server_command))
    host_.execute_command(server_command);
  if (next_search_) start_next_search();
  if (is_ready_to_close() && link_.is_flushed()) host_.finish_closing();
}

bool connector::apply_command(teleport_call& call) {
  state_.begin_call(call);
  return filter_call_players(call, {}) && prepare_players(call);
}

// Returns true if `call` can be made immediately. Otherwise schedules it for when the game has
// prepared the players.
bool connector::prepare_players(const teleport_call& call) {
  if (call.order.prepare == 0s) return true;
  duration max_elapsed{};
  std::vector<player_ref> vetoed_players;
  for (const player_ref player : call.players) {
    if (!state_.begin_preparation(player)) continue;
    const preparation_result preparation = host_.prepare_player(player, call.order);
    max_elapsed = std::max(max_elapsed, preparation.elapsed);
    if (preparation.is_vetoed) vetoed_players.push_back(player);
  }
  if (max_elapsed == 0s && vetoed_players.empty()) return true;
  host_.schedule_after(std::min(max_elapsed, call.order.prepare),
                       [this, deferred_call = call, vetoed_players]() mutable {
                         if (filter_call_players(deferred_call, vetoed_players))
                           host_.execute_command(deferred_call);
                       });
  return false;
}

bool connector::filter_call_players(teleport_call& call,
                                    std::span<const player_ref> vetoed_players) {
  for (call_refused& rejection :
       state_.filter_call_players(call, vetoed_players, host_.get_server_time()))
    link_.report_event(std::move(rejection), 0s);
  return !call.players.empty();
}

bool connector::apply_command(const kick_player& kick) const {
  return state_.is_present(kick.player);
}

bool connector::apply_command(const send_answered& answered) {
  return state_.record_answer(answered);
}

bool connector::apply_command(const teleport_failed& failed) {
  return state_.record_teleport_failure(failed);
}

bool connector::apply_command(const teleport_stuck& stuck) {
  return state_.record_stuck_teleport(stuck);
}

bool connector::apply_command(const running_match& answer) {
  return state_.record_answer(answer);
}

bool connector::apply_command(const seat_revoked& revocation) {
  state_.revoke_call(revocation);
  return true;
}

bool connector::apply_command(const match_hosted& hosted) {
  const bool is_repeated =
      last_roster_ && last_roster_->match == hosted.match && last_roster_->teams == hosted.teams &&
      last_roster_->players == hosted.players && last_roster_->absent == hosted.absent;
  if (!is_repeated) last_roster_ = hosted;
  resolve_provisional_admissions();
  prune_seat_releases();
  return !is_repeated;
}

bool connector::apply_command(const player_admitted& admitted) {
  const roster_entry* entry = find_roster_entry(admitted.player.user);
  return state_.admit_player(admitted.player,
                             entry ? admission{entry->party, entry->home} : admission{});
}

bool connector::apply_command(const match_started&) {
  if (has_match_ended_ || std::exchange(has_match_started_, true)) return false;
  if (!is_legacy()) state_.record_match_start(host_.get_server_time());
  return true;
}

bool connector::apply_command(const match_ended& ended) {
  if (!is_legacy() && ended.match.empty() && (has_match_started_ || has_match_ended_)) {
    // The store has lost the match. A running one continues.
    const end_match* end = state_.find_match_end();
    if (is_match_lost_ && (end == nullptr || !end->send_home)) handle_event(end_match{});
    return false;
  }
  if (std::exchange(has_match_ended_, true)) return false;
  is_match_lost_ = ended.reason == end_reason::aborted || ended.reason == end_reason::interrupted;
  return true;
}

}  // namespace muster::bench
