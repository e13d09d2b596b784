#pragma once

#include <muster/actors/testing/probe.hpp>
#include <muster/actors/testing/sandbox.hpp>
#include <muster/actors/universe.hpp>

namespace muster::testing {

/// A fixture for testing one actor: every actor handle in its universe points to a probe.
class probe_fixture : public sandbox {
 public:
  explicit probe_fixture(universe_settings settings = {}, std::uint64_t seed = 1);

  probe<store_actor> store{time};
  probe<game_server_actor> servers{time};
  probe<player_actor> players{time};
  probe<match_claim_actor> claims{time};
  probe<destination_actor> destinations{time};
  probe<queue_actor> queues{time};  ///< Serves every configured queue, for the standard type.
  /// The universe's runtime context, to pass to the actor under test.
  universe_ptr game;
};

}  // namespace muster::testing
