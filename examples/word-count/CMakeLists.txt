add_executable(example-word-count main.cc)
target_link_libraries(example-word-count PRIVATE millrace::sdk)
