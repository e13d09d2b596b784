#include <muster/bench/virtual_time/faulty_storage.hpp>

#include <stdexcept>
#include <string>

#include <muster/bench/virtual_time/error_log_capture.hpp>

namespace muster::bench {

std::vector<bool> faulty_storage::commit_writes(std::span<const match_write> writes) {
  std::vector<bool> is_applied(writes.size());
  if (controller_ && pending_crash_ == backend_fault::crash_before_commit)
    controller_->report_fault(*pending_crash_);
  if (!controller_) return is_applied;
  maybe_throw_fault(&fault_model::commit_fails, backend_fault::commit_failed);

  is_applied = underlying_storage_.commit_writes(writes);
  for (std::size_t index = 0; index < writes.size(); ++index)
    if (is_applied[index]) controller_->record_write(writes[index]);

  if (pending_crash_) controller_->report_fault(*pending_crash_);
  maybe_throw_fault(&fault_model::commit_unconfirmed, backend_fault::commit_unconfirmed);
  return is_applied;
}

stored_revisions faulty_storage::get_revisions(std::span<const match_write> writes) {
  maybe_throw_fault(&fault_model::read_fails, backend_fault::read_failed);
  return controller_ ? underlying_storage_.get_revisions(writes) : stored_revisions(writes.size());
}

std::vector<match_record> faulty_storage::load_matches(const universe_id& universe) {
  maybe_throw_fault(&fault_model::read_fails, backend_fault::read_failed);
  return controller_ ? underlying_storage_.load_matches(universe) : std::vector<match_record>{};
}

void faulty_storage::maybe_throw_fault(double fault_model::* probability_field,
                                       backend_fault fault) const {
  if (!controller_ || !controller_->should_inject_fault(probability_field)) return;
  controller_->report_fault(fault);
  throw std::runtime_error{std::string{error_log_capture::injected_fault_marker}};
}

}  // namespace muster::bench
