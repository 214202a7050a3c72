#pragma once

#include <optional>
#include <string_view>

#include "ui/http_server.h"

namespace millrace::ui {

/// The file of page/ at this path. They are built into the module.
std::optional<Response> asset_at(std::string_view path);

}  // namespace millrace::ui
