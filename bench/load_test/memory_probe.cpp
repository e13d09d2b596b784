#include <muster/bench/load_test/memory_probe.hpp>

#include <algorithm>

#include <muster/bench/load_test/load_test_fixture.hpp>

namespace muster::bench {

memory_usage measure_memory_usage(const std::filesystem::path& executable,
                                  std::size_t server_count) {
  // Limits concurrent requests: the temporary buffers of a larger burst would be counted as
  // retained memory.
  constexpr std::size_t batch_size = 20;
  load_test_fixture fixture(executable);
  fixture.generator.max_in_flight = batch_size;
  const auto connect_lobbies = [&](std::size_t lobby_count) {
    fixture.generator.add_lobbies(lobby_count);
    fixture.generator.start_long_polls();
  };
  const auto measure_idle_memory = [&] {
    fixture.wait_until_idle();
    return fixture.backend.get_memory_bytes();
  };

  // The first batch is a warm-up that triggers the backend's one-time allocations, and is not
  // counted.
  connect_lobbies(batch_size);
  fixture.generator.send_events(make_unmatchable_searches);
  const std::size_t warmed_up_bytes = measure_idle_memory();
  connect_lobbies(server_count);
  const std::size_t connected_bytes = std::max(warmed_up_bytes, measure_idle_memory());
  fixture.generator.send_events(make_unmatchable_searches, batch_size);
  const std::size_t searching_bytes = std::max(connected_bytes, measure_idle_memory());

  const std::size_t player_count = server_count * players_per_lobby;
  return {server_count, player_count, (connected_bytes - warmed_up_bytes) / server_count,
          (searching_bytes - connected_bytes) / player_count};
}

}  // namespace muster::bench
