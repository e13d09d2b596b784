#pragma once

// The JSON Lines input and output of `muster match`.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <muster/messages/commands.hpp>
#include <muster/messages/wire/error.hpp>

namespace muster::wire {

/// One input ticket. Ids are strings or integers; an integer is stored as its decimal digits.
struct ticket_line {
  struct player {
    std::string id;
    double skill = 0;
    std::vector<std::string> roles;
    std::vector<std::string> avoid;
  };

  std::string id;
  double waited_s = 0;
  std::vector<player> players;
  muster::attributes attributes;
};

struct match_line {
  std::vector<std::vector<std::string>> teams;
  attributes picks;
  std::map<std::string, std::string> roles;  ///< By player id.
};

struct unmatched_line {
  std::string ticket;
  wait_reason held_by;
};

/// Throws `decode_error`.
[[nodiscard]] ticket_line decode_ticket_line(std::string_view text);
[[nodiscard]] std::string encode_line(const match_line& match);
[[nodiscard]] std::string encode_line(const unmatched_line& unmatched);

}  // namespace muster::wire
