#pragma once

#include <muster/messages/time.hpp>

namespace muster {

/// How long the players of one place take from getting a seat to arriving on the match server.
struct arrival_estimate {
  duration usual{};  ///< Nine players in ten have arrived by then.
  duration overdue_after{};
};

}  // namespace muster
