#pragma once

#include <functional>

#include "host/local_socket.h"

namespace millrace {

/// Lets `produce` run to its end at the speed of a temporary file, and only then hands its pieces
/// to `receive`. So a slow reader holds up nothing that `produce` holds.
void spool_answer(const std::function<void(const AnswerSink&)>& produce, const AnswerSink& receive);

}  // namespace millrace
