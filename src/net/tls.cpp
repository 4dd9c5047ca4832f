#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <boost/asio/ssl/context.hpp>

namespace respite::net {
namespace {

using SslContext = boost::asio::ssl::context;

std::filesystem::file_time_type version_of(const std::string& file) {
  std::error_code ignored;
  return std::filesystem::last_write_time(file, ignored);
}

// Returns why it failed, or nothing.
std::string load_files(SslContext& context, const TlsOptions& options) {
  boost::system::error_code error;
  const auto problem = [&error](const std::string& file) {
    return "cannot use " + file + ": " + error.message();
  };
  if (options.ca_file.empty()) {
    context.set_default_verify_paths(error);
  } else {
    context.load_verify_file(options.ca_file, error);
  }
  if (error) return problem("upstream.tls.ca_file");
  if (options.cert_file.empty()) return {};
  context.use_certificate_chain_file(options.cert_file, error);
  if (error) return problem("upstream.tls.cert_file");
  // Without this, OpenSSL would ask the terminal for an encrypted key's password.
  context.set_password_callback([](size_t, SslContext::password_purpose) { return std::string(); });
  context.use_private_key_file(options.key_file, SslContext::pem, error);
  return error ? problem("upstream.tls.key_file") : std::string();
}

}  // namespace

TlsStream::TlsStream(Loop& loop, int fd, SslContext& context, const std::string& name)
    : Stream(loop, fd), ssl_(SSL_new(context.native_handle())), name_(name) {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "stream");
    BIO_meth_set_read_ex(made, read_socket);
    BIO_meth_set_write_ex(made, write_socket);
    BIO_meth_set_ctrl(made, [](BIO*, int request, long, void*) { return long{request == BIO_CTRL_FLUSH}; });
    return made;
  }();
  BIO* bio = BIO_new(method);
  BIO_set_data(bio, this);
  SSL_set_bio(ssl_, bio, bio);
  SSL_set_connect_state(ssl_);

  // A number is checked against the certificate's addresses, and may not be sent as a server name.
  X509_VERIFY_PARAM* checks = SSL_get0_param(ssl_);
  if (X509_VERIFY_PARAM_set1_ip_asc(checks, name_.c_str()) == 1) return;
  X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  if (name_.empty() || X509_VERIFY_PARAM_set1_host(checks, name_.data(), name_.size()) != 1) {
    error_ = "TLS: there is no valid name to check the certificate against";
  }
  SSL_set_tlsext_host_name(ssl_, name_.c_str());
}

TlsStream::~TlsStream() { SSL_free(ssl_); }

IoStatus TlsStream::handshake() {
  if (!error_.empty()) return IoStatus::kError;
  ERR_clear_error();
  const int result = SSL_do_handshake(ssl_);
  if (result == 1) {
    mark_readable();
    return IoStatus::kOk;
  }
  const IoStatus status = status_of(result);
  if (status == IoStatus::kWouldBlock) SSL_want_write(ssl_) ? wait_writable() : wait_readable();
  if (status == IoStatus::kEof) error_ = "the server hung up during the TLS handshake";
  return status;
}

IoResult TlsStream::read(std::span<char> into) {
  size_t total = 0;
  IoStatus status = IoStatus::kOk;
  while (status == IoStatus::kOk && total < into.size()) {
    size_t count = 0;
    if (SSL_read_ex(ssl_, into.data() + total, into.size() - total, &count) != 1) status = status_of(0);
    total += count;
  }
  if (total == 0) return {.status = status};
  if (status != IoStatus::kWouldBlock) mark_readable();
  return {.bytes = total};
}

IoResult TlsStream::write(std::string_view bytes) {
  size_t total = 0;
  IoStatus status = IoStatus::kOk;
  while (status == IoStatus::kOk && total < bytes.size()) {
    size_t count = 0;
    if (SSL_write_ex(ssl_, bytes.data() + total, bytes.size() - total, &count) != 1) status = status_of(0);
    total += count;
  }
  return {.bytes = total, .status = total > 0 ? IoStatus::kOk : status};
}

int TlsStream::read_socket(BIO* bio, char* into, size_t size, size_t* count) {
  auto& self = *static_cast<TlsStream*>(BIO_get_data(bio));
  const IoResult result = self.Stream::read({into, size});
  BIO_clear_retry_flags(bio);
  if (result.status == IoStatus::kWouldBlock) BIO_set_retry_read(bio);
  self.socket_status_ = result.status;
  *count = result.bytes;
  return result.status == IoStatus::kOk ? 1 : 0;
}

int TlsStream::write_socket(BIO* bio, const char* bytes, size_t size, size_t* count) {
  auto& self = *static_cast<TlsStream*>(BIO_get_data(bio));
  const IoResult result = self.Stream::write({bytes, size});
  BIO_clear_retry_flags(bio);
  if (result.status == IoStatus::kWouldBlock) BIO_set_retry_write(bio);
  self.socket_status_ = result.status;
  *count = result.bytes;
  return result.status == IoStatus::kOk ? 1 : 0;
}

// Leaves OpenSSL's error queue empty, which the next call on any stream relies on.
IoStatus TlsStream::status_of(int result) {
  const int kind = SSL_get_error(ssl_, result);
  if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE) return IoStatus::kWouldBlock;
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  if (!error_.empty()) return IoStatus::kError;
  if (kind == SSL_ERROR_ZERO_RETURN || socket_status_ == IoStatus::kEof) return IoStatus::kEof;

  if (const long verdict = SSL_get_verify_result(ssl_); verdict != X509_V_OK) {
    const bool wrong_name =
        verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH;
    error_ = wrong_name ? "the TLS certificate is not for " + name_ + ": see upstream.tls.server_name"
                        : std::string("the TLS certificate is not trusted: ") +
                              X509_verify_cert_error_string(verdict) + ": see upstream.tls.ca_file";
  } else {
    error_ = reason != nullptr ? std::string("TLS: ") + reason : Stream::error();
  }
  return IoStatus::kError;
}

Tls::Tls(TlsOptions options) : options_(std::move(options)) {}

Tls::~Tls() = default;

std::string Tls::refresh() {
  // Loading the system's authorities stalls the loop for tens of milliseconds, so it is not done each time.
  const std::array versions{version_of(options_.ca_file), version_of(options_.cert_file),
                            version_of(options_.key_file)};
  if (context_ && versions == loaded_versions_) return {};

  auto context = std::make_unique<SslContext>(SslContext::tls_client);
  std::string error = load_files(*context, options_);
  ERR_clear_error();
  if (!error.empty()) return error;
  context->set_verify_mode(boost::asio::ssl::verify_peer);
  SSL_CTX* handle = context->native_handle();
  SSL_CTX_set_min_proto_version(handle, TLS1_2_VERSION);
  SSL_CTX_set_options(handle, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(handle, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_read_ahead(handle, 1);
  context_ = std::move(context);
  loaded_versions_ = versions;
  return {};
}

std::unique_ptr<TlsStream> Tls::wrap(Loop& loop, int fd, const std::string& host) {
  std::string name = options_.server_name.empty() ? host : options_.server_name;
  // A final dot only spares DNS its search list. Certificates and server names have none.
  if (name.ends_with('.')) name.pop_back();
  return std::make_unique<TlsStream>(loop, fd, *context_, name);
}

}  // namespace respite::net
