#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include <boost/multi_index/key.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index/sequenced_index.hpp>
#include <boost/multi_index_container.hpp>

#include <muster/messages/link.hpp>
#include <muster/messages/trace_buffer.hpp>

namespace muster {

/// Derives timeline events for each player from one server's link events and commands. A new link
/// repeats all open requests, so the tracer keeps enough state to record each event only once.
class link_tracer {
 public:
  link_tracer(const server_info& server, time_point now);

  void record_snapshot(const snapshot& state, time_point now);
  void record_event(const event& message, time_point now);
  void record_command(const command& message, time_point now);
  /// Call when the server's lease expires. Records every open search as ended.
  void record_server_loss(time_point now);

  [[nodiscard]] bool has_pending_report() const { return has_pending_report_; }
  /// Returns and clears the buffered events. The caller sets the reporter id and the player count.
  server_report take_report();

 private:
  /// The hash of a ticket id, a send id or a call token.
  using id_hash = std::size_t;

  /// The state of one player in one ticket.
  struct search_state {
    enum class search_stage { open, ended, matched, sent, failed };
    player_ref player;
    id_hash ticket_hash = 0;
    mutable search_stage stage = search_stage::open;
    mutable match_id match;
  };

  /// The state of a player's latest teleport request.
  struct teleport_state {
    enum class teleport_stage { calling, failed, retries_ended };
    player_ref player;
    id_hash send_hash = 0;
    id_hash token_hash = 0;
    time_point started_at;
    int call_number = 0;
    mutable teleport_stage stage = teleport_stage::failed;
    bool is_match_teleport = false;
  };

  /// Entries in insertion order, with an ordered index for each of `Keys`. Members that are not
  /// keys may be `mutable`.
  template <class Entry, class... Keys>
  using indexed_table = boost::multi_index_container<
      Entry, boost::multi_index::indexed_by<boost::multi_index::sequenced<>,
                                            boost::multi_index::ordered_non_unique<Keys>...>>;
  enum index_id { by_player = 1, by_ticket = 2, by_token = 2 };

  void trace_message(const player_joined& message);
  void trace_message(const player_left& message);
  void trace_message(const search_request& request);
  void trace_message(const handoff_request& request);
  void trace_message(const call_threw& message);
  void trace_message(const call_refused& message);
  void trace_message(const teleport_init_failed& message);

  void trace_message(const search_ended& message);
  void trace_message(const search_again& requeue);
  void trace_message(const handoff_failed& failure);
  void trace_message(const teleport_call& call);
  void trace_message(const teleport_failed& report);
  void trace_message(const teleport_stuck& report);
  void trace_message(const kick_player& kick);
  void trace_message(const match_hosted& match);
  void trace_message(const player_admitted& admission);
  void trace_message(const match_started& message);
  void trace_message(const match_ended& message);
  /// All other messages produce no timeline event.
  void trace_message(const auto& /*message*/) {}

  void remove_departed_players(const snapshot& state);
  void adopt_snapshot(const snapshot& state);
  const search_state* begin_search(const player_ref& player, const ticket_id& ticket);
  void end_handoff(const player_ref& player, const ticket_id& ticket, timeline_event_kind kind,
                   std::string_view reason);
  [[nodiscard]] const search_state* find_search(const player_ref& player,
                                                id_hash ticket_hash) const;
  [[nodiscard]] const teleport_state* find_teleport(const player_ref& player) const;
  const teleport_state& get_or_create_teleport(const player_ref& player, const tracker_id& tracker,
                                               const send_id& send);
  void track_call(const teleport_state& teleport, const teleport_call& call);
  void record_call_failure(const teleport_state& teleport, id_hash token_hash,
                           std::string_view reason, std::string_view message);
  void clear_stuck_player(user_id user);
  void record_absences(const match_id& match, const std::vector<absent_player>& absent);

  trace_buffer::trace_event& append_event(timeline_event_kind kind, user_id user,
                                          const match_id& match = {}, std::string_view reason = {},
                                          std::string_view text = {});
  trace_buffer::trace_event& append_event(timeline_event_kind kind, const teleport_state& teleport,
                                          std::string_view reason = {}, std::string_view text = {});
  server_summary& modify_summary();

  std::shared_ptr<server_summary> summary_;  ///< Write only through `modify_summary`.
  indexed_table<search_state,
                boost::multi_index::key<&search_state::player, &search_state::ticket_hash>,
                boost::multi_index::key<&search_state::ticket_hash>>
      searches_;
  indexed_table<teleport_state, boost::multi_index::key<&teleport_state::player>,
                boost::multi_index::key<&teleport_state::token_hash>>
      teleports_;
  std::vector<player_ref> admitted_players_;
  trace_buffer buffer_;
  time_point now_;
  std::size_t links_opened_ = 0;  ///< Since the last report.
  bool has_pending_report_ = false;
  bool is_summary_shared_ = false;
  bool has_seen_snapshot_ = false;
  bool has_seen_admission_ = false;
  bool has_match_ended_ = false;
};

}  // namespace muster
