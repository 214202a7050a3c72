#include "ui/access.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include <arpa/inet.h>
#include <arrow/util/base64.h>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace::ui {
namespace {

constexpr int kDefaultPort = 4747;
constexpr const char* kLoopback = "127.0.0.1";
constexpr const char* kTokenVariable = "MILLRACE_UI_TOKEN";
constexpr std::size_t kShortestToken = 16;

enum class Reach : std::uint8_t { not_an_address, loopback, network };

/// No name is ever looked up, since a name can be made to lead anywhere.
Reach reach_of(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1) {
    return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET ? Reach::loopback : Reach::network;
  }
  if (inet_pton(AF_INET6, host.c_str(), &six) != 1) return Reach::not_an_address;
  return IN6_IS_ADDR_LOOPBACK(&six) ? Reach::loopback : Reach::network;
}

struct Authority {
  std::string host;
  std::optional<std::string_view> port;
};

Authority split_authority(std::string_view text) {
  Authority parts;
  if (const std::size_t colon = text.rfind(':'); colon != text.npos && !text.ends_with(']')) {
    parts.port = text.substr(colon + 1);
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  parts.host = to_lower(text) == "localhost" ? kLoopback : text;
  return parts;
}

int parse_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  if (error == std::errc{} && end == text.end()) return port;
  throw PipelineError(message("`{}` is not a port, which is a number up to 65535.", text));
}

std::string token_from_environment() {
  const char* token = std::getenv(kTokenVariable);  // NOLINT(concurrency-mt-unsafe): none sets it.
  if (token == nullptr) return "";
  if (std::string_view(token).size() >= kShortestToken) return token;
  throw PipelineError(message("{} needs at least {} characters. `openssl rand -hex 16` makes one.",
                              kTokenVariable, kShortestToken));
}

/// A bearer's token, or the password that a browser asks for.
std::string token_in(std::string_view authorization) {
  const std::string scheme = to_lower(authorization.substr(0, authorization.find(' ') + 1));
  const std::string_view credentials = authorization.substr(scheme.size());
  if (scheme == "bearer ") return std::string(credentials);
  if (scheme != "basic ") return "";
  const std::string login = arrow::util::base64_decode(credentials);
  return login.substr(login.find(':') + 1);
}

/// It takes as long however much of the secret is right.
bool is_secret(std::string_view given, std::string_view secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i) {
    difference |= static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

}  // namespace

UiAddress parse_address(std::string_view written) {
  const bool is_port = !written.empty() && written.find_first_not_of("0123456789") == written.npos;
  const auto [host, port] = is_port ? Authority{.port = written} : split_authority(written);
  UiAddress address{.host = host.empty() ? kLoopback : host,
                    .port = port ? parse_port(*port) : kDefaultPort,
                    .port_is_default = !port,
                    .token = token_from_environment()};
  const Reach reach = reach_of(address.host);
  if (reach == Reach::not_an_address) {
    throw PipelineError(message(
        "`{}` is not an address. Write a port or an IP address, as in 8080, 127.0.0.1:8080 or "
        "[::1]:8080.",
        written));
  }
  if (reach == Reach::network && address.token.empty()) {
    throw PipelineError(
        message("other machines can reach {}, and the page shows events, so it needs a token. Set "
                "{} to a secret of at least {} characters.",
                address.host, kTokenVariable, kShortestToken));
  }
  return address;
}

std::string format_address(const std::string& host, int port) {
  return message(host.contains(':') ? "[{}]:{}" : "{}:{}", host, port);
}

std::optional<Response> refusal_of(const Request& request, const UiAddress& address) {
  // A site can point its own name at this machine, but it cannot forge the header or the token.
  if (address.token.empty() && reach_of(split_authority(request.host).host) != Reach::loopback) {
    return Response{403, message("Ask for this page as localhost, or set {}.\n", kTokenVariable)};
  }
  // Probes seldom can carry a secret, and learn only one word.
  const bool needs_token = !address.token.empty() && request.path != "/healthz";
  if (needs_token && !is_secret(token_in(request.authorization), address.token)) {
    return Response{401,
                    message("Give {} as the password, or as a bearer token.\n", kTokenVariable)};
  }
  if (request.method != "GET" && request.method != "HEAD") {
    return Response{405, "This is read-only.\n"};
  }
  return std::nullopt;
}

}  // namespace millrace::ui
