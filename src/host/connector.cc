#include "host/connector.h"

#include <dlfcn.h>

#include "base/text.h"
#include "millrace/errors.h"

namespace millrace {

const void* load_connector_symbol(const std::string& name) {
  void* module = dlopen(message("libmillrace-{}.so", name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void* symbol = module == nullptr ? nullptr : dlsym(module, "millrace_connector");
  if (symbol != nullptr) return symbol;
  throw JobError(
      message("cannot load the {} connector: {}. Install Millrace again.", name, dlerror()));
}

}  // namespace millrace
