millrace_test(simulator USES engine operators LINKS nlohmann_json::nlohmann_json)
