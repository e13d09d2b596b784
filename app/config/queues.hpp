#pragma once

#include <vector>

#include <muster/app/config/toml_reader.hpp>
#include <muster/messages/settings.hpp>

namespace muster {

/// Reads each `[queues.NAME]` table under `parent`, in file order.
std::vector<queue_rules> read_queues(config_table& parent);

}  // namespace muster
