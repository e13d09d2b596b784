#include <muster/actors/matcher/match_finder.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

// Roles and avoid lists can rule out an inactive ticket that size and skill allow. These limits
// bound the probes per bucket, so that no new ticket causes a scan of the whole pool.
constexpr int max_oldest_probes = 16;
constexpr int max_nearest_probes = 8;
// After this much work, a changed ticket activates the oldest inactive ticket that is known so far
// to have a match.
constexpr std::size_t max_activation_work = 4'000;
constexpr std::size_t buckets_checked_per_work_unit = 8;

/// Sets `oldest` to the oldest entry in `range` that satisfies `is_accepted`, if that entry is
/// older than `oldest`.
void probe_by_age(const skill_index& index, const skill_range& range, const auto& is_accepted,
                  index_entry& oldest) {
  int remaining_probes = max_oldest_probes;
  for (auto entry = index.find_oldest(range);
       entry && is_older(*entry, oldest) && remaining_probes-- > 0;
       entry = index.find_oldest(range, entry)) {
    if (!is_accepted(*entry)) continue;
    oldest = *entry;
    return;
  }
}

/// Hashes `key`, so that ties between attribute values are not always broken in favor of the same
/// partition.
std::size_t select_first_partition(ticket_key key, std::size_t partition_count) {
  return partition_count <= 1
             ? 0
             : (static_cast<std::uint64_t>(key) * fibonacci_hash_multiplier >> 32) %
                   partition_count;
}

}  // namespace

bool match_finder::try_enter_part(search_cursor& cursor) {
  if (!cursor.try_enter_part(get_work_count())) return false;
  ++part_count_;
  return true;
}

void match_finder::update_best_match(const search_anchor& anchor, const search_params& params) {
  if (std::cmp_less(params.partition->player_count, params.format->min_players)) return;
  pool_.search_partition(*params.partition, [&] { search_.update_best_match(anchor, params); });
}

bool match_finder::find_match(const waiting_ticket& ticket, search_cursor& cursor,
                              std::size_t work_limit_per_part) {
  search_.reset();
  const search_anchor anchor = make_anchor(ticket);
  // With `relax_by::every_ticket`, younger tickets are reachable only under the stricter rules of
  // earlier stages.
  const std::size_t strictest_stage =
      rules_.relax_by_every_ticket ? 0 : ticket.bucket_id.stage_index;
  for (std::size_t stage_index = ticket.bucket_id.stage_index + 1;
       stage_index-- > strictest_stage;) {
    const auto& stage_rules = rules_.stages[stage_index];
    const auto partitions = select_partitions(ticket.get_partitions(), stage_rules.rule_mask);
    const auto first_partition = select_first_partition(ticket.entry.key, partitions.size());
    for (const auto partition_range :
         {partitions.subspan(first_partition), partitions.first(first_partition)})
      for (attribute_partition* partition : partition_range)
        if (try_enter_part(cursor))
          update_best_match(anchor, {.partition = partition,
                                     .format = &stage_rules.format,
                                     .min_stage = rules_.relax_by_every_ticket ? stage_index : 0,
                                     .work_limit = work_limit_per_part});
  }
  return search_.has_best_match();
}

bool match_finder::find_backfill_players(const backfill_entry& backfill, std::size_t backfill_stage,
                                         search_cursor& cursor) {
  search_.reset();
  const bool relax_by_every_ticket = rules_.relax_by_every_ticket;
  const auto last_stage = relax_by_every_ticket ? backfill_stage : rules_.stages.size() - 1;
  for (std::size_t stage_index = relax_by_every_ticket ? 0 : backfill_stage;
       stage_index <= last_stage; ++stage_index) {
    if (!backfill.has_open_seats(stage_index)) continue;
    // Stages later than the request's own apply only to tickets that have reached them.
    const std::size_t min_stage =
        !relax_by_every_ticket && stage_index == backfill_stage ? 0 : stage_index;
    for (attribute_partition* partition :
         select_partitions({backfill.partitions.data(), backfill.partitions.size()},
                           rules_.stages[stage_index].rule_mask))
      if (try_enter_part(cursor))
        update_best_match(backfill.make_anchor(),
                          {partition, &backfill.formats[stage_index], min_stage});
  }
  return search_.has_best_match();
}

std::optional<index_entry> match_finder::find_backfill_to_activate(
    const waiting_ticket& changed_ticket, search_cursor& cursor) {
  index_entry oldest{.wait_start = never};
  part_count_ += changed_ticket.get_partitions().size() - 1;
  for (const attribute_partition* partition : changed_ticket.get_partitions()) {
    if (!partition->backfill_buckets) continue;
    for (const auto& [key, bucket] : *partition->backfill_buckets) {
      if (!try_enter_part(cursor)) continue;
      const auto [lower_stage, higher_stage] =
          std::minmax<std::size_t>({key.stage_index, changed_ticket.bucket_id.stage_index});
      const std::size_t stage_index = rules_.relax_by_every_ticket ? lower_stage : higher_stage;
      const auto& stage_rules = rules_.stages[stage_index];
      const role_set open_roles = key.open_roles_by_stage[stage_index];
      const bool is_compatible = key.max_party_size >= changed_ticket.entry.party_size &&
                                 open_roles != 0 &&
                                 count_eligible(changed_ticket.get_roles(), open_roles) ==
                                     std::ssize(changed_ticket.get_roles());
      if (is_compatible && partition->rule_mask == stage_rules.rule_mask)
        probe_backfill_bucket(bucket, changed_ticket.entry.skill, stage_rules.format.max_spread,
                              oldest);
    }
  }
  return oldest.wait_start == never ? std::nullopt : std::optional{oldest};
}

void match_finder::probe_backfill_bucket(const backfill_bucket& bucket, double skill,
                                         double max_spread, index_entry& oldest) {
  work_limit_ = get_work_count() + max_search_work;
  const auto can_backfill = [&](const index_entry& entry) {
    const backfill_entry* backfill = backfills_.find(entry.key);
    check_invariant(backfill != nullptr, "a bucket holds only existing backfill requests");
    search_cursor cursor;
    cursor.start_slice(work_limit_);
    return find_backfill_players(*backfill, backfill->bucket_id.stage_index, cursor);
  };
  // The seated players are within one spread of each other, so it is enough to check the distance
  // to the farthest of them.
  probe_by_age(bucket.by_min_skill, {skill, skill, max_spread, 0}, can_backfill, oldest);
  probe_by_age(bucket.by_max_skill, {skill, skill, 0, max_spread}, can_backfill, oldest);
}

std::optional<index_entry> match_finder::find_ticket_to_activate(
    const waiting_ticket& changed_ticket, search_cursor& cursor) {
  const bool relax_by_every_ticket = rules_.relax_by_every_ticket;
  const std::size_t last_stage =
      relax_by_every_ticket ? changed_ticket.bucket_id.stage_index : rules_.stages.size() - 1;
  index_entry oldest = changed_ticket.entry;
  for (std::size_t stage_index = relax_by_every_ticket ? 0 : changed_ticket.bucket_id.stage_index;
       stage_index <= last_stage; ++stage_index) {
    const auto& stage_rules = rules_.stages[stage_index];
    for (attribute_partition* partition :
         select_partitions(changed_ticket.get_partitions(), stage_rules.rule_mask)) {
      if (!try_enter_part(cursor) || partition->inactive_count == 0 ||
          std::cmp_less(partition->player_count, stage_rules.format.min_players))
        continue;
      pool_.search_partition(*partition, [&] {
        find_older_inactive_ticket(
            changed_ticket,
            {partition, &stage_rules.format, relax_by_every_ticket ? stage_index : 0}, stage_index,
            oldest);
      });
    }
  }
  return oldest.key == changed_ticket.entry.key ? std::nullopt : std::optional{oldest};
}

bool match_finder::is_searched_at_stage(const bucket_key& key, std::size_t stage_index) const {
  return rules_.relax_by_every_ticket ? key.stage_index >= stage_index
                                      : key.stage_index == stage_index;
}

void match_finder::find_older_inactive_ticket(const waiting_ticket& changed_ticket,
                                              const search_params& params, std::size_t stage_index,
                                              index_entry& oldest) {
  const double skill = changed_ticket.entry.skill;
  const auto nearby_skills = skill_range::make_compatible(skill, skill, params.format->max_spread);
  const auto has_inactive_tickets = [&](const auto& entry) {
    return is_searched_at_stage(entry.first, stage_index) &&
           entry.second.inactive_tickets.has_entry_in(nearby_skills);
  };
  const auto& buckets = params.partition->table->buckets;
  work_count_ += buckets.size() / buckets_checked_per_work_unit;
  if (std::ranges::none_of(buckets, has_inactive_tickets)) return;
  if (!search_.has_match(make_anchor(changed_ticket), params)) return;
  work_limit_ = get_work_count() + max_activation_work;

  // Compute `oldest_partner` and `candidate_buckets` first, because each probe overwrites the
  // search state.
  std::optional<index_entry> oldest_partner;
  for (const party& match_party : search_.get_best_match())
    if (const waiting_ticket& ticket = pool_[match_party.ticket.slot];
        ticket.state == ticket_state::inactive &&
        is_searched_at_stage(ticket.bucket_id, stage_index))
      update_oldest(oldest_partner, match_party.ticket);
  const auto candidate_buckets =
      find_candidate_buckets(*params.partition, stage_index, nearby_skills);

  for (const candidate_bucket& bucket : candidate_buckets) {
    if (!is_older(bucket.oldest, oldest)) break;
    probe_inactive_tickets(changed_ticket, params, bucket, oldest);
    if (is_work_limit_exceeded()) break;
  }
  if (oldest_partner && is_older(*oldest_partner, oldest) && has_match(*oldest_partner, params))
    oldest = *oldest_partner;
}

std::vector<match_finder::candidate_bucket> match_finder::find_candidate_buckets(
    const attribute_partition& partition, std::size_t stage_index,
    const skill_range& nearby_skills) {
  std::vector<candidate_bucket> buckets;
  std::optional<skill_range> range;
  int party_size = 0;
  for (const auto& [key, bucket] : partition.table->buckets) {
    if (!is_searched_at_stage(key, stage_index) ||
        !bucket.inactive_tickets.has_entry_in(nearby_skills))
      continue;
    ++work_count_;
    if (std::exchange(party_size, key.party_size) != key.party_size)
      range =
          is_work_limit_exceeded() ? nearby_skills : search_.get_compatible_skill_range(party_size);
    if (const auto oldest_entry =
            range ? bucket.inactive_tickets.find_oldest(*range) : std::nullopt)
      buckets.push_back({&bucket.inactive_tickets, *range, *oldest_entry});
  }
  std::ranges::sort(buckets, is_older, &candidate_bucket::oldest);
  return buckets;
}

void match_finder::probe_inactive_tickets(const waiting_ticket& changed_ticket,
                                          const search_params& params,
                                          const candidate_bucket& bucket, index_entry& oldest) {
  if (has_match(bucket.oldest, params)) {
    oldest = bucket.oldest;
    return;
  }
  const auto has_new_match = [&](const index_entry& inactive_ticket) {
    return !is_work_limit_exceeded() && has_match(inactive_ticket, params);
  };
  // If `changed_ticket` gives any inactive ticket a match, the nearest in skill is the most likely.
  const int max_probes =
      bucket.oldest.party_size == 1 && params.partition->table->avoid_list_count == 0
          ? 1
          : max_nearest_probes;
  const auto probe_nearest = [&](skill_index::cursor ticket_cursor) {
    for (int remaining_probes = max_probes;
         remaining_probes > 0 && ticket_cursor.get_entry() &&
         bucket.compatible_skills.contains(ticket_cursor.get_entry()->skill);
         --remaining_probes, ticket_cursor.advance()) {
      if (!has_new_match(*ticket_cursor.get_entry())) continue;
      oldest = std::min(oldest, *ticket_cursor.get_entry(), is_older);
      return true;
    }
    return false;
  };
  const auto [descending_cursor, ascending_cursor] =
      bucket.inactive_tickets->make_cursors(changed_ticket.entry.skill);
  if (probe_nearest(descending_cursor) || probe_nearest(ascending_cursor))
    probe_by_age(*bucket.inactive_tickets, bucket.compatible_skills, has_new_match, oldest);
}

bool match_finder::has_match(const index_entry& inactive_ticket, const search_params& params) {
  return search_.has_match(make_anchor(pool_[inactive_ticket.slot]), params);
}

}  // namespace muster
