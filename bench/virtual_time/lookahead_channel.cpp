#include <muster/bench/virtual_time/lookahead_channel.hpp>

#include <algorithm>

namespace muster::bench {

void lookahead_channel::send_link_request(server_index, link_request&& request, duration,
                                          reply_handler on_reply) {
  to_backend_.push_back({task_scheduler_.now() + transit_latency_,
                         reply_handlers_.insert(std::move(on_reply)), std::move(request)});
}

void lookahead_channel::swap_buffers(std::vector<outbound_message>& from_backend,
                                     std::vector<inbound_request>& to_backend) {
  from_backend_.swap(from_backend);
  to_backend_.swap(to_backend);
}

simulation_time lookahead_channel::get_next_due_time() {
  const simulation_time next_task_time = task_scheduler_.get_next_due_time();
  return from_backend_.empty()
             ? next_task_time
             : std::min(next_task_time, from_backend_.front().sent_at + transit_latency_);
}

void lookahead_channel::run_simulation(simulation_time end_time,
                                       const std::vector<observer*>& observers) {
  for (auto& [sent_at, payload] : from_backend_) {
    task_scheduler_.run_until(sent_at + transit_latency_);
    if (auto* response = std::get_if<outbound_message::response>(&payload)) {
      reply_handlers_.extract(response->request_id)(std::move(response->reply));
    } else if (const auto* write = std::get_if<match_write>(&payload)) {
      const auto notify_method =
          write->erase ? &observer::on_match_erased : &observer::on_match_stored;
      for (observer* run_observer : observers)
        (run_observer->*notify_method)(sent_at, *write->record);
    } else {
      for (observer* run_observer : observers)
        run_observer->on_backend_fault(sent_at, std::get<backend_fault>(payload));
    }
  }
  from_backend_.clear();
  task_scheduler_.run_until(end_time);
}

}  // namespace muster::bench
