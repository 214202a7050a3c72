find_package(google_cloud_cpp_bigquery REQUIRED)
find_package(google_cloud_cpp_rest_internal REQUIRED)
millrace_connector(bigquery USES formats tables
  LINKS google-cloud-cpp::bigquery_protos google-cloud-cpp::rest_internal)
