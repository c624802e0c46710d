# The Python package states the version, since pip sees only its own folder.
set(_hpcprobes_version_file "${CMAKE_CURRENT_LIST_DIR}/../tools/python/hpcprobes/__init__.py")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${_hpcprobes_version_file}")
file(STRINGS "${_hpcprobes_version_file}" HPCPROBES_VERSION REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" HPCPROBES_VERSION "${HPCPROBES_VERSION}")
