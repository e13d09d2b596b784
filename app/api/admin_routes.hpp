#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include <muster/app/api/backend_node.hpp>
#include <muster/app/api/config_controller.hpp>
#include <muster/app/http/http_types.hpp>
#include <muster/messages/support/usage_counter.hpp>

namespace boost::asio {
class thread_pool;
}

namespace muster::api {

/// The forwarded path at which a node answers another node's probe with its id.
inline constexpr std::string_view probe_path = "/admin/probe";

/// Routes for `/admin/` and `/metrics`. The caller must have authenticated the request. Thread-safe
/// and non-blocking. A returned body handler must not outlive this object.
class admin_routes {
 public:
  /// `get_process_stats` returns the request counts, event-loop lag and actor count.
  /// `actor_runtime`, `node` and `controller` must outlive this object.
  admin_routes(const runtime& actor_runtime, const backend_node& node,
               config_controller& controller, std::function<node_stats()> get_process_stats);
  /// Waits for the running blocking task, and discards the queued tasks.
  ~admin_routes();
  admin_routes(const admin_routes&) = delete;
  admin_routes& operator=(const admin_routes&) = delete;

  [[nodiscard]] http::route route_request(const http::request_head& head) const;
  /// Routes a request that another node has forwarded. Its method is always POST.
  [[nodiscard]] http::route route_forwarded_request(const http::request_head& head) const;

 private:
  /// A parsed `/admin/universes/UNIVERSE/ACTION` or `/admin/universes/UNIVERSE/ACTION/SUBJECT_ID`.
  struct admin_path {
    universe_id universe;
    std::string action;
    std::string subject_id;
  };

  static std::optional<admin_path> parse_admin_path(std::string_view path);
  [[nodiscard]] http::body_handler make_body_handler(admin_path parsed_path) const;
  void handle_universe_request(const admin_path& parsed_path, std::string_view body,
                               const http::responder& respond) const;
  void handle_query(const admin_path& parsed_path, const http::responder& respond) const;
  void handle_override(const universe_settings& universe, operator_override requested_override,
                       bool is_active, const http::responder& respond) const;
  void handle_reload(const http::responder& respond) const;
  void handle_metrics_scrape(const http::responder& respond) const;
  void run_blocking_task(const http::responder& respond,
                         std::function<http::response()> blocking_task) const;

  const runtime& runtime_;
  const backend_node& node_;
  config_controller& controller_;
  std::function<node_stats()> get_process_stats_;
  usage_counter pending_task_count_;
  /// Runs the tasks that block on the store.
  std::unique_ptr<boost::asio::thread_pool> blocking_task_pool_;
};

}  // namespace muster::api
