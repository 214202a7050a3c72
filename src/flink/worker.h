#pragma once

#include <span>
#include <string>

#include "engine/job_options.h"
#include "engine/resume.h"
#include "flink/job_folder.h"

namespace millrace::flink {

// A worker is the user's own command, run again by a Flink subtask. It builds the same graph, and
// then does one subtask's part of it.

/// What a subtask gives to bash to start a worker. `libraries` is a folder, or empty.
std::string worker_script(const Submission& submission, const std::string& program,
                          const std::string& libraries);

/// Whether this process was started so.
bool is_worker();
/// Serves the subtask until it ends.
void run_worker(const Graph& graph, const JobOptions& options, int parallelism);

/// For the Ticket.
std::uint64_t hash_of(const Graph& graph, const JobOptions& options);
std::uint64_t hash_of(const Inputs& inputs);

}  // namespace millrace::flink
