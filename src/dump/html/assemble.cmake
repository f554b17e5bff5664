# cmake -DSCRIPTS=a.js;b.js -DOUTPUT=page.html -P assemble.cmake
# Puts the style and the scripts into page/page.html. The scripts become one module, so their
# imports go, and their top-level names must differ.
set(folder ${CMAKE_CURRENT_LIST_DIR}/page)
file(READ ${folder}/page.html page)
file(READ ${folder}/page.css style)
foreach(name ${SCRIPTS})
  file(READ ${name} text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
  string(APPEND script "${text}")
endforeach()
file(WRITE ${OUTPUT} "${page}<style>\n${style}</style>\n<script type=\"module\">\n${script}</script>\n")
