# ament_python generates no interfaces, so interfaces.py builds this project, in a folder where
# it has put package.xml, msg/, srv/ and action/ beside this file. It sets PACKAGE to the
# package's name, and USES to the packages whose types its interfaces hold.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE} C CXX)

set(BUILD_TESTING OFF CACHE BOOL "")

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
foreach(used IN LISTS USES)
  find_package(${used} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PACKAGE} ${interfaces} DEPENDENCIES ${USES})

# The targets of the ROS wheels name include folders of the machine that built them.
get_directory_property(imported IMPORTED_TARGETS)
foreach(target IN LISTS imported)
  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  if(folders AND target MATCHES "__rosidl_generator_py$")
    foreach(folder IN LISTS folders)
      if(NOT EXISTS "${folder}")
        list(REMOVE_ITEM folders "${folder}")
      endif()
    endforeach()
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
  endif()
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
