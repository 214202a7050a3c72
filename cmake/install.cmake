# What `cmake --install` puts under a prefix, and so what the packages hold.

# The installed SDK is one shared library, linked from the objects that are compiled already. Its
# users then need none of the packages that it was built against.
get_property(folders GLOBAL PROPERTY MILLRACE_FOLDERS)
get_property(connectors GLOBAL PROPERTY MILLRACE_CONNECTORS)
list(TRANSFORM folders REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(millrace-sdk SHARED ${objects})
target_link_libraries(millrace-sdk PRIVATE ${folders})
target_link_options(millrace-sdk PRIVATE LINKER:--no-undefined)
target_compile_features(millrace-sdk INTERFACE cxx_std_23)
set_target_properties(millrace-sdk PROPERTIES
  EXPORT_NAME sdk OUTPUT_NAME millrace SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The build folder is laid out as a prefix is, so one search path serves both. Were they to differ,
# CMake would pad the first with an empty entry, which loads libraries from the working folder.
set(binaries millrace millrace-sdk ${connectors})
set_target_properties(${binaries} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN/../lib;${PROJECT_BINARY_DIR}/lib" INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET ${binaries} APPEND PROPERTY INSTALL_RPATH ${CMAKE_BUILD_RPATH})
add_custom_target(millrace-installable)
add_dependencies(millrace-installable ${binaries})

install(TARGETS millrace DESTINATION bin)
install(TARGETS ${connectors} DESTINATION lib)
install(TARGETS millrace-sdk EXPORT MillraceConfig LIBRARY DESTINATION lib
  INCLUDES DESTINATION include include/millrace/third_party)
install(DIRECTORY include/millrace DESTINATION include)

# Boost.PFR stands alone, and is all that the headers use beyond the standard library.
find_path(pfr_INCLUDE boost/pfr/core.hpp REQUIRED)
install(DIRECTORY ${pfr_INCLUDE}/boost/pfr DESTINATION include/millrace/third_party/boost)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(MillraceConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT MillraceConfig NAMESPACE millrace:: DESTINATION lib/cmake/Millrace)
install(FILES ${PROJECT_BINARY_DIR}/MillraceConfigVersion.cmake DESTINATION lib/cmake/Millrace)

install(FILES packaging/millrace@.service DESTINATION share/millrace)
install(FILES LICENSE README.md DESTINATION share/doc/millrace)
install(DIRECTORY docs examples DESTINATION share/doc/millrace)
