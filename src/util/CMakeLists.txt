fabmark_component(util
  SOURCES deadline.cpp error.cpp host.cpp memory.cpp sizes.cpp text.cpp tcp.cpp units.cpp watchdog.cpp
  USES fmt::fmt Threads::Threads)
