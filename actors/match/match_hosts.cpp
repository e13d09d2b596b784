// The part of `match_state` that decides which servers host the match, and whether they still run.

#include <algorithm>

#include <muster/actors/match/match_state.hpp>
#include <muster/actors/match/return_rules.hpp>
#include <muster/messages/limits.hpp>

namespace muster {
namespace {

template <class Request>
bool has_host_request(const host_state& host) {
  return std::ranges::any_of(host.requests, [](const host_request& request) {
    return std::holds_alternative<Request>(request);
  });
}

}  // namespace

void match_state::handle_host_registration(link_number link, const host_state& host,
                                           time_point now) {
  auto& latest_link = links_by_server_[host.server];
  if (link < latest_link) return;
  if (const auto previous_node = connections_.extract(std::exchange(latest_link, link));
      previous_node && roster_) {
    for (const auto& [user, player] : previous_node.mapped().admitted)
      roster_->record_departure(user, now);
  }
  host_connection& connection = connections_[link] = {
      .link = link,
      .server = host.server,
      .type = host.type,
      .is_closing = has_host_request<host_closing>(host),
      .loading_users = {host.loading_users.begin(), host.loading_users.end()}};
  disconnected_hosts_.erase(host.server);

  if (is_host(host.server) || may_host(connection, host)) {
    // A host is stored before it admits anyone, so this store was restored from a backup.
    is_record_outdated_ |= is_restored_ && !is_host(host.server) && !host.admitted.empty();
    add_host(connection, now);
  } else if (host.admitted.empty() && !connection.is_closing && find_rival_host(connection)) {
    connection.takeover_requested_at = now;
  }

  std::vector<player_ref> unadmitted_players = host.unadmitted_players;
  for (const player_ref& player : host.admitted) {
    // During an outage the connector admits by its last roster, which may have been out of date.
    const seat* player_seat = is_host(host.server) ? roster_->find_user_seat(player.user) : nullptr;
    if (player_seat != nullptr && player_seat->lost == absence_reason::replaced) {
      unadmitted_players.push_back(player);
      continue;
    }
    connection.admitted.emplace(player.user, player);
    if (player_seat == nullptr) continue;
    roster_->record_arrival(player.user, now);
    reported_users_.insert(player.user);
  }

  replay_notifications(connection, host);
  for (const host_request& request : host.requests) {
    if (!std::holds_alternative<start_match>(request))
      handle_host_request(connection, request, now);
  }
  for (const player_ref& player : unadmitted_players) admit_or_reject(connection, player, now);
  // Repeat the start only after the admissions: a dropped link loses the last arrival's admission
  // together with the start that it triggered.
  if (is_hosting_in_phase(connection, match_phase::started)) notify_start(connection);
  if (has_host_request<start_match>(host)) handle_host_request(connection, start_match{}, now);
  advance(now);
}

/// Makes the server a host, if it is none yet. What it reported on earlier links no longer counts.
void match_state::add_host(const host_connection& connection, time_point now) {
  if (!is_host(connection.server)) roster_->modify_record().hosts.push_back(connection.server);
  host_types_[connection.server] = connection.type;
  roster_->record_host_registration(now);
  for (auto it = reported_users_.begin(); it != reported_users_.end();)
    it = roster_->get_absent_since().contains(*it) ? reported_users_.erase(it) : it + 1;
  sighted_users_.clear();
}

/// Repeats the roster and end notifications, which the previous link may not have delivered.
void match_state::replay_notifications(host_connection& connection, const host_state& host) {
  if (is_host(connection.server)) {
    notify_game(connection, roster_->make_match_hosted());
    if (get_record()->phase == match_phase::ended) notify_end(connection, get_record()->ending);
  } else if (has_host_request<end_match>(host)) {
    notify_end(connection, end_reason::finished);
  } else if (!connection.admitted.empty()) {
    const end_reason reason = connection.is_closing ? end_reason::interrupted : end_reason::aborted;
    notify_end(connection, roster_ ? reason : end_reason::abandoned);
  }
}

void match_state::handle_link_loss(link_number link, time_point now) {
  const auto node = connections_.extract(link);
  if (node.empty()) return;
  const host_connection& connection = node.mapped();
  links_by_server_.erase(connection.server);
  last_activity_at_ = now;
  if (!is_host(connection.server)) return;
  disconnected_hosts_.emplace(connection.server, now);
  // The server's next snapshot reports which players are still present.
  for (const auto& [user, player] : connection.admitted) roster_->record_departure(user, now);
  advance(now);
}

host_connection* match_state::find_connection(link_number link) {
  const auto it = connections_.find(link);
  return it == connections_.end() ? nullptr : &it->second;
}

host_connection* match_state::find_connection(const server_id& server) {
  const auto it = links_by_server_.find(server);
  return it == links_by_server_.end() ? nullptr : find_connection(it->second);
}

bool match_state::is_host(const server_id& server) const {
  return roster_ && std::ranges::contains(get_record()->hosts, server);
}

bool match_state::is_hosting_in_phase(const host_connection& connection, match_phase phase) const {
  return is_host(connection.server) && get_record()->phase == phase;
}

bool match_state::may_change_seats(const host_connection& connection) const {
  return is_host(connection.server) && get_record()->phase != match_phase::ended;
}

bool match_state::are_all_hosts_disconnected() const {
  return !get_record()->hosts.empty() && disconnected_hosts_.size() == get_record()->hosts.size();
}

const host_connection* match_state::find_first_host() const {
  const auto& hosts = get_record()->hosts;
  const auto it = hosts.empty() ? links_by_server_.end() : links_by_server_.find(hosts.front());
  return it == links_by_server_.end() ? nullptr : &connections_.at(it->second);
}

bool match_state::may_host(const host_connection& connection, const host_state& host) const {
  if (!roster_ || is_transit() || connection.is_closing) return false;
  const match_record& match = *get_record();
  if (match.phase != match_phase::gathering) return false;
  // Another matchmaker may mix matchmaking types, whose players land in separate servers.
  if (match.kind == match_kind::external)
    return !has_host_request<end_match>(host) && match.hosts.size() < limits::max_servers_per_match;
  return match.hosts.empty() && host.type == match.type;
}

// -- Liveness -------------------------------------------------------------------------------------

match_state::host_status match_state::confirm_host(const server_id& server, time_point as_of,
                                                   time_point now) {
  host_connection* connection = find_connection(server);
  if (connection == nullptr) return host_status::silent;
  if (connection->confirmed_at >= as_of) return host_status::confirmed;
  if (connection->ping_sent_at == never) {
    connection->ping_sent_at = now;
    effects_.emplace_back(ping_effect{connection->link, now});
  }
  return now < connection->get_ping_deadline() ? host_status::pending : host_status::silent;
}

match_state::host_status match_state::confirm_hosts(time_point as_of, time_point now) {
  host_status best_status = host_status::silent;
  for (const server_id& server : get_record()->hosts)
    best_status = std::min(best_status, confirm_host(server, as_of, now));
  return best_status;
}

void match_state::handle_confirmation(link_number link, time_point as_of, time_point now) {
  host_connection* connection = find_connection(link);
  if (connection == nullptr) return;
  connection->confirmed_at = as_of;
  connection->ping_sent_at = never;
  advance(now);
}

void match_state::handle_sighting(user_id user, time_point joined_at, time_point now) {
  if (!roster_ || !reported_users_.contains(user) || roster_->has_arrived_after(user, joined_at))
    return;
  sighted_users_.insert(user);
  advance(now);
}

/// A host that lost its link may only be cut off. It is gone if most of its players are elsewhere.
void match_state::check_for_crashed_host(time_point now) {
  if (2 * sighted_users_.size() <= reported_users_.size() || !are_all_hosts_disconnected() ||
      now < deadlines_suspended_until_)
    return;
  for (const server_id& server : std::vector{get_record()->hosts}) drop_host(server, now);
}

/// Gives up on a host that has crashed or is closing. Before the start, the players who were on it
/// lose their seats, and the next server under the reserved id hosts the others.
void match_state::drop_host(const server_id& server, time_point now) {
  if (!is_host(server) || get_record()->phase == match_phase::ended) return;
  const host_connection* connection = find_connection(server);
  const bool is_closing = connection != nullptr && connection->is_closing;
  const bool has_players = is_closing ? !connection->admitted.empty() : !reported_users_.empty();
  const end_reason reason =
      is_closing && has_players ? end_reason::interrupted : end_reason::abandoned;
  const match_record& match = *get_record();
  // An external match has no backfill to replace those players.
  const bool can_move = match.phase == match_phase::gathering && match.hosts.size() == 1 &&
                        (match.kind == match_kind::queued || !has_players);
  if (!can_move) return remove_host(server, reason, now);

  roster_->modify_record().hosts.clear();
  disconnected_hosts_.clear();
  grace_deadline_ = never;
  if (connection != nullptr) notify_end(*connection, reason);
  for (const user_id user : std::exchange(reported_users_, {})) {
    if (!roster_->has_live_seat(user)) continue;
    if (!is_closing) record_return(user, return_reason::interrupted, false);
    release_user_seat(user, absence_reason::left, seat_outcome::not_at_fault);
  }
  sighted_users_.clear();
  if (roster_->get_seated_count() == 0) finish_match(reason, now);
}

// -- Takeover -------------------------------------------------------------------------------------

/// Returns the host of the same matchmaking type as `connection`. Roblox runs one server at a time
/// for a reserved id and type, so that host has probably stopped.
std::optional<server_id> match_state::find_rival_host(const host_connection& connection) const {
  if (!roster_ || get_record()->phase == match_phase::ended) return std::nullopt;
  for (const server_id& server : get_record()->hosts) {
    const auto it = host_types_.find(server);
    if (connection.type == (it == host_types_.end() ? get_record()->type : it->second))
      return server;
  }
  return std::nullopt;
}

void match_state::resolve_takeovers(time_point now) {
  for (auto& [link, connection] : connections_) {
    if (connection.takeover_requested_at == never) continue;
    if (const auto rival = find_rival_host(connection); rival && !connection.is_closing) {
      const time_point as_of = connection.takeover_requested_at;
      const host_status status = confirm_host(*rival, as_of, now);
      // After a restart, the host may not have reconnected yet. And this registration may be a
      // delayed request from a server that has stopped, so it must answer a ping too.
      const bool may_take_over =
          confirm_host(connection.server, as_of, now) == host_status::confirmed &&
          now >= deadlines_suspended_until_;
      if (status != host_status::confirmed) {
        if (status == host_status::pending || !may_take_over) continue;
        drop_host(*rival, now);
      }
    }
    connection.takeover_requested_at = never;
    if (may_host(connection, {.type = connection.type})) {
      add_host(connection, now);
      notify_game(connection, roster_->make_match_hosted());
    }
    for (const auto& [user, player] : std::exchange(connection.waiting, {}))
      admit_or_reject(connection, player, now);
  }
}

}  // namespace muster
