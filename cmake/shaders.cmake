# kernelproof_shaders(<target> <file.comp>...) compiles GLSL when building. A source of the target
# then includes "<file>.comp.h", which defines the SPIR-V as the array <file>_comp.

find_program(KERNELPROOF_GLSLANG NAMES glslangValidator glslang)

function(kernelproof_shaders target)
  if(NOT KERNELPROOF_GLSLANG)
    message(FATAL_ERROR "Compiling shaders needs glslangValidator (Debian: glslang-tools)")
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_shaders)
  file(MAKE_DIRECTORY ${folder})
  foreach(source ${ARGN})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} array)
    add_custom_command(OUTPUT ${folder}/${name}.h DEPENDS ${source} DEPFILE ${folder}/${name}.d
      COMMAND ${KERNELPROOF_GLSLANG} --quiet --target-env vulkan1.1 --vn ${array}
              --depfile ${folder}/${name}.d -o ${folder}/${name}.h ${source} VERBATIM)
    target_sources(${target} PRIVATE ${folder}/${name}.h)
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
endfunction()
