file(GLOB algorithms CONFIGURE_DEPENDS *.cpp)
fabmark_component(algorithms SOURCES ../tuning/tuning.cpp ${algorithms} USES fabmark_topo)
