add_executable(example-custom-step main.cc)
target_link_libraries(example-custom-step PRIVATE millrace::sdk)
