#include "io/postgres/address.h"

#include <ranges>
#include <vector>

#include <libpq-fe.h>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace::postgres {
namespace {

/// Most of JDBC's parameters are libpq's too, but it spells these its own way.
std::string from_jdbc(std::string_view url) {
  static const std::map<std::string_view, std::string_view> renamed{
      {"ApplicationName", "application_name="},
      {"connectTimeout", "connect_timeout="},
      {"currentSchema", "options=-csearch_path%3D"}};
  const std::size_t mark = url.find('?');
  if (mark == std::string_view::npos) return std::string(url);
  std::vector<std::string> parameters;
  for (const auto part : url.substr(mark + 1) | std::views::split('&')) {
    const std::string_view parameter(part);
    const std::size_t equals = parameter.find('=');
    if (const auto name = renamed.find(parameter.substr(0, equals)); name != renamed.end()) {
      parameters.push_back(message("{}{}", name->second, parameter.substr(equals + 1)));
    } else if (parameter == "ssl=true") {
      // JDBC checks the certificate, unless a later `sslmode` says not to.
      parameters.emplace(parameters.begin(), "sslmode=verify-full");
    } else {
      parameters.emplace_back(parameter == "ssl=false" ? "sslmode=prefer" : parameter);
    }
  }
  return message("{}?{}", url.substr(0, mark), join(parameters, "&"));
}

[[noreturn]] void refuse_url() {
  throw PipelineError(
      "`url` is not an address that Postgres knows. Write postgresql://user@host:5432/database or "
      "jdbc:postgresql://host:5432/database, with only libpq's parameters, after a `?`. A password "
      "with punctuation in it is best given as `password`.",
      "url");
}

}  // namespace

Address::Address(const PostgresLogin& login)
    : settings{{"fallback_application_name", "millrace"},
               // A server that has vanished must be noticed.
               {"connect_timeout", "10"},
               {"keepalives_idle", "30"},
               {"keepalives_interval", "10"},
               {"keepalives_count", "3"}} {
  const std::string url =
      login.url.starts_with("jdbc:") ? from_jdbc(login.url.substr(5)) : login.url;
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!parsed) refuse_url();
  for (const PQconninfoOption* each = parsed.get(); each->keyword != nullptr; ++each) {
    if (each->val != nullptr) settings[each->keyword] = each->val;
  }
  if (!login.username.empty()) settings["user"] = login.username;
  if (!login.password.empty()) settings["password"] = login.password;
  settings["client_encoding"] = "UTF8";

  const auto part = [&](const std::string& keyword, const std::string& before) {
    return settings.contains(keyword) ? before + settings.at(keyword) : "";
  };
  const std::string place = part("host", "") + part("port", ":") + part("dbname", "/");
  // A password is left here, wholly or in part, by an `@` or a `/` in it, by a missing `?` before
  // the parameters, or by a missing host.
  const bool has_odd_port = part("port", "").find_first_not_of("0123456789,") != std::string::npos;
  if (place.contains('@') || place.contains('=') || has_odd_port) refuse_url();
  label = place.empty() ? "Postgres" : "Postgres at " + place;
}

}  // namespace millrace::postgres
