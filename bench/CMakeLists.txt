add_executable(bench-kafka-client kafka_client.cc)
target_link_libraries(bench-kafka-client PRIVATE external::rdkafka)
