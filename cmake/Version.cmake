# The Python package states the version, since pip sees only its own folder.
file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/../tools/python/hpcprobes/__init__.py" HPCPROBES_VERSION
  REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" HPCPROBES_VERSION "${HPCPROBES_VERSION}")
