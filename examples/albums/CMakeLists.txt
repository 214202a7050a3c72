add_executable(example-albums main.cc)
target_link_libraries(example-albums PRIVATE millrace::sdk)
