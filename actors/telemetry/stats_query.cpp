#include <muster/actors/telemetry/stats_query.hpp>

#include <functional>

#include <muster/actors/telemetry/aggregation.hpp>
#include <muster/actors/telemetry/scatter_gather.hpp>

namespace muster {

void query_stats(const universe& universe, result_slot<universe_stats> result) {
  const override_set& overrides = universe.settings.orders;
  universe_stats base_stats{.id = universe.settings.id,
                            .taken = universe.actor_runtime.now(),
                            .counted_from = universe.loaded_at};
  for (const queue_rules& rules : universe.settings.queues)
    base_stats.queues.push_back({rules.name, overrides.is_paused(rules.name)});
  for (const server_drain& drain : overrides.drains) base_stats.drains.push_back({drain});

  auto slots = make_merging_slots<universe_stats>(
      std::move(result), universe.queues.size() + universe.telemetry_shards.size(),
      std::bind_front(merge_universe_stats, std::move(base_stats)));
  auto next_slot = slots.begin();
  for (const auto& [name, queue] : universe.queues)
    tell(queue, get_queue_stats{std::move(*next_slot++)});
  for (const telemetry_actor& shard : universe.telemetry_shards)
    tell(shard, get_server_stats{overrides, std::move(*next_slot++)});
}

void query_timeline(const universe& universe, const timeline_subject& subject,
                    result_slot<timeline> result) {
  auto slots = make_merging_slots<timeline>(std::move(result), universe.telemetry_shards.size(),
                                            merge_timelines);
  auto next_slot = slots.begin();
  for (const telemetry_actor& shard : universe.telemetry_shards)
    tell(shard, get_timeline{subject, std::move(*next_slot++)});
}

}  // namespace muster
