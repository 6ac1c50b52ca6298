# ament_python generates no interfaces, so interfaces.py builds this project, in a folder where
# it has put package.xml, msg/, srv/ and action/ beside this file. It sets PACKAGE to the
# package's name, and USES to the packages whose types its interfaces hold. PYTHON_ONLY is for the
# pinned ROS wheels, which have no rclcpp.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE} C CXX)

set(BUILD_TESTING OFF CACHE BOOL "")

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
foreach(used IN LISTS USES)
  find_package(${used} REQUIRED)
endforeach()

if(PYTHON_ONLY)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
  # Most of the compiler's time goes to headers, so each library is compiled as one file.
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -DNDEBUG")
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
endif()

file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PACKAGE} ${interfaces} DEPENDENCIES ${USES})

# These files use the same names for their static variables.
get_target_property(descriptions ${PACKAGE}__rosidl_generator_c SOURCES)
list(FILTER descriptions INCLUDE REGEX "__description[.]c$")
set_property(SOURCE ${descriptions} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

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
