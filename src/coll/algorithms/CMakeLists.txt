fabmark_component(algorithms SOURCES *.cpp ../tuning/*.cpp USES fabmark_topo)
