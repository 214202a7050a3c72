find_package(google_cloud_cpp_pubsub REQUIRED)
millrace_connector(pubsub USES host LINKS google-cloud-cpp::pubsub_protos simdjson::simdjson)
