# embed_files(OUTPUT.c SYMBOL FILE...) generates a C file that defines
#   const source_text SYMBOL[];  const size_t SYMBOL_count;
# with one entry per file, in the order given, named without its folder, or from the folder
# that follows BASE.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(embed_files output symbol)
    cmake_parse_arguments(EMBED "" BASE "" ${ARGN})
    string(REPLACE ";" "|" files "${EMBED_UNPARSED_ARGUMENTS}")
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DSYMBOL=${symbol} -DFILES=${files}
              -DBASE=${EMBED_BASE} -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
      DEPENDS ${EMBED_UNPARSED_ARGUMENTS} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
      VERBATIM)
  endfunction()
  return()
endif()

string(REPLACE "|" ";" FILES "${FILES}")
set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  if(BASE)
    file(RELATIVE_PATH name "${BASE}" "${path}")
  endif()
  file(READ "${path}" hex HEX)
  string(LENGTH "${hex}" digits)
  math(EXPR size "${digits} / 2")
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "    {\"${name}\", \"${escaped}\", ${size}},\n")
endforeach()
list(LENGTH FILES count)
file(WRITE "${OUTPUT}" "#include \"common/base/source.h\"\n"
     "const source_text ${SYMBOL}[] = {\n${entries}};\n"
     "const size_t ${SYMBOL}_count = ${count};\n")
