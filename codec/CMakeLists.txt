# The picture decoder: a module of its own, with no glue. The libraries' own projects would spend
# longer probing the compiler than compiling, so their sources are listed here.

set(CMAKE_C_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
enable_language(C)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-msimd128;-DNDEBUG")

function(_tensorloom_add_codec name folder level)
  list(TRANSFORM ARGN REPLACE ".+" "${folder}/\\0.c" OUTPUT_VARIABLE sources)
  add_library(tensorloom_${name} STATIC ${sources})
  target_include_directories(tensorloom_${name} SYSTEM PUBLIC "${folder}" "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_options(tensorloom_${name} PRIVATE -w -${level})
endfunction()

_tensorloom_add_codec(zlib "${TENSORLOOM_ZLIB_SOURCE}" O2 adler32 crc32 inffast inflate inftrees zutil)
target_compile_definitions(tensorloom_zlib PRIVATE NO_GZIP DYNAMIC_CRC_TABLE)

# Only reading, and of the optional chunks only those that change pixels. The rest are skipped, so
# compressed text is never unpacked.
file(STRINGS "${TENSORLOOM_LIBPNG_SOURCE}/scripts/pnglibconf.h.prebuilt" settings REGEX "^#")
list(FILTER settings EXCLUDE REGEX "_(SETJMP|STDIO|CONSOLE_IO|SIMPLIFIED|WRITE|SAVE_INT_32|PROGRESSIVE)_")
list(FILTER settings EXCLUDE REGEX "_(iCCP|iTXt|zTXt|tEXt|TEXT|sPLT|pCAL|sCAL|hIST|tIME|TIME_RFC1123)_SUPPORTED")
list(FILTER settings EXCLUDE REGEX "_READ_(QUANTIZE|BACKGROUND|ALPHA_MODE)_")
list(JOIN settings "\n" settings)
file(CONFIGURE OUTPUT pnglibconf.h CONTENT "${settings}\n")
_tensorloom_add_codec(png "${TENSORLOOM_LIBPNG_SOURCE}" O2
                      png pngerror pngget pngmem pngread pngrio pngrtran pngrutil pngset pngtrans)
target_link_libraries(tensorloom_png PUBLIC tensorloom_zlib)

block()
  set(VERSION 2.1.5)
  set(LIBJPEG_TURBO_VERSION_NUMBER 2001005)
  set(COPYRIGHT_YEAR 1991-2023)
  set(JPEG_LIB_VERSION 62)
  set(BITS_IN_JSAMPLE 8)
  set(D_ARITH_CODING_SUPPORTED ON)
  set(INLINE "inline __attribute__((always_inline))")
  set(SIZE_T 4)
  foreach(header jconfig.h jconfigint.h jversion.h)
    configure_file("${TENSORLOOM_LIBJPEG_SOURCE}/${header}.in" ${header})
  endforeach()
endblock()
_tensorloom_add_codec(
  jpeg "${TENSORLOOM_LIBJPEG_SOURCE}" O2
  jaricom jcomapi jdapimin jdapistd jdarith jdcoefct jdcolor jddctmgr jdhuff jdinput jdmainct jdmarker
  jdmaster jdmerge jdphuff jdpostct jdsample jerror jidctflt jidctint jidctred jmemmgr jmemnobs
  jquant1 jquant2 jsimd_none jutils)
# It is told of a machine with 64-bit registers and 32-bit pointers, which WebAssembly is. It then
# reads 64 bits at a time, and so meets the end of a cut-off file where TensorFlow does.
target_compile_definitions(tensorloom_jpeg PRIVATE NO_GETENV NO_PUTENV __x86_64__)
set_property(SOURCE "${TENSORLOOM_LIBJPEG_SOURCE}/jerror.c" "${TENSORLOOM_LIBPNG_SOURCE}/pngerror.c"
             PROPERTY COMPILE_OPTIONS -include "${CMAKE_CURRENT_SOURCE_DIR}/no_console.h")

file(GLOB codec_sources CONFIGURE_DEPENDS *.cc)
add_executable(tensorloom_image ${codec_sources})
target_include_directories(tensorloom_image PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(tensorloom_image PRIVATE -std=c++20 -O2 -fno-exceptions -Wall -Wextra)
target_link_libraries(tensorloom_image PRIVATE tensorloom_jpeg tensorloom_png)
target_link_options(
  tensorloom_image PRIVATE -O2 --no-entry -msimd128 -Wno-version-check -sSTANDALONE_WASM
  -sALLOW_MEMORY_GROWTH -sINITIAL_HEAP=1MB -sMAXIMUM_MEMORY=2GB -sSTACK_SIZE=256KB -Wl,--stack-first)
# It needs nothing of the C++ library but headers.
set_target_properties(tensorloom_image PROPERTIES OUTPUT_NAME tensorloom.image SUFFIX .wasm
                                                  LINKER_LANGUAGE C)
