set(beam_version 2.79.0)
set(transcripts $ENV{MILLRACE_ENV}/../beam-${beam_version}/trigger_transcripts.yaml)

add_test(NAME fetch-beam-transcripts
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/fetch_from_beam.sh ${beam_version}
    testing/data/trigger_transcripts.yaml ${transcripts})
set_tests_properties(fetch-beam-transcripts PROPERTIES FIXTURES_SETUP beam-transcripts)

millrace_test(windows USES engine memory operators LINKS yaml-cpp::yaml-cpp
  PROPERTIES FIXTURES_REQUIRED beam-transcripts)
target_compile_definitions(test-windows PRIVATE BEAM_TRANSCRIPTS="${transcripts}")
