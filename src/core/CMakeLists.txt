fabmark_component(core
  SOURCES deadline.cpp error.cpp host.cpp layout.cpp layout_syntax.cpp memory.cpp sizes.cpp text.cpp traffic.cpp
          units.cpp
  USES fmt::fmt Threads::Threads)
