#include <muster/actors/session/command_log.hpp>

#include <algorithm>
#include <utility>

#include <muster/actors/session/command_size.hpp>
#include <muster/messages/limits.hpp>

namespace muster {

void command_log::append_command(command new_command) {
  byte_count_ += estimate_command_bytes(new_command);
  if (std::holds_alternative<match_hosted>(new_command)) {
    if (replaceable_roster_number_ > last_sent_sequence_number_) {
      command& outdated_roster = commands_.at(replaceable_roster_number_ - first_sequence_number_);
      byte_count_ -= estimate_command_bytes(outdated_roster);
      outdated_roster = std::move(new_command);
      return;
    }
    replaceable_roster_number_ = get_last_sequence_number() + 1;
  } else if (std::holds_alternative<player_admitted>(new_command) ||
             std::holds_alternative<match_started>(new_command) ||
             std::holds_alternative<match_ended>(new_command)) {
    replaceable_roster_number_ = 0;
  }
  commands_.push_back(std::move(new_command));
}

bool command_log::is_full() const {
  return size() >= limits::max_unacknowledged_commands ||
         byte_count_ >= limits::max_unacknowledged_bytes;
}

bool command_log::acknowledge_through(std::uint64_t sequence_number) {
  if (sequence_number > last_sent_sequence_number_) return false;
  if (sequence_number < first_sequence_number_) return true;
  const auto acknowledged_end =
      commands_.begin() + static_cast<std::ptrdiff_t>(sequence_number + 1 - first_sequence_number_);
  for (auto it = commands_.begin(); it != acknowledged_end; ++it)
    byte_count_ -= estimate_command_bytes(*it);
  commands_.erase(commands_.begin(), acknowledged_end);
  if (commands_.empty()) commands_.shrink_to_fit();  // Most servers are idle most of the time.
  first_sequence_number_ = sequence_number + 1;
  return true;
}

void command_log::expire_teleport_calls(const ticket_id& ticket, const player_ref& player,
                                        time_point deadline) {
  for (command& queued : commands_) {
    auto* call = std::get_if<teleport_call>(&queued);
    if (call == nullptr || call->order.tracker != trackers::match ||
        call->order.send.text != ticket.text || !std::ranges::contains(call->players, player))
      continue;
    call->order.deadline = deadline;
    call->order.expires.reset();
  }
}

command_batch command_log::make_batch(const link_id& link, const clock_sample& clock,
                                      time_point now) {
  const auto max_count =
      static_cast<std::ptrdiff_t>(std::min(size(), limits::max_commands_per_reply));
  std::ptrdiff_t command_count = 0;
  for (std::size_t reply_bytes = 0; command_count < max_count; ++command_count) {
    reply_bytes += estimate_command_bytes(commands_.begin()[command_count]);
    if (command_count > 0 && reply_bytes > limits::max_reply_bytes) break;
  }
  command_batch batch{
      link, first_sequence_number_, {commands_.begin(), commands_.begin() + command_count}};
  for (command& outgoing : batch.commands) {
    if (auto* call = std::get_if<teleport_call>(&outgoing);
        call != nullptr && !call->order.expires) {
      call->order.expires = clock.to_server_time(call->order.deadline);
    } else if (auto* search_end = std::get_if<search_ended>(&outgoing);
               search_end != nullptr && !search_end->match.empty()) {
      search_end->match_age = std::max(now - search_end->formed, duration::zero());
    }
  }
  last_sent_sequence_number_ =
      std::max(last_sent_sequence_number_, first_sequence_number_ + batch.commands.size() - 1);
  return batch;
}

}  // namespace muster
