#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>

#include "net/stream.h"

struct bio_st;
struct ssl_st;

namespace boost::asio::ssl {
class context;
}

namespace respite::net {

struct TlsOptions {
  std::string ca_file;  // Empty: the system's authorities.
  std::string cert_file;
  std::string key_file;
  std::string server_name;  // Empty: the host that is dialled.
};

// A client's TLS stream. OpenSSL reads and writes through the plain stream beneath, so waiting works the
// same.
class TlsStream final : public Stream {
 public:
  // The server's certificate must chain to the context's authorities and be for `name`.
  TlsStream(Loop& loop, int fd, boost::asio::ssl::context& context, const std::string& name);
  ~TlsStream() override;

  // Call it until it gives kOk. After kWouldBlock it has already asked to wait.
  IoStatus handshake();

  IoResult read(std::span<char> into) override;
  IoResult write(std::string_view bytes) override;
  [[nodiscard]] std::string error() const override { return error_; }

 private:
  static int read_socket(bio_st* bio, char* into, size_t size, size_t* count);
  static int write_socket(bio_st* bio, const char* bytes, size_t size, size_t* count);
  IoStatus status_of(int result);

  ssl_st* ssl_;
  std::string name_;
  IoStatus socket_status_ = IoStatus::kOk;
  std::string error_;
};

// What the TLS connections to one upstream share. Files that changed are read again for the next connection,
// so a renewed certificate needs no restart.
class Tls {
 public:
  explicit Tls(TlsOptions options);
  ~Tls();

  // Returns why the files cannot be used, or nothing. `wrap` may follow only then.
  std::string refresh();
  std::unique_ptr<TlsStream> wrap(Loop& loop, int fd, const std::string& host);

 private:
  TlsOptions options_;
  std::array<std::filesystem::file_time_type, 3> loaded_versions_;
  std::unique_ptr<boost::asio::ssl::context> context_;
};

}  // namespace respite::net
