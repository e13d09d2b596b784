// Any input either throws a `ticket_file_error`, or yields tickets that each have an id and a
// player.

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>

#include <muster/app/cli/ticket_file.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  std::istringstream text{std::string{reinterpret_cast<const char*>(bytes), size}};
  try {
    const muster::ticket_file file = muster::read_tickets(text, "fuzz.jsonl");
    if (file.ticket_ids.size() != file.tickets.size() ||
        file.player_ids.size() < file.tickets.size())
      throw std::logic_error{"a ticket has no id or no player"};
  } catch (const muster::ticket_file_error& error) {
    if (!std::string_view{error.what()}.starts_with("fuzz.jsonl:")) throw;
  }
  return 0;
}
