#pragma once

#include <string>

#include "ui/diagnosis.h"

namespace millrace::ui {

/// In Prometheus's text format. docs/monitoring.md lists them.
std::string metrics_text(const Reading& reading, const Diagnosis& diagnosis, int threads);

}  // namespace millrace::ui
