#pragma once

#include <string>

#include "yaml/outline.h"

namespace millrace {

/// The contents, one after another, of the files that are part of what the group's steps are: their
/// schemas and their Python.
std::string contents_of_named_files(const Outline& group);

}  // namespace millrace
