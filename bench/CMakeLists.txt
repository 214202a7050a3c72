# It gets Millrace's allocator, so that the comparison is of readers alone.
add_executable(bench-kafka-client kafka_client.cc ../src/cli/allocator.cc)
target_link_libraries(bench-kafka-client PRIVATE external::mimalloc external::rdkafka)

add_executable(bench-sweep sweep/jobs.cc)
target_link_libraries(bench-sweep PRIVATE millrace::sdk)

add_executable(bench-deliveries deliveries.cc)
target_link_libraries(bench-deliveries PRIVATE millrace::sdk)

# What `make bench` runs.
add_custom_target(benchmarks)
add_dependencies(benchmarks
  millrace example-orders example-nexmark example-nexmark-events bench-deliveries bench-sweep)
