# It gets Millrace's allocator, so that the comparison is of readers alone.
add_executable(bench-kafka-client kafka_client.cc ../src/cli/allocator.cc)
target_link_libraries(bench-kafka-client PRIVATE external::mimalloc external::rdkafka)

add_executable(bench-sweep sweep/jobs.cc)
target_link_libraries(bench-sweep PRIVATE millrace::sdk)
