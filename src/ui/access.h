#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ui/http_server.h"
#include "ui/ui.h"

namespace millrace::ui {

/// See UiModule::address. It refuses an address beyond loopback unless there is a token.
UiAddress parse_address(std::string_view written);

/// "127.0.0.1:4747", "[::1]:4747".
std::string format_address(const std::string& host, int port);

/// The answer to a request that may not be served, if this is one.
std::optional<Response> refusal_of(const Request& request, const UiAddress& address);

}  // namespace millrace::ui
