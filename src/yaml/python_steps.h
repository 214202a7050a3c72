#pragma once

#include <string>

#include "yaml/config.h"
#include "yaml/outline.h"

namespace millrace {

// What a step with `language: python` means for the rest of its pipeline.

bool is_python(const Outline& step);
bool has_python(const Outline& group);

/// Beam infers no times, so Python that was written for it takes them for text, and
/// `day == '2026-03-20'` would never be true of a date. Gives a source's config with
/// `infer_times: false`, unless it has some option about times.
Config with_times_as_text(const Config& source);
/// Does that to each source in the group.
void keep_times_as_text(Outline& group);

}  // namespace millrace
