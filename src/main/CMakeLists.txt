add_executable(millrace main.cc)
target_link_libraries(millrace PRIVATE millrace_cli)
