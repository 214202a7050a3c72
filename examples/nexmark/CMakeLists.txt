add_executable(example-nexmark main.cc)
target_link_libraries(example-nexmark PRIVATE millrace::sdk)
add_executable(example-nexmark-events generator.cc)
