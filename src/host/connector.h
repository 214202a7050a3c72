#pragma once

#include <string>

namespace millrace {

/// The address of `millrace_connector` in libmillrace-NAME.so. Throws JobError if it will not load.
const void* load_connector_symbol(const std::string& name);

/// A connector's client library takes time to load, so each connector is a module that only the
/// jobs which use it load. Its header declares a struct of functions, and the module defines one:
///
///     extern "C" const Kafka millrace_connector{.read = make_source, .write = make_sink};
template <class Functions>
const Functions& load_connector(const std::string& name) {
  return *static_cast<const Functions*>(load_connector_symbol(name));
}

}  // namespace millrace
