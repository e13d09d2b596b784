#include <muster/app/cli/admin_client.hpp>

#include <format>
#include <memory>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/url/parse.hpp>
#include <curl/curl.h>

namespace muster::cli {
namespace {

constexpr long connect_timeout_seconds = 5;
constexpr long request_timeout_seconds = 35;  // Above the timeout of a forwarded request.
constexpr std::size_t max_response_bytes = 1U << 20U;

struct http_response {
  long status = 0;
  std::string body;
};

/// A libcurl write callback. Returning 0 aborts the transfer.
std::size_t append_response_bytes(const char* bytes, std::size_t, std::size_t byte_count,
                                  void* output) {
  std::string& body = *static_cast<std::string*>(output);
  if (body.size() + byte_count > max_response_bytes) return 0;
  body.append(bytes, byte_count);
  return byte_count;
}

[[noreturn]] void throw_no_response(const std::string& base_url, std::string_view cause) {
  throw admin_error{admin_failure::unavailable,
                    std::format("no response from {}: {}; check that `muster serve` is running, "
                                "and that --url is its address",
                                base_url, cause)};
}

http_response perform_request(const std::string& base_url, const std::string& path,
                              const std::string& key, const std::optional<std::string>& body) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle{curl_easy_init(),
                                                                   curl_easy_cleanup};
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all};
  const auto set_option = [&](CURLoption option, auto value) {
    if (const CURLcode code = curl_easy_setopt(handle.get(), option, value); code != CURLE_OK)
      throw std::runtime_error{std::format("cannot set up libcurl: {}", curl_easy_strerror(code))};
  };
  http_response response;
  set_option(CURLOPT_URL, (base_url + path).c_str());
  set_option(CURLOPT_PATH_AS_IS, 1L);  // A segment ".." must not select another route.
  set_option(CURLOPT_PROXY, "");       // `http_proxy` must not receive the key.
  set_option(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  set_option(CURLOPT_XOAUTH2_BEARER, key.c_str());
  set_option(CURLOPT_HTTPHEADER, headers.get());
  if (body) set_option(CURLOPT_POSTFIELDS, body->c_str());
  set_option(CURLOPT_CONNECTTIMEOUT, connect_timeout_seconds);
  set_option(CURLOPT_TIMEOUT, request_timeout_seconds);
  set_option(CURLOPT_WRITEFUNCTION, append_response_bytes);
  set_option(CURLOPT_WRITEDATA, &response.body);

  const CURLcode code = curl_easy_perform(handle.get());
  if (code == CURLE_WRITE_ERROR)
    throw_no_response(base_url,
                      std::format("the body is longer than {} bytes", max_response_bytes));
  if (code != CURLE_OK) throw_no_response(base_url, curl_easy_strerror(code));
  curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &response.status);
  return response;
}

}  // namespace

admin_client::admin_client(std::string base_url, operator_credential credential)
    : base_url_{std::move(base_url)}, credential_{std::move(credential)} {
  using boost::urls::scheme;
  const auto url = boost::urls::parse_uri(base_url_);
  // The message omits the URL, which may contain a secret.
  if (!url || (url->scheme_id() != scheme::http && url->scheme_id() != scheme::https) ||
      url->encoded_host().empty() || url->has_userinfo() || url->has_query() || url->has_fragment())
    throw std::runtime_error{
        "--url must be http://HOST:PORT or https://HOST, with no credentials, query or fragment"};
  while (base_url_.ends_with('/')) base_url_.pop_back();
}

boost::json::value admin_client::send_request(const std::string& path,
                                              const std::optional<std::string>& body) const {
  const http_response response = perform_request(base_url_, path, credential_.key, body);

  boost::system::error_code json_error;
  boost::json::value json = boost::json::parse(response.body, json_error);
  if (response.status == 200 && json.is_object()) return json;

  const boost::json::value* message = json.find_pointer("/error/message", json_error);
  // A proxy sends 502 to 504 while the backend is down.
  const admin_failure failure = response.status >= 502 && response.status <= 504
                                    ? admin_failure::unavailable
                                    : admin_failure::rejected;
  if (message == nullptr || !message->is_string())
    throw admin_error{failure,
                      std::format("the response from {} (HTTP {}) is not from Muster's admin API; "
                                  "check --url, and that any proxy forwards /admin/",
                                  base_url_, response.status)};
  if (response.status == 401)
    throw admin_error{admin_failure::unauthorized,
                      std::format("the key in {} is not a valid operator key for {}",
                                  credential_.source, base_url_)};
  throw admin_error{failure, std::format("the request failed with HTTP {}: {}", response.status,
                                         std::string_view{message->get_string()})};
}

}  // namespace muster::cli
