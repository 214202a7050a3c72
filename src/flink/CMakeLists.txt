millrace_folder(flink USES archive engine files spool)

# The Java side travels inside the program as text, so that building needs no JDK.
set(java ${PROJECT_SOURCE_DIR}/flink)
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${java} ${java}/*)
set(entries "")
foreach(name IN LISTS names)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${java}/${name})
  file(READ ${java}/${name} text)
  string(APPEND entries "{\"${name}\", R\"millrace(${text})millrace\"},\n")
endforeach()
file(CONFIGURE OUTPUT java_sources.inc CONTENT "@entries@" @ONLY)
target_include_directories(millrace_flink PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(java_sources.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
