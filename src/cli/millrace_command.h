#pragma once

namespace millrace {

class Catalogue;

/// The whole of the `millrace` program, for pipeline files that use the steps in `catalogue`. It
/// reports every error itself, and returns the exit status.
int run_millrace(const Catalogue& catalogue, int argc, const char* const* argv);

}  // namespace millrace
