#pragma once

#include <cstdint>
#include <vector>

#include <muster/messages/link.hpp>

namespace muster {

/// A link's outgoing commands, numbered from 1 and retained until they are acknowledged.
class command_log {
 public:
  /// A roster replaces one that has not been sent yet, unless a later command refers to that one.
  void append_command(command new_command);

  /// Removes the commands up to and including `sequence_number`. Returns false, and changes
  /// nothing, if that command was never sent.
  [[nodiscard]] bool acknowledge_through(std::uint64_t sequence_number);

  /// Returns the oldest unacknowledged commands that fit in one reply, and marks them as sent.
  /// Their times are converted to the game server's clock or to ages.
  command_batch make_batch(const link_id& link, const clock_sample& clock, time_point now);

  /// Moves the deadline of the match teleport calls for `ticket` that include `player` to
  /// `deadline`.
  void expire_teleport_calls(const ticket_id& ticket, const player_ref& player,
                             time_point deadline);

  [[nodiscard]] std::uint64_t get_last_sequence_number() const {
    return first_sequence_number_ + size() - 1;
  }
  [[nodiscard]] std::size_t size() const { return commands_.size(); }
  /// Returns true if the log has reached its limit of commands or bytes.
  [[nodiscard]] bool is_full() const;

 private:
  std::vector<command> commands_;
  std::size_t byte_count_ = 0;
  std::uint64_t replaceable_roster_number_ = 0;  ///< A sequence number, or 0.
  std::uint64_t first_sequence_number_ = 1;
  std::uint64_t last_sent_sequence_number_ = 0;
};

}  // namespace muster
