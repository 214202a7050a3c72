#include "host/connector.h"

#include <dlfcn.h>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {

const void* load_connector_symbol(const std::string& name) {
  void* module = dlopen(message("libmillrace-{}.so", name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void* symbol = module == nullptr ? nullptr : dlsym(module, "millrace_connector");
  if (symbol != nullptr) return symbol;
  const char* cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it by thread.
  throw JobError(message("cannot load the {} connector: {}. Install Millrace again.", name, cause));
}

}  // namespace millrace
