millrace_test(sdk USES sdk)
# These are mostly templates, which take long to optimise and little time to run.
target_compile_options(test-sdk PRIVATE -O0)

add_executable(sdk-metronome programs/metronome.cc)
target_link_libraries(sdk-metronome PRIVATE millrace::sdk)
target_compile_options(sdk-metronome PRIVATE -O0)

add_executable(sdk-relay programs/relay.cc)
target_link_libraries(sdk-relay PRIVATE millrace::sdk)
target_compile_options(sdk-relay PRIVATE -O0)
