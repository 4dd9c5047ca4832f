#include "admin/exchange.h"

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>

#include "metrics/exposition.h"

namespace respite::admin {
namespace {

namespace http = boost::beast::http;

struct Answer {
  http::status status;
  std::string body;
  const char* content_type = "text/plain; charset=utf-8";
};

Answer route(http::verb method, std::string_view target, const Subject& subject) {
  if (method != http::verb::get && method != http::verb::head) {
    return {http::status::method_not_allowed, "this port is read-only\n"};
  }
  const std::string_view path = target.substr(0, target.find('?'));
  if (path == "/metrics") return {http::status::ok, metrics::expose(subject.registry), metrics::kContentType};
  if (path == "/healthz") return {http::status::ok, "ok\n"};
  if (path != "/readyz") return {http::status::not_found, "try /metrics, /healthz or /readyz\n"};
  if (subject.is_ready()) return {http::status::ok, "ready\n"};
  return {http::status::service_unavailable, "not ready\n"};
}

std::string serialize(const Answer& answer, bool with_body = true) {
  http::response_header<> header;
  header.result(answer.status);
  header.set(http::field::content_type, answer.content_type);
  header.set(http::field::content_length, std::to_string(answer.body.size()));
  header.set(http::field::allow, "GET, HEAD");
  header.set(http::field::connection, "close");
  std::ostringstream response;
  response << header;
  if (with_body) response << answer.body;
  return std::move(response).str();
}

}  // namespace

struct Exchange::Parser : http::request_parser<http::empty_body> {};

Exchange::Exchange(const Subject& subject) : subject_(subject), parser_(std::make_unique<Parser>()) {
  parser_->header_limit(kMaxRequestBytes);
}

Exchange::~Exchange() = default;

std::optional<std::string> Exchange::feed(std::string_view bytes) {
  // Beast's own limit applies to the first line and to the fields separately.
  bytes = bytes.substr(0, kMaxRequestBytes - received_);
  received_ += bytes.size();
  unparsed_ += bytes;
  boost::beast::error_code error;
  unparsed_.erase(0, parser_->put(boost::asio::buffer(unparsed_), error));

  if (parser_->is_header_done() && !error) {
    const auto& request = parser_->get();
    return serialize(route(request.method(), request.target(), subject_),
                     request.method() != http::verb::head);
  }
  if (error && error != http::error::need_more && error != http::error::header_limit) {
    return serialize({http::status::bad_request, "this is Respite's admin port, which speaks HTTP\n"});
  }
  if (received_ < kMaxRequestBytes) return std::nullopt;
  return serialize({http::status::request_header_fields_too_large, "the request is too large\n"});
}

}  // namespace respite::admin
