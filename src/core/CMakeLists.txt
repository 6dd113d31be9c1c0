fabmark_component(core
  SOURCES deadline.cpp error.cpp layout.cpp layout_syntax.cpp memory.cpp sizes.cpp traffic.cpp units.cpp
  USES fmt::fmt Threads::Threads)
