# The libraries that the core links. scripts/setup/sources.mjs provides their source folders.

find_path(TENSORLOOM_EIGEN_INCLUDE Eigen/Core PATH_SUFFIXES eigen3 include/eigen3
          PATHS /usr /usr/local /opt/homebrew NO_CMAKE_FIND_ROOT_PATH REQUIRED)
add_library(tensorloom_eigen INTERFACE)
target_include_directories(tensorloom_eigen SYSTEM INTERFACE "${TENSORLOOM_EIGEN_INCLUDE}")

if(NOT EXISTS "${TENSORLOOM_PROTOBUF_SOURCE}/src")
  message(FATAL_ERROR "TENSORLOOM_PROTOBUF_SOURCE must name the source folder of protobuf 3.21.12. "
                      "`npm run build` downloads it.")
endif()

# Only protobuf's list of lite sources is used: its whole project would spend longer probing the
# compiler in each new checkout than ccache takes to supply the objects.
file(STRINGS "${TENSORLOOM_PROTOBUF_SOURCE}/cmake/libprotobuf-lite.cmake" protobuf_sources
     REGEX "\\.cc$")
list(TRANSFORM protobuf_sources REPLACE "^.*}" "${TENSORLOOM_PROTOBUF_SOURCE}")
add_library(tensorloom_protobuf STATIC ${protobuf_sources})
target_include_directories(tensorloom_protobuf SYSTEM PUBLIC "${TENSORLOOM_PROTOBUF_SOURCE}/src")
# Its assertions name their files, which must not put the builder's home folder in the package.
target_compile_options(tensorloom_protobuf PRIVATE -w
                       "-fmacro-prefix-map=${TENSORLOOM_PROTOBUF_SOURCE}/src/=")
# It copies no bytes to a null pointer for an empty packed field, which UBSan would report.
target_compile_options(tensorloom_protobuf PRIVATE -fno-sanitize=nonnull-attribute)
tensorloom_compile_options(tensorloom_protobuf Os)

# Regular expressions and hashes, for the string ops.
file(GLOB re2_sources "${TENSORLOOM_RE2_SOURCE}/re2/*.cc")
list(FILTER re2_sources EXCLUDE REGEX "/(filtered_re2|mimics_pcre|prefilter|prefilter_tree|set)\\.cc$")
list(FILTER re2_sources EXCLUDE REGEX "/(perl_groups|unicode_casefold|unicode_groups)\\.cc$")
find_program(TENSORLOOM_NODE node REQUIRED NO_CMAKE_FIND_ROOT_PATH)
set(re2_tables_script "${PROJECT_SOURCE_DIR}/scripts/build/re2-tables.mjs")
add_custom_command(OUTPUT re2_tables.cc DEPENDS "${re2_tables_script}" VERBATIM
                   COMMAND "${TENSORLOOM_NODE}" "${re2_tables_script}" re2_tables.cc)
add_library(tensorloom_text STATIC ${re2_sources} re2_tables.cc "${TENSORLOOM_RE2_SOURCE}/util/rune.cc"
            "${TENSORLOOM_RE2_SOURCE}/util/strutil.cc" "${TENSORLOOM_FARMHASH_SOURCE}/src/farmhash.cc")
target_compile_options(tensorloom_text PRIVATE -w -DFARMHASH_DEBUG=0
                       "SHELL:-include \"${CMAKE_CURRENT_LIST_DIR}/re2_logging.h\"")
target_include_directories(tensorloom_text SYSTEM PRIVATE "${TENSORLOOM_RE2_SOURCE}")
tensorloom_compile_options(tensorloom_text Oz)
set_property(SOURCE src/ops/string/regex_ops.cc PROPERTY COMPILE_OPTIONS
             "-isystem${TENSORLOOM_RE2_SOURCE}")
set_property(SOURCE src/ops/string/hashes.cc PROPERTY COMPILE_OPTIONS
             "-isystem${TENSORLOOM_FARMHASH_SOURCE}/src" "-isystem${TENSORLOOM_HIGHWAYHASH_SOURCE}")
