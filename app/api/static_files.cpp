#include <muster/app/api/static_files.hpp>

#include <muster/app/api/error_responses.hpp>
#include <muster/app/dashboard/assets.hpp>

namespace muster::api {
namespace {

constexpr const char* content_security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

}  // namespace

http::response serve_static_file(const http::request_head& head) {
  const std::optional<dashboard::asset> file = dashboard::find_asset(head.path);
  if (!file && head.path != "/") return make_not_found_response();
  if (head.method != "GET" && head.method != "HEAD")
    return make_method_not_allowed_response("GET, HEAD");
  if (!file) return {.status = 302, .headers = {{"Location", "/dashboard"}}};
  return {.body = std::string{file->bytes},
          .headers = {{"Content-Type", std::string{file->content_type}},
                      {"Content-Security-Policy", content_security_policy},
                      {"X-Content-Type-Options", "nosniff"},
                      {"Cache-Control", "no-cache"},
                      {"Referrer-Policy", "no-referrer"}}};
}

}  // namespace muster::api
