#include <muster/app/server.hpp>

#include <atomic>
#include <functional>
#include <optional>
#include <stdexcept>
#include <tuple>

#include <spdlog/spdlog.h>

#include <muster/actors/runtime/event_loop.hpp>
#include <muster/app/api/admin_routes.hpp>
#include <muster/app/api/api_router.hpp>
#include <muster/app/api/lag_monitor.hpp>
#include <muster/app/api/quota_policy.hpp>
#include <muster/app/api/request_counters.hpp>
#include <muster/app/cluster/cluster_node.hpp>
#include <muster/app/http/server.hpp>
#include <muster/app/process/status_logger.hpp>
#include <muster/app/standalone_node.hpp>
#include <muster/app/store/postgres/postgres_schema.hpp>
#include <muster/app/store/sqlite/sqlite_keys.hpp>
#include <muster/messages/wire/link.hpp>

namespace muster {
namespace {

std::unique_ptr<backend_node> make_node(event_loop& loop, const server_options& options) {
  if (!options.store) return make_standalone_node(loop, options.data_directory);
  // Otherwise `muster keys revoke` without `--store` would revoke a key in SQLite while it remained
  // valid in the cluster.
  if (const auto sqlite_keys_path = get_key_database_path(options.data_directory);
      std::filesystem::exists(sqlite_keys_path))
    throw std::runtime_error{sqlite_keys_path.string() +
                             ": a cluster does not read these keys; give it a --data of its own"};
  const postgres::address database_address{*options.store};
  postgres::prepare_schema(database_address);
  return std::make_unique<cluster::cluster_node>(loop, database_address, options.lease,
                                                 options.advertise);
}

}  // namespace

struct backend_server::impl {
  impl(const server_options& options, const config& settings)
      : loop{options.threads},
        node{make_node(loop, options)},
        request_router{
            keys, *node, settings.universes,
            [this](const auto& head) { return admin_api->route_request(head); },
            [this](const auto& head) { return admin_api->route_forwarded_request(head); }} {
    controller.emplace(*node, keys, options.data_directory, options.read_config, settings,
                       options.environment, [this](const config& loaded_config) {
                         request_router.update_universes(loaded_config.universes);
                       });
    admin_api.emplace(loop, *node, *controller, std::bind_front(&impl::get_process_stats, this));
  }

  [[nodiscard]] node_stats get_process_stats() const {
    return {.requests = counters.get_counts(),
            .lag = latest_lag,
            .actors = loop.get_running_actor_count()};
  }

  [[nodiscard]] http::application make_http_application() {
    return {
        .route_request = std::bind_front(&api::api_router::route_request, &request_router),
        .format_error = [](std::string_view code,
                           std::string_view message) { return wire::encode_error(code, message); },
        .on_response = std::bind_front(&api::request_counters::record_response, &counters)};
  }

  /// Written by the loop's threads, so declared before `loop`.
  std::atomic<duration> latest_lag;
  event_loop loop;
  status_logger status_monitor{loop};
  key_ring keys;
  api::request_counters counters;
  std::unique_ptr<backend_node> node;
  api::api_router request_router;
  std::optional<api::config_controller> controller;
  std::optional<api::admin_routes> admin_api;
  std::optional<http::server> http_server;
};

backend_server::backend_server(const server_options& options, const config& settings)
    : impl_{std::make_unique<impl>(options, settings)} {
  const http::server& http_server = impl_->http_server.emplace(
      impl_->loop.get_io_contexts(), options.listen, impl_->make_http_application(),
      api::make_client_limits(settings.universes));
  api::start_lag_monitor(impl_->loop.get_io_contexts(),
                         [&latest_lag = impl_->latest_lag,
                          lag_listener = impl_->request_router.make_lag_listener()](duration lag) {
                           latest_lag = lag;
                           lag_listener(lag);
                         });
  impl_->node->announce_address(http_server.get_address());
  impl_->controller->complete_startup();
  if (!http_server.is_on_loopback())
    spdlog::warn("this address accepts plain HTTP from other machines: put TLS in front of it");
  spdlog::info("the dashboard is at {}/dashboard", get_url());
  spdlog::info("listening on {}", get_url());
}

backend_server::~backend_server() {
  // The actors respond to pending polls as they stop, so the connections must outlive them.
  impl_->http_server->stop_accepting_requests();
  impl_->admin_api.reset();
  impl_->controller.reset();
  impl_->node.reset();
}

void backend_server::reload(const config& settings) {
  if (const auto result = impl_->controller->reload_config(settings); !result)
    throw std::runtime_error{result.error().message};
}

void backend_server::reload() {
  std::ignore = impl_->controller->reload_config();  // The controller logs the error.
}

std::string backend_server::get_url() const {
  return "http://" + impl_->http_server->get_address();
}

}  // namespace muster
