#include <muster/app/cluster/prober.hpp>

#include <format>
#include <functional>
#include <memory>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <muster/app/api/admin_routes.hpp>
#include <muster/app/api/api_router.hpp>
#include <muster/app/http/listener.hpp>

namespace muster::cluster {
namespace {

constexpr std::chrono::milliseconds probe_interval = 500ms;
constexpr std::chrono::milliseconds probe_timeout = 2s;
constexpr std::uint64_t max_probe_response_bytes = 4'096;

/// One probe's request and response. The pending operation's handler keeps it alive.
class probe_exchange : public std::enable_shared_from_this<probe_exchange> {
 public:
  using result_handler = std::function<void(const std::string& error)>;

  probe_exchange(boost::asio::io_context& context, node_id expected_node, result_handler on_result)
      : context_{context},
        expected_node_{std::move(expected_node)},
        on_result_{std::move(on_result)} {}

  void start_probe(const std::string& address, const std::string& node_key) {
    request_.set(boost::beast::http::field::host, address);
    request_.set(boost::beast::http::field::authorization, "Bearer " + node_key);
    request_.keep_alive(false);
    request_.prepare_payload();
    parser_.body_limit(max_probe_response_bytes);
    stream_.expires_after(probe_timeout);  // Covers all three operations.
    // Stored addresses are numeric, so resolving them does not block.
    stream_.async_connect(http::resolve_endpoint(context_, address),
                          make_continuation(&probe_exchange::write_request));
  }

 private:
  /// Calls `next_step` if the operation succeeded, and otherwise reports its error.
  struct continuation {
    void operator()(boost::beast::error_code error, std::size_t /*byte_count*/ = 0) const {
      error ? exchange->on_result_(error.message()) : std::invoke(next_step, exchange);
    }

    std::shared_ptr<probe_exchange> exchange;
    void (probe_exchange::*next_step)();
  };

  continuation make_continuation(void (probe_exchange::*next_step)()) {
    return {shared_from_this(), next_step};
  }

  void write_request() {
    boost::beast::http::async_write(stream_, request_,
                                    make_continuation(&probe_exchange::read_response));
  }

  void read_response() {
    boost::beast::http::async_read(stream_, buffer_, parser_,
                                   make_continuation(&probe_exchange::check_response));
  }

  void check_response() {
    const auto& response = parser_.get();
    if (response.result() != boost::beast::http::status::ok)
      return on_result_(std::format("the response has status {}", response.result_int()));
    on_result_(response.body() == expected_node_.text ? "" : "another process answers there");
  }

  boost::asio::io_context& context_;
  node_id expected_node_;
  result_handler on_result_;
  boost::beast::basic_stream<boost::asio::ip::tcp, boost::asio::io_context::executor_type> stream_{
      context_.get_executor()};
  boost::beast::flat_buffer buffer_;
  // A probe concerns no universe, and "-" is not a valid universe name.
  boost::beast::http::request<boost::beast::http::string_body> request_{
      boost::beast::http::verb::post, api::make_forwarded_path({"-"}, api::probe_path), 11};
  boost::beast::http::response_parser<boost::beast::http::string_body> parser_;
};

}  // namespace

prober::prober(std::string node_key, std::chrono::milliseconds failure_timeout)
    : node_key_{std::move(node_key)},
      failure_timeout_{failure_timeout},
      probe_task_{"probe the nodes", probe_interval, [this] { probe_all_targets(); }} {}

void prober::update_targets(const cluster_state& state) {
  const std::scoped_lock lock{targets_mutex_};
  std::erase_if(targets_, [&](const auto& entry) { return !state.nodes.contains(entry.first); });
  for (const auto& [id, node] : state.nodes) {
    if (node.report)
      targets_.try_emplace(id, probe_target{node.address, failure_detector{failure_timeout_}});
  }
}

void prober::clear_targets() {
  const std::scoped_lock lock{targets_mutex_};
  targets_.clear();
}

reachability_map prober::get_results() const {
  const std::scoped_lock lock{targets_mutex_};
  reachability_map results;
  for (const auto& [id, target] : targets_) results[id] = target.detector.get_reachability();
  return results;
}

void prober::probe_all_targets() {
  boost::asio::io_context context;
  std::unique_lock lock{targets_mutex_};
  for (const auto& [id, target] : targets_) {
    std::make_shared<probe_exchange>(context, id, std::bind_front(&prober::record_result, this, id))
        ->start_probe(target.address, node_key_);
  }
  lock.unlock();
  context.run();
}

void prober::record_result(const node_id& node, const std::string& error) {
  const std::scoped_lock lock{targets_mutex_};
  const auto it = targets_.find(node);
  if (it == targets_.end()) return;
  probe_target& target = it->second;
  const auto now = std::chrono::steady_clock::now();
  target.detector.record_probe(error.empty(), std::chrono::ceil<std::chrono::milliseconds>(
                                                  now - std::exchange(target.last_probe_at, now)));
  const reachability result = target.detector.get_reachability();
  if (result == reachability::unreachable && !std::exchange(target.is_outage_logged, true))
    spdlog::warn("cannot reach node {} at {}: {}", node.text, target.address, error);
  if (result == reachability::reachable && std::exchange(target.is_outage_logged, false))
    spdlog::info("can reach node {} again", node.text);
}

}  // namespace muster::cluster
