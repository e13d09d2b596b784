#pragma once

#include <ostream>
#include <string>

#include <muster/app/cli/ticket_file.hpp>

namespace muster {

/// Runs the matcher on `file` until no more matches form, and writes one JSON line per match to
/// `output`. If `explain` is set, also writes one line per unmatched ticket. Returns a
/// human-readable summary.
std::string write_matches(const queue_rules& rules, const ticket_file& file, bool explain,
                          std::ostream& output);

}  // namespace muster
