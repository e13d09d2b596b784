#pragma once

#include <cstddef>

#include <caf/execution_unit.hpp>
#include <caf/resumable.hpp>

namespace muster {

/// Runs `job` on `unit` for at most `max_messages`. Appends it to `ready_jobs` if it has more work,
/// and otherwise releases the scheduler's reference to it.
void resume_job(caf::resumable* job, caf::execution_unit& unit, std::size_t max_messages,
                auto& ready_jobs) {
  if (job->resume(&unit, max_messages) == caf::resumable::resume_later)
    ready_jobs.push_back(job);
  else
    caf::intrusive_ptr_release(job);
}

}  // namespace muster
