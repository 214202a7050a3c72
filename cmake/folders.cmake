# Makes the library millrace_NAME from the current folder. USES lists the folders that it links, and
# LINKS the outside libraries. docs/architecture.md says which folders it may include.
function(millrace_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" "" "USES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(millrace_${name} STATIC ${sources})
  target_include_directories(millrace_${name} PUBLIC
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  list(TRANSFORM folder_USES PREPEND millrace_)
  target_link_libraries(millrace_${name} PUBLIC ${folder_USES} ${folder_LINKS})
  set_property(GLOBAL APPEND PROPERTY MILLRACE_FOLDERS millrace_${name})
endfunction()

# Makes the module libmillrace-NAME.so from the current folder: see src/host/connector.h. Whatever
# uses millrace_NAME can load it, and links none of its libraries.
function(millrace_connector name)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" "" "USES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(millrace-${name} MODULE ${sources})
  list(TRANSFORM folder_USES PREPEND millrace_)
  target_link_libraries(millrace-${name} PRIVATE ${folder_USES} ${folder_LINKS})
  # Its libraries are release builds. Without this, Abseil's headers call what those lack.
  target_compile_definitions(millrace-${name} PRIVATE NDEBUG)
  # Clang leaves a module to find the sanitizers in the program that loads it.
  target_link_options(millrace-${name} PRIVATE LINKER:--exclude-libs,ALL
    $<$<NOT:$<BOOL:${MILLRACE_FUZZ}>>:LINKER:--no-undefined>)
  set_target_properties(millrace-${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set_property(GLOBAL APPEND PROPERTY MILLRACE_CONNECTORS millrace-${name})

  add_library(millrace_${name} INTERFACE)
  add_dependencies(millrace_${name} millrace-${name})
  target_link_libraries(millrace_${name} INTERFACE millrace_host)
  # What is installed has a path of its own, in which the modules beside it come first.
  set(stays "$<NOT:$<BOOL:$<TARGET_PROPERTY:BUILD_WITH_INSTALL_RPATH>>>")
  target_link_options(millrace_${name} INTERFACE
    "$<${stays}:LINKER:-rpath,${PROJECT_BINARY_DIR}/lib>" LINKER:--disable-new-dtags)
endfunction()

# Builds the files below `folder` that match `pattern` into `target`, and defines the function
# `EmbeddedFolder NAMESPACE::NAME()` that gives them: see src/base/embedded.h.
function(millrace_embed target namespace name folder pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/${pattern})
  set(arrays "")
  set(entries "")
  foreach(file IN LISTS files)
    string(MAKE_C_IDENTIFIER ${file} array)
    string(APPEND arrays "constexpr unsigned char ${array}[] = {\n#embed \"${folder}/${file}\"\n};\n")
    string(APPEND entries "      {\"${file}\", as_text(${array})},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.cc.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Makes the GoogleTest program test-NAME from the .cc files directly in the current folder.
function(millrace_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "USES;LINKS;PROPERTIES")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(test-${name} ${sources})
  target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR})
  list(TRANSFORM test_USES PREPEND millrace_)
  target_link_libraries(test-${name} PRIVATE ${test_USES} ${test_LINKS} GTest::gmock_main)
  gtest_discover_tests(test-${name} DISCOVERY_MODE PRE_TEST PROPERTIES ${test_PROPERTIES})
endfunction()

# Adds each folder directly under `parent` that has a CMakeLists.txt.
function(millrace_add_subfolders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
