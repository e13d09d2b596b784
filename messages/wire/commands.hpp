#pragma once

// The JSON codec of each command. Private to wire/.

#include <muster/messages/commands.hpp>
#include <muster/messages/wire/common_codecs.hpp>
#include <muster/messages/wire/events.hpp>

namespace muster::wire::codecs {

inline constexpr auto ticket_outcome_codec = make_enum_codec<ticket_outcome>({
    {ticket_outcome::matched, "matched"},
    {ticket_outcome::canceled, "canceled"},
    {ticket_outcome::expired, "expired"},
    {ticket_outcome::failed, "failed"},
});

inline constexpr auto ticket_reason_codec = make_enum_codec<ticket_reason>({
    {ticket_reason::requested, "requested"},
    {ticket_reason::player_left, "player_left"},
    {ticket_reason::superseded, "superseded"},
    {ticket_reason::server_closing, "server_closing"},
    {ticket_reason::already_searching, "already_searching"},
    {ticket_reason::already_teleporting, "already_teleporting"},
    {ticket_reason::unknown_queue, "unknown_queue"},
    {ticket_reason::cannot_match, "cannot_match"},
    {ticket_reason::too_many_requeues, "too_many_requeues"},
    {ticket_reason::claim_failed, "claim_failed"},
    {ticket_reason::handoff_expired, "handoff_expired"},
    {ticket_reason::no_seat, "no_seat"},
    {ticket_reason::teleport_failed, "teleport_failed"},
    {ticket_reason::held_back, "held_back"},
    {ticket_reason::declined, "declined"},
    {ticket_reason::not_ready, "not_ready"},
    {ticket_reason::in_a_match, "in_a_match"},
    {ticket_reason::overloaded, "overloaded"},
    {ticket_reason::universe_full, "universe_full"},
    {ticket_reason::draining, "draining"},
});

inline constexpr auto send_answer_codec = make_enum_codec<send_answer>({
    {send_answer::sent, "Sent"},
    {send_answer::sent_some, "SentSome"},
    {send_answer::teleport_pending, "TeleportPending"},
    {send_answer::no_players, "NoPlayers"},
    {send_answer::destroyed, "Destroyed"},
    {send_answer::teleport_timed_out, "TeleportTimedOut"},
});

inline constexpr auto failure_reason_codec = make_enum_codec<failure_reason>({
    {failure_reason::game_not_found, "GameNotFound"},
    {failure_reason::game_ended, "GameEnded"},
    {failure_reason::game_full, "GameFull"},
    {failure_reason::unauthorized, "Unauthorized"},
    {failure_reason::teleport_failed, "TeleportFailed"},
    {failure_reason::teleport_timed_out, "TeleportTimedOut"},
    {failure_reason::held_back, "HeldBack"},
});

inline constexpr auto wait_reason_kind_codec = make_enum_codec<wait_reason_kind>({
    {wait_reason_kind::nothing, "nothing"},
    {wait_reason_kind::players, "players"},
    {wait_reason_kind::skill, "skill"},
    {wait_reason_kind::attribute, "attribute"},
    {wait_reason_kind::role, "role"},
    {wait_reason_kind::avoid, "avoid"},
    {wait_reason_kind::party_sizes, "party_sizes"},
    {wait_reason_kind::gathering, "gathering"},
    {wait_reason_kind::paused, "paused"},
});

inline constexpr auto return_reason_codec = make_enum_codec<return_reason>({
    {return_reason::finished, "finished"},
    {return_reason::aborted, "aborted"},
    {return_reason::interrupted, "interrupted"},
    {return_reason::replaced, "replaced"},
    {return_reason::released, "released"},
    {return_reason::wrong_server, "wrong_server"},
    {return_reason::no_seat, "no_seat"},
});

inline constexpr object_codec absent_player_codec{[](auto& mapper, auto& absence) {
  mapper.map_required("user", absence.user, user_id_codec);
  mapper.map_required("reason", absence.reason, absence_reason_codec);
  mapper.map_optional("late", absence.late, flag_codec);
}};

inline constexpr list_codec absent_list_codec{absent_player_codec, unlimited};

inline constexpr auto map_presence_fields = [](auto& mapper, auto& payload) {
  mapper.map_defaulted("present", payload.present, user_list_codec);
  mapper.map_optional("absent", payload.absent, absent_list_codec);
};

inline constexpr auto map_last_attempt_fields = [](auto& mapper, auto& report) {
  mapper.map_required("tracker", report.tracker, id_codec);
  mapper.map_required("send", report.send, id_codec);
  map_player_fields(mapper, report.player);
  mapper.map_optional("result", report.result, teleport_result_codec);
  mapper.map_optional("message", report.message, message_codec);
};

// clang-format off
inline constexpr variant_codec command_codec{
    make_alternative<teleport_call>("teleport_call", map_teleport_call_fields),
    make_alternative<reserve_call>("reserve_call", [](auto& mapper, auto& call) {
      mapper.map_required("match", call.match, id_codec);
      mapper.map_required("place", call.place, place_id_codec);
      mapper.map_defaulted("number", call.number, call_number_codec);
    }),
    make_alternative<kick_player>("kick_player", [](auto& mapper, auto& kick) {
      map_player_fields(mapper, kick.player);
      mapper.map_optional("message", kick.message, message_codec);
    }),
    make_alternative<search_ended>("search_ended", [](auto& mapper, auto& payload) {
      mapper.map_required("ticket", payload.ticket, id_codec);
      mapper.map_required("outcome", payload.outcome, ticket_outcome_codec);
      mapper.map_optional("reason", payload.reason, ticket_reason_codec);
      mapper.map_optional("detail", payload.detail, message_codec);
      mapper.map_optional("match", payload.match, id_codec);
      mapper.map_optional("match_age_ms", payload.match_age, clock_codec);
      mapper.map_optional("again", payload.again, player_list_codec);
      mapper.map_optional("user", payload.user, user_id_codec);
    }),
    make_alternative<search_again>("search_again", [](auto& mapper, auto& payload) {
      mapper.map_required("ticket", payload.ticket, id_codec);
      mapper.map_required("players", payload.players, player_list_codec);
    }),
    make_alternative<handoff_failed>("handoff_failed", [](auto& mapper, auto& payload) {
      mapper.map_required("ticket", payload.ticket, id_codec);
      map_player_fields(mapper, payload.player);
      mapper.map_required("reason", payload.reason, ticket_reason_codec);
    }),
    make_alternative<send_answered>("send_answered", [](auto& mapper, auto& payload) {
      mapper.map_required("tracker", payload.tracker, id_codec);
      mapper.map_required("send", payload.send, id_codec);
      mapper.map_required("answer", payload.answer, send_answer_codec);
      mapper.map_optional("players", payload.players, player_list_codec);
      mapper.map_optional("skipped", payload.skipped, player_list_codec);
    }),
    make_alternative<teleport_failed>("teleport_failed", [](auto& mapper, auto& payload) {
      map_last_attempt_fields(mapper, payload);
      mapper.map_required("reason", payload.reason, failure_reason_codec);
    }),
    make_alternative<teleport_stuck>("teleport_stuck", map_last_attempt_fields),
    make_alternative<match_hosted>("match_hosted", [](auto& mapper, auto& payload) {
      mapper.map_required("match", payload.match, id_codec);
      mapper.map_optional("queue", payload.queue, id_codec);
      mapper.map_required("teams", payload.teams, list_codec{user_list_codec, limits::max_players_per_match});
      mapper.map_optional("players", payload.players, roster_entry_list_codec);
      mapper.map_optional("picks", payload.picks, attribute_map_codec);
      mapper.map_optional("data", payload.data, match_data_codec);
      mapper.map_optional("version", payload.version, id_or_empty_codec);
      mapper.map_optional("absent", payload.absent, absent_list_codec);
    }),
    make_alternative<player_admitted>("player_admitted", [](auto& mapper, auto& payload) {
      mapper.map_required("match", payload.match, id_codec);
      map_player_fields(mapper, payload.player);
      mapper.map_required("team", payload.team, integer_codec{0, limits::max_players_per_match});
    }),
    make_alternative<match_started>("match_started", [](auto& mapper, auto& payload) {
      mapper.map_required("match", payload.match, id_codec);
      map_presence_fields(mapper, payload);
    }),
    make_alternative<match_ended>("match_ended", [](auto& mapper, auto& payload) {
      mapper.map_optional("match", payload.match, id_codec);
      mapper.map_required("reason", payload.reason, end_reason_codec);
      map_presence_fields(mapper, payload);
    }),
    make_alternative<search_status>("search_status", [](auto& mapper, auto& status) {
      mapper.map_required("ticket", status.ticket, id_codec);
      mapper.map_optional("estimated_wait_ms", status.estimated_wait, clock_codec);
      mapper.map_required("held_by", status.held_by.kind, wait_reason_kind_codec);
      mapper.map_optional("text", status.held_by.text, message_codec);
    }),
    make_alternative<ready_check>("ready_check", [](auto& mapper, auto& check) {
      mapper.map_required("ticket", check.ticket, id_codec);
      mapper.map_required("check", check.check, integer_codec{1, max_exact_integer});
      mapper.map_required("wait_ms", check.wait, duration_codec);
    }),
    make_alternative<ready_check_off>("ready_check_off", [](auto& mapper, auto& payload) {
      mapper.map_required("ticket", payload.ticket, id_codec);
    }),
    make_alternative<running_match>("running_match", [](auto& mapper, auto& payload) {
      map_player_fields(mapper, payload.player);
      mapper.map_optional("match", payload.match, id_codec);
    }),
    make_alternative<ping>("ping", map_no_fields),
    make_alternative<seat_revoked>("seat_revoked", [](auto& mapper, auto& payload) {
      mapper.map_required("ticket", payload.ticket, id_codec);
      map_player_fields(mapper, payload.player);
    }),
    make_alternative<player_returned>("player_returned", [](auto& mapper, auto& payload) {
      map_player_fields(mapper, payload.player);
      mapper.map_required("match", payload.match, id_codec);
      mapper.map_required("reason", payload.reason, return_reason_codec);
    }),
    make_alternative<resume_search>("resume_search", [](auto& mapper, auto& search) {
      mapper.map_required("queue", search.queue, id_codec);
      mapper.map_required("players", search.players, party_codec);
      mapper.map_optional("attributes", search.attributes, attribute_map_codec);
      mapper.map_optional("waited_ms", search.waited, duration_codec);
    })};
// clang-format on

}  // namespace muster::wire::codecs
