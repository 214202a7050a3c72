#pragma once

#include <string>

#include "yaml/config.h"

namespace millrace {

/// The option's text with each `${NAME}` filled from the environment, or empty if it is absent.
/// The result may be a secret: never print or store it.
std::string from_environment(const Config& option);

/// A line of a pipeline file, with stars in place of whatever looks like a password.
std::string hide_passwords(std::string line);

}  // namespace millrace
