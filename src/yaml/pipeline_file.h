#pragma once

#include <memory>
#include <string>

#include "graph/graph.h"
#include "io/archive/archive_options.h"
#include "yaml/beam_options.h"
#include "yaml/catalogue.h"
#include "yaml/config.h"
#include "yaml/outline.h"
#include "yaml/variables.h"

namespace millrace {

/// A Beam YAML file with its variables filled in. Every call throws PipelineError if it is wrong.
class PipelineFile {
 public:
  /// `flags` override the file's own `options`.
  PipelineFile(std::shared_ptr<const YamlText> text, const VariableValues& values,
               const PipelineOptions& flags = {});

  /// `options.job_name`, or else the file's name without its ending.
  std::string job_name() const;
  /// Equal for two files that differ only in comments, layout and tests.
  std::string identity(const Catalogue& catalogue) const;

  ArchiveOptions archive() const;

  void refuse_unused_variables() const { variables_.refuse_unused(*text_); }

  /// Touches nothing, but looks at the sources' files. The graph has no sink for dead letters
  /// unless the file names one.
  Graph build(const Catalogue& catalogue) const;

  /// Throws `error` again with a place, if it lacks one and its culprit is written in the pipeline.
  /// For what is only found as a job starts, such as a glob that matches nothing.
  void locate(const PipelineError& error) const;

  std::unique_ptr<Outline> outline(const Catalogue& catalogue) const;
  const Config& root() const { return root_; }

 private:
  std::string path_;
  std::shared_ptr<const YamlText> text_;
  Variables variables_;
  Config root_;
  PipelineOptions options_;
  Providers providers_;
};

}  // namespace millrace
