#include <muster/actors/telemetry/link_tracer.hpp>

#include <algorithm>
#include <ranges>
#include <span>
#include <tuple>
#include <utility>

#include <boost/range/iterator_range_core.hpp>

#include <muster/actors/session/event_slices.hpp>
#include <muster/messages/limits.hpp>
#include <muster/messages/support/utf8.hpp>
#include <muster/messages/wire/enum_names.hpp>

namespace muster {
namespace {

constexpr std::size_t max_traced_message_bytes = 200;
constexpr std::size_t typical_events_per_report = 8;
/// Bounds each table: a game may name players who are not on the server, and no `player_left` ever
/// removes those.
constexpr std::size_t max_tracked_entries = 2 * limits::max_players_per_server;

template <class Tag>
std::size_t hash_string_id(const string_id<Tag>& id) {
  return std::hash<std::string_view>{}(id.text);
}

template <class Entries>
const auto& push_bounded(Entries& entries, typename Entries::value_type entry) {
  if (entries.size() >= max_tracked_entries) entries.erase(entries.begin());
  entries.push_back(std::move(entry));
  return entries.back();
}

template <int Index>
auto find_entries(const auto& table, const auto& key) {
  return boost::make_iterator_range(table.template get<Index>().equal_range(key));
}

/// Truncates `message` and hides every word of `min_secret_length` or more characters. An error may
/// quote a reserved id or an access code, and ordinary words are shorter than those.
std::string redact_and_truncate(std::string_view message) {
  constexpr std::size_t min_secret_length = 32;
  constexpr std::string_view secret_alphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_+/=";
  std::string redacted;
  while (!message.empty() && redacted.size() <= max_traced_message_bytes) {
    const std::size_t word_length =
        std::min(message.find_first_not_of(secret_alphabet), message.size());
    const std::size_t consumed_length = std::max<std::size_t>(word_length, 1);
    redacted += word_length >= min_secret_length ? "[hidden]" : message.substr(0, consumed_length);
    message.remove_prefix(consumed_length);
  }
  redacted.resize(truncate_utf8(redacted, max_traced_message_bytes).size());
  return redacted;
}

}  // namespace

link_tracer::link_tracer(const server_info& server, time_point now)
    : summary_(std::make_shared<server_summary>(
          server_summary{server.id, server.place, server.version, server.is_reserved(), now})) {}

void link_tracer::record_event(const event& message, time_point now) {
  now_ = now;
  std::visit([this](const auto& alternative) { this->trace_message(alternative); }, message);
}

void link_tracer::record_command(const command& message, time_point now) {
  now_ = now;
  std::visit([this](const auto& alternative) { this->trace_message(alternative); }, message);
}

server_report link_tracer::take_report() {
  has_pending_report_ = false;
  is_summary_shared_ = true;
  return {.summary = summary_,
          .links_opened = std::exchange(links_opened_, 0),
          .trace = std::exchange(buffer_, {})};
}

// -- Links ----------------------------------------------------------------------------------------

void link_tracer::record_snapshot(const snapshot& state, time_point now) {
  now_ = now;
  has_pending_report_ = true;
  ++links_opened_;
  // Three slices hold a solo search of every player. Tracing more would only lengthen the turn.
  std::span events{state.events};
  for (int slice_count = 0; slice_count < 3; ++slice_count) {
    const std::size_t slice_size = get_slice_size(events);
    for (const event& snapshot_event : events.first(slice_size)) record_event(snapshot_event, now);
    events = events.subspan(slice_size);
  }
  if (std::exchange(has_seen_snapshot_, true)) return remove_departed_players(state);
  adopt_snapshot(state);
}

void link_tracer::remove_departed_players(const snapshot& state) {
  std::vector<player_ref> tracked_players = admitted_players_;
  for (const search_state& search : searches_) tracked_players.push_back(search.player);
  for (const teleport_state& teleport : teleports_) tracked_players.push_back(teleport.player);
  std::ranges::sort(tracked_players);
  tracked_players.erase(std::ranges::unique(tracked_players).begin(), tracked_players.end());
  auto present_players = state.players | std::views::transform(&player_joined::player) |
                         std::ranges::to<std::vector>();
  std::ranges::sort(present_players);
  for (const player_ref& player : tracked_players) {
    if (!std::ranges::binary_search(present_players, player)) trace_message(player_left{player});
  }
}

/// Starts tracking the admissions and teleports that predate this tracer, without recording events
/// for them.
void link_tracer::adopt_snapshot(const snapshot& state) {
  for (const player_joined& entry : state.players) {
    if (entry.admitted) admitted_players_.push_back(entry.player);
  }
  for (const teleport_call& call : state.teleports) {
    for (const player_ref& player : call.players)
      track_call(get_or_create_teleport(player, call.order.tracker, call.order.send), call);
  }
  has_match_ended_ = std::ranges::any_of(state.events, [](const event& snapshot_event) {
    return std::holds_alternative<end_match>(snapshot_event);
  });
}

void link_tracer::record_server_loss(time_point now) {
  now_ = now;
  for (const search_state& search : searches_) {
    if (search.stage == search_state::search_stage::open)
      append_event(timeline_event_kind::search_ended, search.player.user, {}, "link_lost");
  }
}

void link_tracer::trace_message(const player_joined& message) {
  append_event(timeline_event_kind::joined, message.player.user);
}

void link_tracer::trace_message(const player_left& message) {
  const player_ref& player = message.player;
  const auto searches = find_entries<by_player>(searches_, player);
  for (const search_state& search : searches) {
    if (search.stage == search_state::search_stage::open)
      append_event(timeline_event_kind::search_ended, player.user, {},
                   wire::to_string(ticket_reason::player_left));
  }
  const teleport_state* teleport = find_teleport(player);
  if (teleport != nullptr && teleport->stage == teleport_state::teleport_stage::calling) {
    using milliseconds = decltype(trace_buffer::trace_event::departure_latency);
    append_event(timeline_event_kind::departed, *teleport).departure_latency =
        std::chrono::floor<milliseconds>(now_ - teleport->started_at);
  } else {
    append_event(timeline_event_kind::left, player.user);
  }
  teleports_.get<by_player>().erase(player);
  searches_.get<by_player>().erase(searches.begin(), searches.end());
  std::erase(admitted_players_, player);
  clear_stuck_player(player.user);
}

// -- Searches -------------------------------------------------------------------------------------

void link_tracer::trace_message(const search_request& request) {
  for (const ticket_member& member : request.players) {
    const search_state* search = begin_search(member.player, request.ticket);
    if (search == nullptr) continue;
    if (request.match.empty()) {
      append_event(timeline_event_kind::searched, member.player.user, {}, {}, request.queue);
    } else {
      search->match = request.match;
      search->stage = request.sent.empty() ? search_state::search_stage::matched
                                           : search_state::search_stage::sent;
    }
  }
}

void link_tracer::trace_message(const handoff_request& request) {
  for (const player_ref& player : request.players) {
    const search_state* search = begin_search(player, request.ticket);
    if (search == nullptr) continue;
    search->match = request.match;
    search->stage = request.sent.empty() ? search_state::search_stage::matched
                                         : search_state::search_stage::sent;
    if (!request.sent.empty()) continue;
    append_event(timeline_event_kind::searched, player.user);
    append_event(timeline_event_kind::matched, player.user, request.match);
  }
}

/// Returns the new entry, or null if the search of `player` in `ticket` is already tracked.
const link_tracer::search_state* link_tracer::begin_search(const player_ref& player,
                                                           const ticket_id& ticket) {
  if (find_search(player, hash_string_id(ticket)) != nullptr) return nullptr;
  auto& searches = searches_.get<by_player>();
  for (auto [it, end] = searches.equal_range(player); it != end;) {
    const bool is_finished = it->stage == search_state::search_stage::ended ||
                             it->stage == search_state::search_stage::failed;
    it = is_finished ? searches.erase(it) : std::next(it);
  }
  return &push_bounded(searches_, {player, hash_string_id(ticket)});
}

const link_tracer::search_state* link_tracer::find_search(const player_ref& player,
                                                          id_hash ticket_hash) const {
  const auto entries = find_entries<by_player>(searches_, std::tuple{player, ticket_hash});
  return entries.empty() ? nullptr : &entries.front();
}

void link_tracer::trace_message(const search_ended& message) {
  for (const search_state& search :
       find_entries<by_ticket>(searches_, hash_string_id(message.ticket))) {
    if (search.stage > search_state::search_stage::ended) continue;
    if (message.outcome == ticket_outcome::matched) {
      search.stage = search_state::search_stage::matched;
      search.match = message.match;
      append_event(timeline_event_kind::matched, search.player.user, message.match);
    } else if (std::exchange(search.stage, search_state::search_stage::ended) ==
               search_state::search_stage::open) {
      append_event(
          timeline_event_kind::search_ended, search.player.user, {},
          message.reason ? wire::to_string(*message.reason) : wire::to_string(message.outcome),
          redact_and_truncate(message.detail));
    }
  }
}

void link_tracer::trace_message(const search_again& requeue) {
  for (const player_ref& player : requeue.players)
    end_handoff(player, requeue.ticket, timeline_event_kind::requeued, {});
}

void link_tracer::trace_message(const handoff_failed& failure) {
  end_handoff(failure.player, failure.ticket, timeline_event_kind::handoff_failed,
              wire::to_string(failure.reason));
}

void link_tracer::end_handoff(const player_ref& player, const ticket_id& ticket,
                              timeline_event_kind kind, std::string_view reason) {
  const search_state* search = find_search(player, hash_string_id(ticket));
  if (search != nullptr && std::exchange(search->stage, search_state::search_stage::failed) !=
                               search_state::search_stage::failed)
    append_event(kind, player.user, search->match, reason);
}

// -- Teleports ------------------------------------------------------------------------------------

const link_tracer::teleport_state* link_tracer::find_teleport(const player_ref& player) const {
  const auto entries = find_entries<by_player>(teleports_, player);
  return entries.empty() ? nullptr : &entries.front();
}

const link_tracer::teleport_state& link_tracer::get_or_create_teleport(const player_ref& player,
                                                                       const tracker_id& tracker,
                                                                       const send_id& send) {
  const teleport_state new_teleport{.player = player,
                                    .send_hash = hash_string_id(send),
                                    .started_at = now_,
                                    .is_match_teleport = tracker == trackers::match};
  const teleport_state* latest = find_teleport(player);
  if (latest == nullptr) return push_bounded(teleports_, new_teleport);
  if (latest->send_hash != new_teleport.send_hash ||
      latest->is_match_teleport != new_teleport.is_match_teleport)
    teleports_.replace(teleports_.iterator_to(*latest), new_teleport);
  return *latest;
}

void link_tracer::track_call(const teleport_state& teleport, const teleport_call& call) {
  teleports_.modify(teleports_.iterator_to(teleport), [&](teleport_state& entry) {
    entry.token_hash = hash_string_id(call.token);
    entry.call_number = call.number;
    entry.stage = teleport_state::teleport_stage::calling;
  });
}

void link_tracer::trace_message(const teleport_call& call) {
  for (const player_ref& player : call.players) {
    const teleport_state& teleport =
        get_or_create_teleport(player, call.order.tracker, call.order.send);
    // A call is repeated if the previous link ended before delivering it.
    const bool is_repeated = teleport.stage == teleport_state::teleport_stage::calling &&
                             teleport.call_number == call.number;
    track_call(teleport, call);
    if (is_repeated) continue;
    trace_buffer::trace_event& call_event =
        append_event(timeline_event_kind::called, teleport, {}, call.order.tracker.text);
    call_event.place = call.order.place;
    call_event.call_number = static_cast<std::uint16_t>(call.number);
    const search_state* handoff =
        teleport.is_match_teleport ? find_search(player, teleport.send_hash) : nullptr;
    call_event.is_first =
        handoff != nullptr && handoff->stage == search_state::search_stage::matched;
    if (call_event.is_first) handoff->stage = search_state::search_stage::sent;
  }
}

void link_tracer::trace_message(const call_threw& message) {
  const id_hash token_hash = hash_string_id(message.token);
  for (const teleport_state& teleport : find_entries<by_token>(teleports_, token_hash))
    record_call_failure(teleport, token_hash, "threw", message.message);
}

void link_tracer::trace_message(const call_refused& message) {
  for (const player_ref& player : message.players) {
    if (const teleport_state* teleport = find_teleport(player))
      record_call_failure(*teleport, hash_string_id(message.token), "refused", {});
  }
}

void link_tracer::trace_message(const teleport_init_failed& message) {
  const teleport_state* teleport = find_teleport(message.player);
  if (teleport == nullptr || message.result == teleport_result::is_teleporting) return;
  record_call_failure(*teleport, hash_string_id(message.token), wire::to_string(message.result),
                      message.message);
}

void link_tracer::record_call_failure(const teleport_state& teleport, id_hash token_hash,
                                      std::string_view reason, std::string_view message) {
  if (teleport.stage != teleport_state::teleport_stage::calling ||
      teleport.token_hash != token_hash)
    return;
  teleport.stage = teleport_state::teleport_stage::failed;
  append_event(timeline_event_kind::call_failed, teleport, reason, redact_and_truncate(message));
  clear_stuck_player(teleport.player.user);
}

void link_tracer::trace_message(const teleport_failed& report) {
  const teleport_state& teleport =
      get_or_create_teleport(report.player, report.tracker, report.send);
  if (std::exchange(teleport.stage, teleport_state::teleport_stage::retries_ended) ==
      teleport_state::teleport_stage::retries_ended)
    return;
  append_event(timeline_event_kind::gave_up, teleport, wire::to_string(report.reason),
               redact_and_truncate(report.message));
  clear_stuck_player(report.player.user);
}

void link_tracer::trace_message(const teleport_stuck& report) {
  if (std::ranges::contains(summary_->stuck_players, report.player.user, &stuck_player::user))
    return;
  const std::string message = redact_and_truncate(report.message);
  append_event(timeline_event_kind::stuck,
               get_or_create_teleport(report.player, report.tracker, report.send), {}, message);
  const stuck_player entry{report.player.user, summary_->id, now_, message};
  push_bounded(modify_summary().stuck_players, entry);
}

void link_tracer::clear_stuck_player(user_id user) {
  if (!std::ranges::contains(summary_->stuck_players, user, &stuck_player::user)) return;
  std::erase_if(modify_summary().stuck_players,
                [user](const stuck_player& entry) { return entry.user == user; });
}

void link_tracer::trace_message(const kick_player& kick) {
  append_event(timeline_event_kind::kicked, kick.player.user, {}, {},
               redact_and_truncate(kick.message));
}

// -- The hosted match -----------------------------------------------------------------------------

void link_tracer::trace_message(const match_hosted& match) {
  if (has_match_ended_) return;
  std::optional<match_row>& row = modify_summary().match;
  if (!row) {
    row = {.id = match.match, .queue = match.queue, .server = summary_->id, .since = now_};
    append_event(timeline_event_kind::hosted, user_id{}, match.match, {}, match.queue);
  }
  row->seats = 0;
  for (const auto& team : match.teams) row->seats += team.size();
}

void link_tracer::trace_message(const player_admitted& admission) {
  if (std::ranges::contains(admitted_players_, admission.player)) return;
  push_bounded(admitted_players_, admission.player);
  has_seen_admission_ = true;
  append_event(timeline_event_kind::arrived, admission.player.user, admission.match);
  if (summary_->match && summary_->match->started)
    append_event(timeline_event_kind::started, admission.player.user, admission.match);
}

void link_tracer::trace_message(const match_started& message) {
  if (!summary_->match || summary_->match->started) return;
  match_row& row = *modify_summary().match;
  row.started = true;
  row.since = now_;
  // If this tracer saw no admission, the start predates it and is only being replayed.
  if (!has_seen_admission_) return;
  for (const user_id& user : message.present)
    append_event(timeline_event_kind::started, user, message.match).is_first =
        &user == &message.present.front();
  record_absences(message.match, message.absent);
}

void link_tracer::trace_message(const match_ended& message) {
  if (!summary_->match) return;
  const match_row row = *std::exchange(modify_summary().match, std::nullopt);
  has_match_ended_ = true;
  if (!row.started) record_absences(row.id, message.absent);
  append_event(timeline_event_kind::match_ended, user_id{}, row.id,
               wire::to_string(message.reason));
}

void link_tracer::record_absences(const match_id& match, const std::vector<absent_player>& absent) {
  for (const auto& [user, reason, is_late] : absent)
    append_event(timeline_event_kind::absent, user, match, wire::to_string(reason));
}

// -- Buffering ------------------------------------------------------------------------------------

trace_buffer::trace_event& link_tracer::append_event(timeline_event_kind kind, user_id user,
                                                     const match_id& match, std::string_view reason,
                                                     std::string_view text) {
  has_pending_report_ = true;
  buffer_.events.reserve(typical_events_per_report);
  return buffer_.events.emplace_back(
      trace_buffer::trace_event{.timestamp = now_,
                                .user = user,
                                .match = buffer_.append_string(match.text),
                                .reason = buffer_.append_string(reason),
                                .text = buffer_.append_string(text),
                                .kind = kind});
}

trace_buffer::trace_event& link_tracer::append_event(timeline_event_kind kind,
                                                     const teleport_state& teleport,
                                                     std::string_view reason,
                                                     std::string_view text) {
  const search_state* handoff =
      teleport.is_match_teleport ? find_search(teleport.player, teleport.send_hash) : nullptr;
  if (handoff == nullptr) return append_event(kind, teleport.player.user, {}, reason, text);
  return append_event(kind, teleport.player.user, handoff->match, reason, text);
}

/// Returns the summary for writing. Copies it first if it was reported, because the telemetry shard
/// may be reading it.
server_summary& link_tracer::modify_summary() {
  if (std::exchange(is_summary_shared_, false))
    summary_ = std::make_shared<server_summary>(*summary_);
  has_pending_report_ = true;
  return *summary_;
}

}  // namespace muster
