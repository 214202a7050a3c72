add_executable(example-orders main.cc)
target_link_libraries(example-orders PRIVATE millrace::sdk)
