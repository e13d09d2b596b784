#include <muster/app/store/postgres/postgres_address.hpp>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <iomanip>
#include <memory>
#include <ranges>
#include <sstream>
#include <stdexcept>

#include <arpa/inet.h>
#include <boost/algorithm/string/replace.hpp>
#include <libpq-fe.h>

namespace muster::postgres {
namespace {

std::string format_connection_parameter(std::string_view keyword, std::string_view value) {
  return (std::ostringstream{} << keyword << '=' << std::quoted(value, '\'') << ' ').str();
}

/// Detects an unescaped `@`, `/` or `?` in a password. libpq would parse the rest of the password
/// as a host or port, and show it in error messages.
bool has_stray_at_sign(std::string_view url) {
  const std::size_t last_at_sign = url.rfind('@');
  return last_at_sign != std::string_view::npos &&
         url.find_first_of("@/?", url.find("//") + 2) != last_at_sign;
}

[[noreturn]] void throw_invalid_url() {
  throw std::runtime_error{
      "the store must be a URL such as postgres://USER@HOST:5432/DATABASE, with libpq's parameters "
      "and with any of @ / ? & % in a part of it percent-encoded; PGPASSWORD takes a password as "
      "it is"};
}

using parameter_map = std::map<std::string, std::string>;

/// Takes ownership of `options`, and returns those that have a value.
parameter_map collect_parameters(PQconninfoOption* options) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> owner{options, PQconninfoFree};
  if (options == nullptr) throw_invalid_url();
  parameter_map parameters;
  for (const PQconninfoOption* option = options; option->keyword; ++option)
    if (option->val) parameters[option->keyword] = option->val;
  return parameters;
}

/// Returns `parameters` as libpq completes them from the environment and the service file.
parameter_map resolve_parameters(const std::string& parameters) {
  // libpq resolves them only for a connection. The invalid value fails it before any network I/O.
  const std::unique_ptr<PGconn, decltype(&PQfinish)> connection{
      PQconnectStart((parameters + "password=unused target_session_attrs=invalid").c_str()),
      PQfinish};
  return collect_parameters(PQconninfo(connection.get()));
}

bool is_local_host(const std::string& host) {
  const bool is_unix_socket = host.empty() || host.starts_with('/') || host.starts_with('@');
  in_addr ipv4_address{};
  return is_unix_socket || host == "localhost" || host == "::1" ||
         (::inet_pton(AF_INET, host.c_str(), &ipv4_address) == 1 && host.starts_with("127."));
}

bool has_remote_host(const std::string& host_list) {
  return std::ranges::any_of(std::views::split(host_list, ','), [](const auto& host) {
    return !is_local_host({host.begin(), host.end()});
  });
}

}  // namespace

session_settings make_session_settings(std::chrono::milliseconds timeout) {
  const std::string timeout_ms = std::to_string(timeout.count());
  return {{"statement_timeout", timeout_ms},
          {"idle_in_transaction_session_timeout", timeout_ms},
          {"tcp_user_timeout", timeout_ms},
          {"tcp_keepalives_idle", "1"},
          {"tcp_keepalives_interval", "1"},
          {"synchronous_commit", "on"},
          {"default_transaction_isolation", "read committed"},
          {"bytea_output", "hex"},
          {"client_min_messages", "error"},
          {"jit", "off"}};
}

address::address(const std::string& url) {
  if ((!url.starts_with("postgres://") && !url.starts_with("postgresql://")) ||
      has_stray_at_sign(url))
    throw_invalid_url();
  // Discard libpq's error message, which would quote the URL.
  const parameter_map url_parameters = collect_parameters(PQconninfoParse(url.c_str(), nullptr));
  for (const auto& [keyword, value] : url_parameters)
    parameters_ += format_connection_parameter(keyword, value);

  parameter_map resolved = resolve_parameters(parameters_);
  server_options_ = resolved["options"];
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing modifies the environment.
  const bool has_sslmode_variable = std::getenv("PGSSLMODE") != nullptr;
  // "prefer" is libpq's default, so it does not show whether the user chose it.
  const bool is_sslmode_set =
      resolved["sslmode"] != "prefer" || url_parameters.contains("sslmode") || has_sslmode_variable;
  has_default_verification_ = !is_sslmode_set && (has_remote_host(resolved["host"]) ||
                                                  has_remote_host(resolved["hostaddr"]));
  if (has_default_verification_)
    parameters_ += format_connection_parameter("sslmode", "verify-full");
}

std::string address::make_connection_string(std::string_view session_name,
                                            std::chrono::milliseconds timeout) const {
  // The last value of a repeated keyword wins, so the URL can override `defaults` but not the
  // parameters appended after it.
  const std::string defaults = std::format(
      "connect_timeout=2 keepalives_idle=1 keepalives_interval=1 tcp_user_timeout={} "
      "target_session_attrs=read-write ",
      timeout.count());
  std::string server_options = server_options_;
  for (const auto& [name, value] : make_session_settings(timeout))
    server_options += std::format(" -c {}={}", name, boost::replace_all_copy(value, " ", "\\ "));
  return defaults + parameters_ + format_connection_parameter("client_encoding", "UTF8") +
         format_connection_parameter("application_name", session_name) +
         format_connection_parameter("options", server_options);
}

}  // namespace muster::postgres
