# Writes a man page from a program's --help, so that the two cannot drift apart.
# cmake -DPROGRAM=... -DSECTION=... -DVERSION=... -DOUTPUT=... -P Manual.cmake
execute_process(COMMAND ${PROGRAM} --help OUTPUT_VARIABLE text RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${PROGRAM} --help failed")
endif()
get_filename_component(name ${PROGRAM} NAME)
string(TOUPPER ${name} title)

string(REPLACE "\\" "\\e" text "${text}")
string(REPLACE "-" "\\-" text "${text}")
string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" text "${text}")
# The first paragraph starts with the program's name, and says what it does.
string(REGEX MATCH "^[^ ]+ ([^\n]+(\n[^\n]+)?)\\.\n\n" opening "${text}")
string(REPLACE "\n" " " purpose "${CMAKE_MATCH_1}")
string(REPLACE "${opening}" "\n" text "${text}")
string(REPLACE "\nUsage:\n" "\n.SH SYNOPSIS\n" text "${text}")
string(REPLACE "\nOptions:\n" "\n.SH OPTIONS\n" text "${text}")
string(REPLACE "\nExit status: " "\n.SH EXIT STATUS\n" text "${text}")
string(REPLACE "\nEnvironment:\n" "\n.SH ENVIRONMENT\n" text "${text}")
string(REGEX REPLACE "\n([A-Z][^\n]*):\n" "\n.SS \\1\n" text "${text}")
# An indented line is a term, and after two spaces or more what it means.
string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*) *" "\n.TP\n.B \\1\n" text "${text}")
string(REGEX REPLACE "\n\n+\\.(S[HS]|TP)" "\n.\\1" text "${text}")
string(REGEX REPLACE "\n\n+" "\n.PP\n" text "${text}")

file(WRITE ${OUTPUT}
     ".TH ${title} ${SECTION} \"\" \"phasecheck ${VERSION}\"\n.SH NAME\n${name} \\- ${purpose}${text}"
     ".SH SEE ALSO\n.BR phasecheck (1),\n.BR phasecheck\\-server (8),\n.BR phasecheck\\-worker (8).\n"
     "The manual is installed in share/doc/phasecheck.\n")
