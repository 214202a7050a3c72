#pragma once

#include <memory>

#include "graph/source.h"
#include "io/messages/messages.h"

namespace millrace {

/// A source whose input cannot be read again, and so is archived. These calls are safe on any
/// thread.
class TransientSource : public Source {
 public:
  /// What one of its own chunks was made from.
  virtual std::shared_ptr<const Messages> messages_of(const Decoded& chunk) const = 0;
  /// Makes that chunk again. The source need not be open.
  virtual Decoded decode(Messages messages) const = 0;
  /// Which message of a chunk has the attributes that the one at `index` is read by.
  virtual std::size_t envelope_of(std::size_t index) const { return index; }
  /// A message that it reads is kept from a running job, so a preview must not read it.
  virtual bool takes_from_others() const { return false; }
};

}  // namespace millrace
