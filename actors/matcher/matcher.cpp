#include <muster/actors/matcher/matcher.hpp>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include <muster/actors/matcher/match_finder.hpp>
#include <muster/actors/matcher/oldest_first_matcher.hpp>
#include <muster/actors/matcher/prefetch.hpp>
#include <muster/actors/matcher/proposal_builder.hpp>
#include <muster/actors/matcher/sorted_run_queue.hpp>
#include <muster/actors/matcher/wait_reason.hpp>

namespace muster {
namespace {

constexpr ticket_slot no_ticket_slot = std::numeric_limits<ticket_slot>::max();
/// The work after which a search is suspended, or settles for its best result. Independent of the
/// `work_limit` of a pass, so that the matches are too.
constexpr std::size_t max_work_per_step = 20'000;
constexpr std::size_t max_stale_timers_per_step = 256;
constexpr std::size_t stale_timers_per_work_unit = 4;
/// `explain` may do this fraction of the indexing work of a pass.
constexpr std::size_t explain_indexing_divisor = 8;

/// Serves the oldest backfill request that some ticket can join, or else the oldest ticket that has
/// a match, without repeating searches that failed.
///
/// Each ticket and backfill request either has a search pending or, after a failed search, is
/// inactive. An inactive entry can gain a match only when it reaches its next relaxation stage or
/// another ticket changes. So each new or newly relaxed ticket activates the oldest inactive entry
/// that it could give a match. After that entry's search it activates the next oldest, and so on
/// until its own search runs.
class oldest_first_matcher final : public matcher {
 public:
  oldest_first_matcher(std::shared_ptr<const compiled_rules> rules,
                       const pass_limits& per_pass_limits)
      : shared_rules_(std::move(rules)), limits_(per_pass_limits) {}

  void add(const candidate& ticket) override { pool_.add(ticket); }

  void remove(ticket_key key) override {
    if (const auto slot = pool_.find(key)) pool_.remove(*slot);
  }

  void offer(const backfill_request& request) override {
    if (const backfill_entry* backfill = backfills_.add(request))
      backfill_tasks_.emplace(get_age_key(backfill->min_skill_entry), no_ticket_slot);
  }

  void withdraw(const match_id& match) override {
    const backfill_entry* backfill = backfills_.find(match);
    if (!backfill) return;
    if (const auto task = backfill_tasks_.extract(get_age_key(backfill->min_skill_entry)))
      resume_activations(task.mapped());
    backfills_.remove(match);
  }

  pass_result pass(time_point now, std::size_t work_limit) override {
    pass_result result;
    // A search in a partly indexed batch would miss nearer and older tickets.
    if (update_index(now, limits_.max_indexing_work)) {
      const auto initial_work = get_work_count();
      matched_player_count_ = 0;
      while (run_step(now, result.matches)) {
        ++step_count_;
        if (get_work_count() - initial_work >= work_limit ||
            matched_player_count_ >= limits_.max_matched_players)
          break;
      }
    }
    pool_.free_matched_details();
    result.next_change = get_next_timer_deadline();
    result.unfinished = result.next_change <= now || suspended_step_ ||
                        pool_.has_deferred_removals() || pool_.has_unindexed_tickets() ||
                        !changed_tickets_.empty() || !backfill_tasks_.empty() ||
                        !ticket_tasks_.empty();
    return result;
  }

  wait_reason explain(ticket_key key, time_point now) override {
    const auto slot = pool_.find(key);
    if (!slot) return {};
    if (!update_index(now, limits_.max_indexing_work / explain_indexing_divisor) ||
        pool_.has_unindexed_tickets())
      return make_search_pending_reason();
    return get_wait_reason(pool_[*slot], now, changed_tickets_.empty() && !suspended_step_, rules_,
                           pool_, finder_);
  }

 private:
  /// A pending search. It stays queued if its ticket is removed, and is skipped
  /// when popped. `activated_by` is the slot of the changed ticket that caused the search, if any.
  struct search_task {
    age_key age;
    ticket_slot slot = no_ticket_slot;
    ticket_slot activated_by = no_ticket_slot;

    bool operator<(const search_task& other) const { return age < other.age; }
  };

  /// Expires when a ticket reaches its next relaxation stage or its minimum wait. With `slot` equal
  /// to `no_ticket_slot`, the timer belongs to a backfill request.
  struct stage_timer {
    time_point deadline;
    age_key age;
    ticket_slot slot = no_ticket_slot;

    bool operator<(const stage_timer& other) const { return deadline < other.deadline; }
  };

  /// A step that can take several slices of work. For an activation, `task.slot` is the changed
  /// ticket.
  struct search_step {
    enum class step_kind { activation, backfill_search, ticket_search };

    step_kind kind = step_kind::ticket_search;
    search_task task;
    time_point started_at;
    search_cursor cursor;
  };

  std::size_t get_work_count() const { return step_count_ + finder_.get_work_count(); }

  /// Does one unit of work, and returns false if there is none. Expired timers and activations come
  /// before any search, so that searches see an up-to-date pool. A suspended step precedes them, so
  /// that its ticket is inactive by the time that newer changes look for tickets to activate.
  bool run_step(time_point now, std::vector<match_proposal>& matches) {
    if (pool_.has_deferred_removals()) {
      pool_.remove_next_deferred();
    } else if (suspended_step_) {
      run_search_step(*std::exchange(suspended_step_, std::nullopt), matches);
    } else if (get_next_timer_deadline() <= now) {
      handle_timer(timers_.pop(), now);
    } else if (!changed_tickets_.empty()) {
      const ticket_slot slot = changed_tickets_.back();
      changed_tickets_.pop_back();
      run_search_step({search_step::step_kind::activation, {.slot = slot}}, matches);
    } else if (!backfill_tasks_.empty()) {
      const auto task = backfill_tasks_.extract(backfill_tasks_.begin());
      resume_activations(task.mapped());
      run_search_step({search_step::step_kind::backfill_search, {task.key()}, now}, matches);
    } else if (!ticket_tasks_.empty()) {
      prefetch_object(pool_[ticket_tasks_.peek_ahead().slot]);
      const search_task task = ticket_tasks_.pop();
      resume_activations(task.activated_by);
      if (has_pending_search(task))
        run_search_step({search_step::step_kind::ticket_search, task}, matches);
    } else {
      return false;
    }
    return true;
  }

  void run_search_step(search_step step, std::vector<match_proposal>& matches) {
    step.cursor.start_slice(finder_.get_work_count() + max_work_per_step);
    bool has_result = false;
    switch (step.kind) {
      case search_step::step_kind::activation:
        has_result = try_activate_oldest(step);
        break;
      case search_step::step_kind::backfill_search:
        has_result = try_backfill(step, matches);
        break;
      case search_step::step_kind::ticket_search:
        has_result = try_match_ticket(step, matches);
        break;
    }
    if (!has_result && step.cursor.is_suspended()) suspended_step_ = step;
  }

  bool has_pending_search(const search_task& task) const {
    return is_indexed(task.slot, task.age) &&
           pool_[task.slot].state == ticket_state::pending_search;
  }

  /// Compares `age` too, because `slot` may have been reused, and a key may have been added again
  /// with another wait time.
  bool is_indexed(ticket_slot slot, age_key age) const {
    return pool_[slot].is_indexed() && get_age_key(pool_[slot].entry) == age;
  }

  // -- Timers -------------------------------------------------------------------------------------

  /// Completes the deferred removals, then indexes new tickets. Returns false if `work_limit` ended
  /// either early.
  bool update_index(time_point now, std::size_t work_limit) {
    for (const auto initial_work = pool_.get_work_count(); pool_.has_deferred_removals();
         pool_.remove_next_deferred())
      if (pool_.get_work_count() - initial_work >= work_limit) return false;
    const auto new_slots = pool_.index_new_tickets(now, work_limit);
    ticket_tasks_.reserve(new_slots.size());
    for (const ticket_slot slot : new_slots) schedule_ticket(slot, now, true);
    return pool_.is_batch_indexed();
  }

  /// Schedules the search and the next timer of an active ticket that has just entered its stage or
  /// reached the minimum wait. If `may_activate_tickets` is false, the change can activate only
  /// backfill requests.
  void schedule_ticket(ticket_slot slot, time_point now, bool may_activate_tickets) {
    const waiting_ticket& ticket = pool_[slot];
    const time_point wait_start = ticket.entry.wait_start;
    time_point deadline = get_next_stage_time(wait_start, ticket.bucket_id.stage_index);
    if (rules_.min_wait > 0s && now < wait_start + rules_.min_wait) {
      deadline = std::min(deadline, wait_start + rules_.min_wait);
    } else {
      enqueue_ticket_search(ticket.entry, no_ticket_slot);
    }
    if (deadline != never) timers_.push({deadline, get_age_key(ticket.entry), slot});
    const auto has_inactive_entries = [&](const attribute_partition* partition) {
      return (may_activate_tickets && partition->inactive_count > 0) ||
             partition->backfill_buckets != nullptr;
    };
    if (std::ranges::any_of(ticket.get_partitions(), has_inactive_entries))
      changed_tickets_.push_back(slot);
  }

  time_point get_next_stage_time(time_point wait_start, std::size_t stage_index) const {
    return stage_index + 1 < rules_.stages.size()
               ? wait_start + rules_.stages[stage_index + 1].start_after
               : never;
  }

  bool is_stale(const stage_timer& timer) const {
    return timer.slot == no_ticket_slot ? backfills_.find(timer.age.key) == nullptr
                                        : !is_indexed(timer.slot, timer.age);
  }

  /// Drops the first timers while they are stale. If there are too many for one step, returns a
  /// time in the past, so that the next step continues.
  time_point get_next_timer_deadline() {
    for (std::size_t stale_count = 1; !timers_.empty(); timers_.pop(), ++stale_count) {
      if (!is_stale(timers_.top())) return timers_.top().deadline;
      if (stale_count == max_stale_timers_per_step) return time_point::min();
      step_count_ += stale_count % stale_timers_per_work_unit == 0 ? 1 : 0;
    }
    return never;
  }

  void handle_timer(const stage_timer& timer, time_point now) {
    if (is_stale(timer)) return;
    if (timer.slot == no_ticket_slot) return activate_backfill(timer.age, no_ticket_slot);
    const waiting_ticket& ticket = pool_[timer.slot];
    const duration wait_time = now - timer.age.wait_start;
    const auto stage_index = rules_.get_stage_index(wait_time);
    const bool reached_min_wait =
        ticket.state == ticket_state::below_min_wait && wait_time >= rules_.min_wait;
    if (stage_index == ticket.bucket_id.stage_index && !reached_min_wait) return;
    pool_.set_state(timer.slot, ticket_state::below_min_wait);
    pool_.set_stage(timer.slot, stage_index);
    // With `relax_by::longest_wait`, this ticket's stage does not affect the searches of older
    // tickets.
    schedule_ticket(timer.slot, now, rules_.relax_by_every_ticket);
  }

  // -- Activation ---------------------------------------------------------------------------------

  bool try_activate_oldest(search_step& step) {
    const ticket_slot slot = step.task.slot;
    const waiting_ticket& changed_ticket = pool_[slot];
    if (!changed_ticket.is_indexed() || changed_ticket.state == ticket_state::inactive)
      return false;
    if (const auto backfill = finder_.find_backfill_to_activate(changed_ticket, step.cursor)) {
      activate_backfill(get_age_key(*backfill), slot);
      return true;
    }
    const auto inactive_ticket = finder_.find_ticket_to_activate(changed_ticket, step.cursor);
    if (inactive_ticket) enqueue_ticket_search(*inactive_ticket, slot);
    return inactive_ticket.has_value();
  }

  /// Lets the ticket in `activated_by`, if any, activate its next oldest entry.
  void resume_activations(ticket_slot activated_by) {
    if (activated_by != no_ticket_slot) changed_tickets_.push_back(activated_by);
  }

  void enqueue_ticket_search(const index_entry& ticket, ticket_slot activated_by) {
    pool_.set_state(ticket.slot, ticket_state::pending_search);
    ticket_tasks_.push({get_age_key(ticket), ticket.slot, activated_by});
  }

  void activate_backfill(age_key age, ticket_slot activated_by) {
    backfills_.activate(age.key);
    backfill_tasks_.emplace(age, activated_by);
  }

  // -- Searches -----------------------------------------------------------------------------------

  bool try_match_ticket(search_step& step, std::vector<match_proposal>& matches) {
    if (!has_pending_search(step.task)) return false;
    if (!finder_.find_match(pool_[step.task.slot], step.cursor)) {
      if (!step.cursor.is_suspended()) pool_.set_state(step.task.slot, ticket_state::inactive);
      return false;
    }
    const auto parties = finder_.get_search().finalize_teams();
    const search_params& params = finder_.get_search().get_best_params();
    matches.push_back(make_match_proposal(parties, *params.format, pool_, rules_));
    matches.back().picks = select_picks(parties, *params.partition, pool_, rules_);
    remove_matched(parties);
    return true;
  }

  bool try_backfill(search_step& step, std::vector<match_proposal>& matches) {
    const age_key age = step.task.age;
    const backfill_entry* backfill = backfills_.find(age.key);
    if (!backfill) return false;
    const auto stage_index = rules_.get_stage_index(step.started_at - age.wait_start);
    if (!finder_.find_backfill_players(*backfill, stage_index, step.cursor)) {
      if (step.cursor.is_suspended()) return false;
      backfills_.deactivate(age.key, stage_index);
      step_count_ += backfill->partitions.size();
      const time_point deadline = get_next_stage_time(age.wait_start, stage_index);
      if (deadline != never) timers_.push({deadline, age});
      return false;
    }
    const auto joining_parties = finder_.get_search().finalize_teams(backfill->seated_totals);
    match_proposal& proposal = matches.emplace_back(make_match_proposal(
        joining_parties, *finder_.get_search().get_best_params().format, pool_, rules_));
    proposal.picks = backfill->picks;
    proposal.fills = backfill->id;
    step_count_ += backfill->seated_players.members.size();
    remove_matched(joining_parties);
    backfills_.remove(proposal.fills);
    return true;
  }

  void remove_matched(std::span<const party> match) {
    matched_player_count_ += count_players(match);
    pool_.remove(match);
  }

  std::shared_ptr<const compiled_rules> shared_rules_;
  const compiled_rules& rules_ = *shared_rules_;
  pass_limits limits_;
  partition_index partitions_{rules_};
  ticket_pool pool_{rules_, partitions_};
  backfill_index backfills_{rules_, partitions_};
  match_finder finder_{rules_, pool_, backfills_};

  sorted_run_queue<stage_timer> timers_;
  /// New or newly relaxed tickets that may give an inactive entry a match.
  std::vector<ticket_slot> changed_tickets_;
  /// The backfill requests with a pending search, and the changed ticket that caused it, if any.
  std::map<age_key, ticket_slot> backfill_tasks_;
  sorted_run_queue<search_task> ticket_tasks_;
  std::optional<search_step> suspended_step_;
  std::size_t step_count_ = 0;
  std::size_t matched_player_count_ = 0;  ///< In the current pass.
};

}  // namespace

std::unique_ptr<matcher> make_oldest_first_matcher(std::shared_ptr<const compiled_rules> rules,
                                                   const pass_limits& per_pass_limits) {
  return std::make_unique<oldest_first_matcher>(std::move(rules), per_pass_limits);
}

std::unique_ptr<matcher> make_matcher(const queue_rules& rules) {
  return make_oldest_first_matcher(std::make_shared<const compiled_rules>(rules), {});
}

}  // namespace muster
