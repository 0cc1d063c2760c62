# Writes the files in RULES to OUTPUT as C++ initialisers of {name, text}.
set(code "")
foreach(path IN LISTS RULES)
  file(RELATIVE_PATH name "${CMAKE_CURRENT_LIST_DIR}" "${path}")
  file(READ "${path}" text)
  string(APPEND code "{\"${name}\", R\"opfuzz(${text})opfuzz\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${code}")
