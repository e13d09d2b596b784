#pragma once

#include <memory>
#include <vector>

#include <muster/actors/testing/memory_storage.hpp>
#include <muster/actors/testing/sandbox.hpp>
#include <muster/actors/universe.hpp>

namespace muster::testing {

/// A test fixture that runs one universe of production actors on a `memory_storage`.
class integration_fixture : public sandbox {
 public:
  explicit integration_fixture(universe_settings settings, std::uint64_t seed = 1);
  ~integration_fixture() { stop(); }

  const std::shared_ptr<memory_storage> database = std::make_shared<memory_storage>();

  /// Returns the universe's runtime context, advancing the clock until it has loaded.
  const universe_ptr& game();
  /// Returns the match records in `database`.
  std::vector<match_record> get_stored_matches();

  /// Simulates a process crash: all state is lost except `database`. A commit in progress still
  /// takes effect.
  void stop();
  /// Simulates a process start, which loads the universe from `database`.
  void start();

 private:
  universe_settings settings_;
  owned<store_actor> store_;
  owned<supervisor_actor> supervisor_;
  universe_ptr universe_;
};

}  // namespace muster::testing
